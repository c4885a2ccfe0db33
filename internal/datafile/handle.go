package datafile

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/deletionvector"
	"github.com/tarnlake/tarn/internal/fileindex"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

// Handle is a file in use. It reads nothing until asked, and then only once. Goroutines may share it.
type Handle struct {
	*File
	users int // Guarded by the file's lock, like columns.

	open       []openPart
	sources    []*Handle       // Of a merged file.
	remainders map[int]*Handle // By field.
	columns    map[int]format.Column
	deletions  format.Lazy[*roaring.Bitmap]
	keyPages   format.Lazy[[]Page]
}

type openPart struct {
	source, indexFile *storage.File
	data              format.Lazy[format.File]
	index             format.Lazy[*fileindex.Index]
}

// Open returns the handle that all of f's current users share. Each must close it.
func (f *File) Open() *Handle {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.handle == nil {
		f.handle = &Handle{File: f, open: make([]openPart, len(f.parts))}
		for i := 0; f.merged != nil && i < len(f.merged.files); i++ {
			f.handle.sources = append(f.handle.sources, f.merged.files[i].Open())
		}
	}
	f.handle.users++
	return f.handle
}

// Close gives up one use of h. It accepts nil.
func (h *Handle) Close() {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.users--; h.users > 0 {
		return
	}
	h.handle = nil
	for _, column := range h.columns {
		column.Close()
	}
	for _, source := range h.sources {
		source.Close()
	}
	for _, rest := range h.remainders {
		rest.Close()
	}
	for i := range h.open {
		if file, ok := h.open[i].data.Loaded(); ok {
			file.Close()
		}
		for _, source := range [...]*storage.File{h.open[i].source, h.open[i].indexFile} {
			if source != nil {
				_ = source.Close() // It was only read.
			}
		}
	}
}

// Forget drops the pages and dictionaries that h keeps of the fields that keep rejects.
func (h *Handle) Forget(keep func(field int) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for field, column := range h.columns {
		if !keep(field) {
			column.Close()
			delete(h.columns, field)
		}
	}
}

func (h *Handle) dataFile(ctx context.Context, part int) (format.File, error) {
	open := &h.open[part]
	return open.data.Get(func() (format.File, error) {
		if h.parts[part].opened.Store(true); h.merged != nil {
			return h.openMerged(ctx)
		}
		entry := h.parts[part].entry
		path, err := h.Source.layout.DataFile(entry)
		if err != nil {
			return nil, err
		}
		load := func() (_ format.File, err error) {
			if open.source, err = path.Open(ctx, entry.File.Size); err != nil {
				return nil, err
			}
			return h.openFormat(ctx, part, open.source)
		}
		name := path.String()
		if h.parts[part].isORC() && h.Source.legacyInstants() {
			name += " with legacy instants" // That option changes what is decoded.
		}
		return throughCache(ctx, name, entry.File.Rows, load)
	})
}

// column returns a field that is stored.
func (h *Handle) column(ctx context.Context, field int, from origin) (format.Column, error) {
	file, err := h.dataFile(ctx, from.part)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if column := h.columns[field]; column != nil {
		return column, nil
	}
	column, err := h.openColumn(file, field, from, h.decodedType(field, from))
	if err != nil {
		return nil, err
	}
	if h.columns == nil {
		h.columns = map[int]format.Column{}
	}
	h.columns[field] = column
	return column, nil
}

// Prefetch starts fetching some rows of some fields from an object store. They are held until release.
// Errors are left for the reads to report.
func (h *Handle) Prefetch(ctx context.Context, fields []int, rows rowset.Set) (release func()) {
	if !h.Source.Remote || len(rows) == 0 {
		return func() {}
	} else if h.merged != nil {
		return h.prefetchSources(ctx, fields, rows)
	}
	extents := make([][]storage.Range, len(h.parts))
	for _, field := range fields {
		if from := h.origin(field); from.part >= 0 {
			if column, err := h.column(ctx, field, from); err == nil {
				extents[from.part], _ = column.Extents(ctx, extents[from.part], rows)
			}
		}
	}
	var releases []func()
	for part, ranges := range extents {
		if file, ok := h.open[part].data.Loaded(); ok && len(ranges) > 0 {
			releases = append(releases, file.Prefetch(ctx, ranges))
		}
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

// Deleted returns the rows in the file's deletion vector, or nil if it has none.
func (h *Handle) Deleted(ctx context.Context) (*roaring.Bitmap, error) {
	if h.Deletions == nil {
		return nil, nil
	}
	return h.deletions.Get(func() (*roaring.Bitmap, error) {
		return h.keptDeletions(ctx, func() (*roaring.Bitmap, error) { return h.readDeletions(ctx) })
	})
}

func (h *Handle) readDeletions(ctx context.Context) (*roaring.Bitmap, error) {
	at := h.Deletions
	path, err := h.Source.layout.DeletionFile(h.parts[len(h.parts)-1].entry)
	if err != nil {
		return nil, err
	}
	source, err := path.Open(ctx, at.FileSize)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	record, err := source.Read(ctx, at.Offset, int(min(deletionvector.RecordLength(at.Length), at.FileSize-at.Offset)), new([]byte))
	if err != nil {
		return nil, err
	}
	deleted, err := deletionvector.Decode(record)
	if err == nil && !deleted.IsEmpty() && int64(deleted.Maximum()) >= h.Rows {
		err = fmt.Errorf("it deletes row %d of %d", deleted.Maximum(), h.Rows)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: the deletion vector of %s cannot be read: %w", path, h.Name, err)
	}
	return deleted, nil
}
