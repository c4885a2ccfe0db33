package tabletest

import (
	"encoding/binary"
	"math"

	"github.com/tarnlake/tarn/internal/types"
)

// serialise lays values out as the BinaryRow of a manifest.
func serialise(values []types.Value, fields []types.Field) []byte {
	header := (len(values) + 71) / 64 * 8
	row := make([]byte, header+8*len(values))
	// outOfLine appends data, padded to size, and returns the slot that points to it.
	outOfLine := func(data []byte, size int, low uint64) uint64 {
		offset := len(row)
		row = append(append(row, data...), make([]byte, size-len(data))...)
		return uint64(offset)<<32 | low
	}
	for i, v := range values {
		var slot uint64
		switch t := fields[i].Type; {
		case v.IsNull():
			row[1+i/8] |= 1 << (i % 8)
		case v.Class == types.BytesClass && len(v.Str) < 8:
			inline := [8]byte{7: 0x80 | byte(len(v.Str))}
			copy(inline[:], v.Str)
			slot = binary.LittleEndian.Uint64(inline[:])
		case v.Class == types.BytesClass:
			slot = outOfLine([]byte(v.Str), (len(v.Str)+7)&^7, uint64(len(v.Str)))
		case t.Kind == types.Decimal && t.Precision > 18:
			digits := bigEndian(v.Int)
			for len(digits) > 1 && int8(digits[0]) == int8(digits[1])>>7 {
				digits = digits[1:]
			}
			slot = outOfLine(digits, 16, uint64(len(digits)))
		case t.IsTimestamp() && t.Precision > 3:
			perMilli := types.Pow10(t.TickDigits() - 3)
			millis, rest := v.Int.FloorDiv(perMilli)
			slot = outOfLine(binary.LittleEndian.AppendUint64(nil, millis.Lo), 8, uint64(rest*1e6/perMilli))
		case t.Kind == types.Float:
			slot = uint64(math.Float32bits(float32(v.Float())))
		default:
			slot = v.Int.Lo << (64 - 8*byteWidth(t)) >> (64 - 8*byteWidth(t))
		}
		binary.LittleEndian.PutUint64(row[header+8*i:], slot)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(values))), row...)
}

// byteWidth returns the size in which Java holds a value of a fixed-size type.
func byteWidth(t types.Type) int {
	switch t.Kind {
	case types.Boolean, types.TinyInt:
		return 1
	case types.SmallInt:
		return 2
	case types.Int, types.Date, types.Time, types.Float:
		return 4
	}
	return 8
}

func bigEndian(n types.Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(n.Hi)), n.Lo)
}
