package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// members is what a converter of a nested type has for its elements, its keys and values, or its fields.
type members struct {
	converters []converter
	block      block   // A column for each converter.
	owners     []int32 // For each row of the block, the row that it is part of.
	entries    vector.Vector
}

// membersOf prepares the members of values of a column of b.
func (c *converter) membersOf(b *block, column int) *members {
	fields := c.to.Fields
	if c.to.IsMap() {
		fields = c.to.Element().Fields
	}
	if c.members == nil {
		c.members = new(members)
		for _, field := range fields {
			c.members.converters = append(c.members.converters, converter{loader: c.loader, to: field.Type, zone: c.zone})
		}
	}
	m := c.members
	m.block = block{file: b.file, unit: b.unit, text: b.text, cells: m.block.cells[:0], lines: m.block.lines[:0]}
	for _, field := range fields {
		m.block.names = append(m.block.names, b.names[column]+"."+field.Name)
	}
	m.owners = m.owners[:0]
	return m
}

// addRow adds a row of NULLs to the block, and returns it.
func (m *members) addRow(owner int, line int64) []cell {
	start := len(m.block.cells)
	m.block.cells = append(m.block.cells, make([]cell, len(m.converters))...)
	m.block.lines, m.owners = append(m.block.lines, line), append(m.owners, int32(owner))
	return m.block.cells[start:]
}

// adopt makes the children of c's result, and blames a member's fault on the row that it is part of.
func (c *converter) adopt(first *firstFault, child func(i int, first *firstFault) *vector.Vector) *vector.Vector {
	m, children := c.members, make([]*vector.Vector, len(c.members.converters))
	var inner firstFault
	for i := range children {
		children[i] = child(i, &inner)
	}
	if inner.err != nil && len(m.owners) == 0 {
		first.note(0, inner.err)
	} else if inner.err != nil {
		first.note(int(m.owners[inner.row]), inner.err)
	}
	if c.out.SetChildren(children...); c.to.IsMap() {
		m.entries.Reset(vector.Struct, len(m.owners))
		m.entries.SetChildren(children...)
		c.out.SetChildren(&m.entries)
	}
	return &c.out
}

// nested converts cells of JSON: an array for an ARRAY, and an object for the others.
func (c *converter) nested(b *block, column int, first *firstFault) *vector.Vector {
	m := c.membersOf(b, column)
	c.out.Reset(vector.WidthOf(c.to), b.rows())
	for row := range b.rows() {
		start := len(m.owners)
		if c.to.Kind == types.Row {
			m.addRow(row, b.lines[row])
		}
		if len(b.value(row, column)) == 0 {
			c.out.OwnNulls()[row] = true
		} else if err := c.split(b, row, column); err != nil {
			first.note(row, err)
			break
		}
		if c.out.Width == vector.List {
			vector.Values[vector.Span](&c.out)[row] = vector.NewSpan(start, len(m.owners)-start)
		}
	}
	return c.adopt(first, func(i int, first *firstFault) *vector.Vector {
		m.converters[i].spelling = spelling{mark: '.', order: c.order, settled: true, json: true, keepsEmpty: true}
		return m.converters[i].convert(&m.block, i, first)
	})
}

var errNotObject, errNotArray = errors.New("is not a JSON object"), errors.New("is not a JSON array")

// split adds the members of a value to the block of members.
func (c *converter) split(b *block, row, column int) error {
	m, span, brackets, mismatch := c.members, b.cell(row, column).span(), "{}", errNotObject
	if c.to.Kind == types.Array {
		brackets, mismatch = "[]", errNotArray
	}
	r := jsonRecords{text: b.text[:span.Offset()+span.Len()], at: span.Offset()}
	if !json.Valid(span.In(b.text)) || !r.accept(brackets[0]) {
		return b.sight(row, column).fault("%w, as %s needs", mismatch, c.to)
	}
	seen := make([]bool, len(m.converters)*vector.Bit(c.to.Kind == types.Row))
	for ; !r.accept(brackets[1]); r.accept(',') {
		var key cell
		if r.skipSpace(); c.to.Kind != types.Array {
			key, _ = r.string()
			r.accept(':')
			r.skipSpace()
		}
		value, ok := r.member()
		switch name := key.span().In(b.text); {
		case !ok:
			return b.sight(row, column).fault("%w, as %s needs", mismatch, c.to)
		case c.to.Kind == types.Array:
			m.addRow(row, b.lines[row])[0] = value
		case c.to.IsMap():
			copy(m.addRow(row, b.lines[row]), []cell{key, value})
		default:
			at := fieldNamed(c.to, string(name))
			if at >= 0 && !seen[at] {
				m.block.cells[row*len(seen)+at], seen[at] = value, true
			} else if at >= 0 || !c.Reading.IgnoreExtra {
				return fmt.Errorf("%s, %s %d, %w", b.file, b.unit, b.lines[row], c.noPlace(b.names[column], string(name)))
			}
		}
	}
	return nil
}

// fieldNamed finds a field as columns are found, or returns -1.
func fieldNamed(row types.Type, name string) int {
	if at := slices.IndexFunc(row.Fields, func(f types.Field) bool { return f.Name == name }); at >= 0 {
		return at
	}
	return newColumnIndex(row.Fields).find(name)
}

func (c *converter) noPlace(column, name string) error {
	return fmt.Errorf("column %s: %s has no place for the field %.*q (--ignore-extra-columns skips unknown ones)",
		column, c.to, shownRunes, name)
}

// castNested is [converter.cast] between nested types.
func (c *converter) castNested(v *vector.Vector, from storedAs, b *block, first *firstFault) *vector.Vector {
	if !c.to.IsNested() || from.Kind != c.to.Kind && (!from.IsMap() || !c.to.IsMap()) {
		first.note(0, fmt.Errorf("%s: the column %s is %s, which cannot be loaded as %s", b.file, b.names[0], from.Type, c.to))
		return nil
	}
	m := c.membersOf(b, 0)
	holder, fields := c.shapeLike(v, b), from.Fields
	if from.IsMap() {
		fields = from.Element().Fields
	}
	sources := slices.Repeat([]int{-1}, len(m.converters))
	for i, field := range fields {
		at := i
		if from.Kind == types.Row {
			at = fieldNamed(c.to, field.Name)
		}
		if at >= 0 && sources[at] < 0 {
			sources[at] = i
		} else if at >= 0 || !c.Reading.IgnoreExtra {
			first.note(0, fmt.Errorf("%s, %w", b.file, c.noPlace(b.names[0], field.Name)))
		}
	}
	return c.adopt(first, func(i int, first *firstFault) *vector.Vector {
		values, member := new(vector.Vector), &m.converters[i]
		switch {
		case sources[i] < 0 || fields[sources[i]].Type.Kind == types.Null:
			values.Repeat(vector.FromValues(member.to, types.Value{}), len(m.owners))
			return values
		case from.Kind == types.Array:
			values = holder
		default:
			values.Field(holder, sources[i])
		}
		part := block{file: b.file, unit: b.unit, names: m.block.names[i:][:1], lines: m.block.lines}
		return member.cast(values, storedAs{fields[sources[i]].Type, from.instant}, &part, first)
	})
}

// shapeLike gives c's result the NULLs and lengths of v, and returns v's rows or elements.
func (c *converter) shapeLike(v *vector.Vector, b *block) *vector.Vector {
	if v.Width == vector.Struct {
		for row := range v.Len {
			c.members.addRow(row, b.lines[row])
		}
		c.out.Reset(vector.Struct, v.Len)
		c.out.Nulls = v.Nulls
		return v
	}
	v = v.Packed(new(vector.Vector))
	for row, span := range vector.Values[vector.Span](v) {
		for range span.Len() {
			c.members.addRow(row, b.lines[row])
		}
	}
	c.out.View(v, 0, v.Len)
	return v.Children[0]
}
