package parquet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tableformat "github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/variant"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
)

// DataFile is a file whose columns may be of any type.
type DataFile struct{ *File }

// Column finds a top-level column. Of a ROW, only the members that t names are read.
func (f DataFile) Column(name string, t types.Type) (tableformat.Column, error) {
	top, found := f.leaves[name]
	if !found || t.IsScalar() && !t.IsVariant() {
		column, err := f.File.Column(name, t)
		if err != nil {
			return nil, err
		}
		return scalarColumn{column}, nil
	}
	root, err := f.tree(top)
	if err != nil {
		return nil, (&Column{file: f.File, name: name}).blame(err)
	}
	c := &nestedColumn{file: f.File, name: name}
	if c.shape, err = c.match(root, t, level{}); err != nil {
		return nil, fmt.Errorf("%s: column %q: %w", f.source.Path(), name, err)
	}
	return c, nil
}

type scalarColumn struct{ *Column }

func (c scalarColumn) Reader() tableformat.Reader { return c.Column.Reader() }

// nestedColumn is put together from leaves. Its pages are the stretches in which no leaf starts another.
type nestedColumn struct {
	file   *File
	name   string
	shape  *shape
	leaves []*Column
}

// shape says which entries of a leaf make up one vector. An entry starts a row of it if it reaches within's
// definition and repeats no deeper than within does.
type shape struct {
	t        types.Type // For a VARIANT, the ROW that it is stored as.
	variant  bool
	within   level // Of the nearest repeated field above.
	present  int32 // A lower definition makes the row NULL.
	leaf     int   // Any leaf below tells the same; this is the first.
	children []*shape
}

func (c *nestedColumn) match(n *node, t types.Type, within level) (s *shape, err error) {
	s = &shape{t: t, variant: t.IsVariant(), within: within, present: n.definition, leaf: len(c.leaves)}
	add := func(n *node, t types.Type, within level) {
		if err == nil {
			var child *shape
			child, err = c.match(n, t, within)
			s.children = append(s.children, child)
		}
	}
	if s.variant {
		if s.t, err = variantStorage(n); err != nil {
			return nil, err
		}
	}
	switch repeated, element := n.list(); {
	case s.t.IsScalar():
		err = c.addLeaf(n, t, within)
	case s.t.Kind == types.Array && repeated != nil:
		if n.repeats() {
			s.present--
		}
		add(element, t.Element(), repeated.level)
	case s.t.IsMap() && n.entries() != nil:
		entry, members := n.entries(), slices.Clone(t.Element().Fields)
		members[0].Name, members[1].Name = entry.children[0].Name, entry.children[1].Name
		add(entry.once(), types.RowOf(members...), entry.level)
	case s.t.Kind == types.Row && len(s.t.Fields) > 0 && !n.repeats() && !n.Type.Valid:
		for _, field := range s.t.Fields {
			member := n.child(field.Name)
			if member == nil {
				return nil, fmt.Errorf("it lacks the field %q", field.Name)
			}
			add(member, field.Type, within)
		}
	default:
		err = fmt.Errorf("its Parquet type cannot be read as %s", t)
	}
	return s, err
}

// variantStorage returns the ROW that holds a VARIANT, whose shredded parts differ from file to file.
func variantStorage(n *node) (types.Type, error) {
	stored := describeNode(n)
	switch {
	case stored.Refusal != "":
		return stored.Type, fmt.Errorf("a VARIANT that is stored as %s %w", stored.Refusal, errUnsupported)
	case !stored.Type.Equal(stored.Stored):
		return stored.Type, fmt.Errorf("a VARIANT that is shredded into UUIDs, times or unsigned integers %w", errUnsupported)
	}
	if !variant.IsStorage(stored.Type) {
		return stored.Type, errors.New("its Parquet type cannot be read as VARIANT")
	}
	return stored.Type, nil
}

func (c *nestedColumn) addLeaf(n *node, t types.Type, within level) error {
	column, err := c.file.leafColumn(c.name, n.SchemaElement, n.chunk, t)
	if err == nil {
		column.nesting = &nesting{most: n.level, within: within}
		c.leaves = append(c.leaves, column)
	}
	return err
}

func (c *nestedColumn) Close() {
	for _, leaf := range c.leaves {
		leaf.Close()
	}
}

func (c *nestedColumn) PageAround(ctx context.Context, row int64) (rowset.Range, error) {
	common := rowset.Range{To: c.file.Rows()}
	for _, leaf := range c.leaves {
		rows, err := leaf.PageAround(ctx, row)
		if err != nil {
			return rowset.Range{}, err
		}
		common = rowset.Range{From: max(common.From, rows.From), To: min(common.To, rows.To)}
	}
	return common, nil
}

func (c *nestedColumn) Extents(ctx context.Context, extents []storage.Range, rows rowset.Set) (_ []storage.Range, err error) {
	for i := 0; i < len(c.leaves) && err == nil; i++ {
		extents, err = c.leaves[i].Extents(ctx, extents, rows)
	}
	return extents, err
}

// RowGroups and Pages give no statistics: a leaf's say nothing of the whole value.
func (c *nestedColumn) RowGroups(_ context.Context, rows rowset.Set, visit Visit) error {
	return c.leaves[0].eachChunk(rows, func(k *chunk) error {
		visit(k.rows, predicate.Stats{})
		return nil
	})
}

func (c *nestedColumn) Pages(ctx context.Context, rows rowset.Set, visit Visit) (err error) {
	var page rowset.Range
	for _, wanted := range rows {
		for row := max(wanted.From, page.To); row < wanted.To; row = page.To {
			if page, err = c.PageAround(ctx, row); err != nil {
				return err
			}
			visit(page, predicate.Stats{})
		}
	}
	return nil
}

func (*nestedColumn) ProbeBloom(_ context.Context, rows rowset.Set, _ predicate.Domain) (rowset.Set, error) {
	return rows, nil
}
