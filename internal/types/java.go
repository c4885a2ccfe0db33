package types

import (
	"bytes"
	"math"
	"strconv"
)

// AppendJavaFloat appends a FLOAT or DOUBLE as Java's toString does: 1.0, 0.001, 1.0E10, 1.0E-4.
// The digits are those of Java 19 and later; older releases print a few values with more digits than they need.
func AppendJavaFloat(dst []byte, f float64, t Type) []byte {
	magnitude := math.Abs(f)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return AppendFloat(dst, f, t)
	}
	if magnitude == 0 || magnitude >= 1e-3 && magnitude < 1e7 {
		start := len(dst)
		if dst = AppendFloat(dst, f, t); bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	size := 64
	if t.Kind == Float {
		size = 32
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'e', -1, size)
	if bytes.IndexByte(text, '.') < 0 {
		// Java prints two digits at least, and takes the nearest two: the least DOUBLE is 4.9E-324.
		text = strconv.AppendFloat(buffer[:0], f, 'e', 1, size)
	}
	digits, exponent, _ := bytes.Cut(text, []byte("e"))
	dst = append(append(dst, digits...), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// JavaFloatBits returns Java's floatToIntBits, sign-extended, or doubleToLongBits. They know only one NaN.
func JavaFloatBits(f float64, t Type) int64 {
	switch {
	case t.Kind == Float && math.IsNaN(f):
		return 0x7fc00000
	case t.Kind == Float:
		return int64(int32(math.Float32bits(float32(f))))
	case math.IsNaN(f):
		return 0x7ff8 << 48
	default:
		return int64(math.Float64bits(f))
	}
}
