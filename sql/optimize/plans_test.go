package optimize_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tarnlake/tarn/sql"
)

// incidental matches the lines of EXPLAIN that are not the optimiser's choices.
var incidental = regexp.MustCompile(`(?m)^[| ]*((RESULT|snapshot|read mode|cardinality):.*)?\n|manifests=\d+/\d+, |, rows=\d+`)

var (
	fileCounts = regexp.MustCompile(`(?m)^[| ]*planned:.*\n`)
	reasons    = regexp.MustCompile(`(?m)^[| ]*not (colocate|bucket shuffle|broadcast):.*\n`)
)

// TestPlans explains each case. The command "strategy" keeps the reasons for joins, and "files" the file counts.
// Arguments set variables.
func TestPlans(t *testing.T) {
	lake, err := sql.Open(t.Context(), warehouse, nil)
	if err != nil {
		t.Fatal(err)
	}
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			text := incidental.ReplaceAllString(explained(t, lake, d), "")
			if d.Cmd != "files" {
				text = fileCounts.ReplaceAllString(text, "")
			}
			if d.Cmd != "strategy" {
				text = reasons.ReplaceAllString(text, "")
			}
			return text
		})
	})
}

func explained(t *testing.T, lake *sql.Warehouse, d *datadriven.TestData) string {
	session, err := lake.NewSession(t.Context(), "shop")
	if err != nil {
		t.Fatal(err)
	}
	for _, arg := range d.CmdArgs {
		if err := session.Set(arg.Key, arg.Vals[0]); err != nil {
			t.Fatalf("%s: %v", d.Pos, err)
		}
	}
	result, err := session.Query(t.Context(), "EXPLAIN "+d.Input)
	if err != nil {
		t.Fatalf("%s: %v", d.Pos, err)
	}
	var out strings.Builder
	if err := result.Write(t.Context(), &out, sql.WriteOptions{Format: sql.TSV, Raw: true}); err != nil {
		t.Fatalf("%s: %v", d.Pos, err)
	}
	_, lines, _ := strings.Cut(out.String(), "\n")
	return lines
}
