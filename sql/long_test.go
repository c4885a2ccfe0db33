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
