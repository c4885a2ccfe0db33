package datafile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

const javaCases = "../../testdata/warehouse/cases.db"

// table is a table's folder and what its latest snapshot holds.
type table struct {
	path    storage.Path
	branch  *snapshot.Branch
	schema  *snapshot.Schema
	latest  *snapshot.Snapshot
	entries []*snapshot.Entry
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openTable(t *testing.T, dir string) (tb table) {
	t.Helper()
	tb.path = must(storage.Open(t.Context(), dir, nil))
	tb.branch = snapshot.Main(tb.path)
	var err error
	if tb.schema, tb.latest, err = tb.branch.Latest(t.Context()); err != nil {
		t.Fatal(err)
	}
	tb.entries = must(tb.branch.LiveFiles(t.Context(), tb.latest, snapshot.Filter{})).Files
	return tb
}

func (tb table) open(t *testing.T, entry *snapshot.Entry) *datafile.Handle {
	var partition []types.Value
	for i, field := range tb.schema.PartitionFields() {
		partition = append(partition, must(binaryrow.Field(entry.Partition, i, tb.schema.Fields[field].Type)))
	}
	entries := []*snapshot.Entry{entry}
	source := must(datafile.NewSource(t.Context(), tb.path, tb.branch, tb.schema, entries))
	h := must(source.Files(entries, partition))[0].Open()
	t.Cleanup(h.Close)
	return h
}

// records returns a file as a batch for a writer.
func (tb table) records(t *testing.T, entry *snapshot.Entry) *vector.Batch {
	h, batch := tb.open(t, entry), &vector.Batch{Len: int(entry.File.Rows)}
	fields := vector.Sequence(nil, 0, len(tb.schema.Fields))
	if len(tb.schema.PrimaryKeys) > 0 {
		fields = append(fields, datafile.Sequence, datafile.Kind)
	}
	for _, field := range fields {
		cursor := new(datafile.Cursor)
		cursor.Attach(h, int(field))
		t.Cleanup(cursor.Detach)
		batch.Columns = append(batch.Columns, must(cursor.Read(t.Context(), rowset.Range{To: entry.File.Rows}, nil)))
	}
	return batch
}

func placeOf(layout *snapshot.Layout, e *snapshot.Entry) datafile.Place {
	return datafile.Place{Layout: layout, Partition: e.Partition, Bucket: e.Bucket, TotalBuckets: e.TotalBuckets}
}

func TestEntriesEqualJavas(t *testing.T) {
	compared := 0
	for _, folder := range must(os.ReadDir(javaCases)) {
		java := openTable(t, filepath.Join(javaCases, folder.Name()))
		if java.schema.Options["row-tracking.enabled"] != "" || slices.ContainsFunc(java.schema.Fields, func(f types.Field) bool { return !f.Type.IsScalar() || f.Type.IsVariant() }) {
			continue
		}
		delete(java.schema.Options, "target-file-size")
		ours := java
		ours.path = must(storage.Open(t.Context(), t.TempDir(), nil))
		for _, want := range java.entries[:min(len(java.entries), 2)] {
			if want.File.SchemaID != java.schema.ID || !strings.HasSuffix(want.File.Name, ".parquet") {
				continue
			}
			w := must(datafile.NewWriter(datafile.Target{
				Place: placeOf(snapshot.NewLayout(ours.path, java.schema), want), Schema: java.schema,
				Level: want.File.Level, Source: want.File.Source, FirstSequence: want.File.MinSequence,
			}))
			records := java.records(t, want)
			if err := w.Write(t.Context(), records); err != nil {
				t.Fatalf("%s: %v", folder.Name(), err)
			}
			got := must(w.Close(t.Context()))[0]
			if a, b := describe(java.schema, &got.File), describe(java.schema, &want.File); a != b {
				t.Errorf("%s:\n got %s\nwant %s", folder.Name(), a, b)
			}
			if a, b := rowsOf(ours.records(t, got)), rowsOf(records); !slices.Equal(a, b) {
				t.Errorf("%s: the rows changed", folder.Name())
			}
			compared++
		}
	}
	if compared < 100 {
		t.Errorf("only %d files were compared", compared)
	}
}

func rowsOf(batch *vector.Batch) []string {
	rows := make([]string, batch.Len)
	for _, column := range batch.Columns {
		for row := range rows {
			rows[row] += fmt.Sprint(column.Value(row))
		}
	}
	return rows
}

// describe leaves out the bounds of floats and of nanoseconds, where Java records less than we do, and of
// binaries, where it records more.
func describe(schema *snapshot.Schema, f *snapshot.DataFile) string {
	text := fmt.Sprintf("%d rows, %d retractions, keys %x to %x, sequence %d to %d, level %d, source %d, indexed %v",
		f.Rows, *f.Retractions, f.MinKey, f.MaxKey, f.MinSequence, f.MaxSequence, f.Level, f.Source, len(f.ExtraFiles)+len(f.EmbeddedIndex) > 0)
	add := func(stats snapshot.Stats, i int, field types.Field) {
		text += fmt.Sprintf("; %s %d NULLs", field.Name, stats.NullCounts[i])
		if t := field.Type; !t.IsFloat() && !t.IsBinary() && (!t.IsTimestamp() || t.Precision <= 6) {
			text += fmt.Sprint(must(binaryrow.Field(stats.Min, i, t)), must(binaryrow.Field(stats.Max, i, t)))
		}
	}
	for i, field := range schema.TrimmedKey() {
		add(f.KeyStats, i, schema.Fields[field])
	}
	for i, field := range schema.Fields {
		if f.ValueStatsColumns != nil {
			i = slices.Index(*f.ValueStatsColumns, field.Name)
		}
		if i >= 0 {
			add(f.ValueStats, i, field)
		}
	}
	return text
}

func TestDeletionVectorsEqualJavas(t *testing.T) {
	for _, name := range []string{"dv32", "dv64", "dv_beside_data", "paged_vectors"} {
		java, compared := openTable(t, filepath.Join(javaCases, name)), 0
		layout := snapshot.NewLayout(must(storage.Open(t.Context(), t.TempDir(), nil)), java.schema)
		for _, entry := range java.entries {
			want := entry.Deletions
			if want == nil {
				continue
			}
			deleted := map[string]*roaring.Bitmap{"a": roaring.New(), entry.File.Name: must(java.open(t, entry).Deleted(t.Context()))}
			index := must(placeOf(layout, entry).WriteDeletions(t.Context(), java.schema.Options, deleted))
			ours := must(must(layout.IndexFile(index)).ReadAll(t.Context()))
			theirs := must(must(snapshot.NewLayout(java.path, java.schema).DeletionFile(entry)).ReadAll(t.Context()))
			got := index.Vectors[1]
			if index.Size != int64(len(ours)) || index.Rows != 2 || got.Length != want.Length || got.Cardinality != want.Cardinality ||
				ours[0] != theirs[0] || !bytes.HasPrefix(theirs[want.Offset:], ours[got.Offset:]) {
				t.Errorf("%s: got %+v, want %+v", name, index, want)
			}
			compared++
		}
		if compared == 0 {
			t.Errorf("%s has no vector", name)
		}
	}
}
