package vector

import (
	"github.com/tarnlake/tarn/internal/types"
)

// Value returns row i. It is too slow for a loop over a batch.
func (v *Vector) Value(i int) types.Value {
	switch {
	case v.IsNull(i):
		return types.Value{}
	case v.Width == Bytes:
		return types.BytesValue(string(v.BytesAt(i)))
	case v.Width == Float64:
		return types.FloatValue(v.FloatAt(i))
	case v.Width >= List:
		return v.nestedValue(i)
	default:
		return types.WideValue(v.IntAt(i))
	}
}

// FloatAt returns row i of a Float64 vector.
func (v *Vector) FloatAt(i int) float64 {
	if v.Dict != nil {
		v, i = v.Dict, int(v.Codes()[i])
	}
	return Values[float64](v)[i]
}

// IntAt returns row i of a vector of any integer width.
func (v *Vector) IntAt(i int) types.Int128 {
	if v.Dict != nil {
		v, i = v.Dict, int(v.Codes()[i])
	}
	switch v.Width {
	case Int8:
		return types.Wide(int64(Values[int8](v)[i]))
	case Int16:
		return types.Wide(int64(Values[int16](v)[i]))
	case Int32:
		return types.Wide(int64(Values[int32](v)[i]))
	case Int64:
		return types.Wide(Values[int64](v)[i])
	default:
		return Values[types.Int128](v)[i]
	}
}

// FromValues returns a flat vector of values of type t.
func FromValues(t types.Type, values ...types.Value) *Vector {
	width := WidthOf(t)
	if width <= Int128 {
		width = Int128
	}
	v := new(Vector)
	v.Reset(width, len(values))
	for i, value := range values {
		if value.IsNull() {
			v.OwnNulls()[i] = true
		}
		switch width {
		case Bytes:
			v.CommitBytes(i, append(v.Heap, value.Str...))
		case Float64:
			Values[float64](v)[i] = value.Float()
		case Int128:
			Values[types.Int128](v)[i] = value.Int
		}
	}
	if width >= List {
		v.setChildrenFromValues(t, values)
	}
	if width == Int128 && v.Magnitude() < 64 {
		return v.As(Int64, new(Vector))
	}
	return v
}

// Repeat makes v a constant: n times the only row of the flat vector single.
func (v *Vector) Repeat(single *Vector, n int) {
	clear(v.ResetCodes(single, n))
	if single.IsNull(0) {
		Fill(v.OwnNulls(), true)
	}
}

// Fill sets every element to value.
func Fill[T any](values []T, value T) {
	if len(values) == 0 {
		return
	}
	values[0] = value
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}
