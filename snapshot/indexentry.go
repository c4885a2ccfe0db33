package snapshot

import (
	"context"

	"github.com/tarnlake/tarn/internal/format/avro"
)

// The types of index that Tarn writes.
const (
	HashIndex     = "HASH"
	DeletionIndex = "DELETION_VECTORS"
)

// IndexEntry is an index file and its place in the table.
type IndexEntry struct {
	Partition    []byte // A serialised BinaryRow.
	Bucket       int
	Type, Name   string
	Size         int64
	Rows         int64 // The number of hashes or of vectors.
	Vectors      []Vector
	ExternalPath string
	Global       *GlobalIndex
}

// Vector locates the deletion vector of a data file in an index file.
type Vector struct {
	DataFile       string
	Offset, Length int64
	Cardinality    int64 // -1 if unknown.
}

// GlobalIndex describes an index over row ids.
type GlobalIndex struct {
	FirstRow, LastRow, FieldID int64
	ExtraFieldIDs              *[]int64
	IndexMeta, SourceMeta      []byte // Nil differs from empty.
}

// BucketID returns the bucket that the index belongs to.
func (e *IndexEntry) BucketID() BucketID { return BucketID{string(e.Partition), e.Bucket} }

// IndexEntries returns the index files of a snapshot, of every type. A nil snapshot has none.
func (b *Branch) IndexEntries(ctx context.Context, snapshot *Snapshot) ([]*IndexEntry, error) {
	if snapshot == nil {
		return nil, nil
	}
	return b.readIndexes(ctx, snapshot.IndexManifest)
}

// WriteIndexManifest writes the full listing of a snapshot's index files, and returns its name.
func (b *Branch) WriteIndexManifest(ctx context.Context, entries []*IndexEntry) (string, error) {
	w := encoder{avro.NewWriter(indexManifestSchema)}
	for _, e := range entries {
		w.longs(indexManifestVersion, addKind)
		w.row(e.Partition)
		w.Long(int64(e.Bucket))
		w.Text(e.Type)
		w.Text(e.Name)
		w.longs(e.Size, e.Rows)
		if w.Present(e.Vectors != nil || e.Type == DeletionIndex) {
			w.Items(len(e.Vectors), func(i int) { w.vector(e.Vectors[i]) })
		}
		if w.Present(e.ExternalPath != "") {
			w.Text(e.ExternalPath)
		}
		if g := e.Global; w.Present(g != nil) {
			w.longs(g.FirstRow, g.LastRow, g.FieldID)
			w.optionalLongs(g.ExtraFieldIDs)
			w.optionalBytes(g.IndexMeta)
			w.optionalBytes(g.SourceMeta)
		}
		w.EndRecord()
	}
	name, _, err := b.writeManifest(ctx, "index-manifest-", w)
	return name, err
}

func (w encoder) vector(v Vector) {
	w.Present(true)
	w.Text(v.DataFile)
	w.longs(v.Offset, v.Length)
	w.count(v.Cardinality)
}
