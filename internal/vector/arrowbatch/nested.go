package arrowbatch

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func nestedType(t types.Type) arrow.DataType {
	switch t.Kind {
	case types.Row:
		return arrow.StructOf(arrowFields(t.Fields)...)
	case types.Array:
		return arrow.ListOfField(arrowFields(t.Fields)[0])
	default:
		entry := t.Element().Fields
		return arrow.MapOf(dataType(entry[0].Type), dataType(entry[1].Type))
	}
}

// nestedData copies a nested vector as arrowType.
func nestedData(v *vector.Vector, t types.Type, arrowType arrow.DataType) (_ arrow.ArrayData, err error) {
	buffers, nulls := validityBuffer(v.Nulls)
	members := arrowType.(arrow.NestedType).Fields()
	children := make([]arrow.ArrayData, len(members))
	if t.Kind == types.Row {
		var field vector.Vector
		for i := 0; i < len(children) && err == nil; i++ {
			field.Field(v, i)
			children[i], err = dataOf(&field, t.Fields[i].Type, members[i].Type)
		}
	} else {
		v = v.Packed(new(vector.Vector))
		if v.Children[0].Len > math.MaxInt32 {
			return nil, errors.New("one batch holds more elements than Arrow's lists can; lower the batch size")
		}
		offsets := make([]int32, v.Len+1)
		for i, span := range vector.Values[vector.Span](v) {
			offsets[i+1] = int32(span.Offset() + span.Len())
		}
		buffers = append(buffers, wrap(arrow.GetBytes(offsets))...)
		if children[0], err = dataOf(v.Children[0], t.Element(), members[0].Type); err == nil && t.IsMap() && children[0].Children()[0].NullN() > 0 {
			err = errors.New("a key is NULL, which the maps of Arrow and Parquet do not allow")
		}
	}
	if err != nil {
		return nil, err
	}
	return array.NewData(arrowType, v.Len, buffers, children, nulls, 0), nil
}

// importList takes any of Arrow's lists as an ARRAY, and its map as a MAP or MULTISET.
func importList(a array.ListLike, t types.Type) (*vector.Vector, error) {
	if _, isMap := a.(*array.Map); isMap != t.IsMap() || !isMap && t.Kind != types.Array {
		return nil, mismatch(a, t)
	}
	// A slice of an array shares the elements of the whole, which need not all fit.
	first, last := int64(a.ListValues().Len()), int64(0)
	for i := range a.Len() {
		if from, to := a.ValueOffsets(i); a.IsValid(i) && from != to {
			if from < 0 || to < from || to > int64(a.ListValues().Len()) || to-from > vector.MaxSpan {
				return nil, fmt.Errorf("the list at index %d has the elements %d to %d", i, from, to)
			}
			first, last = min(first, from), max(last, to)
		}
	}
	v := new(vector.Vector)
	v.Reset(vector.List, a.Len())
	for i, spans := 0, vector.Values[vector.Span](v); i < len(spans); i++ {
		if from, to := a.ValueOffsets(i); a.IsValid(i) && from != to {
			spans[i] = vector.NewSpan(int(from-first), int(to-from))
		}
	}
	used, element := array.NewSlice(a.ListValues(), min(first, last), last), t.Element()
	defer used.Release()
	if t.IsMap() {
		element.Fields = slices.Clone(element.Fields)
		for i, field := range used.DataType().(*arrow.StructType).Fields() {
			element.Fields[i].Name = field.Name
		}
	}
	elements, err := Import(used, element)
	if err != nil {
		return nil, err
	}
	v.SetChildren(elements)
	importNulls(v, a)
	return v, nil
}

// importStruct matches fields by name. One that a lacks is NULL.
func importStruct(a *array.Struct, t types.Type) (*vector.Vector, error) {
	if t.Kind != types.Row {
		return nil, mismatch(a, t)
	}
	children := make([]*vector.Vector, len(t.Fields))
	for i, given := range a.DataType().(*arrow.StructType).Fields() {
		at := slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == given.Name })
		if at < 0 || children[at] != nil {
			return nil, fmt.Errorf("%s has no place for the field %q", t, given.Name)
		}
		var err error
		if children[at], err = Import(a.Field(i), t.Fields[at].Type); err != nil {
			return nil, fmt.Errorf("field %q: %w", given.Name, err)
		}
	}
	for i, field := range t.Fields {
		if children[i] == nil {
			children[i] = allNull(field.Type, a.Len())
		}
	}
	v := new(vector.Vector)
	v.Reset(vector.Struct, a.Len())
	v.SetChildren(children...)
	importNulls(v, a)
	return v, nil
}

func allNull(t types.Type, n int) *vector.Vector {
	v := new(vector.Vector)
	v.Repeat(vector.FromValues(t, types.Value{}), n)
	return v
}
