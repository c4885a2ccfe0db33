package ddl_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/ddl"
	"github.com/tarnlake/tarn/sql/syntax"
)

func repeated(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestLimits(t *testing.T) {
	session := newSession(t, t.TempDir(), nil)
	for limit, statement := range map[int]func(n int) string{
		64:     func(n int) string { return "(a " + strings.Repeat("ARRAY<", n) + "INT" + strings.Repeat(">", n) + ")" },
		500:    func(n int) string { return "(a INT); ALTER TABLE t " + repeated(n, "ADD c%d INT") },
		10_000: func(n int) string { return "(" + repeated(n, "c%d INT") + ")" },
	} {
		if _, err := run(t, session, "CREATE TABLE t "+statement(limit)+"; SHOW CREATE TABLE t; DROP TABLE t"); err != nil {
			t.Errorf("at the limit of %d: %.200v", limit, err)
		}
		_, err := run(t, session, "CREATE TABLE t "+statement(limit+1))
		if err == nil || !strings.Contains(err.Error(), fmt.Sprint("limit of ", limit)) {
			t.Errorf("past the limit of %d: %.200v", limit, err)
		}
		must(run(t, session, "DROP TABLE IF EXISTS t"))
	}
	partitions := repeated(10_000, "PARTITION p%d VALUES LESS THAN (%[1]d)")
	text := must(run(t, session, "CREATE TABLE t (k INT) PARTITION BY RANGE(k) ("+partitions+"); SHOW CREATE TABLE t"))
	if n := strings.Count(text, "LESS THAN"); n != 10_000 {
		t.Errorf("%d partitions are shown", n)
	}
}

// defined returns the checked schema that a text gives, or nil.
func defined(text string) (*snapshot.Schema, error) {
	statement, err := syntax.Parse(text)
	create, ok := statement.(*syntax.CreateTable)
	if !ok || create.Query != nil || create.Like != nil {
		return nil, err
	}
	draft, err := ddl.Define(create, ddl.Sources{Zone: time.UTC})
	if err == nil {
		draft, err = tabledef.New(draft.Schema)
	}
	if err != nil {
		return nil, err
	}
	return draft.Schema, draft.Finish()
}

func FuzzShowCreateTable(f *testing.F) {
	for _, path := range []string{"paimon", "doris", "partitions", "alter"} {
		for _, text := range strings.Split(string(must(os.ReadFile("testdata/"+path))), "CREATE TABLE")[1:] {
			text, _, _ = strings.Cut(text, ";")
			text, _, _ = strings.Cut(text, "\n----")
			f.Add("CREATE TABLE" + text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		schema, err := defined(text)
		if schema == nil || err != nil {
			return
		}
		shown := ddl.Render("t", schema, time.UTC)
		again, err := defined(shown)
		if err != nil || ddl.Render("t", again, time.UTC) != shown {
			t.Errorf("%s\ndoes not round-trip: %v", shown, err)
		}
	})
}
