package output

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// spellNested is [cells.spell] for a nested vector. In every format its text is JSON.
func (c *cells) spellNested(v *vector.Vector, nulls []bool, text []byte) []byte {
	v = c.loadMembers(v)
	for row := range v.Len {
		if nulls == nil || !nulls[row] {
			if text = append(text, c.before...); c.style.format == JSON {
				text = c.appendJSON(text, v, row)
			} else {
				c.json = c.appendJSON(c.json[:0], v, row)
				text = c.style.appendString(text, c.json)
			}
		}
		c.bounds[row+2] = len(text)
	}
	return text
}

// loadMembers spells the elements, the keys and values, or the fields of v, and returns v flat.
func (c *cells) loadMembers(v *vector.Vector) *vector.Vector {
	fields := c.typ.Fields
	if c.typ.IsMap() {
		fields = c.typ.Element().Fields
	}
	if c.members == nil {
		c.members = newCells(&style{format: JSON, null: "null", zone: c.style.zone}, fields, func(field int) string {
			if c.typ.Kind != types.Row {
				return ""
			}
			return string(appendJSONString(nil, []byte(fields[field].Name))) + ":"
		})
	}
	holder := v
	if v.Width == vector.List {
		v = v.Packed(&c.scratch)
		holder = v.Children[0]
	}
	if c.typ.Kind == types.Array {
		c.members[0].load(holder)
		return v
	}
	for i := range c.members {
		c.field.Field(holder, i)
		c.members[i].load(&c.field)
	}
	return v
}

func (c *cells) appendJSON(dst []byte, v *vector.Vector, row int) []byte {
	brackets, first, count := "{}", 0, len(c.members)
	if c.typ.Kind == types.Array {
		brackets = "[]"
	}
	if v.Width == vector.List {
		span := vector.Values[vector.Span](v)[row]
		first, count = span.Offset(), span.Len()
	}
	dst = append(dst, brackets[0])
	for i := first; i < first+count; i++ {
		if i > first {
			dst = append(dst, ',')
		}
		switch c.typ.Kind {
		case types.Row:
			dst = append(dst, c.members[i].at(row)...)
		case types.Array:
			dst = append(dst, c.members[0].at(i)...)
		default:
			dst = append(append(appendKey(dst, c.members[0].at(i)), ':'), c.members[1].at(i)...)
		}
	}
	return append(dst, brackets[1])
}

// appendKey makes a string of any JSON value.
func appendKey(dst, key []byte) []byte {
	if key[0] == '"' {
		return append(dst, key...)
	}
	return appendJSONString(dst, key)
}
