package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/deletionvector"
	"github.com/tarnlake/tarn/internal/format/avro"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// Java counts the records of each snapshot's live files as it commits.
func TestLiveFilesAddUpToJavasCountAndAreOnDisk(t *testing.T) {
	paths := must(filepath.Glob(warehouse + "*.db/*/snapshot/snapshot-*"))
	if len(paths) < 100 {
		t.Fatalf("found only %d snapshots", len(paths))
	}
	for _, path := range paths {
		var java struct{ ID, TotalRecordCount int64 }
		check(t, json.Unmarshal(must(os.ReadFile(path)), &java))
		b := branchAt(t, filepath.Join(path, "../.."))
		snapshot := must(b.Snapshot(t.Context(), java.ID))
		layout := NewLayout(b.table, must(b.Schema(t.Context(), snapshot.SchemaID)))
		listing := must(b.LiveFiles(t.Context(), snapshot, Filter{}))
		var rows int64
		for _, e := range listing.Files {
			rows += e.File.Rows
			check(t, must(must(layout.DataFile(e)).Open(t.Context(), e.File.Size)).Close())
			for _, name := range e.File.ExtraFiles {
				must(os.Stat(must(layout.ExtraFile(e, name)).String()))
			}
			if e.Deletions != nil && int64(deleted(t, layout, e).GetCardinality()) != e.Deletions.Cardinality {
				t.Errorf("%s: the vector of %s is not %+v", path, e.File.Name, e.Deletions)
			}
		}
		if rows != java.TotalRecordCount || listing.TotalFiles != int64(len(listing.Files)) {
			t.Errorf("%s: %d rows in %d of %d files, but Java counts %d rows", path, rows, len(listing.Files), listing.TotalFiles, java.TotalRecordCount)
		}
	}
}

func deleted(t *testing.T, layout *Layout, e *Entry) *roaring.Bitmap {
	d := e.Deletions
	file := must(must(layout.DeletionFile(e)).Open(t.Context(), d.FileSize))
	defer file.Close()
	length := min(deletionvector.RecordLength(d.Length), d.FileSize-d.Offset)
	return must(deletionvector.Decode(must(file.Read(t.Context(), d.Offset, int(length), new([]byte)))))
}

func TestDeletionVectorsOfBothWidths(t *testing.T) {
	// The recipe writes the keys 0 to 599, and then replaces or deletes these.
	want := roaring.BitmapOf(599)
	want.AddRange(190, 320)
	for key := 0; key < 600; key += 7 {
		want.AddInt(key)
	}
	for _, table := range []string{"dv32", "dv64"} {
		b := branchAt(t, cases+table)
		schema, files, err := latestFiles(t, b)
		check(t, err)
		first := files[slices.IndexFunc(files, func(e *Entry) bool { return e.File.Rows == 600 })]
		if got := deleted(t, NewLayout(b.table, schema), first); !got.Equals(want) {
			t.Errorf("%s: got %v", table, got)
		}
	}
}

func TestKeysAndStatistics(t *testing.T) {
	schema, files, err := latestFiles(t, branchAt(t, cases+"lone_file"))
	check(t, err)
	// The recipe writes the keys 0 to 4, and deletes 3 to 7.
	file, key, text := files[0].File, schema.Fields[0].Type, schema.Fields[1].Type
	if low, high := must(binaryrow.Field(file.MinKey, 0, key)), must(binaryrow.Field(file.MaxKey, 0, key)); low.Int64() != 0 || high.Int64() != 7 {
		t.Errorf("keys go from %v to %v", low, high)
	}
	if file.Rows != 8 || *file.Retractions != 5 || file.Level != 0 || file.MaxSequence != 9 {
		t.Errorf("got %+v", file)
	}
	if got, want := file.ValueStats.Column(1, text, file.Rows), (predicate.Stats{Min: types.BytesValue("a0"), Max: types.BytesValue("a2")}); got != want {
		t.Errorf("got %+v", got)
	}
	if got := file.KeyStats.Column(0, key, file.Rows); !got.NoNulls || got.Max.Int64() != 7 {
		t.Errorf("got %+v", got)
	}
	if got := file.ValueStats.Column(2, text, -1); got != (predicate.Stats{}) {
		t.Errorf("a column that is not recorded has %+v", got)
	}
}

func TestFiltersSkipManifestsAndEntries(t *testing.T) {
	b := branchAt(t, warehouse+"ladder.db/append")
	schema, snapshot, err := b.Latest(t.Context())
	check(t, err)
	day, dayType := predicate.OneOf(types.BytesValue("20250103")), schema.Fields[0].Type
	listing := must(b.LiveFiles(t.Context(), snapshot, Filter{
		Manifest: func(m *ManifestMeta) bool { return day.Test(m.PartitionStats.Column(0, dayType, -1)) != predicate.None },
		Entry:    func(_ []byte, bucket, totalBuckets, _ int) bool { return bucket == 5 && totalBuckets == 8 },
	}))
	if listing.Manifests != 4 || listing.ManifestsRead != 1 || listing.TotalFiles != 32 || len(listing.Files) != 1 {
		t.Fatalf("got %+v", listing)
	}
	if e := listing.Files[0]; e.Bucket != 5 || !day.Contains(must(binaryrow.Field(e.Partition, 0, dayType))) {
		t.Errorf("got %+v", e)
	}
}

func TestADeleteCancelsOnlyTheSameFile(t *testing.T) {
	for i, change := range []func(*Entry){
		func(*Entry) {},
		func(e *Entry) { e.File.Level++ },
		func(e *Entry) { e.Bucket++ },
		func(e *Entry) { e.Partition = []byte{1} },
		func(e *Entry) { e.File.ExtraFiles = []string{"index"} },
		func(e *Entry) { e.File.EmbeddedIndex = []byte{1} },
		func(e *Entry) { e.File.EmbeddedIndex = []byte{} },
		func(e *Entry) { e.File.emptyExternalPath = true },
		func(e *Entry) { e.File.ExternalPath = "s3://elsewhere" },
	} {
		added, removed := &Entry{File: DataFile{Name: "f"}}, &Entry{File: DataFile{Name: "f"}}
		change(added)
		if live := survivors([][]ManifestEntry{{{removed, true}}, {{added, false}}}); len(live) != min(i, 1) {
			t.Errorf("change %d leaves %d files", i, len(live))
		}
	}
}

func TestOtherManifestFormatsAreRefusedByName(t *testing.T) {
	_, err := openManifest(t.Context(), []byte("PAR1"), unknown)
	wantError(t, err, "manifest.format=parquet")
}

// Before Paimon 1.1, a snapshot did not record the sizes of its lists.
func TestAListCutAfterItsHeaderIsNoEmptyTable(t *testing.T) {
	dir := copyOf(t, "bucket_unaware")
	b := branchAt(t, dir)
	snapshot := must(b.Snapshot(t.Context(), 2))
	snapshot.Delta.Size = unknown
	path := filepath.Join(dir, "manifest", snapshot.Delta.Name)
	data := must(os.ReadFile(path))
	marker := data[len(data)-16:]
	check(t, os.WriteFile(path, data[:bytes.Index(data, marker)+len(marker)], 0o644))
	_, err := b.LiveFiles(t.Context(), snapshot, Filter{})
	wantError(t, err, path, "truncated")
}

func FuzzManifests(f *testing.F) {
	for _, path := range must(filepath.Glob(cases + "dv32/manifest/*-0")) {
		f.Add(uncompressed(must(os.ReadFile(path))))
	}
	dir := f.TempDir()
	check(f, os.Mkdir(dir+"/manifest", 0o755))
	b := branchAt(f, dir)
	f.Fuzz(func(t *testing.T, data []byte) {
		check(t, os.WriteFile(dir+"/manifest/m", data, 0o644))
		meta := &ManifestMeta{Name: "m", Size: unknown}
		if file, err := avro.Open(data); err == nil {
			meta.Added = avro.Records(file.Blocks)
		}
		_, listErr := b.Manifests(t.Context(), ManifestList{Name: "m", Size: unknown})
		_, entriesErr := b.readEntries(t.Context(), meta, Filter{})
		_, indexErr := b.readDeletions(t.Context(), "m")
		for _, err := range []error{listErr, entriesErr, indexErr} {
			if err != nil && (!strings.HasPrefix(err.Error(), b.table.String()) || strings.Contains(err.Error(), "internal error")) {
				t.Error(err)
			}
		}
	})
}

// uncompressed rewrites a manifest of one zstd block, so that the fuzzer's changes reach its records.
func uncompressed(data []byte) []byte {
	marker := data[len(data)-16:]
	header, block, _ := bytes.Cut(data[:len(data)-len(marker)], marker)
	if len(block) == 0 {
		return data
	}
	_, countSize := binary.Varint(block)
	_, lengthSize := binary.Varint(block[countSize:])
	decoder := must(zstd.NewReader(nil))
	defer decoder.Close()
	records := must(decoder.DecodeAll(block[countSize+lengthSize:], nil))
	header = bytes.Replace(header, []byte("\x12zstandard"), []byte("\x08null"), 1)
	return slices.Concat(header, marker, block[:countSize], binary.AppendVarint(nil, int64(len(records))), records, marker)
}
