package ddl_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tarnlake/tarn/sql"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newSession returns a session in the new database d of a warehouse.
func newSession(t *testing.T, location string, options map[string]string) *sql.Session {
	session := must(must(sql.OpenNew(t.Context(), location, options)).NewSession(t.Context(), ""))
	must(run(t, session, "CREATE DATABASE IF NOT EXISTS d; USE d"))
	return session
}

// run returns a script's notices, and its rows with | between cells.
func run(t *testing.T, session *sql.Session, script string) (string, error) {
	var out strings.Builder
	for statement, err := range sql.Statements(script) {
		var result *sql.Result
		if err == nil {
			result, err = session.Run(t.Context(), statement)
		}
		if err == nil && statement.HasRows() {
			err = writeRows(t, &out, result)
		}
		if err != nil {
			return out.String(), err
		}
		for _, notice := range result.Notices() {
			fmt.Fprintln(&out, "note:", notice)
		}
	}
	return out.String(), nil
}

func writeRows(t *testing.T, out *strings.Builder, result *sql.Result) error {
	reader := must(result.Records(t.Context()))
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		for row := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				cells = append(cells, column.ValueStr(row))
			}
			fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, " | "), " "))
		}
	}
	return reader.Err()
}

// TestCases runs each file in a warehouse of its own. The commands are: run, for a script; each, for a script on every
// line; and files, which lists the warehouse. At the end, every table must survive SHOW CREATE TABLE.
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		dir := t.TempDir()
		session := newSession(t, dir, nil)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) (out string) {
			scripts := []string{d.Input}
			switch d.Cmd {
			case "files":
				return strings.Join(must(fs.Glob(os.DirFS(dir), d.Input)), "\n")
			case "each":
				scripts = strings.Split(d.Input, "\n")
			}
			for _, script := range scripts {
				text, err := run(t, session, script)
				if out += text; err != nil {
					out += "error: " + strings.ReplaceAll(err.Error(), dir, "DIR") + "\n"
				} else if text == "" && d.Cmd == "each" {
					out += "ok\n"
				}
			}
			return out
		})
		checkRoundTrips(t, dir)
	})
}
