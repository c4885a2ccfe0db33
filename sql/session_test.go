package sql_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/sql"
)

// huge has 400 million rows.
const huge = "SELECT a.id, b.id FROM ladder.append a, ladder.append b"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run returns a script's results as CSV.
func run(session *sql.Session, script string) (string, error) {
	var out strings.Builder
	for statement, err := range sql.Statements(script) {
		var result *sql.Result
		if err == nil {
			result, err = session.Run(context.Background(), statement)
		}
		if err == nil {
			err = result.Write(context.Background(), &out, sql.WriteOptions{Format: sql.CSV, Raw: true})
		}
		if err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

func expect(t *testing.T, session *sql.Session, script, want string) {
	t.Helper()
	if got, err := run(session, script); got != want || err != nil {
		t.Errorf("%s: got %q and %v, want %q", script, got, err, want)
	}
}

func expectError(t *testing.T, session *sql.Session, script, want string) {
	t.Helper()
	if _, err := run(session, script); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", script, err, want)
	}
}

func TestShowAndDescribe(t *testing.T) {
	session := shop()
	expect(t, session, "SHOW DATABASES LIKE 's%'", "Database\nshop\n")
	expect(t, session, "SHOW TABLES", "Tables_in_shop\ncustomers\nevents\norder_items\norders\nproducts\n")
	expect(t, session, `SHOW TABLES LIKE 'order\_%'`, "Tables_in_shop\norder_items\n")
	expect(t, session, "SHOW TABLES FROM ladder LIKE 'MOR'", "Tables_in_ladder\n")
	expect(t, session, "DESC order_items$ro", `Field,Type,Null,Key,Extra,Comment
order_id,BIGINT,No,true,bucket key,""
line,INT,No,true,"",""
product_id,INT,Yes,false,"",""
quantity,INT,Yes,false,"",""
unit_price,"DECIMAL(8, 2)",Yes,false,"",""
discount,"DECIMAL(3, 2)",Yes,false,"",""
`)
	if got := must(run(session, "DESC cases.nested")); !strings.Contains(got, "ARRAY") {
		t.Errorf("a table that cannot be read is described as %q", got)
	}
}

func TestUse(t *testing.T) {
	session := must(must(sql.Open(t.Context(), "../testdata/warehouse", nil)).NewSession(t.Context(), ""))
	for _, statement := range []string{"SHOW TABLES", "DESC orders", "SELECT * FROM orders"} {
		expectError(t, session, statement, "no database is selected")
	}
	expect(t, session, "USE shop", "")
	expectError(t, session, "USE laddr", `did you mean "ladder"?`)
	expect(t, session, "SELECT database() AS d", "d\nshop\n")
}

func TestErrorsHavePositions(t *testing.T) {
	_, err := shop().Query(t.Context(), "SELECT 1\nFROM orders, first, second")
	if at, ok := errors.AsType[*sql.Error](err); !ok || at.Line != 2 || at.Column != 14 {
		t.Errorf("got %v, want the position of the first missing table", err)
	}
	if _, err := shop().Query(t.Context(), "SELECT 1; SELECT 2"); err == nil {
		t.Error("Query ran two statements")
	}
}

func TestEveryStatementSeesTheTableAsItIsNow(t *testing.T) {
	root := t.TempDir()
	table := filepath.Join(root, "d.db", "t")
	session := must(must(sql.Open(t.Context(), root, nil)).NewSession(t.Context(), ""))
	for _, state := range [][2]string{{"events", "1750"}, {"customers", "300"}} {
		if err := errors.Join(os.RemoveAll(table), os.CopyFS(table, os.DirFS("../testdata/warehouse/shop.db/"+state[0]))); err != nil {
			t.Fatal(err)
		}
		expect(t, session, "SELECT count(*) AS n FROM d.t", "n\n"+state[1]+"\n")
	}
	altered := strings.NewReplacer(`"tier"`, `"level"`, `"id" : 0,`+"\n"+`  "fields"`, `"id" : 1, "fields"`).
		Replace(string(must(os.ReadFile(filepath.Join(table, "schema", "schema-0")))))
	if err := os.WriteFile(filepath.Join(table, "schema", "schema-1"), []byte(altered), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, session, "SELECT level FROM d.t WHERE customer_id = 5", "level\nbasic\n")
}

func TestStatsCountWhatWasRead(t *testing.T) {
	const query = "SELECT * FROM events WHERE dt = '20250131'"
	result := must(shop().Query(t.Context(), query))
	if err := result.Write(t.Context(), io.Discard, sql.WriteOptions{}); err != nil {
		t.Fatal(err)
	}
	s := result.Stats()
	if s.Rows != 250 || s.RowsDecoded != 250 || s.FilesTotal != 7 || s.FilesRead != 1 || s.Progress != 1 || s.BytesRead == 0 || s != result.Stats() {
		t.Errorf("got %#v", s)
	}
	if plan := must(run(shop(), "EXPLAIN ANALYZE "+query)); !strings.Contains(plan, "files_total=7 files_read=1 buckets_read=1 bytes_read=") {
		t.Errorf("the counters are missing from\n%s", plan)
	}
	result = must(shop().Query(t.Context(), "EXPLAIN "+query))
	if err := result.Write(t.Context(), io.Discard, sql.WriteOptions{}); err != nil || result.Stats().FilesRead != 0 {
		t.Errorf("EXPLAIN gave %v and %v", err, result.Stats())
	}
}

func TestANoticeIsGivenOnce(t *testing.T) {
	result := must(shop().Query(t.Context(), "SELECT * FROM cases.dv_level0 a JOIN cases.dv_level0 b USING (k)"))
	if notices := result.Notices(); len(notices) != 1 || !strings.Contains(notices[0], "dv_level0") {
		t.Errorf("got %q", notices)
	}
}

func TestAResultIsReadOnce(t *testing.T) {
	result := must(shop().Query(t.Context(), "SELECT total FROM orders"))
	if got, want := result.Columns(), []sql.Column{{Name: "total", Type: "DECIMAL(10, 2)"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	must(result.Records(t.Context())).Release()
	if _, err := result.Records(t.Context()); err == nil || result.Write(t.Context(), io.Discard, sql.WriteOptions{}) == nil {
		t.Error("a second read gave no error")
	}
	if reader := must(must(shop().Query(t.Context(), "USE shop")).Records(t.Context())); reader.Next() || reader.Err() != nil {
		t.Errorf("USE gave rows, or %v", reader.Err())
	}
}

type writerFunc func() error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f() }

func TestWhatEndsAStatementLeavesTheSessionWorking(t *testing.T) {
	session, before := shop(), runtime.NumGoroutine()
	write := func(ctx context.Context, w writerFunc) error {
		return must(session.Query(ctx, huge)).Write(ctx, w, sql.WriteOptions{Format: sql.CSV})
	}
	if err := write(t.Context(), func() error { panic("boom") }); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("a panic gave %v", err)
	}
	if err := write(t.Context(), func() error { return fs.ErrClosed }); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("a failed write gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := write(ctx, func() error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	if _, err := run(session, "SELECT /*+ SET_VAR(exec_mem_limit = '1KiB') */ count(DISTINCT code) FROM ladder.mor"); !errors.Is(err, memory.ErrExceeded) {
		t.Errorf("a small budget gave %v", err)
	}
	reader := must(must(session.Query(t.Context(), huge)).Records(t.Context()))
	if !reader.Next() {
		t.Error(reader.Err())
	}
	reader.Release()
	expect(t, session, "SELECT count(*) AS n FROM orders", "n\n1170\n")
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left of %d", runtime.NumGoroutine(), before)
		}
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]string{
		"sele|":                          "select",
		"SELECT COALES|":                 "COALESCE",
		"SET runtime_filter_m|":          "runtime_filter_max_in_num runtime_filter_mode",
		"CREATE TABLE t TBLP|":           "TBLPROPERTIES",
		"CREATE TABLE t (a decimalv|":    "decimalv3",
		"USE lad|":                       "ladder",
		"DESC ladder.mo|":                "mor mor1 mow",
		"DESC `cust|":                    "`customers`",
		"SELECT o.s| FROM orders o":      "shipped_on status",
		"SELECT sco| FROM ladder.mor$ro": "score",
		"SELECT sco|":                    "",
	} {
		before, after, _ := strings.Cut(text, "|")
		if _, got := shop().Complete(t.Context(), before, after); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
