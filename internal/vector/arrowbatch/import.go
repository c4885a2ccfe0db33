package arrowbatch

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Import returns an array's values as those of a type, or fails if any would change. The vector may view the array.
func Import(a arrow.Array, t types.Type) (*vector.Vector, error) {
	v := new(vector.Vector)
	var fits bool
	switch a := a.(type) {
	case *array.Null:
		return allNull(t, a.Len()), nil
	case array.ListLike:
		return importList(a, t)
	case *array.Struct:
		return importStruct(a, t)
	case *array.Dictionary:
		return importCodes(a, t)
	case array.StringLike:
		fits = t.IsString()
		importBytes(v, a.Len(), func(heap []byte, i int) []byte { return append(heap, a.Value(i)...) })
	case interface{ Value(int) []byte }:
		fits = t.IsBinary()
		importBytes(v, a.(arrow.Array).Len(), func(heap []byte, i int) []byte { return append(heap, a.Value(i)...) })
	case *array.Float64:
		fits = t.Kind == types.Double
		v.Wrap(vector.Float64, vector.AsBytes(a.Values()))
	case *array.Float32:
		fits = t.IsFloat()
		widen(v, vector.Float64, a.Values(), func(f float32) float64 { return float64(f) })
	default:
		return importExact(a, t)
	}
	if !fits {
		return nil, mismatch(a, t)
	}
	importNulls(v, a)
	return v, nil
}

func mismatch(a arrow.Array, t types.Type) error {
	return fmt.Errorf("an Arrow array of %s cannot be stored as %s", a.DataType(), t)
}

func importNulls(v *vector.Vector, a arrow.Array) {
	if a.NullN() > 0 {
		for i, nulls := 0, v.OwnNulls(); i < len(nulls); i++ {
			nulls[i] = nulls[i] || a.IsNull(i)
		}
	}
}

func importBytes(v *vector.Vector, n int, appendRow func(heap []byte, i int) []byte) {
	v.Reset(vector.Bytes, n)
	for i := range n {
		v.CommitBytes(i, appendRow(v.Heap, i))
	}
}

func widen[From any, To vector.Element](v *vector.Vector, width vector.Width, values []From, convert func(From) To) {
	v.Reset(width, len(values))
	for i, out := 0, vector.Values[To](v); i < len(out); i++ {
		out[i] = convert(values[i])
	}
}

func importCodes(a *array.Dictionary, t types.Type) (*vector.Vector, error) {
	if a.NullN() == a.Len() {
		return Import(array.NewNull(a.Len()), t)
	}
	entries, err := Import(a.Dictionary(), t)
	if err != nil {
		return nil, err
	}
	v, codes := new(vector.Vector), make([]int32, a.Len())
	for i := range codes {
		if a.IsValid(i) {
			codes[i] = int32(a.GetValueIndex(i))
		}
	}
	v.Take(entries, codes)
	importNulls(v, a)
	return v, nil
}

func unsigned[T uint8 | uint16 | uint32 | uint64](n T) types.Int128 {
	return types.Int128{Lo: uint64(n)}
}

// integersOf fills v with an array's integers, and returns how many of their digits are a fraction.
func integersOf(v *vector.Vector, a arrow.Array, t types.Type) (scale int, suits bool) {
	number := t.IsInteger() || t.Kind == types.Decimal
	unitDigits := func(unit arrow.TimeUnit) int { return 3 * int(unit) }
	switch a := a.(type) {
	case *array.Boolean:
		widen(v, vector.Int8, vector.Sequence(nil, 0, a.Len()), func(i int32) int8 { return int8(vector.Bit(a.Value(int(i)))) })
		return 0, t.Kind == types.Boolean
	case *array.Int8:
		v.Wrap(vector.Int8, arrow.GetBytes(a.Values()))
	case *array.Int16:
		v.Wrap(vector.Int16, arrow.GetBytes(a.Values()))
	case *array.Int32:
		v.Wrap(vector.Int32, arrow.GetBytes(a.Values()))
	case *array.Int64:
		v.Wrap(vector.Int64, arrow.GetBytes(a.Values()))
	case *array.Uint8:
		widen(v, vector.Int128, a.Values(), unsigned)
	case *array.Uint16:
		widen(v, vector.Int128, a.Values(), unsigned)
	case *array.Uint32:
		widen(v, vector.Int128, a.Values(), unsigned)
	case *array.Uint64:
		widen(v, vector.Int128, a.Values(), unsigned)
	case *array.Decimal128:
		v.Wrap(vector.Int128, arrow.GetBytes(a.Values()))
		return int(a.DataType().(*arrow.Decimal128Type).Scale), number
	case *array.Date32:
		v.Wrap(vector.Int32, arrow.GetBytes(a.Values()))
		return 0, t.Kind == types.Date
	case *array.Time32:
		v.Wrap(vector.Int32, arrow.GetBytes(a.Values()))
		return unitDigits(a.DataType().(*arrow.Time32Type).Unit), t.Kind == types.Time
	case *array.Time64:
		v.Wrap(vector.Int64, arrow.GetBytes(a.Values()))
		return unitDigits(a.DataType().(*arrow.Time64Type).Unit), t.Kind == types.Time
	case *array.Timestamp:
		stamp := a.DataType().(*arrow.TimestampType)
		v.Wrap(vector.Int64, arrow.GetBytes(a.Values()))
		return unitDigits(stamp.Unit), t.IsTimestamp() && (stamp.TimeZone != "") == (t.Kind == types.TimestampLTZ)
	default:
		return 0, false
	}
	return 0, number
}

func importExact(a arrow.Array, t types.Type) (*vector.Vector, error) {
	v := new(vector.Vector)
	scale, suits := integersOf(v, a, t)
	if !suits {
		return nil, mismatch(a, t)
	}
	importNulls(v, a)
	kept, stored := t.Scale, t.Scale // Digits of the fraction.
	if t.Kind == types.Time || t.IsTimestamp() {
		kept, stored = min(t.Precision, t.TickDigits()), t.TickDigits()
	}
	width := vector.WidthOf(t)
	inRange := v.Width <= width && t.Kind != types.Time
	if t.Kind == types.Decimal {
		inRange = v.Magnitude() <= 3*t.Precision
	}
	if !inRange || scale != kept || scale != stored {
		wide := new(vector.Vector)
		wide.Reset(vector.Int128, v.Len)
		wide.Nulls = v.Nulls
		for i, out := 0, vector.Values[types.Int128](wide); i < v.Len; i++ {
			short, _ := v.IntAt(i).Shift(kept-scale, types.TowardZero)
			back, _ := short.Shift(scale-kept, types.TowardZero)
			n, _ := short.Shift(stored-kept, types.TowardZero)
			if out[i] = n; !v.IsNull(i) && (back != v.IntAt(i) || !holds(t, n)) {
				return nil, fmt.Errorf("%s, at index %d, cannot be stored as %s", a.ValueStr(i), i, t)
			}
		}
		v = wide
	}
	return v.As(min(width, v.Width), new(vector.Vector)), nil
}

func holds(t types.Type, n types.Int128) bool {
	switch {
	case t.Kind == types.Time:
		return n.Hi == 0 && n.Lo < 1000*types.SecondsPerDay
	case t.IsTimestamp():
		return n.IsInt64() || vector.WidthOf(t) == vector.Int128
	default:
		return t.Holds(n)
	}
}
