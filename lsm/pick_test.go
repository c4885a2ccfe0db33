package lsm

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// The answers are worked out from Java's UniversalCompaction. internal/interop compares with Java itself.
func TestPickFollowsUniversalCompaction(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.FixedZone("", 8*3600))
	for _, c := range []struct{ name, options, runs, want string }{
		{"below the trigger", "", "0:1 0:1 0:1 5:1", "0>0"},
		{"size amplification", "", "0:6 0:5 0:5 0:5 5:10", "5>5"},
		{"amplification at its limit", "", "0:1 0:5 0:5 0:9 5:10", "0>0"},
		{"a larger limit", "compaction.max-size-amplification-percent=300", "0:1 0:5 0:6 0:9 5:10", "0>0"},
		{"size ratio", "", "0:1 0:1 0:1 0:1 5:100", "4>4"},
		{"it stops at a large run", "", "0:1 0:1 0:1 3:50 5:100", "3>2"},
		{"but takes all of levels 0 and 1", "", "0:1 0:1 0:50 1:200 5:900", "4>4"},
		{"and may reach the top", "", "0:1 0:1 0:1 0:1 5:4", "5>5"},
		{"the ratio's edge", "", "0:100 0:101 2:900 3:9000 5:90000", "2>1"},
		{"just past it", "", "0:100 0:102 2:900 3:9000 5:90000", "0>0"},
		{"a larger ratio", "compaction.size-ratio=2", "0:100 0:102 2:900 3:9000 5:90000", "2>1"},
		{"off-peak", "compaction.offpeak.start.hour=22 compaction.offpeak.end.hour=13 compaction.offpeak-ratio=1",
			"0:100 0:102 2:900 3:9000 5:90000", "2>1"},
		{"peak", "compaction.offpeak.start.hour=2 compaction.offpeak.end.hour=12 compaction.offpeak-ratio=1",
			"0:100 0:102 2:900 3:9000 5:90000", "0>0"},
		{"too many runs", "", "0:1 1:10 2:100 3:1000 4:10000 5:100000", "2>1"},
		{"a lower trigger has fewer levels", "num-sorted-run.compaction-trigger=2", "0:5 0:5", "2>2"},
		{"files above the top raise it", "num-levels=3", "0:9 0:9 0:9 0:9 7:1", "5>7"},
		{"level 0 is forced up", "compaction.force-up-level-0=true", "0:1 3:50 5:100", "1>2"},
		{"alone, to the top", "compaction.force-up-level-0=true", "0:1", "1>5"},
		{"nothing to force", "compaction.force-up-level-0=true", "2:1 5:100", "0>0"},
		{"small in all", "compaction.total-size-threshold=102b", "0:1 5:100", "2>5"},
		{"not small", "compaction.total-size-threshold=101b", "0:1 5:100", "0>0"},
		{"one run is never early", "compaction.total-size-threshold=1kb", "0:1", "0>0"},
		{"grown", "compaction.incremental-size-threshold=2b", "0:1 4:2 5:100", "3>5"},
		{"not grown", "compaction.incremental-size-threshold=3b", "0:1 4:2 5:100", "0>0"},
		{"the top is an hour old", "compaction.optimization-interval=59min", "0:1 5:100", "2>5"},
		{"it is recent", "compaction.optimization-interval=61min", "0:1 5:100", "0>0"},
		{"there never was one", "compaction.optimization-interval=61min", "0:1 4:100", "2>5"},
	} {
		options := snapshot.Options{}
		for option := range strings.FieldsSeq(c.options) {
			key, value, _ := strings.Cut(option, "=")
			options[key] = value
		}
		var files []*snapshot.Entry
		for i, run := range strings.Fields(c.runs) {
			file := snapshot.DataFile{MaxSequence: int64(-i), CreationTime: new(time.Date(2026, 1, 1, 11, 0, 0, 0, time.UTC).UnixMilli())}
			if _, err := fmt.Sscanf(run, "%d:%d", &file.Level, &file.Size); err != nil {
				t.Fatal(err)
			}
			files = append([]*snapshot.Entry{{File: file}}, files...)
		}
		pick := PolicyOf(options, false).Pick(SortedRuns(files), noon)
		if got := fmt.Sprint(pick.Runs, ">", pick.Level); got != c.want {
			t.Errorf("%s: %s gives %s, want %s", c.name, c.runs, got, c.want)
		}
	}
}
