package datafile

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// conversion turns stored values into those of the type that is read. Its result is valid until the next call.
type conversion interface {
	apply(v *vector.Vector) (*vector.Vector, error)
}

// newConversion returns nil if there is nothing to do.
func newConversion(from, to types.Type) (conversion, error) {
	switch {
	case keepsValues(from, to):
		return nil, nil
	case from.Kind == types.Row && to.Kind == types.Row:
		return newRowCast(from, to)
	case from.IsNested() && from.Kind == to.Kind:
		elements, err := newConversion(elementOf(from), elementOf(to))
		return &listCast{elements: elements}, err
	case from.IsNested() && from.Kind != types.Multiset && to.IsString() && !to.IsVariant():
		return newNestedText(from)
	}
	return newCast(from, to)
}

// elementOf gives a map's key and value ids, by which a ROW's fields are matched.
func elementOf(t types.Type) types.Type {
	element := t.Element()
	if t.IsMap() {
		element.Fields = slices.Clone(element.Fields)
		element.Fields[0].ID, element.Fields[1].ID = 0, 1
	}
	return element
}

func fieldWithID(t types.Type, id int) int {
	return slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.ID == id })
}

// keepsMembers is [keepsValues] for two nested types.
func keepsMembers(from, to types.Type) bool {
	return from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool {
		return a.ID == b.ID && keepsValues(a.Type, b.Type)
	})
}

// survives reports whether any of a stored type is left. Java reads NULL for a ROW that has lost all of its old
// fields, and for the lists and maps of such rows.
func survives(stored, read types.Type) bool {
	if !stored.IsNested() || stored.Kind != read.Kind {
		return true
	} else if stored.Kind != types.Row {
		return slices.EqualFunc(stored.Fields, read.Fields, func(a, b types.Field) bool { return survives(a.Type, b.Type) })
	}
	return slices.ContainsFunc(stored.Fields, func(field types.Field) bool {
		at := fieldWithID(read, field.ID)
		return at >= 0 && survives(field.Type, read.Fields[at].Type)
	})
}

// wantedPart returns a stored type without the fields that the type that is read has dropped, or that lie off all
// paths. A ROW keeps one at least, since only a field can tell where it is NULL.
func wantedPart(stored, read types.Type, paths [][]int) types.Type {
	if !stored.IsNested() || stored.Kind != read.Kind && len(paths) > 0 {
		return stored
	}
	part := stored
	part.Fields = nil
	for i, field := range stored.Fields {
		if stored.Kind == types.Row {
			i = fieldWithID(read, field.ID)
		}
		var below [][]int
		readAs := types.Type{}
		if i >= 0 && stored.Kind == read.Kind && survives(field.Type, read.Fields[i].Type) {
			below, readAs = pathsBelow(paths, i), read.Fields[i].Type
		}
		if stored.IsMap() && i == 0 && stored.Kind == read.Kind {
			below = wholeValue
		}
		if stored.Kind != types.Row || len(below) > 0 {
			field.Type = wantedPart(field.Type, readAs, below)
			part.Fields = append(part.Fields, field)
		}
	}
	if len(part.Fields) == 0 && len(stored.Fields) > 0 {
		witness := stored.Fields[0]
		witness.ID, witness.Type = -1, wantedPart(witness.Type, types.Type{}, nil)
		part.Fields = []types.Field{witness}
	}
	return part
}

// wholeValue is the paths that leave nothing out.
var wholeValue = [][]int{{}}

func pathsBelow(paths [][]int, member int) (below [][]int) {
	for _, path := range paths {
		if len(path) == 0 {
			return wholeValue
		} else if path[0] == member {
			below = append(below, path[1:])
		}
	}
	return below
}

type listCast struct {
	elements    conversion
	packed, out vector.Vector
}

func (c *listCast) apply(v *vector.Vector) (*vector.Vector, error) {
	v = v.Packed(&c.packed) // The elements of other rows must not fail.
	elements, err := c.elements.apply(v.Children[0])
	c.out.View(v, 0, v.Len)
	c.out.SetChildren(elements)
	return &c.out, err
}

// rowCast matches fields by id. One that is not stored is NULL.
type rowCast struct {
	fields   []fieldCast
	children []*vector.Vector
	out      vector.Vector
}

type fieldCast struct {
	stored     int
	null       *vector.Vector
	conversion conversion
	values     vector.Vector
}

func newRowCast(from, to types.Type) (_ *rowCast, err error) {
	c := &rowCast{fields: make([]fieldCast, len(to.Fields)), children: make([]*vector.Vector, len(to.Fields))}
	for i, field := range to.Fields {
		f := &c.fields[i]
		if f.stored = fieldWithID(from, field.ID); f.stored < 0 {
			f.null = vector.FromValues(field.Type, types.Value{}).Freeze()
		} else if f.conversion, err = newConversion(from.Fields[f.stored].Type, field.Type); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *rowCast) apply(v *vector.Vector) (_ *vector.Vector, err error) {
	for i := range c.fields {
		f := &c.fields[i]
		if c.children[i] = &f.values; f.null != nil {
			f.values.Repeat(f.null, v.Len)
		} else if f.values.Field(v, f.stored); f.conversion != nil {
			if c.children[i], err = f.conversion.apply(&f.values); err != nil {
				return nil, err
			}
		}
	}
	c.out.Reset(vector.Struct, v.Len)
	c.out.SetChildren(c.children...)
	c.out.Nulls = v.Nulls
	return &c.out, nil
}
