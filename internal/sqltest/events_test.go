package sqltest

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

// events describes tables, one in each of [readModes], whose row n has the id n.
type events struct {
	rows, buckets int
	days          int // If positive, the rows are dealt over so many partitions, from today backwards.
	layout        tabletest.Layout
}

var firstEvent = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// write overwrites every 50th row in mow and mor. Its first version has the tag 'stale'.
func (e events) write(t *testing.T) database {
	dir, today, long, text := t.TempDir(), time.Now().UTC(), types.Of(types.BigInt), types.Of(types.Varchar)
	var final, first, changes []tabletest.Row
	for n := range e.rows {
		row := tabletest.Row{
			types.BytesValue(today.AddDate(0, 0, -(n % max(e.days, 1))).Format("20060102")), types.IntValue(int64(n)),
			types.IntValue(firstEvent.Add(time.Duration(n) * time.Minute).UnixMilli()),
			types.BytesValue(fmt.Sprintf("name%06d", n)), types.IntValue(int64(n * 7919 % e.rows)),
			types.BytesValue(choose(n%1000 == 501, "rare", choose(n%2 == 0, "common", "usual"))),
			choose(n/10 == 123, types.Value{}, types.IntValue(int64(n)*0x5851F42D4C957F2D)),
		}
		if final, first = append(final, row), append(first, row); n%50 == 7 {
			first[n], changes = append(row[:5:5], types.BytesValue("stale"), row[6]), append(changes, row)
		}
	}
	for _, name := range readModes[:4] {
		spec := tabletest.Spec{
			Columns: []types.Field{
				{Name: "dt", Type: text}, {Name: "id", Type: long}, {Name: "at", Type: types.TimestampOf(3)}, {Name: "name", Type: text},
				{Name: "scattered", Type: long}, {Name: "tag", Type: text}, {Name: "noise", Type: long},
			},
			Partition: choose(e.days > 0, []string{"dt"}, nil),
			Options:   map[string]string{"bucket": fmt.Sprint(e.buckets), "bucket-key": "id", "deletion-vectors.enabled": fmt.Sprint(name == "mow")},
		}
		if name != "append" {
			spec.Key = append([]string{"id"}, spec.Partition...)
		}
		table, changed := tabletest.Create(t, filepath.Join(dir, "events.db", name), spec), filesPerBucket(name) > 1
		table.Layout = e.layout
		if table.Insert(choose(changed, first, final)...); name != "append" {
			table.Compact(tabletest.TopLevel)
		}
		if changed {
			table.Insert(changes...)
		}
		if name == "mow" {
			table.Compact(1)
		}
	}
	return openDatabase(t, dir, nil, "events")
}

func TestPartitionExpressionsAreEvaluatedOnce(t *testing.T) {
	today := time.Now().UTC()
	d := events{rows: 300, buckets: 1, days: 30}.write(t)
	day := today.AddDate(0, 0, -3)
	for where, days := range map[string]int{
		day.Format("dt = '20060102'"):                     1,
		day.Format("dt = 20060102"):                       1,
		day.Format("dt > 20060102"):                       3,
		day.Format("CAST(dt AS DATE) = '2006-01-02'"):     1,
		day.Format("NOT (concat(dt, '') < '20060102')"):   4,
		day.Format("dt = 20060102 OR length(dt) IS NULL"): 1,
		"dt >= curdate() - INTERVAL 7 DAY":                8,
	} {
		d.eachMode(t, readModes, "SELECT id FROM @ WHERE "+where, func(table string, m measured) {
			if time.Now().UTC().Day() != today.Day() {
				m.t.Skip("midnight has passed")
			}
			m.gave(10 * days)
			m.equal("buckets", m.buckets(), int64(days))
			m.between("files removed", m.removedFiles("partition"), int64(30-days), 30*filesPerBucket(table)+6)
		})
	}
}

func TestPagesAreSkipped(t *testing.T) {
	d := events{rows: 10_000, buckets: 1, layout: tabletest.Layout{
		ParquetLayout: tabletest.ParquetLayout{PageRows: 100, NoDictionary: true},
	}}.write(t)
	whole := d.measure(t, "cow", "SELECT * FROM @").dataBytes
	for where, rows := range map[string]int{
		"at >= '2025-01-02' AND at < '2025-01-02 00:30:00'": 30,
		"name IN ('name000010', 'name009000')":              2,
		"name LIKE 'name00123%'":                            10,
		"noise IS NULL":                                     10,
		"noise IS NULL OR name < 'name000003'":              13,
		"NOT (name >= 'name000003')":                        3,
		"date_trunc(at, 'hour') = '2025-01-03'":             60,
	} {
		d.eachMode(t, readModes, "SELECT * FROM @ WHERE "+where, func(_ string, m measured) {
			m.gave(rows)
			m.between("rows removed", m.removedRows("page index"), 9800, 10_200)
			// Most of this is page indexes, which are large beside such small pages.
			m.between("bytes", m.dataBytes, 1, whole/4)
		})
	}
}

func TestParquetBloomFiltersSkipRowGroups(t *testing.T) {
	d := events{rows: 4000, buckets: 1, layout: tabletest.Layout{
		ParquetLayout: tabletest.ParquetLayout{GroupRows: 200, BloomFilters: true},
	}}.write(t)
	for where, rows := range map[string]int{
		"scattered = 2000": 1, "scattered IN (1500, 2500)": 2, "scattered = 2000 OR noise = 1": 1, "noise = 1 OR tag = 'rare'": 4,
	} {
		d.eachMode(t, readModes, "SELECT * FROM @ WHERE "+where, func(_ string, m measured) {
			m.gave(rows)
			m.between("rows removed", m.removedRows("bloom filter"), int64(4000-200*(rows+1)), 4080)
		})
	}
}

func TestABitmapIndexSelectsRows(t *testing.T) {
	d := events{rows: 4000, buckets: 1, layout: tabletest.Layout{BitmapIndex: []string{"tag"}}}.write(t)
	for _, where := range []string{"tag = 'rare'", "tag NOT IN ('common', 'usual', 'stale')", "tag = 'rare' OR tag IS NULL", "tag LIKE 'ra%'"} {
		d.eachMode(t, readModes, "SELECT * FROM @ WHERE "+where, func(_ string, m measured) {
			m.gave(4)
			m.between("rows removed", m.removedRows("file index"), 3996, 4076)
		})
	}
	d.eachMode(t, readModes, "SELECT * FROM @ WHERE tag = 'stale'", func(table string, m measured) {
		m.gave(choose(table == "mor$ro", 80, 0))
	})
}

func TestEachKindOfJavasIndexRemovesRows(t *testing.T) {
	cases := javaDatabase(t, "cases")
	// The values of i are multiples of 7, so statistics cannot rule 8 out. One index is embedded, and one beside its file.
	all := []string{"index_bloom_filter", "index_bitmap", "index_bsi", "index_range_bitmap"}
	cases.eachMode(t, all, "SELECT * FROM @ WHERE i = 8", func(_ string, m measured) {
		m.gave(0)
		m.equal("files", m.files(), 0)
		m.between("files removed", m.removedFiles("file index"), 2, 3)
	})
	for where, tables := range map[string][]string{
		"i IN (7, -14)": all[1:], "i IS NULL": all[1:], "i <> 7": all[1:], "i = 7 OR l IS NULL": all[1:], "i > 50": all[2:], "m BETWEEN -20 AND 20": all[2:],
	} {
		cases.eachMode(t, tables, "SELECT * FROM @ WHERE "+where, func(table string, m measured) {
			unaided := cases.measure(m.t, table, "SELECT * FROM @ WHERE "+where, "enable_pruning=false")
			m.gave(len(unaided.rows))
			m.between("rows removed", m.removedRows("file index"), 1, 120)
			m.equal("rows left to the filter", m.removedRows("filter"), 0)
		})
	}
}

func TestJavasPageIndexesAndBloomFiltersRemoveRows(t *testing.T) {
	cases := javaDatabase(t, "cases")
	m := cases.measure(t, "tiny_pages", "SELECT id FROM @ WHERE id = 100")
	m.gaveRows("100")
	m.between("rows removed", m.removedRows("page index"), 260, 292)
	// Row n has the value n * 7 % 300 * 2 / 8, and each of the three row groups spans about 0 to 75.
	m = cases.measure(t, "parquet_bloom", "SELECT id FROM @ WHERE f64 = 35.25")
	m.gaveRows("63")
	m.equal("rows removed", m.removedRows("bloom filter"), 200)
}

// TestSmallAnswersReadLittle guards against a key lookup, a LIMIT or a TopK that reads the whole table.
func TestSmallAnswersReadLittle(t *testing.T) {
	d := events{rows: 64_000, buckets: 32, layout: tabletest.Layout{
		ParquetLayout: tabletest.ParquetLayout{PageRows: 200, NoDictionary: true},
	}}.write(t)
	whole := d.measure(t, "cow", "SELECT * FROM @").dataBytes
	const threads = "parallel_pipeline_task_num=4"
	t.Run("lookup", func(t *testing.T) {
		d.eachMode(t, readModes, "SELECT name FROM @ WHERE id = 33333", func(_ string, m measured) {
			m.gaveRows("name033333")
			m.equal("buckets", m.buckets(), 1)
			m.between("bytes", m.dataBytes, 1, whole/100)
		}, threads)
	})
	t.Run("limit", func(t *testing.T) {
		d.eachMode(t, readModes, "SELECT * FROM @ LIMIT 10", func(table string, m measured) {
			m.gave(10)
			m.between("files", m.files(), 1, filesPerBucket(table))
			m.between("rows decoded", m.decoded(), 10, 200)
			m.between("bytes", m.dataBytes, 1, whole/100)
		}, threads)
	})
	t.Run("filtered limit", func(t *testing.T) {
		d.eachMode(t, readModes, "SELECT * FROM @ WHERE tag = 'common' LIMIT 10", func(_ string, m measured) {
			m.gave(10)
			m.equal("buckets", m.buckets(), 1)
		})
	})
	for order, want := range map[string][]string{
		"id":      {"name000000 common", "name000001 usual"},
		"id DESC": {"name063999 usual", "name063998 common"},
		"at DESC": {"name063999 usual", "name063998 common"},
	} {
		t.Run("top by "+order, func(t *testing.T) {
			d.eachMode(t, readModes, "SELECT name, tag FROM @ ORDER BY "+order+" LIMIT 2", func(_ string, m measured) {
				m.gaveRows(want...)
				m.between("rows removed", m.removedRows("topk"), 63_000, 66_000)
				m.between("bytes", m.dataBytes, 1, whole/20)
			})
		})
	}
	t.Run("top by a scattered column", func(t *testing.T) {
		const query = "SELECT * FROM @ ORDER BY scattered DESC LIMIT 3"
		d.eachMode(t, readModes, query, func(table string, m measured) {
			plain := d.measure(m.t, table, query, "topn_opt_limit_threshold=0", "topn_lazy_materialization_threshold=-1")
			m.gaveRows(plain.rows...)
			m.shows("MATERIALIZE")
			m.between("bytes", m.dataBytes, 1, plain.dataBytes/10)
		})
	})
}
