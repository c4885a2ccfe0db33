package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/sql"
)

// sqlCase is a script and DuckDB's rows for it. testdata/README.md gives the format of the files.
type sqlCase struct {
	place, script string
	ordered       bool
	want          []row
}

func sqlCases(t *testing.T) []sqlCase {
	var cases []sqlCase
	for _, path := range must(filepath.Glob(testdata + "/sql/*.txt")) {
		cases = append(cases, parseCases(t, filepath.Base(path), must(os.ReadFile(path)))...)
	}
	if len(cases) == 0 {
		t.Fatal("no SQL cases")
	}
	return cases
}

func parseCases(t *testing.T, name string, text []byte) (cases []sqlCase) {
	line := 1
	for block := range strings.SplitSeq(string(text), "\n\n") {
		c := sqlCase{place: fmt.Sprintf("%s:%d", name, line)}
		script, answer, found := strings.Cut(block+"\n", "\n----")
		if !found {
			t.Fatalf("%s has no answer; run testdata/answer_sql.py", c.place)
		}
		answer, c.ordered = strings.CutPrefix(answer, " ordered")
		c.script, c.want = script, must(decodeAll[row]([]byte(answer)))
		cases = append(cases, c)
		line += strings.Count(block, "\n") + 2
	}
	return cases
}

func (c sqlCase) difference(got table) string {
	if len(got.Rows) != len(c.want) {
		return fmt.Sprintf("got %d rows, want %d: %.600s", len(got.Rows), len(c.want), fmt.Sprint(got.Rows))
	}
	left := slices.Clone(c.want)
	for _, r := range got.Rows {
		i := slices.IndexFunc(left, func(want row) bool {
			same := len(want) == len(r)
			for i, column := range got.Columns {
				same = same && agrees(column, r[i], want[i])
			}
			return same
		})
		if i < 0 || c.ordered && i > 0 {
			return fmt.Sprintf("got the row %v; the first that is still wanted is %v", r, left[0])
		}
		left = slices.Delete(left, i, i+1)
	}
	return ""
}

func checkCases(t *testing.T, w *sql.Warehouse, variants ...variant) {
	checkThese(t, w, sqlCases(t), variants...)
}

func checkThese(t *testing.T, w *sql.Warehouse, cases []sqlCase, variants ...variant) {
	for _, variant := range variants {
		t.Run(variant.name, func(t *testing.T) {
			t.Parallel()
			for _, c := range cases {
				if got, err := query(t.Context(), variant.session(t, w), c.script); err != nil {
					t.Errorf("%s: %s\n%v", c.place, c.script, err)
				} else if fault := c.difference(got); fault != "" {
					t.Errorf("%s: %s\n%s", c.place, c.script, fault)
				}
			}
		})
	}
}

func TestSQLCasesHaveDuckDBsRows(t *testing.T) {
	t.Parallel()
	checkCases(t, open(t, warehouse, nil), slices.Concat(scanVariants, joinVariants)...)
}

func TestSQLCasesHaveDuckDBsRowsOnS3(t *testing.T) {
	t.Parallel()
	server := s3test.Serve(t, warehouse)
	checkCases(t, open(t, server.URL, server.Options), defaults)
}

// Without this, the cases could all be running under one strategy.
func TestVariantsReachEveryJoinStrategy(t *testing.T) {
	t.Parallel()
	w := open(t, warehouse, nil)
	for _, variant := range append([]variant{{name: "COLOCATE"}}, joinVariants[:3]...) {
		got, err := query(t.Context(), variant.session(t, w), "EXPLAIN SELECT * FROM shop.order_items JOIN shop.orders USING (order_id)")
		if want := "JOIN(" + variant.name + ")"; err != nil || !strings.Contains(fmt.Sprint(got.Rows), want) {
			t.Errorf("no %s in %v (error %v)", want, got.Rows, err)
		}
	}
}
