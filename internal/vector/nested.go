package vector

import (
	"cmp"

	"github.com/tarnlake/tarn/internal/types"
)

// nestedBuffers is the memory that a List or Struct keeps across uses.
type nestedBuffers struct {
	children []*Vector // The vector's own.
	borrowed []*Vector // A slice for children that are another's.
	rows     []int32
	scratch  *Vector
}

func (v *Vector) nested() *nestedBuffers {
	if v.own.nested == nil {
		v.own.nested = new(nestedBuffers)
	}
	return v.own.nested
}

// OwnChildren gives a List or Struct n children of its own, which keep their memory from its earlier uses, and
// returns them for the caller to fill.
func (v *Vector) OwnChildren(n int) []*Vector {
	own := v.nested()
	if len(own.children) != n {
		own.children = NewVectors(n)
	}
	v.Children = own.children
	return v.Children
}

// SetChildren gives a List or Struct children that belong to others.
func (v *Vector) SetChildren(children ...*Vector) {
	own := v.nested()
	own.borrowed = append(own.borrowed[:0], children...)
	v.Children = own.borrowed
}

// ListAt returns the elements of row i of a List: a span of the rows of another vector.
func (v *Vector) ListAt(i int) (elements *Vector, span Span) {
	v, i = v.entry(i)
	return v.Children[0], Values[Span](v)[i]
}

// FieldsAt returns the fields of row i of a Struct: one row of other vectors.
func (v *Vector) FieldsAt(i int) (fields []*Vector, row int) {
	v, i = v.entry(i)
	return v.Children, i
}

func (v *Vector) entry(i int) (*Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes()[i])
	}
	return v, i
}

// Field makes v a field of the Struct src: NULL wherever src is.
func (v *Vector) Field(src *Vector, field int) {
	if src.Dict != nil {
		v.Take(src.Dict.Children[field], src.Codes())
	} else {
		v.View(src.Children[field], 0, src.Len)
	}
	v.AddNulls(src.Nulls)
}

// Packed returns a List in its plainest form, as itself or in scratch: it is flat, NULLs have empty spans, and its
// child holds just the elements of its rows, in order. Work on every element belongs on that child.
func (v *Vector) Packed(scratch *Vector) *Vector {
	if v.isPacked() {
		return v
	}
	own, flat := scratch.nested(), cmp.Or(v.Dict, v)
	scratch.Reset(List, v.Len)
	scratch.Nulls = v.Nulls
	rows, spans := own.rows[:0], Values[Span](scratch)
	for i := range spans {
		start := len(rows)
		if !v.IsNull(i) {
			_, span := v.ListAt(i)
			for row := range span.Len() {
				rows = append(rows, int32(span.Offset()+row))
			}
		}
		spans[i] = NewSpan(start, len(rows)-start)
	}
	own.rows = rows
	scratch.OwnChildren(1)[0].Take(flat.Children[0], rows)
	return scratch
}

func (v *Vector) isPacked() bool {
	if v.Dict != nil {
		return false
	}
	next := 0
	for i, span := range Values[Span](v) {
		if span.Offset() != next || span.Len() > 0 && v.IsNull(i) {
			return false
		}
		next += span.Len()
	}
	return next == v.Children[0].Len
}

// appendNested is the rest of [Vector.Append], for a src that is flat and, if a List, packed.
func (v *Vector) appendNested(src *Vector, start int) {
	own := v.nested()
	if own.scratch == nil {
		own.scratch = new(Vector)
	}
	children := v.OwnChildren(len(src.Children))
	for _, child := range children {
		if start == 0 {
			child.Reset(child.Width, 0)
		}
	}
	if v.Width == List {
		spans, shift := Values[Span](v)[start:], NewSpan(children[0].Len, 0)
		for i := range spans {
			spans[i] += shift
		}
	}
	for i, child := range children {
		child.Append(src.Children[i], own.scratch)
	}
}

func compareLists(a *Vector, i int, b *Vector, j int) int {
	a, left := a.ListAt(i)
	b, right := b.ListAt(j)
	for k := range min(left.Len(), right.Len()) {
		if order := Compare(a, left.Offset()+k, b, right.Offset()+k); order != 0 {
			return order
		}
	}
	return cmp.Compare(left.Len(), right.Len())
}

func (v *Vector) nestedValue(i int) types.Value {
	var members []types.Value
	if v.Width == Struct {
		fields, row := v.FieldsAt(i)
		for _, field := range fields {
			members = append(members, field.Value(row))
		}
	} else {
		elements, span := v.ListAt(i)
		for k := range span.Len() {
			members = append(members, elements.Value(span.Offset()+k))
		}
	}
	return types.NestedValue(members...)
}

// setChildrenFromValues is the rest of [FromValues].
func (v *Vector) setChildrenFromValues(t types.Type, values []types.Value) {
	if v.Width == List {
		var elements []types.Value
		for i, value := range values {
			members := value.Members()
			Values[Span](v)[i] = NewSpan(len(elements), len(members))
			elements = append(elements, members...)
		}
		*v.OwnChildren(1)[0] = *FromValues(t.Element(), elements...)
		return
	}
	fields := make([]types.Value, len(t.Fields)*len(values))
	for i, value := range values {
		for f, member := range value.Members() {
			fields[f*len(values)+i] = member
		}
	}
	for f, child := range v.OwnChildren(len(t.Fields)) {
		*child = *FromValues(t.Fields[f].Type, fields[f*len(values):][:len(values)]...)
	}
}

// nestedWords is [Hasher.toWords] for a List or Struct.
func (h *Hasher) nestedWords(v *Vector) []uint64 {
	if h.inner == nil {
		h.inner = new(Hasher)
	}
	if v.Width == Struct {
		return h.inner.Hash(v.Flat(&h.scratch).Children, v.Len)
	}
	v = v.Packed(&h.scratch)
	elements := h.inner.Hash(v.Children, v.Children[0].Len)
	h.words = Resize(h.words, v.Len)
	for i, span := range Values[Span](v) {
		word := uint64(span.Len())
		for _, element := range elements[span.Offset():][:span.Len()] {
			word = mix(word, element)
		}
		h.words[i] = word
	}
	return h.words
}
