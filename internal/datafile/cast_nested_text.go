package datafile

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// nestedText spells an ARRAY as [1, null], a MAP as {a -> 1} and a ROW as {1, a}. Java does not cut the text to length.
type nestedText struct {
	members conversion // To strings.
	kind    types.Kind
	out     vector.Vector
}

func newNestedText(from types.Type) (*nestedText, error) {
	spelled := from
	spelled.Fields = slices.Clone(from.Fields)
	for i := range spelled.Fields {
		spelled.Fields[i].Type = types.Of(types.Varchar)
	}
	members, err := newConversion(from, spelled)
	return &nestedText{members: members, kind: from.Kind}, err
}

func (c *nestedText) apply(v *vector.Vector) (_ *vector.Vector, err error) {
	if c.members != nil {
		if v, err = c.members.apply(v); err != nil {
			return nil, err
		}
	}
	c.out.Reset(vector.Bytes, v.Len)
	c.out.Nulls = v.Nulls
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		text := c.appendRow(c.out.Heap, v, row)
		if len(text)-len(c.out.Heap) > vector.MaxSpan {
			return nil, fmt.Errorf("the text of an old value is longer than %d bytes", vector.MaxSpan)
		}
		c.out.CommitBytes(row, text)
	}
	return &c.out, nil
}

func (c *nestedText) appendRow(dst []byte, v *vector.Vector, row int) []byte {
	if c.kind == types.Row {
		return append(appendFields(append(dst, '{'), v, row, ", "), '}')
	}
	brackets := "[]"
	if c.kind == types.Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	elements, span := v.ListAt(row)
	for i := range span.Len() {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if c.kind == types.Map {
			dst = appendFields(dst, elements, span.Offset()+i, " -> ")
		} else {
			dst = appendOrNull(dst, elements, span.Offset()+i)
		}
	}
	return append(dst, brackets[1])
}

func appendFields(dst []byte, v *vector.Vector, row int, separator string) []byte {
	fields, row := v.FieldsAt(row)
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = appendOrNull(dst, field, row)
	}
	return dst
}

func appendOrNull(dst []byte, texts *vector.Vector, row int) []byte {
	if texts.IsNull(row) {
		return append(dst, "null"...)
	}
	return append(dst, texts.BytesAt(row)...)
}
