package vector

import (
	"math/bits"
	"unsafe"

	"github.com/tarnlake/tarn/internal/types"
)

// As returns v's values flat and in the given width: v itself if it is so already, or else scratch.
// Only integer widths convert, and narrowing keeps the low bits.
func (v *Vector) As(width Width, scratch *Vector) *Vector {
	if v.Width == width {
		return v.Flat(scratch)
	}
	src, codes := v, []int32(nil)
	if v.Dict != nil {
		src, codes = v.Dict, v.Codes()
	}
	scratch.reset(width, v.Len, width.Size())
	scratch.Nulls = v.Nulls
	if src.magnitude < 8*width.Size() {
		scratch.magnitude = src.magnitude
	}
	if v.Len == 0 {
		return scratch
	}
	switch width {
	case Int8:
		convertFrom(Values[int8](scratch), src, codes)
	case Int16:
		convertFrom(Values[int16](scratch), src, codes)
	case Int32:
		convertFrom(Values[int32](scratch), src, codes)
	case Int64:
		convertFrom(Values[int64](scratch), src, codes)
	default:
		// Converting into the upper half first lets each value spread downwards without a second buffer.
		narrow := Cast[int64](scratch.data)[v.Len:]
		convertFrom(narrow, src, codes)
		wide := Values[types.Int128](scratch)
		for i, n := range narrow {
			wide[i] = types.Wide(n)
		}
	}
	return scratch
}

func convertFrom[D Integer](dst []D, src *Vector, codes []int32) {
	switch src.Width {
	case Int8:
		convert(dst, Values[int8](src), codes)
	case Int16:
		convert(dst, Values[int16](src), codes)
	case Int32:
		convert(dst, Values[int32](src), codes)
	case Int64:
		convert(dst, Values[int64](src), codes)
	default:
		wide := Values[types.Int128](src)
		for i := range dst {
			if codes != nil {
				dst[i] = D(wide[codes[i]].Lo)
			} else {
				dst[i] = D(wide[i].Lo)
			}
		}
	}
}

func convert[D, S Integer](dst []D, src []S, codes []int32) {
	if codes == nil {
		dst = dst[:len(src)]
		if from, to := int(unsafe.Sizeof(S(0))), int(unsafe.Sizeof(D(0))); from < to && to >= 4 {
			if n := len(forAssembly[S](src)); n > 0 {
				widen(AsBytes(dst[:n]), AsBytes(src[:n]), from, to)
				dst, src = dst[n:], src[n:]
			}
		}
		for i, n := range src {
			dst[i] = D(n)
		}
		return
	}
	for dst = dst[:len(codes)]; len(codes) >= 4 && len(dst) >= 4; dst, codes = dst[4:], codes[4:] {
		dst[0], dst[1], dst[2], dst[3] = D(src[codes[0]]), D(src[codes[1]]), D(src[codes[2]]), D(src[codes[3]])
	}
	for i, code := range codes {
		dst[i] = D(src[code])
	}
}

// Magnitude returns a number of bits m such that every value n of an integer vector, those under NULLs included,
// has -2^m <= n < 2^m. Arithmetic uses it to stay in 64 bits without checking each row. It is measured once, and
// inherited by vectors made from v.
func (v *Vector) Magnitude() int {
	if v.Dict != nil {
		return v.Dict.Magnitude()
	}
	if v.magnitude == 0 {
		v.magnitude = max(1, v.measure())
	}
	return v.magnitude
}

// SetMagnitude records a bound that the writer of a flat vector knows. Zero forgets the bound.
func (v *Vector) SetMagnitude(m int) { v.magnitude = m }

func (v *Vector) measure() int {
	switch v.Width {
	case Int64:
		return bits.Len64(spread(Values[int64](v)))
	case Int128:
		var lo, hi uint64
		for _, n := range Values[types.Int128](v) {
			sign := uint64(n.Hi >> 63)
			lo, hi = lo|(n.Lo^sign), hi|(uint64(n.Hi)^sign)
		}
		if hi != 0 {
			return 64 + bits.Len64(hi)
		}
		return bits.Len64(lo)
	default:
		return 8*v.Width.Size() - 1
	}
}

func spread(values []int64) uint64 {
	var all uint64
	if head := forAssembly[int64](values); len(head) > 0 {
		all, values = spread64(head), values[len(head):]
	}
	for _, n := range values {
		all |= uint64(n ^ n>>63)
	}
	return all
}
