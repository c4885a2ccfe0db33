package load_test

import (
	"testing"

	"github.com/tarnlake/tarn/lake/load"
	"github.com/tarnlake/tarn/sql"
)

const (
	nestedColumns = "(k INT, a ARRAY<ROW<n DECIMAL(5, 1), `on` DATE>>, m MAP<INT, ARRAY<VARCHAR(3)>>, r ROW<id INT NOT NULL, raw BYTES>)"
	nestedLines   = `{"k":1,"a":[{"n":"1.5","on":"2024-01-31"},null],"m":{"7":["a\"",null,""],"8":[]},"r":{"id":1,"raw":"AP8="}}
{"k":2,"a":[],"m":{"9":null},"r":null}
{"k":3,"a":null,"m":null,"r":{"id":3,"raw":null}}
`
)

func (l lake) expectJSON(want string) {
	l.Helper()
	if got := l.query(sql.JSON, "SELECT * FROM d.t ORDER BY k"); got != want {
		l.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNestedValuesLoadFromWhatTarnPrints(t *testing.T) {
	t.Parallel()
	from := newLake(t, nestedColumns)
	from.mustLoad(inUTC, nestedLines)
	from.expectJSON(nestedLines)
	for _, format := range []sql.Format{sql.CSV, sql.Parquet} {
		to := newLake(t, nestedColumns)
		to.mustLoad(inUTC, from.query(format, "SELECT * FROM d.t"))
		to.expectJSON(nestedLines)
	}
	created := newLake(t, "")
	created.mustLoad(inUTC, from.query(sql.Parquet, "SELECT * FROM d.t"))
	created.expectJSON(nestedLines)
	untyped := newLake(t, "")
	untyped.mustLoad(inUTC, from.query(sql.Parquet, "SELECT 1 AS k, [NULL] AS a"))
	untyped.expectJSON(`{"k":1,"a":[null]}` + "\n")
}

func TestMembersOfParquetColumnsAreMatchedByNameAndConverted(t *testing.T) {
	t.Parallel()
	from := newLake(t, nestedColumns)
	from.mustLoad(inUTC, nestedLines)
	file := from.query(sql.Parquet, "SELECT k, a, m FROM d.t")
	to := newLake(t, "(k INT, a ARRAY<ROW<added INT, `on` STRING, n DOUBLE>>, m MAP<STRING, ARRAY<STRING>>)")
	to.mustLoad(inUTC, file)
	to.expectJSON(`{"k":1,"a":[{"added":null,"on":"2024-01-31","n":1.5},null],"m":{"7":["a\"",null,""],"8":[]}}
{"k":2,"a":[],"m":{"9":null}}
{"k":3,"a":null,"m":null}
`)
	newLake(t, "(k INT, a ARRAY<ROW<n INT, `on` DATE>>, m MAP<INT, ARRAY<STRING>>)").refuses(inUTC, file, "a.element.n", `"1.5"`)
	newLake(t, "(k INT, a ARRAY<ROW<n DOUBLE>>, m MAP<INT, ARRAY<STRING>>)").refuses(inUTC, file, `no place for the field "on"`)
	newLake(t, "(k INT, a ARRAY<INT>, m MAP<INT, ARRAY<STRING>>)").refuses(inUTC, file, "cannot be loaded as INT")
}

func TestNestedValuesThatDoNotFitAreRefused(t *testing.T) {
	t.Parallel()
	l := newLake(t, nestedColumns)
	for member, word := range map[string]string{
		`"a":{"n":1}`:           "is not a JSON array",
		`"a":[{"n":1.25}]`:      "column a.element.n",
		`"a":[{"x":1}]`:         `no place for the field "x"`,
		`"m":{"x":[]}`:          "column m.key",
		`"m":{"1":[],"01":[]}`:  "the same key twice",
		`"m":{"1":["toolong"]}`: "too long for VARCHAR(3)",
		`"m":{"":[]}`:           "a key that is NULL",
		`"r":{}`:                "a field id that is NULL",
	} {
		l.refuses(load.Request{}, "{\"k\":1}\n{\"k\":2,"+member+"}\n", "line 2", word)
	}
}
