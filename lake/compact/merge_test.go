package compact

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
)

func TestAnUpgradeOpensNoDataFile(t *testing.T) {
	f := keyed(t, options{"target-file-size": "1 b"})
	f.Insert(rows(0, 10, 1)...)
	f.Insert(rows(10, 30, 1)...)
	summary := must(f.try(storage.WithHook(t.Context(), func(call storage.Call) error {
		if strings.HasSuffix(call.Path.Base(), ".parquet") {
			t.Errorf("%s %s", call.Op, call.Path)
		}
		return nil
	}), Request{Mode: Full}))
	same(t, "the files upgraded", summary.FilesUpgraded, 2)
	same(t, "the files", f.shape(), "5:10 5:20")
}

func TestNoOutputSpansAnUpgradedFile(t *testing.T) {
	f := keyed(t, options{"target-file-size": "8 kb"})
	for _, keys := range [][2]int{{0, 2}, {1, 3}, {100, 5100}, {6000, 6002}, {6002, 6004}} {
		f.Insert(rows(keys[0], keys[1], keys[1])...)
	}
	same(t, "the files upgraded", f.compact(Request{Mode: Full}).FilesUpgraded, 1)
	same(t, "the files", f.shape(), "5:3 5:4 5:5000")
	f.wantRows(f.Rows())
}

func TestRetractionsLastUntilTheTopLevel(t *testing.T) {
	f := keyed(t, options{"num-sorted-run.compaction-trigger": "3", "num-levels": "6"})
	f.Insert(rows(0, 5000, 1)...)
	f.Compact(tabletest.TopLevel)
	f.Write(deletion(1))
	f.Write(deletion(2))
	f.compact(Request{})
	same(t, "after a minor compaction", f.shape(), "4:2 5:5000")
	f.compact(Request{Mode: Full})
	same(t, "after a full one", f.shape(), "5:4998")
}

func TestAMinorCompactionDoesNotUndoADelete(t *testing.T) {
	f := keyed(t, options{
		"merge-engine": "aggregation", "fields.v.aggregate-function": "sum", "aggregation.remove-record-on-delete": "true",
		"num-sorted-run.compaction-trigger": "3", "num-levels": "6",
	})
	f.Insert(rows(0, 5000, 1)...)
	f.Compact(tabletest.TopLevel)
	f.Write(deletion(0))
	f.Insert(row(0, 0, 7))
	same(t, "the plans", len(f.compact(Request{Options: options{"compaction.size-ratio": "50"}}).Plans), 1)
	f.wantRows(append(rows(1, 5000, 1), row(0, 0, 7)))
}

func TestLookupsMarkDeeperRowsAndRewriteNothingElse(t *testing.T) {
	f := keyed(t, options{vectorsOption: "true"})
	f.Insert(rows(0, 5000, 1)...)
	f.Compact(tabletest.TopLevel)
	f.Insert(rows(4990, 5010, 2)...)
	same(t, "the urgency", must(Inspect(t.Context(), f.branch(), Request{})).Plans[0].Urgency, Invisible)
	same(t, "the files rewritten", f.compact(Request{}).FilesRewritten, 0)
	same(t, "the files", f.shape(), "4:20 5:5000")
	same(t, "the rows left at the top", len(f.read(scan.View{ReadOptimized: true})), 4990)
	f.wantRows(append(rows(0, 4990, 1), rows(4990, 5010, 2)...))
}

func TestALookupOnAnObjectStoreTakesFewRequests(t *testing.T) {
	local := keyed(t, options{"changelog-producer": "lookup"})
	local.Insert(rows(0, 5000, 1)...)
	local.Compact(tabletest.TopLevel)
	local.Insert(row(0, 7, 2))
	deeper, server := local.files()[0].File.Name, s3test.Serve(t, local.path.String())
	f := at(t, server.URL, server.Options)
	f.compact(Request{})
	requests := slices.DeleteFunc(server.Requests(), func(r s3test.Request) bool { return !strings.HasSuffix(r.Name, deeper) })
	if len(requests) > 3 {
		t.Errorf("the deeper file took %d requests", len(requests))
	}
	same(t, "the changelog", f.changelog(), "-U7=1@7 +U7=2@5000")
}

func TestATopLevelFileLosesItsVector(t *testing.T) {
	f := keyed(t, options{vectorsOption: "true"})
	f.Insert(rows(0, 3, 1)...)
	f.Compact(tabletest.TopLevel)
	f.Write(deletion(1))
	f.Compact(1)
	same(t, "before", f.shape(), "5:3")
	f.compact(Request{Mode: Full})
	same(t, "after", f.shape(), "5:2")
	f.wantExactVectors()
}

// changelog returns the kind, key and value of each change that the latest snapshot logs.
func (f *fixture) changelog() string {
	_, latest := f.latest()
	var changes []string
	for _, e := range must(f.branch().ListEntries(f.t.Context(), latest.Changelog, snapshot.Filter{})) {
		for _, r := range f.stored(e.Entry) {
			changes = append(changes, fmt.Sprint([]string{"+I", "-U", "+U", "-D"}[r[4].Int64()], r[1].Int64(), "=", r[2].Int64(), "@", r[3].Int64()))
		}
	}
	return strings.Join(changes, " ")
}

func TestChangelogs(t *testing.T) {
	const prefix = "changelog-producer."
	for _, c := range []struct {
		options options
		want    string
	}{
		{nil, "-U0=1@0 +U0=1@3 -U1=1@1 +U1=2@4 -D2=1@2 +I3=2@6"},
		{options{prefix + "row-deduplicate": "true"}, "-U1=1@1 +U1=2@4 -D2=1@2 +I3=2@6"},
		{options{prefix + "row-deduplicate": "true", prefix + "row-deduplicate-ignore-fields": "v"}, "-D2=1@2 +I3=2@6"},
		{options{prefix + "ignore-update-before": "true", prefix + "ignore-delete": "true"}, "+U0=1@3 +U1=2@4 +I3=2@6"},
		{
			options{"merge-engine": "aggregation", "fields.v.aggregate-function": "sum", "aggregation.remove-record-on-delete": "true"},
			"-U0=1@0 +U0=2@3 -U1=1@1 +U1=3@4 -D2=1@2 +I3=2@6",
		},
	} {
		for _, producer := range []string{lookupProducer, fullProducer} {
			all := options{"changelog-producer": producer}
			maps.Copy(all, c.options)
			f := keyed(t, all)
			f.Insert(rows(0, 3, 1)...)
			f.Compact(tabletest.TopLevel)
			f.Write(tabletest.Change{Row: row(0, 0, 1)}, tabletest.Change{Row: row(0, 1, 2)}, deletion(2),
				tabletest.Change{Kind: tabletest.UpdateAfter, Row: row(0, 3, 2)}, deletion(4))
			sorted := f.copy()
			f.compact(Request{})
			same(t, fmt.Sprint(all), f.changelog(), c.want)
			sorted.compactBySorting(Request{})
			same(t, fmt.Sprint("sorting under ", all), sorted.changelog(), c.want)
		}
	}
}

func TestExpiredRecordsGo(t *testing.T) {
	now := int(time.Now().Unix())
	f := keyed(t, options{"record-level.expire-time": "1 h", "record-level.time-field": "v"})
	kept := []tabletest.Row{row(0, 2, now), row(0, 3, now*1000), {types.IntValue(0), types.IntValue(4), {}}}
	f.Insert(append(kept, row(0, 0, now-7200), row(0, 1, (now-7200)*1000))...)
	f.Compact(tabletest.TopLevel)
	f.compact(Request{Mode: Full})
	f.wantRows(kept)
}

func TestARowThatReplacesAnExpiredOneDeletesIt(t *testing.T) {
	now := int(time.Now().Unix())
	f := keyed(t, options{"record-level.expire-time": "1 h", "record-level.time-field": "v", vectorsOption: "true", "sequence.field": "p"})
	f.Insert(rows(0, 5000, 1)...)
	f.Compact(tabletest.TopLevel)
	f.Insert(row(0, 0, now))
	f.compact(Request{})
	f.wantRows(append(rows(1, 5000, 1), row(0, 0, now)))
}

func TestManyRunsFoldWithinASmallBudget(t *testing.T) {
	const runs, keys, limit = 50, 2000, 6 << 20
	f := keyed(t, options{"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"})
	for range runs {
		f.Insert(rows(0, keys, 1)...)
	}
	budget := memory.NewBudget(limit)
	f.compact(Request{Mode: Full, Resources: Resources{Budget: budget}})
	f.wantRows(rows(0, keys, runs))
	same(t, "the memory that is still held", budget.Used(), 0)
	if budget.Peak() > limit {
		t.Errorf("it took %d bytes", budget.Peak())
	}
}

func TestThreadsShareTheFilesOfOneBucket(t *testing.T) {
	shapes := map[int]int{}
	for _, threads := range []int{1, 4} {
		f := keyed(t, options{"target-file-size": "64 kb"})
		f.Insert(rows(0, 20_000, 1)...)
		f.Insert(rows(5000, 25_000, 2)...)
		reports := 0
		shapes[threads] = f.compact(Request{Mode: Full, Resources: Resources{Threads: threads}, Progress: func(int64, int64) { reports++ }}).FilesAdded
		f.wantRows(f.Rows())
		if reports < 8 {
			t.Errorf("the bucket was cut into %d pieces", reports)
		}
	}
	if shapes[4] > shapes[1]+1 {
		t.Errorf("the files by threads are %v", shapes)
	}
}
