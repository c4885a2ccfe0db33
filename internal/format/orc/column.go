package orc

import (
	"context"
	"fmt"
	"sort"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// column is a top-level column. Its row groups are stripes.
type column struct {
	*plan
	idle format.Idle[reader]
}

// plan is a stored column as it is read, with the members that are wanted.
type plan struct {
	file    *File
	name    string // Of the top-level column.
	id      int
	stored  *storedType
	want    types.Type
	members []*plan
	stripes []plannedStripe
	// A chunk often holds many pages, which different readers decode.
	chunks format.Shelf[chunk]
}

type plannedStripe struct {
	index      format.Lazy[*rowIndex]
	dictionary format.Lazy[*vector.Vector]
	stats      format.Lazy[[]predicate.Stats] // By group.
}

// Column finds a top-level column.
func (f *File) Column(name string, t types.Type) (format.Column, error) {
	id, ok := f.types[0].member(name)
	if !ok {
		return nil, f.Damaged("it lacks the column %q", name)
	}
	p, err := f.plan(name, id, t)
	if err != nil {
		return nil, err
	}
	return &column{plan: p}, nil
}

func (f *File) plan(name string, id int, want types.Type) (*plan, error) {
	p := &plan{file: f, name: name, id: id, stored: &f.types[id], want: want, stripes: make([]plannedStripe, len(f.stripes))}
	if p.chunks.Spare = 2; !p.stored.fits(want) {
		return nil, fmt.Errorf("%s: column %q: its ORC type cannot be read as %s", f.Name(), name, want)
	}
	fields := want.Fields
	if want.IsMap() {
		fields = want.Element().Fields
	}
	for i, field := range fields {
		var id int
		var ok bool
		if want.Kind != types.Row {
			id = int(p.stored.members[i])
		} else if id, ok = p.stored.member(field.Name); !ok {
			return nil, p.damaged("it lacks the field %q", field.Name)
		}
		member, err := f.plan(name, id, field.Type)
		if err != nil {
			return nil, err
		}
		p.members = append(p.members, member)
	}
	return p, nil
}

func (p *plan) damaged(message string, args ...any) error {
	return p.file.Damaged("column %q: %w", p.name, fmt.Errorf(message, args...))
}

func (f *File) stripeOf(row int64) *stripe {
	return &f.stripes[sort.Search(len(f.stripes), func(i int) bool { return f.stripes[i].rows.To > row })]
}

// eachStripe visits the stripes that hold any of rows, with those rows.
func (f *File) eachStripe(rows rowset.Set, visit func(*stripe, rowset.Set) error) error {
	for i := range f.stripes {
		if s := &f.stripes[i]; s.rows.Len() > 0 && rows.Overlaps(s.rows) {
			if err := visit(s, rows.Clip(s.rows)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *column) PageAround(_ context.Context, row int64) (rowset.Range, error) {
	return c.file.stripeOf(row).pageAround(row), nil
}

func (c *column) Extents(ctx context.Context, extents []storage.Range, rows rowset.Set) ([]storage.Range, error) {
	err := c.file.eachStripe(rows, func(s *stripe, rows rowset.Set) (err error) {
		extents, err = c.extents(ctx, extents, s, rows)
		return err
	})
	return extents, err
}

func (c *column) Reader() format.Reader {
	if r := c.idle.Take(); r != nil {
		return r
	}
	r := &reader{column: c}
	r.root = r.newNode(c.plan)
	return r
}

// Close has nothing to do: all that c holds is memory.
func (c *column) Close() {}
