package storage

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"github.com/tarnlake/tarn/internal/cache"
)

func (f *File) rangeKey(r Range) cache.Key {
	return cache.Key{Kind: cache.Ranges, File: f.path.String(), Of: strconv.FormatInt(r.Length, 10), At: r.Offset}
}

// readRemote keeps what it reads in the context's cache, if it has one.
func (f *File) readRemote(ctx context.Context, dst []byte, offset int64) error {
	c := cache.From(ctx)
	if c == nil {
		return f.readThroughPieces(ctx, dst, offset)
	}
	kept, err := cache.Load(ctx, c, f.rangeKey(Range{offset, int64(len(dst))}), func() ([]byte, cache.Cost, error) {
		err := f.readThroughPieces(ctx, dst, offset)
		return bytes.Clone(dst), cache.Cost{Bytes: int64(len(dst))}, err
	})
	copy(dst, kept)
	return err
}

func (f *File) withoutKept(ctx context.Context, ranges []Range) []Range {
	c := cache.From(ctx)
	if c == nil {
		return ranges
	}
	return slices.DeleteFunc(slices.Clone(ranges), func(r Range) bool { return c.Has(f.rangeKey(r)) })
}

// ReadKept is [Path.ReadAll] for a file that never changes, through the context's cache. The bytes must not be changed.
func (p Path) ReadKept(ctx context.Context) ([]byte, error) {
	return cache.Load(ctx, cache.From(ctx), cache.Key{Kind: cache.Ranges, File: p.String()}, func() ([]byte, cache.Cost, error) {
		data, err := p.ReadAll(ctx)
		return data, cache.Cost{Bytes: int64(cap(data))}, err
	})
}
