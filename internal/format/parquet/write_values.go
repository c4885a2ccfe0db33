package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	lengthSize = 4
	// minRun is the shortest run of equal codes that is not left packed, which decodes faster.
	minRun = 32
	// Larger blocks of deltas than the usual 128 take fewer calls to pack and unpack.
	miniblockSize, miniblocks = 128, 4
)

// plainSize returns the bytes that a flat vector takes in the plain encoding. Strings must fill its heap.
func (s storedType) plainSize(v *vector.Vector) int {
	switch {
	case v.Len == 0:
		return 0
	case s.physical == format.Boolean:
		return (v.Len + 7) / 8
	case s.physical != format.ByteArray:
		return v.Len * s.size
	}
	return lengthSize*v.Len + len(v.Heap)
}

// extend lengthens dst by n bytes of arbitrary content, and returns them too. [slack] follows them.
func extend(dst []byte, n int) (longer, added []byte) {
	longer = slices.Grow(dst, n+slack)[:len(dst)+n]
	return longer, longer[len(dst):]
}

// appendValues encodes a flat vector.
func (w *workspace) appendValues(dst []byte, s storedType, encoding format.Encoding, v *vector.Vector) []byte {
	switch {
	case v.Len == 0:
		return dst
	case encoding == format.DeltaBinaryPacked && s.physical == format.Int32:
		return appendDeltas(dst, vector.Values[int32](v.As(vector.Int32, &w.converted)), &w.deltas32)
	case encoding == format.DeltaBinaryPacked:
		return appendDeltas(dst, vector.Values[int64](v.As(vector.Int64, &w.converted)), &w.deltas64)
	default:
		return s.appendPlain(dst, v, &w.converted)
	}
}

func (s storedType) appendPlain(dst []byte, v, scratch *vector.Vector) []byte {
	switch s.physical {
	case format.Boolean:
		var packed []byte
		dst, packed = extend(dst, (v.Len+7)/8)
		clear(packed)
		for i, b := range vector.Values[int8](v.As(vector.Int8, scratch)) {
			packed[i>>3] |= byte(vector.Bit(b != 0)) << (i & 7)
		}
	case format.Int32:
		dst = append(dst, v.As(vector.Int32, scratch).Data()...)
	case format.Int64:
		dst = append(dst, v.As(vector.Int64, scratch).Data()...)
	case format.Double:
		dst = append(dst, v.Data()...)
	case format.Float:
		for _, f := range vector.Values[float64](v) {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
		}
	case format.ByteArray:
		for _, span := range vector.Values[vector.Span](v) {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(span.Len())), span.In(v.Heap)...)
		}
	case format.Int96:
		for _, n := range vector.Values[types.Int128](v.As(vector.Int128, scratch)) {
			days, nanos := n.FloorDiv(types.SecondsPerDay * 1e9)
			dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, uint64(nanos)), uint32(days.Lo+julianEpoch))
		}
	default:
		var full [16]byte
		for _, n := range vector.Values[types.Int128](v.As(vector.Int128, scratch)) {
			binary.BigEndian.PutUint64(full[:], uint64(n.Hi))
			binary.BigEndian.PutUint64(full[8:], n.Lo)
			dst = append(dst, full[len(full)-s.size:]...)
		}
	}
	return dst
}

// codeWidth returns the bits of a code among some entries.
func codeWidth(entries int) int { return bits.Len(uint(max(entries-1, 1))) }

// appendHybrid is the reverse of [decodeHybrid].
func appendHybrid(dst []byte, values []int32, width int) []byte {
	packed := 0 // Values to pack come in groups of eight, so a run can only start after a group.
	for packed+minRun <= len(values) {
		rest, run := values[packed:], 1
		if rest[0] == rest[minRun-1] {
			for run < len(rest) && rest[run] == rest[0] {
				run++
			}
		}
		if run < minRun {
			packed += 8
			continue
		}
		dst = appendRun(appendGroups(dst, values[:packed], width), rest[0], run, width)
		values, packed = rest[run:], 0
	}
	return appendGroups(dst, values, width)
}

func appendRun(dst []byte, value int32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, uint32(value))[:len(dst)+(width+7)/8]
}

func appendGroups(dst []byte, values []int32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + 7) / 8
	return appendPacked(binary.AppendUvarint(dst, uint64(groups)<<1|1), values, 8*groups, width)
}

// appendPacked packs values, and zeros up to a count that is a multiple of eight.
func appendPacked[T int32 | int64](dst []byte, values []T, count, width int) []byte {
	if width == 0 {
		return dst
	}
	dst, packed := extend(dst, count*width/8)
	clear(packed[len(values)*width/8:])
	bitpack.Pack(packed[:len(packed)+slack], values, uint(width))
	return dst
}

// appendDeltas is the reverse of [decodeDeltas]. The differences between values must not overflow.
func appendDeltas[T int32 | int64](dst []byte, values []T, scratch *[]T) []byte {
	for _, n := range [...]int{miniblockSize * miniblocks, miniblocks, len(values)} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	dst = binary.AppendVarint(dst, int64(values[0]))
	for len(values) > 1 {
		*scratch = vector.Resize(*scratch, min(miniblockSize*miniblocks, len(values)-1))
		deltas := *scratch
		earlier, later := values[:len(deltas)], values[1:][:len(deltas)]
		for i := range deltas {
			deltas[i] = later[i] - earlier[i]
		}
		least, _ := vector.Bounds(deltas)
		dst = binary.AppendVarint(dst, int64(least))
		widths := len(dst)
		dst, values = append(dst, make([]byte, miniblocks)...), values[len(deltas):]
		for miniblock := range slices.Chunk(deltas, miniblockSize) {
			var all T
			for i := range miniblock {
				miniblock[i] -= least
				all |= miniblock[i]
			}
			width := bits.Len64(uint64(all))
			dst[widths] = byte(width)
			dst, widths = appendPacked(dst, miniblock, miniblockSize, width), widths+1
		}
	}
	return dst
}
