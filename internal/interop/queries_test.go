//go:build external

package interop

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/sql"
)

var queryVariants = []variant{
	defaults,
	{"eager", "force_eager_aggregation=true batch_size=100 parallel_pipeline_task_num=3"},
	{"as written", noScanHelp + noRewrites + noReshaping + noBuckets},
	{"small batches", noBuckets + "broadcast_row_count_limit=0 runtime_filter_type=BLOOM_FILTER batch_size=5 parallel_pipeline_task_num=2"},
}

func TestExternalRandomQueriesHaveDuckDBsRows(t *testing.T) {
	t.Parallel()
	cases := parseCases(t, "queries.py", output(t, "python3", testdata+"/queries.py", fmt.Sprint(*firstSeed), fmt.Sprint(6**seeds)))
	w := open(t, t.TempDir(), nil)
	must(query(t.Context(), defaults.session(t, w), cases[0].script))
	cases = cases[1:]
	if len(cases) < 5**seeds {
		t.Fatalf("DuckDB answered only %d queries", len(cases))
	}
	for i := range cases {
		cases[i].script = "USE random;\n" + cases[i].script
	}
	checkThese(t, w, cases, queryVariants...)
	checkThese(t, w.WithCache(64<<20), cases, variant{name: "cached"})
	t.Run("spilling", func(t *testing.T) {
		t.Parallel()
		spilled := 0
		for i, c := range cases {
			got, stats, err := queryInLeastMemory(t, variant{variables: fmt.Sprint("parallel_pipeline_task_num=", 1+i%2)}.session(t, w), c.script)
			if err != nil {
				t.Errorf("%s: %s\n%v", c.place, c.script, err)
			} else if fault := c.difference(got); fault != "" {
				t.Errorf("%s: %s\n%s", c.place, c.script, fault)
			} else if stats.SpilledBytes > 0 {
				spilled++
			}
		}
		if t.Logf("%d of %d queries spilled", spilled, len(cases)); spilled < len(cases)/10 {
			t.Fail()
		}
	})
}

// queryInLeastMemory doubles the budget until what cannot spill fits.
func queryInLeastMemory(t *testing.T, session *sql.Session, script string) (got table, stats sql.Stats, err error) {
	err = memory.ErrExceeded
	for budget := 4 << 10; budget <= 32<<20 && errors.Is(err, memory.ErrExceeded); budget *= 2 {
		for statement, malformed := range sql.Statements(fmt.Sprintf("SET exec_mem_limit = %d; %s", budget, script)) {
			var result *sql.Result
			if result, err = session.Run(t.Context(), must(statement, malformed)); err == nil {
				got, err = read(t.Context(), result)
				stats = result.Stats()
			}
		}
	}
	return got, stats, err
}
