package parquet

import (
	"context"
	"errors"

	tableformat "github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/variant"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

var errUnevenLeaves = errors.New("its fields disagree on the lengths of its lists")

// nestedReader turns the levels of its leaves' pages back into lists and rows.
type nestedReader struct {
	column *nestedColumn
	leaves []*Reader
	rows   rowset.Range
	page   vector.Vector
	stored map[*shape]*vector.Vector // What each VARIANT is made from.
	text   variant.Printer
}

func (c *nestedColumn) Reader() tableformat.Reader {
	r := &nestedReader{column: c, stored: map[*shape]*vector.Vector{}}
	for _, leaf := range c.leaves {
		r.leaves = append(r.leaves, leaf.Reader())
	}
	return r
}

func (r *nestedReader) Close() {
	for _, leaf := range r.leaves {
		leaf.Close()
	}
}

func (r *nestedReader) Size() int64 {
	size := r.page.Size()
	for _, leaf := range r.leaves {
		size += leaf.Size()
	}
	return size
}

func (r *nestedReader) Page(ctx context.Context, row int64) (*vector.Vector, rowset.Range, error) {
	if row >= r.rows.From && row < r.rows.To {
		return &r.page, r.rows, nil
	}
	r.rows = rowset.Range{}
	rows, err := r.column.PageAround(ctx, row)
	for i := 0; i < len(r.leaves) && err == nil; i++ {
		_, _, err = r.leaves[i].Page(ctx, row)
	}
	if err == nil {
		err = r.column.leaves[0].blame(r.assemble(&r.page, r.column.shape, rows))
	}
	if err != nil {
		return nil, r.rows, err
	}
	r.rows = rows
	return &r.page, rows, nil
}

// assemble makes out what some top-level rows hold of s.
func (r *nestedReader) assemble(out *vector.Vector, s *shape, rows rowset.Range) error {
	switch {
	case s.t.IsScalar():
		r.leaves[s.leaf].viewValues(out, rows)
		return nil
	case !s.variant:
		return r.assembleGroup(out, s, rows)
	}
	if r.stored[s] == nil {
		r.stored[s] = new(vector.Vector)
	}
	if err := r.assembleGroup(r.stored[s], s, rows); err != nil {
		return err
	}
	return r.text.Print(out, r.stored[s], s.t)
}

func (r *nestedReader) assembleGroup(out *vector.Vector, s *shape, rows rowset.Range) error {
	definitions, repetitions := r.leaves[s.leaf].levelsOf(rows)
	count, nulls := 0, 0
	for i, definition := range definitions {
		starts := vector.Bit(repetitions[i] <= s.within.repetition) & vector.Bit(definition >= s.within.definition)
		count, nulls = count+starts, nulls+starts&vector.Bit(definition < s.present)
	}
	if out.Reset(vector.WidthOf(s.t), count); nulls > 0 {
		s.markNulls(out.OwnNulls(), definitions, repetitions)
	}
	if s.t.Kind != types.Row {
		count = s.measureLists(vector.Values[vector.Span](out), definitions, repetitions)
	}
	for i, child := range out.OwnChildren(len(s.children)) {
		if err := r.assemble(child, s.children[i], rows); err != nil {
			return err
		}
		if child.Len != count {
			return errUnevenLeaves
		}
	}
	return nil
}

func (s *shape) markNulls(nulls []bool, definitions, repetitions []int32) {
	row := 0
	for i, definition := range definitions {
		if repetitions[i] <= s.within.repetition && definition >= s.within.definition {
			nulls[row] = definition < s.present
			row++
		}
	}
}

// measureLists fills spans, and returns the number of elements. That is negative if one of them is in no list.
func (s *shape) measureLists(spans []vector.Span, definitions, repetitions []int32) int {
	lists, elements := s.within, s.children[0].within
	row, count := -1, 0
	for i, definition := range definitions {
		if repetitions[i] <= lists.repetition && definition >= lists.definition {
			row++
			spans[row] = vector.NewSpan(count, 0)
		}
		if repetitions[i] <= elements.repetition && definition >= elements.definition {
			if row < 0 {
				return -1
			}
			spans[row]++
			count++
		}
	}
	return count
}
