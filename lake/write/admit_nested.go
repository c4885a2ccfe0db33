package write

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// firstBadMember returns a row of a nested vector that holds what its type does not allow, or -1.
func (a *admitter) firstBadMember(v *vector.Vector, t types.Type) (row int, fault string) {
	if t.Kind == types.Row {
		var field vector.Vector
		for i, member := range t.Fields {
			field.Field(v, i)
			if row, fault = a.firstBadValue(&field, member.Type, v.Nulls); row >= 0 {
				return row, "has a field " + member.Name + " that " + fault
			}
		}
		return -1, ""
	}
	v = v.Packed(new(vector.Vector))
	spans, element := vector.Values[vector.Span](v), t.Element()
	if !t.IsMap() {
		row, fault = a.firstBadValue(v.Children[0], element, nil)
		return listOf(spans, row), "has an element that " + fault
	}
	var member vector.Vector
	for i, field := range slices.Backward(element.Fields) {
		member.Field(v.Children[0], i)
		field.Type.NotNull = field.Type.NotNull || i == 0 // Parquet has no NULL keys.
		if row, fault = a.firstBadValue(&member, field.Type, nil); row >= 0 {
			return listOf(spans, row), "has a " + field.Name + " that " + fault
		}
	}
	return firstRepeat(spans, &member), "has the same key twice"
}

// firstBadValue lets be NULL the rows that absent marks.
func (a *admitter) firstBadValue(v *vector.Vector, t types.Type, absent []bool) (row int, fault string) {
	for row, null := range v.Nulls {
		if null && t.NotNull && (absent == nil || !absent[row]) {
			return row, "is NULL, which is not allowed there"
		}
	}
	switch {
	case t.IsNested():
		return a.firstBadMember(v, t)
	case t.Class() == types.BytesClass:
		return a.firstBadText(v.Flat(&a.scratch), t)
	}
	return -1, ""
}

// listOf returns the packed list that holds an element, or -1 for none.
func listOf(spans []vector.Span, element int) int {
	if element < 0 {
		return -1
	}
	return sort.Search(len(spans), func(i int) bool { return spans[i].Offset()+spans[i].Len() > element })
}

// firstRepeat returns the first list with two equal keys, or -1.
func firstRepeat(spans []vector.Span, keys *vector.Vector) int {
	hashes := new(vector.Hasher).Hash([]*vector.Vector{keys}, keys.Len)
	order := func(a, b int32) int {
		if hashes[a] != hashes[b] {
			return cmp.Compare(hashes[a], hashes[b])
		}
		return vector.Compare(keys, int(a), keys, int(b))
	}
	var rows []int32
	for list, span := range spans {
		rows = vector.Sequence(rows, span.Offset(), span.Len())
		slices.SortFunc(rows, order)
		for i := 1; i < len(rows); i++ {
			if order(rows[i-1], rows[i]) == 0 {
				return list
			}
		}
	}
	return -1
}
