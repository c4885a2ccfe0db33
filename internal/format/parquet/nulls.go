package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// decodeNulls flags the zeros among runs of one-bit levels, and counts the ones. nulls must have room for [lanes] more.
func decodeNulls(nulls []bool, src []byte) (present int, err error) {
	clear(nulls)
	flags, rows := vector.AsBytes(nulls[:len(nulls)+lanes]), len(nulls)
	for row := 0; row < rows; {
		// Scattered NULLs make short runs, with headers of one byte.
		for len(src) > 1 && src[0] < 0x80 && row+8*int(src[0]) <= rows {
			header, first := int(src[0]), src[1]
			if header == 3 {
				binary.LittleEndian.PutUint64(flags[row:], zerosOf(first))
				row, present = row+lanes, present+bits.OnesCount8(first)
			} else if header&1 == 0 && first == 1 {
				row, present = row+header>>1, present+header>>1
			} else {
				break
			}
			src = src[2:]
		}
		if row == rows {
			break
		}
		next, ok := nextRun(src, 1, rows-row)
		if !ok {
			return 0, errShortPage
		}
		switch levels := src[next.start:][:next.size]; {
		case next.packed:
			for i, group := range levels {
				binary.LittleEndian.PutUint64(flags[row+lanes*i:], zerosOf(group))
				present += bits.OnesCount8(group << max(lanes*(i+1)-next.count, 0))
			}
		case levels[0]&1 == 1:
			present += next.count
		default:
			vector.Fill(nulls[row:row+next.count], true)
		}
		row, src = row+next.count, src[next.start+next.size:]
	}
	return present, nil
}

// zerosOf returns a byte for each bit of a group: 1 where that is 0.
func zerosOf(group byte) uint64 {
	const ones, eachOwnBit = 0x0101010101010101, 0x8040201008040201
	return (uint64(^group)*ones&eachOwnBit + 0x7f*ones) >> 7 & ones
}

// spread makes v the values, moved to the rows that are not NULL. A NULL row repeats a neighbour.
func spread(v, values *vector.Vector, nulls []bool) {
	size := 4
	if values.Dict != nil {
		v.ResetCodes(values.Dict, len(nulls))
	} else {
		v.Reset(values.Width, len(nulls))
		v.Heap, size = values.Heap, values.Width.Size()
	}
	switch v.Nulls = nulls; size {
	case 1:
		spreadValues(v.Data(), values.Data(), nulls)
	case 2:
		spreadValues(vector.Cast[int16](v.Data()), vector.Cast[int16](values.Data()), nulls)
	case 4:
		dst, src := vector.Cast[int32](v.Data()), vector.Cast[int32](values.Data())
		filled, used := spreadGroups(dst, src, nulls)
		spreadValues(dst[filled:], src[used:], nulls[filled:])
	case 8:
		spreadValues(vector.Cast[int64](v.Data()), vector.Cast[int64](values.Data()), nulls)
	default:
		spreadValues(vector.Cast[types.Int128](v.Data()), vector.Cast[types.Int128](values.Data()), nulls)
	}
}

// spreadValues needs a value for each row that is not NULL, and at least one.
func spreadValues[T any](dst, src []T, nulls []bool) {
	next, flags := 0, vector.AsBytes(nulls)
	for ; len(flags) >= lanes && next+lanes < len(src); dst, flags = dst[lanes:], flags[lanes:] {
		from, to := (*[lanes]T)(src[next:]), (*[lanes]T)(dst)
		taken := 0
		for i, null := range (*[lanes]byte)(flags) {
			to[i] = from[taken&(lanes-1)]
			taken += int(1 - null)
		}
		next += taken
	}
	for i, null := range flags {
		dst[i] = src[min(next, len(src)-1)]
		next += int(1 - null)
	}
}
