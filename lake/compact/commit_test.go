package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// partitioned has two files in each of the partitions 0 to 3.
func partitioned(t *testing.T, o options) *fixture {
	f := create(t, tabletest.Spec{Key: []string{"p", "k"}, Partition: []string{"p"}, Options: o})
	for v := range 2 {
		f.Insert(row(0, 0, v), row(1, 0, v), row(2, 0, v), row(3, 0, v))
	}
	return f
}

func partition(p int64) func([]byte) bool {
	want := binaryrow.Encode([]types.Value{types.IntValue(p)}, []types.Type{types.Of(types.BigInt)})
	return func(partition []byte) bool { return slices.Equal(partition, want) }
}

// meanwhile returns a request that calls rival once its files are being written.
func meanwhile(rival func()) Request {
	var once sync.Once
	return Request{Mode: Full, Progress: func(int64, int64) { once.Do(rival) }}
}

func TestAConcurrentWriteSurvives(t *testing.T) {
	f := partitioned(t, nil)
	summary := f.compact(meanwhile(func() { f.Insert(row(1, 0, 9), row(1, 1, 9)) }))
	same(t, "the conflicts", summary.Conflicts, 0)
	same(t, "the commits", len(summary.Snapshots), 1)
	f.wantRows(f.Rows())
}

func TestADroppedPartitionStaysDropped(t *testing.T) {
	f := partitioned(t, nil)
	schema, latest := f.latest()
	summary := f.compact(meanwhile(func() {
		must(commit.New(f.branch(), commit.Options{SoleWriter: true}).Commit(t.Context(), commit.Change{Schema: schema, Base: latest, Overwrite: partition(1)}))
	}))
	same(t, "the conflicts", summary.Conflicts, 1)
	f.wantRows([]tabletest.Row{row(0, 0, 1), row(2, 0, 1), row(3, 0, 1)})
	same(t, "the data files on disk", strings.Count(fmt.Sprint(onDisk(f.path.String())), ".parquet"), 8+3)
}

func TestShardsShareOutTheBuckets(t *testing.T) {
	f, done := partitioned(t, options{deltaCommitsOption: "1"}), 0
	same(t, "the plans of one partition", len(f.compact(Request{DryRun: true, Partitions: partition(2)}).Plans), 1)
	for shard := range 3 {
		summary := f.compact(Request{Shard: Shard{shard, 3}})
		done += len(summary.Plans)
		for _, made := range summary.Snapshots {
			same(t, "whether readers take it for a full compaction", made.Identifier == snapshot.BatchIdentifier, done == 4)
		}
	}
	same(t, "the files", f.shape(), "5:1 5:1 5:1 5:1")
	same(t, "the plans", done, 4)
}

func TestFullCompactionWaitsForItsCommits(t *testing.T) {
	f := keyed(t, options{deltaCommitsOption: "3"})
	for i, want := range []string{"0:1", "0:1 0:1", "5:3", "0:1 5:3"} {
		f.write(nil, row(0, i, 0))
		f.compact(Request{})
		same(t, fmt.Sprint("the files after commit ", i), f.shape(), want)
	}
}

func TestADryRunWritesNothing(t *testing.T) {
	f := partitioned(t, nil)
	before := onDisk(f.path.String())
	same(t, "the files to rewrite", f.compact(Request{Mode: Full, DryRun: true}).FilesRewritten, 8)
	same(t, "whether the folder is as before", slices.Equal(onDisk(f.path.String()), before), true)
}

func TestRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		table   options
		request Request
	}{
		"row-tracking.enabled":    {table: options{"row-tracking.enabled": "true"}},
		"record-level.time-field": {table: options{"record-level.expire-time": "1 d"}},
		"merge-engine":            {request: Request{Options: options{"merge-engine": "first-row"}}},
		"set file.compression":    {table: options{"file.format": "orc", "file.compression": "zlib"}},
		"no shard 2 of 2":         {request: Request{Shard: Shard{2, 2}}},
	} {
		if _, err := partitioned(t, c.table).try(t.Context(), c.request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFaultAtEachCallLeavesTheTableWhole(t *testing.T) {
	original := keyed(t, options{vectorsOption: "true", "changelog-producer": "lookup", "bucket": "2"})
	indexed := options{"file-index.bitmap.columns": "k", "file-index.in-manifest-threshold": "1 b"}
	original.Insert(rows(0, 3000, 1)...)
	original.Compact(tabletest.TopLevel)
	original.Write(deletion(0), deletion(1), deletion(2), deletion(3))
	original.Insert(rows(2, 8, 2)...)
	before, after, dir := original.Rows(), append(rows(2, 8, 2), rows(8, 3000, 1)...), original.path.String()
	errInjected := errors.New("injected")
	for n, reached := int64(1), true; reached; n++ {
		f := original.copy()
		var calls atomic.Int64
		_, err := f.try(storage.WithHook(t.Context(), func(storage.Call) error {
			if calls.Add(1) == n {
				return errInjected
			}
			return nil
		}), Request{Options: indexed})
		if reached = calls.Load() >= n; err == nil {
			f.wantRows(after)
			continue
		}
		f.wantRows(before)
		if left := onDisk(f.path.String()); !errors.Is(err, errInjected) || !slices.Equal(left, onDisk(dir)) {
			t.Fatalf("call %d: %v\nleft %q", n, err, left)
		}
	}
}

func TestCancellingLeavesNoFile(t *testing.T) {
	f := partitioned(t, nil)
	before := onDisk(f.path.String())
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.try(ctx, meanwhile(cancel))
	same(t, "whether it was cancelled", errors.Is(err, context.Canceled), true)
	same(t, "whether the folder is as before", slices.Equal(onDisk(f.path.String()), before), true)
}

// write commits rows, in the order of their keys, as a writer does. prepare, if not nil, may add to the change.
func (f *fixture) write(prepare func(*commit.Change), some ...tabletest.Row) {
	ctx := f.t.Context()
	schema, latest := f.latest()
	place := datafile.Place{Layout: snapshot.NewLayout(f.path, schema), Partition: binaryrow.Encode(nil, nil), TotalBuckets: 1}
	writer := must(datafile.NewWriter(datafile.Target{Place: place, Schema: schema}))
	for _, r := range some {
		batch := vector.Batch{Len: 1}
		for _, value := range append(r, types.IntValue(time.Now().UnixNano())) {
			batch.Columns = append(batch.Columns, vector.FromValues(types.Of(types.BigInt), value))
		}
		batch.Columns = append(batch.Columns, vector.FromValues(types.Of(types.TinyInt), types.IntValue(0)))
		check(writer.Write(ctx, &batch))
	}
	change := commit.Change{Schema: schema, Base: latest, Data: commit.Files{Added: must(writer.Close(ctx))}}
	if prepare != nil {
		prepare(&change)
	}
	check(must(commit.New(f.branch(), commit.Options{SoleWriter: true}).Commit(ctx, change)).CompactionErr)
}

func TestAWritersRowsAreVisibleAtOnce(t *testing.T) {
	for want, o := range map[string]options{
		"0:1 0:2": {"write-only": "true", deltaCommitsOption: "1"},
		"5:2":     {deltaCommitsOption: "1"},
		"4:1 5:2": {vectorsOption: "true", "compaction.size-ratio": "-50"},
	} {
		f := keyed(t, o)
		compacting := func(change *commit.Change) { check(AfterWrite(t.Context(), f.branch(), change, Resources{})) }
		f.write(compacting, row(0, 0, 1), row(0, 1, 1))
		f.write(compacting, row(0, 1, 2))
		same(t, "the files", f.shape(), want)
		f.wantRows([]tabletest.Row{row(0, 0, 1), row(0, 1, 2)})
	}
}

func TestAnOverwriteCompactsOnlyItsOwnFilesAndLogsNothing(t *testing.T) {
	f := keyed(t, options{"changelog-producer": "lookup"})
	f.write(nil, row(0, 0, 1))
	f.write(func(change *commit.Change) {
		change.Overwrite = commit.AllPartitions
		check(AfterWrite(t.Context(), f.branch(), change, Resources{}))
	}, row(0, 1, 2))
	sameRows(t, f.read(scan.View{ReadOptimized: true}), []tabletest.Row{row(0, 1, 2)})
	same(t, "the changelog", f.changelog(), "")
}
