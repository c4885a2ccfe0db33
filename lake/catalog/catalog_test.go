package catalog

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// folder returns a folder with the warehouse "main" and some things that are not warehouses, databases or tables.
func folder(t *testing.T) string {
	dir := t.TempDir()
	for _, table := range []string{"main/shop.db/orders", "main/shop.db/Events", "main/shop-old.db/orders", "stray"} {
		if err := os.CopyFS(filepath.Join(dir, table), os.DirFS("../../testdata/warehouse/cases.db/one_key")); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range []string{"main/file.db", "main/logs/a", "main/shop.db/notes", "main/shop.db/dropped/bucket-0/a", "other/schema/a.sql"} {
		file = filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		_ = must(os.Create(file)).Close()
	}
	return dir
}

func onBothStores(t *testing.T, test func(t *testing.T, top storage.Path)) {
	dir := folder(t)
	server := s3test.Serve(t, dir)
	t.Run("local", func(t *testing.T) { test(t, must(storage.Open(t.Context(), dir, nil))) })
	t.Run("s3", func(t *testing.T) { test(t, must(storage.Open(t.Context(), server.URL, server.Options))) })
}

// wantMessage compares a whole message, in which TOP stands for the folder.
func wantMessage(t *testing.T, top storage.Path, err error, want string) {
	t.Helper()
	if want = strings.ReplaceAll(want, "TOP", top.String()); err == nil || err.Error() != want {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}

func TestOnlyDatabasesAndTablesAreListed(t *testing.T) {
	onBothStores(t, func(t *testing.T, top storage.Path) {
		c := Filesystem(top.Join("main"))
		if got := must(c.Databases(t.Context())); !slices.Equal(got, []string{"shop", "shop-old"}) {
			t.Errorf("got the databases %q", got)
		}
		if got := must(c.Tables(t.Context(), "shop")); !slices.Equal(got, []string{"Events", "orders"}) {
			t.Errorf("got the tables %q", got)
		}
		if err := CheckDatabase(t.Context(), c, "shop"); err != nil {
			t.Error(err)
		}
	})
}

func TestEmptyFoldersAreNoError(t *testing.T) {
	dir := t.TempDir()
	c := Filesystem(must(storage.Open(t.Context(), dir, nil)))
	if got, err := c.Databases(t.Context()); len(got) > 0 || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if err := os.Mkdir(dir+"/new.db", 0o755); err != nil {
		t.Fatal(err)
	}
	if got, err := c.Tables(t.Context(), "new"); len(got) > 0 || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWrongWarehouses(t *testing.T) {
	onBothStores(t, func(t *testing.T, top storage.Path) {
		for path, want := range map[string]string{
			"mian":                `the warehouse TOP/mian does not exist; did you mean "main"?`,
			"far/away":            `the warehouse TOP/far/away does not exist`,
			"main/file.db":        `the warehouse TOP/main/file.db is a file, not a folder`,
			"main/shop.db":        `TOP/main/shop.db is the database "shop", not a warehouse; the warehouse is TOP/main`,
			"main/shop.db/orders": `TOP/main/shop.db/orders is the table "shop.orders", not a warehouse; the warehouse is TOP/main`,
			"stray":               `TOP/stray is a table, not a warehouse; a warehouse holds its tables in DATABASE.db/TABLE`,
			"other":               `the database "shop" does not exist in the warehouse TOP/other, which has no databases (folders named NAME.db)`,
		} {
			c := Filesystem(top.Join(path))
			wantMessage(t, top, CheckDatabase(t.Context(), c, "shop"), want)
			wantMessage(t, top, errorOf(c.Tables(t.Context(), "shop")), want)
			wantMessage(t, top, errorOf(OpenTable(t.Context(), c, "shop", "orders", "")), want)
		}
	})
}

func TestWrongNames(t *testing.T) {
	onBothStores(t, func(t *testing.T, top storage.Path) {
		for name, want := range map[[2]string]string{
			{"shop", "ordres"}:             `the table "ordres" does not exist in the database "shop"; did you mean "orders"?`,
			{"shop", "Event$ro"}:           `the table "Event" does not exist in the database "shop"; did you mean "Events"?`,
			{"shop", "dropped"}:            `the table "dropped" does not exist in the database "shop"`,
			{"shop", "notes"}:              `the table "notes" does not exist in the database "shop"`,
			{"shpo", "orders"}:             `the database "shpo" does not exist in the warehouse TOP/main; did you mean "shop"?`,
			{"shop.db", "orders"}:          `the database "shop.db" does not exist in the warehouse TOP/main; did you mean "shop"?`,
			{"file", "orders"}:             `the database "file" does not exist in the warehouse TOP/main`,
			{"sys", "tables"}:              `the system database "sys" is not supported`,
			{"shop", "orders$file"}:        `table shop.orders$file: there is no system table "$file"; did you mean "files"?`,
			{"shop", "orders$branch_a$ro"}: `table shop.orders$branch_a$ro: there is no branch "a"`,
			{"shop", "../../stray"}:        `"../../stray" is not a valid table name`,
			{"shop", ".."}:                 `".." is not a valid table name`,
			{"shop", "$ro"}:                `"" is not a valid table name`,
			{"shop", "a\x00\x1b"}:          `"a\x00\x1b" is not a valid table name`,
			{"../main/shop", "orders"}:     `"../main/shop" is not a valid database name`,
			{"", "orders"}:                 `"" is not a valid database name`,
		} {
			wantMessage(t, top, errorOf(OpenTable(t.Context(), Filesystem(top.Join("main")), name[0], name[1], "")), want)
		}
	})
}

func TestOpeningATableTouchesOnlyItsFolder(t *testing.T) {
	server := s3test.Serve(t, folder(t))
	c := Filesystem(must(storage.Open(t.Context(), server.URL+"/main", server.Options)))
	for name, version := range map[string]string{"orders": "", "orders$ro": "", "orders$RO": "2"} {
		if table := must(OpenTable(t.Context(), c, "shop", name, version)); table.Name() != "shop."+name || len(table.Schema().Fields) != 2 {
			t.Errorf("opened %s with %v", table.Name(), table.Schema().Fields)
		}
	}
	for _, request := range server.Requests() {
		if !strings.HasPrefix(request.Name, "main/shop.db/orders/") {
			t.Errorf("requested %+v", request)
		}
	}
}

func TestRefusalIsNotAbsence(t *testing.T) {
	server := s3test.Serve(t, folder(t))
	server.Inject(func(s3test.Request) s3test.Fault { return s3test.Status(http.StatusForbidden, "AccessDenied") })
	c := Filesystem(must(storage.Open(t.Context(), server.URL+"/main", server.Options)))
	for _, err := range []error{
		CheckDatabase(t.Context(), c, "shop"), errorOf(c.Tables(t.Context(), "shop")), errorOf(OpenTable(t.Context(), c, "shop", "orders", "")),
	} {
		if err == nil || !strings.Contains(err.Error(), "refused the credentials") {
			t.Errorf("got %v", err)
		}
	}
}
