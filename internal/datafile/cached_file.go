package datafile

import (
	"context"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
)

// cachedFile stands in for a data file of any format, and opens it only for what the cache lacks.
type cachedFile struct {
	cache  *cache.Cache
	path   string
	rows   int64
	open   func() (format.File, error)
	stored format.Lazy[format.File]
	ctx    context.Context // For the methods that are given none.
}

// throughCache returns what open does, or a stand-in if ctx has a cache.
func throughCache(ctx context.Context, name string, rows int64, open func() (format.File, error)) (format.File, error) {
	c := cache.From(ctx)
	if c == nil {
		return open()
	}
	return &cachedFile{cache: c, path: name, rows: rows, open: open, ctx: ctx}, nil
}

func (f *cachedFile) Column(name string, t types.Type) (format.Column, error) {
	if !cache.KeepsColumn(f.ctx, name) {
		file, err := f.stored.Get(f.open)
		if err != nil {
			return nil, err
		}
		return file.Column(name, t)
	}
	return &cachedColumn{file: f, name: name, kind: t, id: name + "\x00" + t.String()}, nil
}

// footerFact asks the file one thing. If it cannot be opened, reading it will say why.
func footerFact[T any](f *cachedFile, of string, fact int64, ask func(format.File) T) T {
	value, _ := cache.Load(f.ctx, f.cache, cache.Key{File: f.path, Of: of, At: fact}, func() (value T, _ cache.Cost, err error) {
		file, err := f.stored.Get(f.open)
		if err == nil {
			value = ask(file)
		}
		return value, cache.Cost{Bytes: int64(len(f.path))}, err
	})
	return value
}

// What is kept of a file as [cache.Metadata], other than its pages' bounds, which are kept at their first row.
const (
	rowBytesFact = -1 - iota
	metadataFact
	rowGroupsFact
	firstPageStatsFact // Counts down by the first row of the row group.
)

func (f *cachedFile) RowBytes(name string) int64 {
	return footerFact(f, name, rowBytesFact, func(file format.File) int64 { return file.RowBytes(name) })
}

func (f *cachedFile) Metadata(key string) string {
	return footerFact(f, key, metadataFact, func(file format.File) string { return file.Metadata(key) })
}

func (f *cachedFile) Prefetch(ctx context.Context, ranges []storage.Range) (release func()) {
	if file, ok := f.stored.Loaded(); ok {
		return file.Prefetch(ctx, ranges)
	}
	return func() {}
}

func (f *cachedFile) Close() {
	if file, ok := f.stored.Loaded(); ok {
		file.Close()
	}
}
