package datafile

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/fileindex"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

const (
	// Rows that an index selects are listed one by one up to this share of a file, or this number.
	sparseShare, sparseRows = 32, 4096
	// Beyond that, shorter gaps are left for the filter, which is quicker than a long list.
	denseGap = 1024
)

// ByFileIndex uses Paimon's file indexes. It does not open the data file.
func (h *Handle) ByFileIndex(ctx context.Context, rows rowset.Set, p predicate.Predicate) (rowset.Set, error) {
	if !h.Source.Schema.Options.Bool("file-index.read.enabled", true) {
		return rows, nil
	}
	selected, err := h.indexed(ctx, p)
	if selected == nil {
		return rows, err
	}
	gap := int64(0)
	if int64(selected.GetCardinality()) > max(h.Rows/sparseShare, sparseRows) {
		gap = denseGap
	}
	return rows.Intersect(rowset.FromBitmap(selected, gap)), nil
}

// indexed returns nil if the indexes cannot rule out any row.
func (h *Handle) indexed(ctx context.Context, p predicate.Predicate) (*roaring.Bitmap, error) {
	if p.Op == predicate.InOp {
		return h.indexedColumn(ctx, p.Column, p.Domain)
	}
	var result *roaring.Bitmap
	for _, child := range p.Children {
		switch rows, err := h.indexed(ctx, child); {
		case err != nil, rows == nil && p.Op == predicate.OrOp:
			return nil, err
		case rows == nil:
		case result == nil:
			result = rows
		case p.Op == predicate.OrOp:
			result = roaring.Or(result, rows)
		default:
			result = roaring.And(result, rows)
		}
	}
	return result, nil
}

func (h *Handle) indexedColumn(ctx context.Context, field int, domain predicate.Domain) (*roaring.Bitmap, error) {
	from := h.origin(field)
	if field < 0 || from.part < 0 || from.retyped || !h.readsAsWritten(from) {
		return nil, nil
	} else if from.stored.Type.IsTimestamp() && h.parts[from.part].isORC() {
		return nil, nil // ORC moves some early times, which an index has as they were written.
	}
	meta := &h.parts[from.part].entry.File
	beside := slices.IndexFunc(meta.ExtraFiles, isIndex)
	if len(meta.EmbeddedIndex) == 0 && (beside < 0 || !h.Source.mayIndex(field)) {
		return nil, nil
	}
	index, err := h.index(ctx, from.part, beside)
	var rows *roaring.Bitmap
	if err == nil {
		rows, err = index.Rows(from.stored.Name, from.stored.Type, domain, h.Rows)
	}
	if err != nil {
		return nil, fmt.Errorf("the file index of %s: %w", meta.Name, err)
	}
	return rows, nil
}

// index opens a part's indexes, which are embedded or else in the extra file at a position.
func (h *Handle) index(ctx context.Context, part, beside int) (*fileindex.Index, error) {
	return h.open[part].index.Get(func() (*fileindex.Index, error) { return h.openIndex(ctx, part, beside) })
}

func (h *Handle) openIndex(ctx context.Context, part, beside int) (*fileindex.Index, error) {
	entry := h.parts[part].entry
	data := entry.File.EmbeddedIndex
	if len(data) == 0 {
		path, err := h.Source.layout.ExtraFile(entry, entry.File.ExtraFiles[beside])
		if err != nil {
			return nil, err
		}
		if !path.Remote() {
			return h.open[part].openLocalIndex(ctx, path)
		}
		// No manifest records this file's size, so reading parts of it would take one more round trip.
		if data, err = path.ReadKept(ctx); err != nil {
			return nil, err
		}
	}
	return fileindex.Open(func(offset int64, n int) ([]byte, error) {
		if offset < 0 || n < 0 || int64(n) > int64(len(data))-offset {
			return nil, fmt.Errorf("it is damaged: %d bytes at offset %d lie outside it", n, offset)
		}
		return data[offset:][:n], nil
	}, int64(len(data)))
}

// openLocalIndex reads only what searches ask for. The file stays open with the handle.
func (p *openPart) openLocalIndex(ctx context.Context, path storage.Path) (_ *fileindex.Index, err error) {
	if p.indexFile, err = path.OpenLocal(); err != nil {
		return nil, err
	}
	return fileindex.Open(func(offset int64, n int) ([]byte, error) {
		return p.indexFile.Read(ctx, offset, n, new([]byte))
	}, p.indexFile.Size())
}
