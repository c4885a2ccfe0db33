package datafile

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/deletionvector"
	"github.com/tarnlake/tarn/snapshot"
)

// WriteDeletions writes one index file with the deleted rows of some data files, by name, or of none.
func (p Place) WriteDeletions(
	ctx context.Context, options snapshot.Options, deleted map[string]*roaring.Bitmap,
) (*snapshot.IndexEntry, error) {
	path, err := p.Layout.NewIndexFile(p.Partition, p.Bucket)
	if err != nil {
		return nil, err
	}
	entry := &snapshot.IndexEntry{
		Partition: p.Partition, Bucket: p.Bucket, Type: snapshot.DeletionIndex, Name: path.Base(),
		Rows: int64(len(deleted)), Vectors: make([]snapshot.Vector, 0, len(deleted)),
	}
	file, wide := deletionvector.NewFile(), options.Bool("deletion-vectors.bitmap64", false)
	for _, name := range slices.Sorted(maps.Keys(deleted)) {
		v := snapshot.Vector{DataFile: name, Offset: int64(len(file)), Cardinality: int64(deleted[name].GetCardinality())}
		file, v.Length = deletionvector.Append(file, deleted[name], wide)
		entry.Vectors = append(entry.Vectors, v)
	}
	if entry.Size = int64(len(file)); entry.Size > math.MaxInt32 {
		return nil, errors.New("the deletion vectors of a bucket take more than 2 GiB")
	}
	if err := path.WriteNew(ctx, file); err != nil {
		return nil, err
	}
	return entry, nil
}
