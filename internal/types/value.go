package types

import (
	"cmp"
	"math"
	"strings"
)

// Class says which field of a [Value] is in use.
type Class uint8

// The classes.
const (
	NullClass Class = iota
	IntClass
	FloatClass
	BytesClass
	NestedClass
)

// Value is one value, without its type. The zero Value is NULL.
// It serves literals, statistics and keys; rows travel in vectors.
type Value struct {
	Class Class
	Int   Int128 // For a float, its bits are in Int.Lo.
	Str   string
}

// IntValue returns a value of any exact type.
func IntValue(n int64) Value { return WideValue(Wide(n)) }

// WideValue returns a value of any exact type.
func WideValue(n Int128) Value { return Value{Class: IntClass, Int: n} }

// BoolValue returns TRUE or FALSE.
func BoolValue(b bool) Value {
	if b {
		return IntValue(1)
	}
	return IntValue(0)
}

// FloatValue returns a FLOAT or DOUBLE.
func FloatValue(f float64) Value {
	return Value{Class: FloatClass, Int: Int128{Lo: math.Float64bits(f)}}
}

// BytesValue returns a string or binary.
func BytesValue(s string) Value { return Value{Class: BytesClass, Str: s} }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.Class == NullClass }

// Int64 returns the low 64 bits of an exact value.
func (v Value) Int64() int64 { return int64(v.Int.Lo) }

// Float returns a float's value.
func (v Value) Float() float64 { return math.Float64frombits(v.Int.Lo) }

// Compare orders two values of one type as SQL does, with NULL first.
func Compare(a, b Value) int {
	switch {
	case a.Class != b.Class:
		return cmp.Compare(a.Class, b.Class)
	case a.Class == BytesClass:
		return strings.Compare(a.Str, b.Str)
	case a.Class == NestedClass:
		return compareNested(a, b)
	case a.Class == FloatClass:
		return cmp.Compare(FloatRank(a.Float()), FloatRank(b.Float()))
	default:
		return a.Int.Cmp(b.Int)
	}
}

// CompareKeys orders two primary keys as Paimon does. Unlike in SQL, -0.0 is below 0.0.
func CompareKeys(a, b []Value) int {
	for i := range a {
		order := Compare(a[i], b[i])
		if order == 0 && a[i].Class == FloatClass {
			order = cmp.Compare(FloatKeyRank(a[i].Float()), FloatKeyRank(b[i].Float()))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// FloatRank maps a float to an integer in SQL's order: the zeros are equal, and NaN is above all else.
func FloatRank(f float64) int64 {
	if f == 0 {
		return 0
	}
	return FloatKeyRank(f)
}

// FloatKeyRank is [FloatRank] with -0.0 below 0.0.
func FloatKeyRank(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64
	}
	n := int64(math.Float64bits(f))
	return n ^ (n>>63)&math.MaxInt64
}
