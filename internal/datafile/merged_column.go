package datafile

import (
	"bytes"
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/vector"
)

// mergedColumn is a column of a [mergedFile], in one row group.
type mergedColumn struct {
	*mergedFile
	field int
}

func (c *mergedColumn) pageAt(row int64) *interleavedPage {
	return c.pagesAmong(rowset.Of(row, row+1))[0]
}

func (c *mergedColumn) PageAround(_ context.Context, row int64) (rowset.Range, error) {
	return c.pageAt(row).rows, nil
}

func (c *mergedColumn) RowGroups(_ context.Context, _ rowset.Set, visit format.Visit) error {
	visit(rowset.Range{To: c.Rows}, c.stats(c.field))
	return nil
}

func (c *mergedColumn) Pages(_ context.Context, rows rowset.Set, visit format.Visit) error {
	for _, page := range c.pagesAmong(rows) {
		stats, err := c.pageStats(page)
		if err != nil {
			return err
		} else if rows.Overlaps(page.rows) {
			visit(page.rows, stats)
		}
	}
	return nil
}

// pageStats joins those of the pages that its rows come from. The first key column's own are much tighter.
func (c *mergedColumn) pageStats(page *interleavedPage) (predicate.Stats, error) {
	if c.field == c.files[0].Source.Key[0] && !page.first[0].IsNull() && !c.schema.Fields[c.field].Type.IsFloat() {
		return predicate.Stats{Min: page.first[0], Max: page.last[0], NoNulls: true}, nil
	}
	var all []predicate.Stats
	for _, s := range page.strands {
		pages, err := c.sources[s.file].Pages(c.ctx, rowset.Set{s.window}, c.field)
		if err != nil {
			return predicate.Stats{}, err
		} else if len(pages) == 0 {
			all = append(all, c.files[s.file].Stats(c.field))
		}
		for _, source := range pages {
			all = append(all, source.Stats)
		}
	}
	for _, stats := range all[1:] {
		all[0] = all[0].Join(stats)
	}
	return all[0], nil
}

func (c *mergedColumn) Extents(_ context.Context, extents []storage.Range, _ rowset.Set) ([]storage.Range, error) {
	return extents, nil
}

func (c *mergedColumn) ProbeBloom(_ context.Context, rows rowset.Set, _ predicate.Domain) (rowset.Set, error) {
	return rows, nil
}

func (c *mergedColumn) Reader() format.Reader { return &mergedReader{column: c} }

type mergedReader struct {
	column  *mergedColumn
	cursors []Cursor // By strand.
	rows    rowset.Range
	page    *vector.Vector

	next, order                   []int32
	joined, taken, coded, scratch vector.Vector
	entries                       hashtable.Groups
}

func (r *mergedReader) Close() {
	for i := range r.cursors {
		r.cursors[i].Detach()
	}
}

func (r *mergedReader) Size() int64 { return r.joined.Size() + r.taken.Size() + r.entries.Size() }

func (r *mergedReader) Page(_ context.Context, row int64) (*vector.Vector, rowset.Range, error) {
	if row >= r.rows.From && row < r.rows.To {
		return r.page, r.rows, nil
	}
	c := r.column
	page := c.pageAt(row)
	if r.rows = (rowset.Range{}); r.cursors == nil {
		r.cursors = make([]Cursor, min(len(c.sources), 1<<8))
	}
	r.joined.Reset(vector.Int8, 0)
	r.next = r.next[:0]
	for _, s := range page.strands {
		cursor := &r.cursors[s.file%len(r.cursors)]
		if cursor.handle != c.sources[s.file] {
			cursor.Attach(c.sources[s.file], c.field)
		}
		part, err := cursor.Read(c.ctx, s.window, s.rows)
		if err != nil {
			return nil, r.rows, err
		}
		r.next = append(r.next, int32(r.joined.Len))
		r.joined.Append(part, &r.scratch)
	}
	r.order = vector.Resize(r.order, len(page.from))
	for i, from := range page.from {
		r.order[i] = r.next[from]
		r.next[from]++
	}
	r.taken.Take(&r.joined, r.order)
	r.page, r.rows = r.encode(&r.taken), page.rows
	return r.page, r.rows, nil
}

// encode gives repetitive strings a dictionary again. It is sorted, so that pages of the same values share it.
func (r *mergedReader) encode(v *vector.Vector) *vector.Vector {
	const sampled, leastRepeats = 2048, 8
	if v.Width != vector.Bytes {
		return v
	}
	r.entries.Reset()
	r.scratch.View(v, 0, min(v.Len, sampled))
	r.scratch.Nulls = nil
	if r.entries.Intern([]*vector.Vector{&r.scratch}, r.scratch.Len); 2*r.entries.Len() > sampled {
		return v
	}
	r.scratch.View(v, 0, v.Len)
	r.scratch.Nulls = nil
	codes := r.entries.Intern([]*vector.Vector{&r.scratch}, v.Len)
	if leastRepeats*r.entries.Len() > v.Len {
		return v
	}
	entries := r.entries.Keys()[0]
	sorted, places := vector.Sequence(nil, 0, entries.Len), make([]int32, entries.Len)
	slices.SortFunc(sorted, func(a, b int32) int { return bytes.Compare(entries.BytesAt(int(a)), entries.BytesAt(int(b))) })
	for place, entry := range sorted {
		places[entry] = int32(place)
	}
	r.scratch.Take(entries, sorted)
	vector.Gather(r.coded.ResetCodes(r.scratch.Narrowest(), v.Len), places, codes)
	r.coded.Nulls = v.Nulls
	return &r.coded
}
