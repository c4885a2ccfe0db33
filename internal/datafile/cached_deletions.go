package datafile

import (
	"context"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/rowset"
)

// Identity is the same for two files only if they have the same records, of which the same ones are deleted.
func (f *File) Identity() string {
	identity, _ := f.identity.Get(func() (string, error) {
		path, _ := f.Source.layout.DataFile(f.Entry()) // Reading the file reports a bad path.
		text := []byte(path.String())
		for _, n := range [...]int64{f.Size, f.MinSequence, f.MaxSequence} {
			text = strconv.AppendInt(append(text, ' '), n, 10)
		}
		if at := f.Deletions; at != nil {
			text = strconv.AppendInt(append(text, " "+at.File+" "...), at.Offset, 10)
		}
		return string(text), nil
	})
	return identity
}

// keptDeletions returns what read does, from the context's cache if it can.
func (h *Handle) keptDeletions(ctx context.Context, read func() (*roaring.Bitmap, error)) (*roaring.Bitmap, error) {
	c := cache.From(ctx)
	if c == nil {
		return read()
	}
	return cache.Load(ctx, c, cache.Key{Kind: cache.Bitmaps, File: h.Identity()}, func() (*roaring.Bitmap, cache.Cost, error) {
		deleted, err := read()
		if err != nil {
			return nil, cache.Cost{}, err
		}
		return deleted, cache.Cost{Bytes: int64(deleted.GetSizeInBytes())}, nil
	})
}

// DeletedMask is [Handle.Deleted] as a mask, which must not be changed.
func (h *Handle) DeletedMask(ctx context.Context) (*rowset.Mask, error) {
	if h.Deletions == nil {
		return nil, nil
	}
	key := cache.Key{Kind: cache.Bitmaps, File: h.Identity(), Of: "mask"}
	return cache.Load(ctx, cache.From(ctx), key, func() (*rowset.Mask, cache.Cost, error) {
		deleted, err := h.Deleted(ctx)
		if err != nil {
			return nil, cache.Cost{}, err
		}
		mask := rowset.NewMask(h.Rows, deleted)
		return mask, cache.Cost{Bytes: mask.Size()}, nil
	})
}
