package datafile

import (
	"context"
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// The ids that Paimon gives to the columns of row tracking.
const trackedRowID, trackedSequence = math.MaxInt32 - 5, math.MaxInt32 - 1

// impliedPageRows is the size of the pages of a column that no file stores.
const impliedPageRows = 1 << 14

// TrackingFields returns the hidden columns of a table with row tracking. A schema that is read may have them.
func TrackingFields() []types.Field {
	t := types.Of(types.BigInt)
	return []types.Field{{ID: trackedRowID, Name: "_ROW_ID", Type: t}, {ID: trackedSequence, Name: "_SEQUENCE_NUMBER", Type: t}}
}

func isTracking(field types.Field) bool {
	return field.ID == trackedRowID || field.ID == trackedSequence
}

// implied is a column of numbers that a file's manifest entry implies: first, and step more for each row.
type implied struct {
	first, step, rows int64
	stored            bool // The file has the column, and only its NULLs are implied.
	known             bool // Without it, nothing is implied but NULLs.
}

// implication returns what the manifest implies of a field, if anything.
func (f *File) implication(field int, from origin) (_ implied, ok bool) {
	meta := &f.parts[0].entry.File
	c := implied{first: meta.MaxSequence, rows: f.Rows, known: true}
	if field == Sequence {
		// Such a file is numbered by the snapshot that committed it.
		return c, meta.Source == snapshot.AppendSource && f.Source.Schema.Options.Bool("sequence.snapshot-ordering", false)
	}
	c.stored = meta.WriteColumns != nil && slices.Contains(*meta.WriteColumns, from.stored.Name)
	if from.stored.ID == trackedRowID {
		c.first, c.step, c.known = firstRowID(f.parts[0].entry), 1, meta.FirstRowID != nil
	}
	return c, isTracking(from.stored)
}

// stats bounds some rows.
func (c implied) stats(rows rowset.Range) predicate.Stats {
	if c.stored || !c.known {
		return predicate.Stats{}
	}
	return predicate.Recorded(types.IntValue(c.first+c.step*rows.From), types.IntValue(c.first+c.step*(rows.To-1)), 0, rows.Len())
}

// openColumn finds a field in its data file, and supplies what the manifest implies of it.
func (f *File) openColumn(file format.File, field int, from origin, t types.Type) (column format.Column, err error) {
	c, ok := f.implication(field, from)
	if !ok || c.stored {
		column, err = file.Column(from.stored.Name, t)
	}
	if !ok || err != nil || c.stored && !c.known {
		return column, err
	}
	return impliedColumn{c, column}, nil
}

type impliedColumn struct {
	implied
	column format.Column // Nil unless stored.
}

func (c impliedColumn) Reader() format.Reader {
	r := &impliedReader{column: c}
	if c.stored {
		r.stored = c.column.Reader()
	}
	return r
}

func (c impliedColumn) PageAround(ctx context.Context, row int64) (rowset.Range, error) {
	if c.stored {
		return c.column.PageAround(ctx, row)
	}
	return c.page(row), nil
}

func (c implied) page(row int64) rowset.Range {
	from := row - row%impliedPageRows
	return rowset.Range{From: from, To: min(from+impliedPageRows, c.rows)}
}

func (c impliedColumn) Extents(ctx context.Context, extents []storage.Range, rows rowset.Set) ([]storage.Range, error) {
	if c.stored {
		return c.column.Extents(ctx, extents, rows)
	}
	return extents, nil
}

func (c impliedColumn) RowGroups(ctx context.Context, rows rowset.Set, visit format.Visit) error {
	return c.Pages(ctx, rows, visit)
}

func (c impliedColumn) Pages(_ context.Context, rows rowset.Set, visit format.Visit) error {
	for row := int64(0); row < c.rows; row += impliedPageRows {
		if page := c.page(row); rows.Overlaps(page) {
			visit(page, c.stats(page))
		}
	}
	return nil
}

func (impliedColumn) ProbeBloom(_ context.Context, rows rowset.Set, _ predicate.Domain) (rowset.Set, error) {
	return rows, nil
}

func (c impliedColumn) Close() {
	if c.stored {
		c.column.Close()
	}
}

type impliedReader struct {
	column        impliedColumn
	stored        format.Reader
	rows          rowset.Range
	page, scratch vector.Vector
}

func (r *impliedReader) Page(ctx context.Context, row int64) (_ *vector.Vector, _ rowset.Range, err error) {
	if row >= r.rows.From && row < r.rows.To {
		return &r.page, r.rows, nil
	}
	var stored *vector.Vector
	rows := r.column.page(row)
	if r.stored != nil {
		if stored, rows, err = r.stored.Page(ctx, row); err != nil {
			return nil, rowset.Range{}, err
		}
	}
	r.rows = rows
	r.page.Reset(vector.Int64, int(rows.Len()))
	values := vector.Values[int64](&r.page)
	for i := range values {
		values[i] = r.column.first + r.column.step*(rows.From+int64(i))
	}
	if !r.column.known {
		vector.Fill(r.page.OwnNulls(), true)
	} else if stored != nil {
		for i, value := range vector.Values[int64](stored.As(vector.Int64, &r.scratch)) {
			if !stored.IsNull(i) {
				values[i] = value
			}
		}
	}
	return &r.page, rows, nil
}

func (r *impliedReader) Size() int64 {
	size := r.page.Size() + r.scratch.Size()
	if r.stored != nil {
		size += r.stored.Size()
	}
	return size
}

func (r *impliedReader) Close() {
	if r.stored != nil {
		r.stored.Close()
	}
}

// CastValue converts a value of a column whose type has changed. What cannot be converted gives NULL.
func CastValue(v types.Value, from, to types.Type) types.Value {
	if v.IsNull() || keepsValues(from, to) {
		return v
	}
	c, err := newCast(from, to)
	if err != nil {
		return types.Value{}
	}
	converted, err := c.apply(vector.FromValues(from, v))
	if err != nil {
		return types.Value{}
	}
	return converted.Value(0)
}
