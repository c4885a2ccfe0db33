package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

// copyTable returns a warehouse with one table of the shop, and that table's folder.
func copyTable(t *testing.T, name string) (root, table string) {
	t.Helper()
	root = t.TempDir()
	table = filepath.Join(root, "shop.db", name)
	if err := os.CopyFS(table, os.DirFS(filepath.Join(warehouse, "shop.db", name))); err != nil {
		t.Fatal(err)
	}
	return root, table
}

func onS3(t *testing.T, url string, options map[string]string, args ...string) *exec.Cmd {
	t.Helper()
	for key, value := range options {
		args = append(args, "--option", key+"="+value)
	}
	return command(t, append([]string{"sql", "-w", url}, args...)...)
}

func TestWrongNamesAndPaths(t *testing.T) {
	expectFailure(t, inShop(t, "SELECT * FROM ordres"), 1, "line 1, column 15", `did you mean "orders"?`)
	expectFailure(t, inShop(t, "SELECT * FROM orders, shpo.products"), 1, "column 23", `did you mean "shop"?`)
	expectFailure(t, command(t, "sql", "-w", warehouse, "-d", "shpo", "SELECT 1"), 1, `did you mean "shop"?`)
	expectFailure(t, command(t, "sql", "-w", warehouse+"s", "SELECT 1"), 1, "warehouses does not exist")
	expectFailure(t, command(t, "sql", "-w", warehouse+"/shop.db", "SHOW DATABASES"), 1, "not a warehouse")
}

func TestS3(t *testing.T) {
	root, _ := copyTable(t, "orders")
	server := s3test.Serve(t, root)
	const query = "SELECT count(*) AS n FROM shop.orders"
	expectOutput(t, onS3(t, server.URL, server.Options, "--format=csv", query), "n\n1170\n")
	expectFailure(t, onS3(t, server.URL, server.Options, "DESC shop.ordres"), 1, `did you mean "orders"?`)
	expectFailure(t, onS3(t, server.URL, server.Options, "-d", "shpo", "SELECT * FROM orders"), 1, `did you mean "shop"?`)
	expectFailure(t, onS3(t, server.URL+"s", server.Options, query), 1, "does not exist")
	expectFailure(t, onS3(t, "s3://absent/lake", server.Options, query), 1, "bucket")

	refused := maps.Clone(server.Options)
	refused["s3.access-key"], refused["s3.secret-key"] = "stranger", "hunter2"
	expectFailure(t, onS3(t, server.URL, refused, query), 1, server.URL, "credentials")
	if got := finish(t, onS3(t, server.URL, refused, query)); strings.Contains(got.stderr, "hunter2") {
		t.Errorf("the secret is in %q", got.stderr)
	}
}

// TestDamagedFiles damages each file of a table in turn. The query must either fail and name it, or not have needed it.
func TestDamagedFiles(t *testing.T) {
	damages := map[string]func(path string, size int64) error{
		"missing": func(path string, _ int64) error { return os.Remove(path) },
		"halved":  func(path string, size int64) error { return os.Truncate(path, size/2) },
		"emptied": func(path string, _ int64) error { return os.Truncate(path, 0) },
	}
	for name, damage := range damages {
		for _, table := range []string{"orders", "order_items"} {
			t.Run(name+" in "+table, func(t *testing.T) {
				t.Parallel()
				root, folder := copyTable(t, table)
				for _, pattern := range []string{"bucket-3/*", "manifest/manifest-list-*", "manifest/manifest-[0-9a-f]*", "schema/*", "snapshot/snapshot-4"} {
					paths, _ := filepath.Glob(filepath.Join(folder, pattern))
					if failures := damageEach(t, root, table, paths, damage); failures == 0 {
						t.Errorf("no file of %s was needed", pattern)
					}
				}
			})
		}
	}
}

func damageEach(t *testing.T, root, table string, paths []string, damage func(string, int64) error) (failures int) {
	t.Helper()
	query := func() *exec.Cmd {
		return command(t, "sql", "-w", root, "--format=csv", "SELECT * FROM shop."+table+" ORDER BY 1, 2")
	}
	whole := finish(t, query())
	for _, path := range paths {
		intact, err := os.ReadFile(path)
		if err != nil || damage(path, int64(len(intact))) != nil {
			t.Fatal("cannot damage", path)
		}
		if got := finish(t, query()); got != whole {
			failures++
			got.checkFailure(t, 1, filepath.Base(path))
		}
		if err := os.WriteFile(path, intact, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return failures
}
