package ddl_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/syntax"
)

// comparableSchema returns a table's schema without what a copy of it does not share.
func comparableSchema(t *testing.T, dir string, name catalog.Name) *snapshot.Schema {
	schema, _, err := catalog.Definition(t.Context(), catalog.Filesystem(must(storage.Open(t.Context(), dir, nil))), name)
	schema = must(tabledef.New(must(schema, err))).Schema
	schema.TimeMillis = 0
	delete(schema.Options, "path")
	delete(schema.Options, "scan.fallback-branch")
	if schema.Comment != nil && *schema.Comment == "" {
		schema.Comment = nil
	}
	return schema
}

// checkRoundTrips creates each table of a warehouse again from its SHOW CREATE TABLE.
func checkRoundTrips(t *testing.T, dir string) int {
	return min(checkRoundTripsOf(t, dir, sql.Client{}), checkRoundTripsOf(t, dir, sql.Client{MySQL: true}))
}

func checkRoundTripsOf(t *testing.T, dir string, client sql.Client) (count int) {
	copies := t.TempDir()
	source := must(must(sql.Open(t.Context(), dir, nil)).Connect(t.Context(), client, ""))
	defer source.Close()
	target, tables := newSession(t, copies, nil), catalog.Filesystem(must(storage.Open(t.Context(), dir, nil)))
	for _, database := range must(tables.Databases(t.Context())) {
		must(run(t, target, "CREATE DATABASE IF NOT EXISTS "+syntax.QuoteName(database)+"; USE "+syntax.QuoteName(database)))
		for _, table := range must(tables.Tables(t.Context(), database)) {
			name := catalog.Name{Database: database, Table: table}
			text := strings.TrimPrefix(must(run(t, source, "SHOW CREATE TABLE "+syntax.QuoteName(database)+"."+syntax.QuoteName(table))), table+" | ")
			if _, err := run(t, target, text); err != nil {
				t.Errorf("%s\n%v", text, err)
			} else if got, want := comparableSchema(t, copies, name), comparableSchema(t, dir, name); !reflect.DeepEqual(got, want) {
				t.Errorf("%s\ngot  %+v\nwant %+v", text, got, want)
			}
			count++
		}
	}
	return count
}

func TestJavasTablesRoundTrip(t *testing.T) {
	if count := checkRoundTrips(t, "../../testdata/warehouse"); count < 50 {
		t.Errorf("only %d tables were tried", count)
	}
}

func TestTheTableFormatShowsEachLineOfADefinition(t *testing.T) {
	session := newSession(t, t.TempDir(), nil)
	must(run(t, session, "CREATE TABLE t (a INT)"))
	var out strings.Builder
	err := must(session.Query(t.Context(), "SHOW CREATE TABLE t")).Write(t.Context(), &out, sql.WriteOptions{})
	if want := "| t     | CREATE TABLE `t` ( |\n|       |   `a` INT          |\n"; err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("got %s, %v", &out, err)
	}
}
