package explain_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tarnlake/tarn/sql"
)

func explained(t *testing.T, statement string) string {
	t.Helper()
	lake, err := sql.Open(t.Context(), "../../testdata/warehouse", nil)
	if err != nil {
		t.Fatal(err)
	}
	session, err := lake.NewSession(t.Context(), "shop")
	if err != nil {
		t.Fatal(err)
	}
	result, err := session.Query(t.Context(), statement)
	if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
	var out strings.Builder
	if err := result.Write(t.Context(), &out, sql.WriteOptions{Format: sql.TSV, Raw: true}); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
	_, lines, _ := strings.Cut(out.String(), "\n")
	return lines
}

// TestCases explains a query, or under "predicates" gives what a scan makes of each line as its WHERE.
func TestCases(t *testing.T) {
	pushed := regexp.MustCompile(`pushed predicates: (.*\n)`)
	datadriven.RunTest(t, "testdata/cases", func(t *testing.T, d *datadriven.TestData) (out string) {
		if d.Cmd != "predicates" {
			return explained(t, "EXPLAIN "+d.Input)
		}
		for _, line := range strings.Split(d.Input, "\n") {
			out += pushed.FindStringSubmatch(explained(t, "EXPLAIN SELECT 1 FROM cases.scalars WHERE "+line))[1]
		}
		return out
	})
}

// The counts follow from the table's recipe: four partitions of eight buckets, and four rows for each id.
func TestAnalyze(t *testing.T) {
	text := explained(t, "EXPLAIN ANALYZE SELECT sum(score) FROM ladder.cow WHERE dt = 20250101 AND id = 7")
	for _, want := range []string{
		`\|  actual: rows=1, time=\S+s\n`,
		`\n   actual: rows=4, time=\S+s\n`,
		`files=1/32`,
		`read: files=1, buckets=1,`,
		`removed by (partition|manifest): files=\d+`,
		`removed by bucket: files=\d+`,
	} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}
