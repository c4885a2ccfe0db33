package sqltest

import (
	"fmt"
	"testing"

	"github.com/tarnlake/tarn/internal/tabletest"
)

func TestSubqueriesReadOnlyWhatTheOuterQueryAsksFor(t *testing.T) {
	d := events{rows: 4000, buckets: 1, layout: tabletest.Layout{ParquetLayout: tabletest.ParquetLayout{PageRows: 100}}}.write(t)
	const outer = "(VALUES (7), (3001)) v(n)"
	for query, want := range map[string][]string{
		"SELECT (SELECT max(name) FROM @ WHERE id = n) FROM " + outer + " ORDER BY 1":                                   {"name000007", "name003001"},
		"SELECT n FROM " + outer + " WHERE EXISTS (SELECT 1 FROM @ WHERE id = n AND tag = 'usual') ORDER BY 1":          {"7", "3001"},
		"SELECT n FROM " + outer + " WHERE NOT EXISTS (SELECT 1 FROM @ WHERE id = n AND name > 'name001') ORDER BY 1":   {"7"},
		"SELECT n FROM " + outer + " WHERE n < 0 OR NOT EXISTS (SELECT 1 FROM @ WHERE id = n AND name > 'name001')":     {"7"},
		"SELECT name FROM @ WHERE id > (SELECT max(n) + 996.5 FROM " + outer + ") ORDER BY scattered % 1, name":         {"name003998", "name003999"},
		"SELECT r FROM (SELECT id, rank() OVER (PARTITION BY id ORDER BY tag) r FROM @) t JOIN " + outer + " ON id = n": {"1", "1"},
	} {
		d.eachMode(t, readModes[:4], query, func(_ string, m measured) {
			m.gaveRows(want...)
			m.between("rows decoded", m.decoded(), 1, 400)
		}, "batch_size=100")
	}
}

func TestScansOfOneTableDecodeAColumnOnce(t *testing.T) {
	const rows, query = 70_000, "SELECT sum(scattered) FROM @ WHERE tag = 'rare' UNION ALL SELECT count(scattered) FROM @ WHERE tag > 'rare'"
	d := events{rows: rows, buckets: 1}.write(t)
	rare, sum := 0, 0
	for n := 501; n < rows; n += 1000 {
		rare, sum = rare+1, sum+n*7919%rows
	}
	for _, table := range []string{"append", "mor"} {
		shared, apart := d.measure(t, table, query), d.measure(t, table, query, "enable_common_subplan=false")
		shared.gaveRows(fmt.Sprint(sum), fmt.Sprint(rows/2-rare))
		shared.between("bytes", shared.dataBytes, 1, apart.dataBytes*5/6)
	}
}
