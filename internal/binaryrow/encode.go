package binaryrow

import (
	"encoding/binary"
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Encode serialises a row as Java does a key or a partition, byte for byte. A value of a nested type must be NULL.
func Encode(values []types.Value, fields []types.Type) []byte {
	header := headerSize(len(fields))
	out := make([]byte, prefixSize+header+len(fields)*slotSize)
	binary.BigEndian.PutUint32(out, uint32(len(fields)))
	for i, t := range fields {
		if values[i].IsNull() {
			out[prefixSize+1+i/8] |= 1 << (i % 8)
		}
		word, data := layOut(values[i], t)
		if data != nil {
			word |= uint64(len(out)-prefixSize) << 32
			out = append(append(out, data...), make([]byte, -len(data)&7)...)
		}
		binary.LittleEndian.PutUint64(out[prefixSize+header+i*slotSize:], word)
	}
	return out
}

// layOut returns a value's slot, without an offset, and its variable data. A NULL decimal or timestamp keeps its
// space, zeroed.
func layOut(v types.Value, t types.Type) (slot uint64, data []byte) {
	switch {
	case isWideDecimal(t) && v.IsNull():
		return 0, make([]byte, wideDecimalSize)
	case isWideDecimal(t):
		digits, length := shortestBigEndian(v.Int)
		return uint64(length), digits[:]
	case isWideTimestamp(t):
		millis, nanos := splitTimestamp(v.Int, t)
		return nanos, binary.LittleEndian.AppendUint64(nil, millis)
	case v.IsNull():
		return 0, nil
	case t.IsFloat():
		return floatSlot(v.Float(), t), nil
	case t.Class() != types.BytesClass:
		return v.Int.Lo & slotMask(t), nil
	case len(v.Str) < slotSize:
		return inlineSlot([]byte(v.Str)), nil
	default:
		return uint64(len(v.Str)), []byte(v.Str)
	}
}

// slotMask keeps an integer from being sign-extended.
func slotMask(t types.Type) uint64 {
	return uint64(math.MaxUint64) >> (64 - 8*vector.WidthOf(t).Size())
}

func inlineSlot(text []byte) uint64 { return paddedWord(text) | uint64(inlineMark|len(text))<<56 }

func floatSlot(f float64, t types.Type) uint64 {
	if t.Kind == types.Float {
		return uint64(uint32(types.JavaFloatBits(f, t)))
	}
	return uint64(types.JavaFloatBits(f, t))
}
