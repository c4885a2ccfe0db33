package interop

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/lake"
)

// javaTravel returns what Java read from a table under some options, given as keys and values.
func javaTravel(t *testing.T, name string, pairs ...string) view {
	t.Helper()
	options := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		options[pairs[i]] = pairs[i+1]
	}
	for _, v := range recordedTravels() {
		if v.Table == name && maps.Equal(v.Options, options) && len(v.Rows) > 0 {
			return v.view
		}
	}
	t.Fatalf("Java has no rows for %s under %v", name, options)
	return view{}
}

// commitTime returns when a snapshot of past.merged was committed.
func commitTime(t *testing.T, id int) time.Time {
	t.Helper()
	return must(time.Parse(time.DateTime, javaTravel(t, "past.merged$snapshots").Rows[id-1][5].(string)))
}

const spanMode = "incremental-between-scan-mode"

func TestEverySpellingOfTravel(t *testing.T) {
	t.Parallel()
	second, fourth := commitTime(t, 2), commitTime(t, 4)
	const clock = "2006-01-02 15:04:05.000"
	eastern := second.Add(8 * time.Hour).Format(clock)
	atFirst, atSecond := javaTravel(t, "past.merged", "scan.snapshot-id", "1"), javaTravel(t, "past.merged", "scan.snapshot-id", "2")
	increment := javaTravel(t, "past.merged", spanMode, "auto", "incremental-between", "1,4")
	session := variant{"eastern", "time_zone=+08:00"}.session(t, open(t, travelWarehouse, nil))
	for from, want := range map[string]view{
		"merged FOR VERSION AS OF 2":                                                 atSecond,
		"merged VERSION AS OF 'week'":                                                atSecond,
		"merged@tag(week)":                                                           atSecond,
		"merged FOR TIME AS OF '" + eastern + "'":                                    atSecond,
		"merged FOR SYSTEM_TIME AS OF TIMESTAMP '" + eastern + "'":                   atSecond,
		"merged /*+ OPTIONS('scan.timestamp' = '" + eastern + "') */":                atSecond,
		fmt.Sprint("merged FOR TIME AS OF ", second.UnixMilli()):                     atSecond,
		fmt.Sprint("merged FOR TIME AS OF ", second.UnixMilli()-1):                   atFirst,
		fmt.Sprintf("merged TIMESTAMP AS OF %.3f", float64(second.UnixMilli())/1000): atSecond,
		"merged TIMESTAMP AS OF DATE '2999-01-01' - INTERVAL 1 DAY":                  javaTravel(t, "past.merged"),
		"merged@branch(b)":                                                           atFirst,
		"merged$branch_b VERSION AS OF 1":                                            atFirst,
		"merged /*+ OPTIONS('branch' = 'b', 'scan.parallelism' = '4') */":            atFirst,
		"merged@branch(main)":                                                        javaTravel(t, "past.merged"),
		"merged@incr('startSnapshotId' = '1', 'endSnapshotId' = '4')":                increment,
		"paimon_incremental_query('past.merged', 1, 4)":                              increment,
		fmt.Sprintf("paimon_incremental_between_timestamp('merged', '%s', '%s')",
			commitTime(t, 1).Add(8*time.Hour).Format(clock), fourth.Add(8*time.Hour).Format(clock)): increment,
		"paimon_incremental_to_auto_tag('merged', '2024-01-03')": javaTravel(t, "past.merged", "incremental-to-auto-tag", "2024-01-03"),
		"(SELECT *, _ROW_ID, _SEQUENCE_NUMBER FROM tracked) t":   javaTravel(t, "past.tracked$row_tracking"),
		"tracked": javaTravel(t, "past.tracked"),
	} {
		if got, err := query(t.Context(), session, "USE past; SELECT * FROM "+from); err != nil {
			t.Errorf("%s: %v", from, err)
		} else if fault := want.difference(got); fault != "" {
			t.Errorf("%s: %s", from, fault)
		}
	}
	got := must(query(t.Context(), session, "SELECT commit_time FROM merged$snapshots WHERE snapshot_id = 2"))
	if len(got.Rows) != 1 || got.Rows[0][0] != eastern {
		t.Errorf("the commit time is %v, want %s", got.Rows, eastern)
	}
}

func TestMergeOnReadAsASessionVariable(t *testing.T) {
	t.Parallel()
	settled, fresh := javaTravel(t, "past.vectors"), javaTravel(t, "past.vectors", "deletion-vectors.merge-on-read", "true")
	if settled.difference(fresh.table) == "" {
		t.Fatal("the table has nothing at level 0")
	}
	session := defaults.session(t, open(t, travelWarehouse, nil))
	for _, c := range []struct {
		script string
		want   view
	}{
		{"SELECT /*+ SET_VAR(deletion_vectors_merge_on_read = true) */ * FROM past.vectors", fresh},
		{"SELECT * FROM past.vectors", settled},
		{"SET deletion-vectors.merge-on-read = true; SELECT * FROM past.vectors", fresh},
		{"SELECT * FROM past.vectors /*+ OPTIONS('deletion-vectors.merge-on-read' = 'false') */", settled},
	} {
		if fault := c.want.difference(must(query(t.Context(), session, c.script))); fault != "" {
			t.Errorf("%s: %s", c.script, fault)
		}
	}
}

func TestTravelsThatAreRefused(t *testing.T) {
	t.Parallel()
	session := defaults.session(t, open(t, travelWarehouse, nil))
	hint := func(key, value string) string { return fmt.Sprintf("merged /*+ OPTIONS('%s' = '%s') */", key, value) }
	for from, want := range map[string]string{
		hint("path", "../sums"):                       `the option "path" is not supported for a single read`,
		hint("data-file.path-directory", "../sums"):   `is not supported for a single read`,
		hint("data-file.external-paths", "file:///x"): `is not supported for a single read`,
		hint("merge-engine", "first-row"):             `is not supported for a single read`,
		hint("scan.ignore-lost-files", "true"):        `is not supported for a single read`,
		hint("scan.snapshotid", "1"):                  `did you mean "scan.snapshot-id"?`,
		hint("scan.snapshot-id", "one"):               `takes a whole number`,
		hint("scan.mode", "from-snapshot"):            `scan.mode=from-snapshot needs`,
		hint("scan.fallback-branch", "/../../sums"):   `is not a`,
		hint("deletion-vectors.merge-on-read", "yes"): `takes true or false`,
		hint("incremental-between", "3,1"):            `cannot be before its start`,
		hint("incremental-between", "1,99"):           `are not all there`,
		hint("incremental-between", "week,2"):         `neither two tags nor two snapshot ids`,
		"merged@branch('/../../../sums')":             `is not a`,
		"merged@tag('/../../../sums/tag/tag-week')":   `is not a`,
		"merged@tag(weak)":                            `there is no tag "weak"; did you mean "week"?`,
		"merged@branch(c)":                            `there is no branch "c"`,
		"merged$branch_b@branch(c)":                   `one branch`,
		"merged@tag(week) FOR VERSION AS OF 1":        `a read takes only one of`,
		"merged FOR TIME AS OF '2001-01-01'":          `the earliest is from`,
		"merged FOR TIME AS OF 'noon'":                `is not a time`,
		"merged FOR TIME AS OF NULL":                  `AS OF takes a timestamp`,
		"merged$row_tracking":                         `needs the option row-tracking.enabled`,
		"merged$files$files":                          `can only go on as in`,
	} {
		if _, err := query(t.Context(), session, "USE past; SELECT * FROM "+from); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", from, err, want)
		}
	}
}

func TestTravelThroughTheLakePackage(t *testing.T) {
	t.Parallel()
	w := must(lake.Open(t.Context(), travelWarehouse, nil))
	increment := javaTravel(t, "past.merged", spanMode, "auto", "incremental-between", "1,4")
	for i, c := range []struct {
		name    string
		options []lake.ReadOption
		want    view
	}{
		{"merged", []lake.ReadOption{lake.AtSnapshot(2)}, javaTravel(t, "past.merged", "scan.snapshot-id", "2")},
		{"merged", []lake.ReadOption{lake.AtTag("week")}, javaTravel(t, "past.merged", "scan.snapshot-id", "2")},
		{"merged", []lake.ReadOption{lake.AtTime(commitTime(t, 1))}, javaTravel(t, "past.merged", "scan.snapshot-id", "1")},
		{"merged", []lake.ReadOption{lake.OnBranch("b")}, javaTravel(t, "past.merged", "scan.snapshot-id", "1")},
		{"merged", []lake.ReadOption{lake.AtWatermark(101)}, javaTravel(t, "past.merged", "scan.watermark", "101")},
		{"merged", []lake.ReadOption{lake.BetweenSnapshots(1, 4)}, increment},
		{"merged", []lake.ReadOption{lake.BetweenTimes(commitTime(t, 1), commitTime(t, 4))}, increment},
		{"merged", []lake.ReadOption{lake.BetweenTags("2024-01-01", "2024-01-03")}, javaTravel(t, "past.merged", "incremental-to-auto-tag", "2024-01-03")},
		{"merged$files", nil, javaTravel(t, "past.merged$files")},
		{"merged$binlog", []lake.ReadOption{lake.BetweenSnapshots(1, 4), lake.WithOptions(map[string]string{spanMode: "delta"})},
			javaTravel(t, "past.merged$binlog", spanMode, "delta", "incremental-between", "1,4")},
	} {
		reader := must(must(w.Table(t.Context(), "past", c.name, c.options...)).Scan(t.Context(), lake.ScanOptions{}))
		rows := 0
		for reader.Next() {
			rows += int(reader.RecordBatch().NumRows())
		}
		if columns := reader.Schema().NumFields(); reader.Err() != nil || rows != len(c.want.Rows) || columns != len(c.want.Columns) {
			t.Errorf("case %d: %d rows of %d columns, want %d of %d (error: %v)", i, rows, columns, len(c.want.Rows), len(c.want.Columns), reader.Err())
		}
		reader.Release()
	}
}
