package sql_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestLongValuesAreReadAFewAtATime(t *testing.T) {
	t.Parallel()
	const rows, length = 160, 512 << 10
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%d)", i)
	}
	for _, c := range []struct{ key, options string }{{"", ""}, {"k", "bucket=1 merge-engine=partial-update"}} {
		session := newTable(t, "k INT; s STRING", c.key, "", c.options).session()
		must(run(session, fmt.Sprintf(`CREATE TABLE keys_only (k INT); INSERT INTO keys_only VALUES %s; SET batch_size = 8;
			INSERT INTO t SELECT k, rpad(k, %d, 'x') FROM keys_only; INSERT INTO t VALUES (7, NULL);
			SET batch_size = DEFAULT, parallel_pipeline_task_num = 1, exec_mem_limit = '64MiB'`, strings.Join(values, ", "), length)))
		expect(t, session, "SELECT sum(length(s)) AS n FROM t", fmt.Sprintf("n\n%d\n", rows*length))
	}
}

// A short list is compared row by row, which the cases with DuckDB's answers cover. Padding it must change nothing.
func TestALongListOfRowsIsJoined(t *testing.T) {
	t.Parallel()
	session := shop()
	var padding strings.Builder
	for i := range 300 {
		fmt.Fprintf(&padding, ", (%d, 'none')", -1-i)
	}
	for _, list := range []string{"(1, 'a'), (2, 'b')", "(1, 'a'), (2, NULL)", "(NULL, 'b'), (3.0, 'c')"} {
		const rows = "(VALUES (1, 'a'), (2, 'a'), (2, 'b'), (3, 'c'), (NULL, 'a'), (NULL, 'z')) v(n, s)"
		for _, query := range []string{
			"SELECT n, s, (n, s) IN (%s) AS found FROM " + rows + " ORDER BY 1, 2", "SELECT * FROM " + rows + " WHERE (n, s) NOT IN (%s) ORDER BY 1, 2",
		} {
			long := fmt.Sprintf(query, list+padding.String())
			expect(t, session, long, must(run(session, fmt.Sprintf(query, list))))
			if plan := must(run(session, "EXPLAIN "+long)); !strings.Contains(plan, "JOIN") {
				t.Errorf("no join in %.300s", plan)
			}
		}
	}
}
