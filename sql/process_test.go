package sql_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/sql"
)

func TestArgumentsStayValues(t *testing.T) {
	t.Parallel()
	session := newTable(t, "k INT", "", "", "").session()
	expect(t, session, "SET time_zone = '+02:00'", "")
	for want, argument := range map[string]any{
		"null": nil, "true": true, "-5": int8(-5), `"18446744073709551615"`: uint64(math.MaxUint64), "0.1": 0.1,
		`"' OR 1 -- ?"`: "' OR 1 -- ?", `"AP8="`: []byte{0, 255}, `"-12.50"`: sql.Number("-12.50"),
		`"2024-01-31"`:              sql.Typed{Type: "DATE", Text: "2024-01-31"},
		`"2024-01-31 10:00:00.120"`: time.Date(2024, 1, 31, 8, 0, 0, 120e6, time.UTC),
	} {
		var out strings.Builder
		result, err := session.Query(t.Context(), "SELECT ? AS `?` LIMIT ?", argument, 1)
		if err == nil {
			err = result.Write(t.Context(), &out, sql.WriteOptions{Format: sql.JSON})
		}
		if err != nil || out.String() != `{"?":`+want+"}\n" {
			t.Errorf("%#v gave %s and %v, want %s", argument, &out, err, want)
		}
	}
	for want, arguments := range map[string][]any{
		"1 parameters": {}, "not a number": {sql.Number("1; DROP")}, "cannot be an argument": {struct{}{}},
		"not a value of type DATE": {sql.Typed{Type: "DATE", Text: "soon"}},
	} {
		if _, err := session.Query(t.Context(), "SELECT ?", arguments...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", arguments, err, want)
		}
	}
	must(session.Query(t.Context(), "INSERT INTO t VALUES (?), (?)", 1, "2"))
	must(session.Query(t.Context(), "DELETE FROM t WHERE k < (SELECT max(k) FROM t WHERE k < ?)", 3))
	expect(t, session, "SELECT k FROM t", "k\n2\n")
}

func TestAReadOnlyClientChangesNothing(t *testing.T) {
	t.Parallel()
	session := must(newTable(t, "k INT", "", "", "").cached(t).Connect(t.Context(), sql.Client{ReadOnly: true}, "db"))
	defer session.Close()
	for statement := range strings.SplitSeq("INSERT INTO t VALUES (1); UPDATE t SET k = 1; DELETE FROM t; TRUNCATE TABLE t; DROP TABLE t; "+
		"CREATE TABLE u AS SELECT 1 a; CREATE VIEW v AS SELECT 1; DROP VIEW v; ALTER TABLE t ADD COLUMN a INT; ALTER TABLE t RENAME TO u; "+
		"CREATE DATABASE d; DROP DATABASE db CASCADE; CALL sys.compact('db.t')", "; ") {
		if _, err := session.Query(t.Context(), statement); !errors.Is(err, sql.ErrReadOnly) {
			t.Errorf("%s: %v", statement, err)
		}
	}
	expect(t, session, "SELECT count(*) n FROM t", "n\n0\n")
}

func TestKillAndTimeout(t *testing.T) {
	t.Parallel()
	w := must(sql.Open(t.Context(), "../testdata/warehouse", nil))
	root := must(w.Connect(t.Context(), sql.Client{User: "root", Privileged: true}, ""))
	reader := must(w.Connect(t.Context(), sql.Client{User: "reader"}, "shop"))
	if err := reader.Kill(root.ID(), false); !errors.Is(err, sql.ErrNoProcess) || len(reader.Processes()) != 1 {
		t.Errorf("another user's session can be seen: %v, %v", err, reader.Processes())
	}
	err := must(reader.Query(t.Context(), huge)).Write(t.Context(), writerFunc(func() error {
		if running := root.Processes()[1]; running.Statement != huge || running.Database != "shop" {
			t.Errorf("the process is %v", running)
		}
		return root.Kill(reader.ID(), false)
	}), sql.WriteOptions{Format: sql.CSV})
	if !errors.Is(err, sql.ErrKilled) || root.Processes()[1].Statement != "" {
		t.Errorf("a killed query gave %v, and left %v", err, root.Processes())
	}
	expect(t, reader, "SET query_timeout = 1; SELECT 1 a", "a\n1\n")
	slow := writerFunc(func() error { time.Sleep(20 * time.Millisecond); return nil })
	if err := must(reader.Query(t.Context(), huge)).Write(t.Context(), slow, sql.WriteOptions{Format: sql.CSV}); !errors.Is(err, sql.ErrTimeout) {
		t.Errorf("a late query gave %v", err)
	}
	if reader.Close(); len(root.Processes()) != 1 {
		t.Errorf("a closed session is among %v", root.Processes())
	}
}
