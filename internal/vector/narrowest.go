package vector

import "math/bits"

// Narrowest returns a frozen, flat copy of v that takes as little memory as it can.
func (v *Vector) Narrowest() *Vector {
	kept := new(Vector)
	switch {
	case v.Width <= Int128:
		v.copyIntegers(kept)
	case v.Width == Bytes:
		v.copyStrings(kept)
	default:
		kept.Append(v, new(Vector))
		return kept.Freeze()
	}
	if kept.Nulls = v.Nulls; v.Nulls != nil {
		kept.OwnNulls()
	}
	return kept.Freeze()
}

func (v *Vector) copyIntegers(into *Vector) {
	magnitude, width := v.exactMagnitude(), Int8
	for magnitude >= 8*width.Size() && width < Int128 {
		width++
	}
	if v.As(width, into) == v {
		into.Reset(width, v.Len)
		copy(into.data, v.data)
	}
	into.magnitude = magnitude
}

// exactMagnitude measures what [Vector.Magnitude] would take from the width alone, or from an earlier bound.
func (v *Vector) exactMagnitude() int {
	switch {
	case v.Dict != nil:
		return v.Dict.exactMagnitude()
	case v.Width == Int16:
		return magnitudeOf(Values[int16](v))
	case v.Width == Int32:
		return magnitudeOf(Values[int32](v))
	default:
		return max(1, v.measure())
	}
}

func magnitudeOf[T Integer](values []T) int {
	if len(values) == 0 {
		return 1
	}
	least, most := Bounds(values)
	return max(1, bits.Len64(uint64(max(^int64(least), int64(most)))))
}

func (v *Vector) copyStrings(into *Vector) {
	total := 0
	for i := range v.Len {
		total += len(v.BytesAt(i))
	}
	into.own.heap = make([]byte, 0, total)
	into.Reset(Bytes, v.Len)
	for i := range v.Len {
		into.SetBytes(i, v.BytesAt(i))
	}
}

// WrapCodes makes v a view of a flat Int32 vector, as codes into dict.
func (v *Vector) WrapCodes(dict, codes *Vector) {
	*v = Vector{Width: dict.Width, Len: codes.Len, Nulls: codes.Nulls, Dict: dict, data: codes.data, own: v.own}
}
