package compact

import (
	"cmp"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

func appendOnly(t *testing.T, o options) *fixture { return create(t, tabletest.Spec{Options: o}) }

func TestSmallFilesWaitForTheMinimum(t *testing.T) {
	for _, o := range []options{{"bucket": "-1"}, {"bucket-key": "k"}} {
		f := appendOnly(t, o)
		for i := range 5 {
			same(t, "the plans", len(f.compact(Request{}).Plans), 0)
			f.Insert(row(0, i, 0))
		}
		f.compact(Request{})
		same(t, "the files", f.shape(), "0:5")
	}
}

func TestABucketKeepsItsOrder(t *testing.T) {
	f := appendOnly(t, options{"bucket-key": "k", "target-file-size": "16 kb"})
	var written []tabletest.Row
	for i, count := range []int{3, 1, 9000, 2, 900, 900, 900, 900, 5} {
		some := rows(0, count, i)
		slices.Reverse(some)
		f.Insert(some...)
		written = append(written, some...)
	}
	same(t, "the files rewritten", f.compact(Request{Mode: Full, Resources: Resources{Threads: 3}}).FilesRewritten, 8)
	files := f.files()
	slices.SortFunc(files, func(a, b *snapshot.Entry) int { return cmp.Compare(a.File.MinSequence, b.File.MinSequence) })
	sameOrder(t, f.stored(files...), written)
}

func TestOnlyFilesWithManyDeletedRowsAreRewritten(t *testing.T) {
	for _, o := range []options{{"bucket": "-1"}, {"bucket-key": "k"}} {
		o[vectorsOption], o["compaction.small-file-ratio"] = "true", "0"
		f := appendOnly(t, o)
		f.Insert(rows(0, 10, 0)...)
		f.Insert(rows(10, 20, 0)...)
		f.DeleteWhere(func(r tabletest.Row) bool { return r[1].Int64() >= 8 && r[1].Int64() < 13 })
		f.compact(Request{})
		same(t, "the files", f.shape(), "0:10 0:7")
		f.wantRows(f.Rows())
		f.wantExactVectors()
	}
}

func TestADuplicateKeyStaysSortedWithinItsPartitions(t *testing.T) {
	schema := &snapshot.Schema{Fields: []types.Field{{Name: "p", Type: types.Of(types.BigInt)}}}
	partitioning := &doris.Partitioning{Fields: []int{0}}
	for _, name := range "abcdef" {
		from := int64(name-'a') * 2
		check(partitioning.Add(doris.Partition{Name: string(name), From: doris.Tuple{types.IntValue(from)}, To: doris.Tuple{types.IntValue(from + 2)}}))
	}
	f := appendOnly(t, options{"bucket": "-1", doris.SortKeyOption: "k", doris.PartitionsOption: partitioning.Option(schema)})
	for file := range 5 {
		var some []tabletest.Row
		for i := range 8000 {
			some = append(some, row(i%13, i*7919%1000, file)) // 12 fits no partition.
		}
		f.Insert(some...)
	}
	f.compact(Request{Resources: Resources{Threads: 3}, Options: options{"target-file-size": "200 kb"}})
	f.wantRows(f.Rows())
	same(t, "the files", len(f.files()), 7)
	for _, e := range f.files() {
		stored := f.stored(e)
		if !slices.IsSortedFunc(stored, func(a, b tabletest.Row) int { return types.Compare(a[1], b[1]) }) {
			t.Error("a file is out of order")
		}
		if slices.ContainsFunc(stored, func(r tabletest.Row) bool { return r[0].Int64()/2 != stored[0][0].Int64()/2 }) {
			t.Error("a file spans two partitions")
		}
	}
	same(t, "the plans of a second compaction", len(f.compact(Request{Mode: Full}).Plans), 0)
}

func TestFileIndexesAreBuilt(t *testing.T) {
	for _, mode := range []Mode{Full, Indexes} {
		f := appendOnly(t, options{"bucket": "-1"})
		indexed := options{"file-index.bitmap.columns": "k"}
		f.Insert(rows(0, 3, 0)...)
		f.Insert(rows(3, 900, 0)...)
		summary := f.compact(Request{Mode: mode, Options: indexed})
		same(t, "the files changed", summary.FilesRewritten, 2)
		same(t, "whether data was written", summary.FilesAdded > 0, mode == Full)
		for _, e := range f.files() {
			same(t, "whether a file has an index", len(e.File.EmbeddedIndex)+len(e.File.ExtraFiles) > 0, true)
		}
		f.wantRows(f.Rows())
		same(t, "the snapshots of a second pass", len(f.compact(Request{Mode: Indexes, Options: indexed}).Snapshots), 0)
	}
}
