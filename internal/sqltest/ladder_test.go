package sqltest

import (
	"fmt"
	"slices"
	"testing"
)

// These tests read the ladder database, which Java wrote. testdata/README.md describes it: 20,000 rows in four
// partitions of eight buckets, with a manifest for each commit to a partition.

func javaDatabase(t *testing.T, name string) database {
	return openDatabase(t, "../../testdata/warehouse", nil, name)
}

// filesPerBucket is two where later changes lie in a file of their own.
func filesPerBucket(table string) int64 { return choose[int64](table == "mow" || table == "mor", 2, 1) }

func TestAFullScanReadsEveryFileInItsMode(t *testing.T) {
	javaDatabase(t, "ladder").eachMode(t, readModes, "SELECT score FROM @", func(table string, m measured) {
		m.gave(choose(table == "mor$ro", 20_100, 20_000))
		m.equal("files", m.files(), 32*filesPerBucket(table))
		m.shows("read mode: " + map[string]string{
			"append": "direct", "cow": "direct", "mow": "deletion vectors", "mor": "merge-on-read", "mor$ro": "read-optimized",
		}[table] + " (32 buckets)")
		// 1,000 rows were overwritten and 100 deleted. A merge also drops the 100 retractions.
		m.equal("deleted rows", m.removedRows("deletion vector"), choose[int64](table == "mow", 1100, 0))
		m.equal("merged rows", m.removedRows("merge"), choose[int64](table == "mor", 1200, 0))
		m.equal("files below the top level", m.removedFiles("level"), choose[int64](table == "mor$ro", 32, 0))
	})
}

// ladderCase is a filter, and what it should take in every read mode.
type ladderCase struct {
	where   string
	rows    int
	buckets int64  // Exactly so many are opened.
	rung    string // It removes at least least in 32 of the files; "key range" is "file statistics" without a key.
	least   int64
}

func (c ladderCase) run(t *testing.T) {
	t.Run(c.where, func(t *testing.T) {
		// Only $ro has the deleted rows, whose line is 9.
		javaDatabase(t, "ladder").eachMode(t, readModes, "SELECT * FROM @ WHERE line < 9 AND ("+c.where+")", func(table string, m measured) {
			rung := choose(c.rung == "key range" && table == "append", "file statistics", c.rung)
			m.gave(c.rows)
			m.equal("buckets", m.buckets(), c.buckets)
			m.between("files", m.files(), c.buckets, c.buckets*filesPerBucket(table))
			m.between("files removed by "+rung, m.removedFiles(rung), c.least*filesPerBucket(table), 64)
		})
	})
}

func TestManifestsAreSkipped(t *testing.T) {
	for _, c := range []ladderCase{
		{"dt = '20250102'", 5000, 8, "manifest", 24},
		{"dt IN ('20250101', '20250104', '20250105')", 10_000, 16, "manifest", 16},
		{"dt < '20250102' OR dt > '20250103'", 10_000, 16, "manifest", 16},
		{"NOT (dt <= '20250103')", 5000, 8, "manifest", 24},
		{"dt LIKE '20250103%'", 5000, 8, "manifest", 24},
		{"dt IS NULL", 0, 0, "manifest", 32},
	} {
		c.run(t)
	}
}

func TestBucketsAreSkipped(t *testing.T) {
	for _, c := range []ladderCase{
		{"id = 1777", 4, 1, "bucket", 28},
		// Two buckets remain in each of two partitions.
		{"id IN (3, 4990)", 8, 4, "bucket", 24},
		{"id = 3 OR id = 4990", 8, 4, "bucket", 24},
		{"(id = 3 AND line = 1) OR (id = 4990 AND line = 2)", 2, 4, "bucket", 24},
		{"NOT (id <> 1777)", 4, 1, "bucket", 28},
		{"id = '1777'", 4, 1, "bucket", 28},
		{"CAST(id AS DECIMAL(30, 2)) = 1777.00", 4, 1, "bucket", 28},
	} {
		c.run(t)
	}
}

func TestFilesAreSkippedByKeyRangeAndStatistics(t *testing.T) {
	for _, c := range []ladderCase{
		{"id BETWEEN 1700 AND 1799", 400, 8, "key range", 24},
		{"id < 100 OR id >= 4900", 800, 16, "key range", 16},
		{"NOT (id < 4900)", 400, 8, "key range", 24},
		{"CAST(id AS DOUBLE) > 4899.5", 400, 8, "key range", 24},
		{"ts >= '2025-01-02 10:00:00' AND ts < '2025-01-02 12:00:00'", 480, 8, "file statistics", 24},
		{"ts < '2025-01-01 02:00:00' OR ts IS NULL", 480, 8, "file statistics", 24},
		{"code LIKE 'x%'", 0, 0, "file statistics", 32},
		{"score IS NULL", 0, 0, "file statistics", 32},
		{"score IN (-2000, 2000)", 0, 0, "file statistics", 32},
	} {
		c.run(t)
	}
}

func TestDateFunctionsBecomeRanges(t *testing.T) {
	for _, c := range []ladderCase{
		{"date(ts) = '2025-01-03'", 5000, 8, "file statistics", 24},
		{"CAST(ts AS DATE) > DATE '2025-01-03'", 5000, 8, "file statistics", 24},
		{"date_trunc(ts, 'day') = '2025-01-03'", 5000, 8, "file statistics", 24},
		{"date_trunc('day', ts) IN ('2025-01-01', '2025-01-03')", 10_000, 16, "file statistics", 16},
		{"date_trunc('hour', ts) = '2025-01-03 05:00:00'", 240, 8, "file statistics", 24},
		{"date_trunc('day', ts) = '2025-01-03 05:00:00'", 0, 0, "file statistics", 0},
		{"year(ts) = 2024", 0, 0, "file statistics", 32},
		{"year(ts) <> 2025", 0, 0, "file statistics", 32},
	} {
		c.run(t)
	}
}

func TestRowGroupsAreSkipped(t *testing.T) {
	query := "SELECT * FROM @ WHERE ts >= '2025-01-02 00:10:00' AND ts < '2025-01-02 00:40:00'"
	javaDatabase(t, "ladder").eachMode(t, readModes, query, func(_ string, m measured) {
		m.gave(120)
		// The first 300 rows of each of eight files remain.
		m.between("rows removed", m.removedRows("row group"), 5000-8*300, 5025-8*300)
	})
}

func TestSortedFilesAreSearched(t *testing.T) {
	keyed := append(readModes[1:], "mor1")
	for where, rows := range map[string]int{
		"id = 1777": 4, "id = 1777 AND line = 2": 1, "id = 1777 AND line > 2": 2, "id BETWEEN 1701 AND 1720": 80, "id IN (3, 1777, 4990)": 12,
	} {
		javaDatabase(t, "ladder").eachMode(t, keyed, "SELECT * FROM @ WHERE "+where, func(_ string, m measured) {
			m.gave(rows)
			m.between("rows removed", m.removedRows("key search"), 250, 20_000)
			m.between("rows left to the filter", m.removedRows("filter"), 0, 0)
		})
	}
}

func TestABloomIndexOnAValueSkipsFiles(t *testing.T) {
	ladder := javaDatabase(t, "ladder")
	code := func(n int) string { return fmt.Sprintf("'c%05d'", n*7919%20_000) }
	const falsePositives = 3 // One in a hundred files is expected to pass for each value.
	for where, rows := range map[string]int{
		"code = " + code(12_345):                           1,
		"code IN (" + code(1) + ", " + code(19_001) + ")":  2,
		"code = " + code(1) + " OR code = " + code(19_001): 2,
		"code = 'c12345x'":                                 0,
	} {
		ladder.eachMode(t, readModes, "SELECT * FROM @ WHERE "+where, func(_ string, m measured) {
			m.gave(rows)
			m.between("buckets", m.buckets(), int64(rows), int64(rows+falsePositives))
			m.between("files that the index leaves", m.counter("planned", "files")-m.removedFiles("file index"), int64(rows), int64(rows+falsePositives))
			m.between("files that statistics leave", m.counter("planned", "files"), 24, 64)
		})
	}
	ladder.eachMode(t, readModes, "SELECT * FROM @ WHERE code = "+code(12_345), func(_ string, m measured) {
		m.gave(1)
		m.between("buckets", m.buckets(), 24, 32)
	}, "enable_file_index=false")
}

func TestASkippedFileStillHidesOlderRows(t *testing.T) {
	for _, where := range []string{"code = 'old12347'", "code = 'gone12400'", "score = 1000", "score = -1000", "line = 9"} {
		javaDatabase(t, "ladder").eachMode(t, []string{"mow", "mor", "mor1"}, "SELECT * FROM @ WHERE "+where, func(table string, m measured) {
			m.gave(0)
			m.between("dead rows", m.removedRows(choose(table == "mow", "deletion vector", "merge")), 1, 1000)
		})
	}
}

func TestWithoutPruningOnlyTheFilterRemovesRows(t *testing.T) {
	query := "SELECT * FROM @ WHERE dt = '20250102' AND id = 1777"
	javaDatabase(t, "ladder").eachMode(t, readModes, query, func(table string, m measured) {
		m.gave(4)
		m.equal("files planned", m.counter("planned", "files"), 32*filesPerBucket(table))
		m.between("rows left to the filter", m.removedRows("filter"), 19_996, 21_200)
	}, "enable_pruning=false")
}

func TestAggregatesComeFromMetadata(t *testing.T) {
	ladder := javaDatabase(t, "ladder")
	ladder.eachMode(t, readModes, "SELECT count(*) FROM @ WHERE dt > '20250101'", func(table string, m measured) {
		m.gaveRows(choose(table == "mor$ro", "15075", "15000"))
		m.equal("files", m.files(), choose[int64](table == "mor", 48, 0))
	})
	// Only $ro may show the scores of dead rows, which the statistics of all three hold.
	ladder.eachMode(t, readModes, "SELECT min(score), max(score), max(id), min(dt), count(ts) FROM @", func(table string, m measured) {
		m.gaveRows(choose(table == "mor$ro", "-1000 1000 4999 20250101 20100", "0 99 4999 20250101 20000"))
		m.equal("files answered", m.removedFiles("metadata answer"), choose[int64](table == "mor", 0, 32))
		m.equal("files", m.files(), map[string]int64{"mow": 32, "mor": 64}[table])
	})
	// A filter that cuts through the files of one partition leaves just those to be read.
	ladder.eachMode(t, readModes[:3], "SELECT count(*) FROM @ WHERE id >= 2000", func(table string, m measured) {
		m.gaveRows("12000")
		m.between("files", m.files(), 8, 8*filesPerBucket(table))
	})
	// The bounds of strings may have been cut.
	ladder.eachMode(t, readModes[:2], "SELECT max(code) FROM @", func(_ string, m measured) {
		m.gaveRows("c19999")
		m.equal("files answered", m.removedFiles("metadata answer"), 0)
	})
	ladder.eachMode(t, readModes[:3], "SELECT count(*) FROM @", func(_ string, m measured) {
		m.gaveRows("20000")
		m.equal("files answered", m.removedFiles("metadata answer"), 0)
	}, "enable_metadata_aggregate=false")
}

func TestStringsAreCountedFromMetadata(t *testing.T) {
	javaDatabase(t, "ladder").eachMode(t, readModes[:2], "SELECT count(code) FROM @", func(_ string, m measured) {
		m.gaveRows("20000")
		m.equal("files", m.files(), 0)
	})
}

func TestDistinctStopsAtItsLimit(t *testing.T) {
	javaDatabase(t, "ladder").eachMode(t, readModes[:3], "SELECT DISTINCT line FROM @ LIMIT 4", func(_ string, m measured) {
		slices.Sort(m.rows)
		m.gaveRows("1", "2", "3", "4")
		m.equal("files", m.files(), 1)
	})
}
