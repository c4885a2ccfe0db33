package avro

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// column is a field of a data file's records. The whole file is its one row group.
type column struct {
	file  *DataFile
	field int
	want  types.Type
	idle  format.Idle[reader]
}

// Column finds a top-level column.
func (f *DataFile) Column(name string, t types.Type) (format.Column, error) {
	field := slices.Index(f.schema.names, name)
	if field < 0 {
		return nil, f.Damaged("it lacks the column %q", name)
	}
	values, err := newBuilder(f.schema.members[field], t)
	if err != nil {
		return nil, fmt.Errorf("%s: column %q: %w", f.Name(), name, err)
	}
	c := &column{file: f, field: field, want: t}
	c.idle.Put(&reader{column: c, values: values})
	return c, nil
}

func (c *column) Reader() format.Reader {
	if r := c.idle.Take(); r != nil {
		return r
	}
	values, _ := newBuilder(c.file.schema.members[c.field], c.want) // The first one has checked the types.
	return &reader{column: c, values: values}
}

func (c *column) PageAround(_ context.Context, row int64) (rowset.Range, error) {
	return c.file.pages[c.file.pageOf(row)].rows, nil
}

func (c *column) eachPage(rows rowset.Set, visit func(*page)) {
	span, pages := rows.Span(), c.file.pages
	for i := c.file.pageOf(span.From); i < len(pages) && pages[i].rows.From < span.To; i++ {
		if rows.Overlaps(pages[i].rows) {
			visit(&pages[i])
		}
	}
}

func (c *column) Extents(_ context.Context, extents []storage.Range, rows rowset.Set) ([]storage.Range, error) {
	c.eachPage(rows, func(p *page) { extents = append(extents, p.bytes) })
	return extents, nil
}

func (c *column) RowGroups(_ context.Context, rows rowset.Set, visit format.Visit) error {
	if all := (rowset.Range{To: c.file.rows}); rows.Overlaps(all) {
		visit(all, predicate.Stats{})
	}
	return nil
}

func (c *column) Pages(_ context.Context, rows rowset.Set, visit format.Visit) error {
	c.eachPage(rows, func(p *page) { visit(p.rows, predicate.Stats{}) })
	return nil
}

func (c *column) ProbeBloom(_ context.Context, rows rowset.Set, _ predicate.Domain) (rowset.Set, error) {
	return rows, nil
}

// Close leaves the pages that idle readers hold to the other columns.
func (c *column) Close() {
	for r := c.idle.Take(); r != nil; r = c.idle.Take() {
		c.file.loaded.Return(r.held)
	}
}

type reader struct {
	column *column
	values *builder
	held   *format.Loan[records] // Strings are spans of it.
	rows   rowset.Range
	page   *vector.Vector
}

func (r *reader) Page(ctx context.Context, row int64) (*vector.Vector, rowset.Range, error) {
	if row >= r.rows.From && row < r.rows.To {
		return r.page, r.rows, nil
	}
	f, field := r.column.file, r.column.field
	p := &f.pages[f.pageOf(row)]
	loan, err := f.loaded.Borrow(p.rows.From, func(into *records) error { return f.load(ctx, p, into) })
	f.loaded.Return(r.held)
	if r.held, r.rows = loan, (rowset.Range{}); err != nil {
		return nil, r.rows, err
	}
	d, rows := &decoder{data: loan.Value.data}, int(p.rows.Len())
	r.values.reset()
	for _, start := range loan.Value.starts[field*rows:][:rows] {
		d.pos = int(start)
		r.values.read(d)
	}
	if d.misfit {
		return nil, r.rows, f.Damaged("column %q: a value does not fit its type", f.schema.names[field])
	}
	r.page, r.rows = r.values.finish(d.data), p.rows
	return r.page, r.rows, nil
}

// Size counts the column's share of the page.
func (r *reader) Size() int64 {
	if r.held == nil {
		return r.values.size()
	}
	return r.values.size() + int64((cap(r.held.Value.data)+4*cap(r.held.Value.starts))/len(r.column.file.schema.members))
}

func (r *reader) Close() { r.column.idle.Put(r) }
