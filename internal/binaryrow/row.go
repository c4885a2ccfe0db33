// Package binaryrow reads and writes Paimon's BinaryRow, the form of partitions, keys and statistics in manifests, and
// computes the bucket of a key, which hashes that form.
//
//	| field count | row kind, NULL bits | one slot per field | variable data |
//	  4 bytes, BE   padded to 8 bytes     8 bytes each, LE     each item padded to 8 bytes
//
// A slot holds a number, up to 7 bytes of a string, or the length (low word) and offset (high word) of variable
// data. Offsets count from the row kind.
package binaryrow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/tarnlake/tarn/internal/types"
)

const (
	prefixSize = 4
	slotSize   = 8
	// inlineMark is set in the last byte of a slot that holds a string itself. The rest of that byte is the length.
	inlineMark      = 0x80
	wideDecimalSize = 16
	nanosPerMilli   = 1_000_000
)

var errDamaged = errors.New("a binary row is damaged")

func headerSize(fields int) int { return (fields + 71) / 64 * 8 }

// Wide decimals and timestamps do not fit in their slot.
func isWideDecimal(t types.Type) bool   { return t.Kind == types.Decimal && t.Precision > 18 }
func isWideTimestamp(t types.Type) bool { return t.IsTimestamp() && t.Precision > 3 }

// Decode returns all values of a serialised row.
func Decode(serialised []byte, fields []types.Type) ([]types.Value, error) {
	_, count, err := open(serialised)
	if err != nil {
		return nil, err
	}
	if count != len(fields) {
		return nil, fmt.Errorf("%w: it has %d fields, not %d", errDamaged, count, len(fields))
	}
	values := make([]types.Value, count)
	for i, t := range fields {
		if values[i], err = Field(serialised, i, t); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func open(serialised []byte) (row []byte, fields int, err error) {
	if len(serialised) < prefixSize {
		return nil, 0, errDamaged
	}
	row, fields = serialised[prefixSize:], int(binary.BigEndian.Uint32(serialised))
	if fields < 0 || fields > len(row) || headerSize(fields)+fields*slotSize > len(row) {
		return nil, 0, errDamaged
	}
	return row, fields, nil
}

// Field returns field i of a serialised row.
func Field(serialised []byte, i int, t types.Type) (types.Value, error) {
	row, count, err := open(serialised)
	if err != nil {
		return types.Value{}, err
	}
	if i < 0 || i >= count {
		return types.Value{}, errDamaged
	}
	if row[1+i/8]>>(i%8)&1 != 0 {
		return types.Value{}, nil
	}
	slot := row[headerSize(count)+i*slotSize:][:slotSize]
	word := binary.LittleEndian.Uint64(slot)
	switch {
	case t.Class() == types.BytesClass:
		return decodeBytes(row, slot)
	case isWideDecimal(t):
		data, ok := variable(row, word>>32, word&math.MaxUint32)
		if !ok || len(data) > wideDecimalSize {
			return types.Value{}, errDamaged
		}
		return types.WideValue(types.FromBigEndian(data)), nil
	case isWideTimestamp(t):
		return decodeTimestamp(row, word, t)
	default:
		return decodeSlot(word, t)
	}
}

func decodeSlot(word uint64, t types.Type) (types.Value, error) {
	switch t.Kind {
	case types.Boolean:
		return types.BoolValue(byte(word) != 0), nil
	case types.TinyInt:
		return types.IntValue(int64(int8(word))), nil
	case types.SmallInt:
		return types.IntValue(int64(int16(word))), nil
	case types.Int, types.Date, types.Time:
		return types.IntValue(int64(int32(word))), nil
	case types.BigInt, types.Decimal, types.Timestamp, types.TimestampLTZ:
		return types.IntValue(int64(word)), nil
	case types.Float:
		return types.FloatValue(float64(math.Float32frombits(uint32(word)))), nil
	case types.Double:
		return types.FloatValue(math.Float64frombits(word)), nil
	default:
		return types.Value{}, fmt.Errorf("a value of type %s cannot be read from a binary row", t)
	}
}

func decodeBytes(row, slot []byte) (types.Value, error) {
	word := binary.LittleEndian.Uint64(slot)
	data, ok := variable(row, word>>32, word&math.MaxUint32)
	if last := slot[slotSize-1]; last&inlineMark != 0 {
		data, ok = variable(slot[:slotSize-1], 0, uint64(last&^inlineMark))
	}
	if !ok {
		return types.Value{}, errDamaged
	}
	return types.BytesValue(string(data)), nil
}

// decodeTimestamp joins the milliseconds, which are variable data, and the nanoseconds in the slot's low word.
func decodeTimestamp(row []byte, word uint64, t types.Type) (types.Value, error) {
	data, ok := variable(row, word>>32, 8)
	nanos := int64(uint32(word))
	if !ok || nanos >= nanosPerMilli {
		return types.Value{}, errDamaged
	}
	ticksPerMilli := types.Pow10(t.TickDigits() - 3)
	ticks, _ := types.Wide(int64(binary.LittleEndian.Uint64(data))).Mul(types.Wide(ticksPerMilli))
	return types.WideValue(ticks.Add(types.Wide(nanos / (nanosPerMilli / ticksPerMilli)))), nil
}

func variable(row []byte, offset, length uint64) ([]byte, bool) {
	if offset+length > uint64(len(row)) {
		return nil, false
	}
	return row[offset : offset+length], true
}
