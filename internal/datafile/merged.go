package datafile

import (
	"context"
	"crypto/sha256"
	"slices"
	"sort"
	"strconv"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// merger is what a file has that exists only in the cache: the one that compacting some others would write.
// Its pages are put together from theirs when they are first read.
type merger struct {
	*Interleaving
	files []*File
}

// CanMerge reports whether [Merged] can stand for a file: it has no index to lose, and nothing to convert.
func (f *File) CanMerge() bool {
	if len(f.parts) > 1 || len(f.EmbeddedIndex) > 0 || len(f.ExtraFiles) > 0 {
		return false
	}
	for field, column := range f.Source.Schema.Fields {
		if !column.Type.IsScalar() || column.Type.IsVariant() || isTracking(column) || f.SchemaID != f.Source.Schema.ID && f.Casts(field) {
			return false
		}
	}
	return true
}

// Merged returns a file with the rows that an interleaving, which has some, takes from files. identity tells it from all others.
func Merged(files []*File, in *Interleaving, identity string) *File {
	like, schema := files[0], files[0].Source.Schema
	stored, name := new(storedSchema), []byte(identity+strconv.FormatBool(like.Source.legacyInstants()))
	stored.match(schema, schema)
	for _, field := range schema.Fields { // The cache knows columns by name, and a name can pass to another.
		name = append(strconv.AppendInt(append(name, 0), int64(field.ID), 10), field.Name...)
	}
	digest := sha256.Sum256(name)
	entry := &snapshot.Entry{
		Partition: like.Entry().Partition, Bucket: like.Bucket, TotalBuckets: like.Entry().TotalBuckets,
		File: snapshot.DataFile{Name: string(digest[:]), Rows: in.Rows, SchemaID: schema.ID, Retractions: new(int64(0))},
	}
	for _, file := range files {
		entry.File.Size, entry.File.Level = entry.File.Size+file.Size, max(entry.File.Level, file.Level)
	}
	return &File{
		DataFile: &entry.File, Source: like.Source, Bucket: like.Bucket, First: in.pages[0].first, Last: in.pages[len(in.pages)-1].last,
		parts: []part{{entry: entry, schema: stored}}, partition: like.partition, merged: &merger{in, files},
	}
}

// IsMerged reports whether f came from [Merged].
func (f *File) IsMerged() bool { return f.merged != nil }

func (m *merger) stats(field int) predicate.Stats {
	stats := m.files[0].Stats(field)
	for _, file := range m.files[1:] {
		stats = stats.Join(file.Stats(field))
	}
	return stats
}

// pagesAmong returns the pages from the first that holds any of rows to the last.
func (m *merger) pagesAmong(rows rowset.Set) []*interleavedPage {
	if len(rows) == 0 {
		return nil
	}
	span := rows.Span()
	pages := m.pages[sort.Search(len(m.pages), func(i int) bool { return m.pages[i].rows.To > span.From }):]
	return pages[:sort.Search(len(pages), func(i int) bool { return pages[i].rows.From >= span.To })]
}

// mergedFile is the [format.File] of a merged file.
type mergedFile struct {
	*merger
	ctx     context.Context // It has the cache, which the reading of a page is not given.
	schema  *snapshot.Schema
	sources []*Handle
}

func (h *Handle) openMerged(ctx context.Context) (format.File, error) {
	return throughCache(ctx, h.Name, h.Rows, func() (format.File, error) {
		return &mergedFile{h.merged, ctx, h.Source.Schema, h.sources}, nil
	})
}

func (f *mergedFile) Column(name string, _ types.Type) (format.Column, error) {
	field := f.schema.Position(name)
	for system, stored := range systemFields {
		if field < 0 && stored.Name == name {
			return &mergedColumn{f, system}, nil
		}
	}
	return &mergedColumn{f, field}, nil
}

func (f *mergedFile) RowBytes(name string) (most int64) {
	for _, h := range f.sources {
		if rows, err := h.WindowRows(f.ctx, []int{f.schema.Position(name)}, windowBytes); err == nil {
			most = max(most, windowBytes/rows)
		}
	}
	return most
}

func (*mergedFile) Metadata(string) string                           { return "" }
func (*mergedFile) Prefetch(context.Context, []storage.Range) func() { return func() {} }
func (*mergedFile) Close()                                           {}

// prefetchSources is [Handle.Prefetch] for a merged file.
func (h *Handle) prefetchSources(ctx context.Context, fields []int, rows rowset.Set) (release func()) {
	var lacking []int
	for _, field := range fields {
		column, _ := h.trusted(ctx, field)
		if kept, ok := column.(*cachedColumn); ok {
			if missing, _ := kept.missing(ctx, rows); len(missing) > 0 {
				lacking = append(lacking, field)
			}
		}
	}
	wanted := make([]rowset.Set, len(h.sources))
	for _, page := range h.merged.pagesAmong(rows) {
		for i := 0; i < len(page.strands) && lacking != nil && rows.Overlaps(page.rows); i++ {
			s := &page.strands[i]
			wanted[s.file] = wanted[s.file].Add(s.window)
		}
	}
	var releases []func()
	for i, source := range h.sources {
		releases = append(releases, source.Prefetch(ctx, lacking, wanted[i]))
	}
	return func() {
		for _, release := range slices.Backward(releases) {
			release()
		}
	}
}
