package datafile

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/fileindex"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

const indexSuffix = ".index"

func isIndex(extraFile string) bool { return strings.HasSuffix(extraFile, indexSuffix) }

// storeIndex puts the indexes of a file into its entry if they are small, and else beside it under a new name.
func storeIndex(
	ctx context.Context, index *fileindex.Builder, layout *snapshot.Layout, options snapshot.Options, entry *snapshot.Entry, name string,
) error {
	data, err := index.Finish()
	if err != nil {
		return err
	}
	if int64(len(data)) <= options.Bytes("file-index.in-manifest-threshold", 500) {
		entry.File.EmbeddedIndex = data
		return nil
	}
	path, err := layout.ExtraFile(entry, name)
	if err != nil {
		return err
	}
	entry.File.ExtraFiles = append(entry.File.ExtraFiles, name)
	return path.WriteNew(ctx, data)
}

// Reindex builds the file indexes that the schema being read asks for. It returns h's entry with them in place of its
// old ones, or nil if it has just those already.
func (h *Handle) Reindex(ctx context.Context, budget *memory.Budget) (*snapshot.Entry, error) {
	columns, err := h.indexableColumns()
	if err != nil {
		return nil, err
	}
	entry := *h.parts[0].entry
	if beside := slices.IndexFunc(entry.File.ExtraFiles, isIndex); beside >= 0 || len(entry.File.EmbeddedIndex) > 0 {
		// An index that cannot be read is replaced.
		if old, err := h.index(ctx, 0, beside); err == nil && old.Covers(columns) {
			return nil, nil
		}
	} else if len(columns) == 0 {
		return nil, nil
	}
	entry.File.EmbeddedIndex, entry.File.ExtraFiles = nil, slices.DeleteFunc(slices.Clone(entry.File.ExtraFiles), isIndex)
	if len(columns) == 0 {
		return &entry, nil
	}
	account := budget.Account("building a file index")
	defer account.Release()
	index, err := h.buildIndex(ctx, columns, &account)
	if err == nil {
		err = storeIndex(ctx, index, h.Source.layout, h.Source.Schema.Options, &entry, entry.File.Name+"-"+uuid.NewString()+indexSuffix)
	}
	if err != nil {
		return nil, err
	}
	return &entry, nil
}

// indexableColumns returns the configured indexes in terms of the file's own schema. A column that is cast has none.
func (h *Handle) indexableColumns() (columns []fileindex.Column, err error) {
	configured, err := fileindex.Configured(h.Source.Schema.Fields, h.Source.Schema.Options)
	stored := h.parts[0].schema
	for _, column := range configured {
		if position := stored.positions[column.Field]; position >= 0 && !h.Casts(column.Field) {
			if column, ok := column.As(stored.Fields[position]); ok {
				columns = append(columns, column)
			}
		}
	}
	return columns, err
}

func (h *Handle) buildIndex(ctx context.Context, columns []fileindex.Column, account *memory.Account) (_ *fileindex.Builder, err error) {
	index, cursors := fileindex.NewBuilder(columns), make([]Cursor, len(columns))
	for i := range cursors {
		cursors[i].Attach(h, columns[i].Field)
		defer cursors[i].Detach()
	}
	batch := vector.Batch{Columns: make([]*vector.Vector, len(h.Source.Schema.Fields))}
	for from := int64(0); from < h.Rows && err == nil; from += stepRows {
		window := rowset.Range{From: from, To: min(from+stepRows, h.Rows)}
		for i := range cursors {
			if batch.Columns[columns[i].Field], err = cursors[i].Read(ctx, window, nil); err != nil {
				return nil, err
			}
		}
		batch.Len = int(window.Len())
		index.Append(&batch)
		err = account.Hold(index.Size())
	}
	return index, err
}
