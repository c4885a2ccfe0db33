package binaryrow

import (
	"encoding/binary"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// HashCode returns the hashCode of the Java object that holds a row of v. It is zero for NULL, and for binaries and
// nested values, which have none that depends on their content alone.
func HashCode(v *vector.Vector, row int, t types.Type) int32 {
	fold := func(n int64) int32 { return int32(n ^ n>>32) }
	switch {
	case v.IsNull(row), t.IsBinary(), !t.IsScalar():
		return 0
	case t.IsString():
		return hashText(v.BytesAt(row))
	case t.Kind == types.Float:
		return int32(types.JavaFloatBits(v.FloatAt(row), t))
	case t.Kind == types.Double:
		return fold(types.JavaFloatBits(v.FloatAt(row), t))
	}
	switch n := v.IntAt(row); {
	case t.Kind == types.Boolean:
		return 1237 - 6*int32(n.Lo)
	case t.Kind == types.BigInt:
		return fold(int64(n.Lo))
	case t.IsTimestamp():
		millis, rest := n.FloorDiv(types.Pow10(t.TickDigits() - 3))
		return 31*fold(int64(millis.Lo)) + int32(rest*types.Pow10(9-t.TickDigits()))
	case t.Kind == types.Decimal:
		m := n.Abs()
		words := ((int32(m.Hi>>32)*31+int32(m.Hi))*31+int32(m.Lo>>32))*31 + int32(m.Lo)
		return 31*words*int32(n.Hi>>63|1) + int32(t.Scale)
	default:
		return int32(n.Lo)
	}
}

// hashText is MurmurHash3, except that each of the last bytes counts as a word.
func hashText(text []byte) int32 {
	h, rest := uint32(murmurSeed), text
	for ; len(rest) >= 4; rest = rest[4:] {
		h = mixHalf(h, binary.LittleEndian.Uint32(rest))
	}
	for _, c := range rest {
		h = mixHalf(h, uint32(int8(c)))
	}
	return finish(h, uint32(len(text)))
}
