//go:build external

package interop

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// startFlink runs statements in an embedded cluster. It has no restart strategy, so what would restart a job fails it.
func startFlink(t *testing.T, dir, mode string, statements ...string) <-chan reply {
	script := scratch(t, []byte(strings.Join(statements, ";\n\n")))
	return sharedJVM().start("flink", dir, script, "execution.runtime-mode="+mode, "execution.checkpointing.interval=1s")
}

// whileRunning calls look until a job has ended.
func whileRunning(t *testing.T, job <-chan reply, look func()) {
	t.Helper()
	for {
		select {
		case r := <-job:
			if r.Error != "" {
				t.Fatalf("Flink failed: %s", r.Error)
			}
			return
		case <-time.After(100 * time.Millisecond):
			look()
		}
	}
}

const (
	eventsPerSecond = 200
	eventKeys       = 701
	totalsColumns   = "(k BIGINT, events BIGINT, amount BIGINT, PRIMARY KEY (k) NOT ENFORCED)"
	sums            = "'merge-engine' = 'aggregation', 'fields.default-aggregate-function' = 'sum'"
	lookups         = "'deletion-vectors.enabled' = 'true', 'changelog-producer' = 'lookup'"
)

// events defines a source of the numbers from first to last, and a view that gives each a key.
func events(first, last int) []string {
	return []string{
		fmt.Sprintf("CREATE TEMPORARY TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '%d', "+
			"'fields.n.kind' = 'sequence', 'fields.n.start' = '%d', 'fields.n.end' = '%d')", eventsPerSecond, first, last),
		fmt.Sprintf("CREATE TEMPORARY VIEW events AS SELECT n * n %% %d AS k, CAST(1 AS BIGINT) AS events, n AS amount FROM numbers", eventKeys),
	}
}

// totals counts and sums the events up to last, and leaves out the keys whose count is unwanted.
func totals(last int, wanted func(count int) bool) (rows []row) {
	var counts, amounts [eventKeys]int
	for n := 1; n <= last; n++ {
		counts[n*n%eventKeys]++
		amounts[n*n%eventKeys] += n
	}
	for k, count := range counts {
		if count > 0 && wanted(count) {
			rows = append(rows, row{json.Number(fmt.Sprint(k)), json.Number(fmt.Sprint(count)), json.Number(fmt.Sprint(amounts[k]))})
		}
	}
	return rows
}

func anyCount(int) bool { return true }

// bothRead checks that Java and Tarn read exactly some rows.
func bothRead(t *testing.T, dir, name string, want []row) view {
	t.Helper()
	v := javaReads(t, dir, name)
	if fault := difference(v.table, table{v.Columns, want}); fault != "" {
		t.Errorf("Java reads from %s %s", name, fault)
	}
	v.check(t, defaults.session(t, open(t, dir, nil)))
	return v
}

func checkReplay(t *testing.T, dir string, v view) {
	t.Helper()
	if fault := difference(replay(t, dir, v, 0), v.table); fault != "" {
		t.Errorf("the changelog of %s gives %s", v.Table, fault)
	}
}

// compactions counts those of Tarn and those of others in the snapshots after one.
func compactions(t *testing.T, branch *snapshot.Branch, after int64) (ours, others int) {
	for s, err := range branch.Back(t.Context(), shapeOf(t, branch).latest) {
		check(t, err)
		if s.ID > after && s.Kind == snapshot.Compact && s.ByTarn() {
			ours++
		} else if s.ID > after && s.Kind == snapshot.Compact {
			others++
		}
	}
	return ours, others
}

func TestExternalFlinkStreamsBesideTheCompanion(t *testing.T) {
	t.Parallel()
	const last, maxRuns = 40 * eventsPerSecond, 12 // Without compaction, each checkpoint would add a run.
	dir, names := t.TempDir(), []string{"live.merged", "live.sums", "live.vectors"}
	create := func(name, options string) string {
		return fmt.Sprintf("CREATE TABLE %s %s WITH ('bucket' = '2', 'write-only' = 'true', %s)", name, totalsColumns, options)
	}
	watcher := startCompanion(t, dir, nil)
	job := startFlink(t, dir, "streaming", slices.Concat([]string{"CREATE DATABASE live", "USE live"}, events(1, last), []string{
		create("merged", "'snapshot.num-retained.min' = '5', 'snapshot.num-retained.max' = '10'"),
		create("sums", sums),
		create("vectors", lookups),
		// Groups enter and leave the HAVING clause, so the stream has updates and deletes.
		"CREATE TEMPORARY VIEW totals AS SELECT k, count(*), sum(amount) FROM events GROUP BY k HAVING count(*) % 3 <> 0",
		"EXECUTE STATEMENT SET BEGIN INSERT INTO merged SELECT * FROM totals; INSERT INTO sums SELECT * FROM events; " +
			"INSERT INTO vectors SELECT * FROM totals; END",
	})...)

	session, kills, refused := defaults.session(t, open(t, dir, nil)), 0, false
	nextKill, mostRuns := int64(6), map[string]int{}
	whileRunning(t, job, func() {
		if latestID(t, dir, "live.vectors") == 0 {
			return
		}
		var s shape
		for _, name := range names {
			s = shapeOf(t, branchOf(t, dir, name))
			mostRuns[name] = max(mostRuns[name], s.sortedRuns)
		}
		if s.latest.ID >= nextKill && s.levelZero > 0 { // The companion has work, or is at it.
			time.Sleep(rand.N(400 * time.Millisecond))
			watcher.restart()
			kills, nextKill = kills+1, s.latest.ID+6
		}
		if kills > 0 && !refused {
			for _, name := range names {
				if _, err := query(t.Context(), session, "INSERT INTO "+name+" VALUES (1, 1, 1)"); !strings.Contains(fmt.Sprint(err), "streaming job") {
					t.Errorf("an INSERT into %s beside the job: %v", name, err)
				}
			}
			refused = true
		}
	})
	await(t, "level 0 to be compacted", func() bool { return shapeOf(t, branchOf(t, dir, "live.vectors")).levelZero == 0 })
	watcher.stop()

	t.Logf("%d kills; at most %v sorted runs", kills, mostRuns)
	for _, name := range names {
		if commits := latestID(t, dir, name); kills < 3 || mostRuns[name] > maxRuns || commits < 2*maxRuns {
			t.Errorf("%s had up to %d sorted runs, in %d commits with %d kills", name, mostRuns[name], commits, kills)
		}
	}
	if earliest := must(branchOf(t, dir, "live.merged").EarliestID(t.Context())); earliest == 1 {
		t.Error("no snapshot expired")
	}
	kept := totals(last, func(count int) bool { return count%3 != 0 })
	bothRead(t, dir, "live.merged", kept)
	bothRead(t, dir, "live.sums", totals(last, anyCount))
	checkReplay(t, dir, bothRead(t, dir, "live.vectors", kept))
}

func TestExternalATablePassesBetweenCompactors(t *testing.T) {
	t.Parallel()
	tarnBinary(t) // Building it later would outlast the first job.
	const name, each = "relay.sums", 5 * eventsPerSecond
	dir := t.TempDir()
	execute(t, defaults.session(t, open(t, dir, nil)), fmt.Sprintf(
		"CREATE DATABASE relay; CREATE TABLE %s %s WITH ('bucket' = '2', 'write-only' = 'true', %s, %s)", name, totalsColumns, sums, lookups))
	branch := branchOf(t, dir, name)
	leg := func(number int, writeOnly bool, look func()) {
		since := latestID(t, dir, name)
		insert := fmt.Sprintf("INSERT INTO %s /*+ OPTIONS('write-only' = '%v') */ SELECT * FROM events", name, writeOnly)
		whileRunning(t, startFlink(t, dir, "streaming", append(events((number-1)*each+1, number*each), insert)...), look)
		await(t, "level 0 to be compacted", func() bool { return shapeOf(t, branch).levelZero == 0 })
		if ours, javas := compactions(t, branch, since); (ours > 0) != writeOnly || (javas > 0) == writeOnly {
			t.Errorf("in leg %d, Tarn compacted %d times and Java %d", number, ours, javas)
		}
		checkReplay(t, dir, bothRead(t, dir, name, totals(number*each, anyCount)))
	}

	var watcher *companion
	leg(1, false, func() {
		if _, javas := compactions(t, branch, 0); javas > 0 && watcher == nil {
			watcher = startCompanion(t, dir, nil, "--takeover-after", "8s")
		}
	})
	if watcher == nil {
		t.Fatal("the job ended before the companion started")
	}
	leg(2, true, func() {})
	watcher.stop()
	leg(3, false, func() {})
}

func TestExternalFlinkGoesOnWithTablesOfEachDialect(t *testing.T) {
	const (
		columns  = "k INT, day DATE, name VARCHAR(20), amount DECIMAL(10, 2)"
		doris    = "DISTRIBUTED BY HASH (k) BUCKETS 2 PROPERTIES ('replication_num' = '1', 'bloom_filter_columns' = 'name')"
		one, two = `[1, "2025-01-01", "one", "1.50"]`, `[2, "2025-02-01", "two", "2.50"]`
		again    = `[2, "2025-02-01", "again", "10.00"]`
		three    = `[3, "2025-02-01", null, "3.00"]`
	)
	cases := []struct{ name, definition, want string }{
		{"flink", "(" + columns + ", PRIMARY KEY (day, k) NOT ENFORCED) PARTITIONED BY (day) WITH ('bucket' = '2')", one + again + three},
		{"spark", "(" + columns + ") USING paimon TBLPROPERTIES ('primary-key' = 'k', 'dynamic-bucket.target-row-num' = '1')", one + again + three},
		{"doris_unique", "(" + columns + ") ENGINE=OLAP UNIQUE KEY (k) COMMENT \"of Doris\" " + doris, one + again + three},
		{"doris_duplicate", "(" + columns + ") DUPLICATE KEY (k) PARTITION BY RANGE (day) (PARTITION jan VALUES LESS THAN ('2025-02-01'), " +
			"PARTITION feb VALUES LESS THAN ('2025-03-01')) " + doris, one + two + again + three},
		{"doris_aggregate", "(k INT, day DATE, name VARCHAR(20) MAX, amount DECIMAL(10, 2) SUM DEFAULT '0') AGGREGATE KEY (k, day) " +
			"DISTRIBUTED BY HASH (k) BUCKETS 2", one + `[2, "2025-02-01", "two", "12.50"]` + three},
	}
	dir := t.TempDir()
	session := defaults.session(t, open(t, dir, nil))
	execute(t, session, "CREATE DATABASE ours; USE ours; CREATE TABLE seen (source STRING, "+columns+")")
	var reads, writes, seen []string
	for _, c := range cases {
		execute(t, session, fmt.Sprintf("CREATE TABLE %s %s; INSERT INTO %[1]s VALUES (1, '2025-01-01', 'one', 1.5), (2, '2025-02-01', 'two', 2.5)", c.name, c.definition))
		reads = append(reads, fmt.Sprintf("SELECT '%s', * FROM %[1]s WHERE k = 1 OR name = 'two'", c.name))
		writes = append(writes, fmt.Sprintf("INSERT INTO %s VALUES (2, DATE '2025-02-01', 'again', 10), (3, DATE '2025-02-01', CAST(NULL AS STRING), 3);", c.name))
		seen = append(seen, `["`+c.name+`", `+one[1:], `["`+c.name+`", `+two[1:])
	}
	whileRunning(t, startFlink(t, dir, "batch", "USE ours", "INSERT INTO seen "+strings.Join(reads, " UNION ALL "),
		"EXECUTE STATEMENT SET BEGIN "+strings.Join(writes, " ")+" END"), func() {})
	bothRead(t, dir, "ours.seen", must(decodeAll[row]([]byte(strings.Join(seen, "")))))
	for _, c := range cases {
		bothRead(t, dir, "ours."+c.name, must(decodeAll[row]([]byte(c.want))))
	}
}
