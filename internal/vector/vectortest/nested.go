package vectortest

import (
	"math/rand/v2"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// AnyType returns a [Type] or, as often, a [NestedType] of them.
func AnyType(r *rand.Rand) types.Type {
	if r.IntN(2) == 0 {
		return Type(r)
	}
	return NestedType(r, Type)
}

// NestedType returns an ARRAY, MAP, MULTISET or ROW of the types that scalar gives, up to three levels deep.
func NestedType(r *rand.Rand, scalar func(*rand.Rand) types.Type) types.Type {
	return nestedType(r, scalar, 1+r.IntN(3))
}

func nestedType(r *rand.Rand, scalar func(*rand.Rand) types.Type, depth int) types.Type {
	if depth == 0 {
		return scalar(r)
	}
	inner := nestedType(r, scalar, depth-1)
	switch r.IntN(7) {
	case 0, 1:
		return types.ArrayOf(inner)
	case 2, 3:
		return types.MapOf(scalar(r), inner)
	case 4:
		return types.Type{Kind: types.Multiset, Fields: []types.Field{{Name: "element", Type: scalar(r)}}}
	}
	other := nestedType(r, scalar, r.IntN(depth))
	return types.RowOf(types.Field{ID: 10 * depth, Name: "a", Type: other}, types.Field{ID: 10*depth + 1, Name: "b", Type: inner})
}

func nestedValue(r *rand.Rand, t types.Type) types.Value {
	member := func(t types.Type) types.Value {
		if !t.NotNull && r.IntN(5) == 0 {
			return types.Value{}
		}
		return Value(r, t)
	}
	var members, keys []types.Value
	if t.Kind == types.Row {
		for _, field := range t.Fields {
			members = append(members, member(field.Type))
		}
		return types.NestedValue(members...)
	}
	for range Pick(r, 0, 1, 1, 2, 4) {
		if t.Kind == types.Array {
			members = append(members, member(t.Element()))
			continue
		}
		key := Value(r, t.Fields[0].Type)
		if !slices.ContainsFunc(keys, func(known types.Value) bool { return types.Compare(known, key) == 0 }) {
			keys, members = append(keys, key), append(members, types.NestedValue(key, member(t.Element().Fields[1].Type)))
		}
	}
	return types.NestedValue(members...)
}

// flatNested gives the children any layouts. Lists may lie in reverse, with other elements between them.
func flatNested(r *rand.Rand, t types.Type, values []types.Value) *vector.Vector {
	v := new(vector.Vector)
	if v.Reset(vector.WidthOf(t), len(values)); t.Kind == types.Row {
		for f, field := range t.Fields {
			column := make([]types.Value, len(values))
			for i, value := range values {
				column[i] = value.Members()[f]
			}
			v.Children = append(v.Children, Encode(r, field.Type, column))
		}
		return v
	}
	var elements []types.Value
	scattered := r.IntN(2) == 0
	for i := range values {
		if scattered {
			if i = len(values) - 1 - i; r.IntN(4) == 0 {
				elements = append(elements, Value(r, t.Element()))
			}
		}
		members := values[i].Members()
		vector.Values[vector.Span](v)[i] = vector.NewSpan(len(elements), len(members))
		elements = append(elements, members...)
	}
	v.SetChildren(Encode(r, t.Element(), elements))
	return v
}
