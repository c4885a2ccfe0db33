package fileindex

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/bitmap"
	"github.com/tarnlake/tarn/internal/vector"
)

// encodeBitmap writes what [searchBitmap] reads.
func encodeBitmap(l *valueList, s spec) []byte {
	count := l.rank()
	places, bitmaps := l.bitmapsByValue()
	out := appendInts([]byte{byte(s.version)}, len(l.ids), count)
	appendPlace := func(dst []byte, place extent) []byte {
		return appendInts(dst, int(place.start), int(place.size))[:len(dst)+4*s.version]
	}
	nulls, places := places[0], places[1:]
	if out = append(out, byte(vector.Bit(nulls.size != 0))); nulls.start < 0 {
		nulls.size = int64(len(bitmap.Append(nil, roaring.BitmapOf(0)))) // Java records it, though it stores no bitmap.
	}
	if nulls.size != 0 {
		out = appendPlace(out, nulls)
	}
	var directory, blocks []byte
	blockCount := 0
	for first := 0; first < count; blockCount++ {
		end := count
		if s.version == 2 {
			end = l.fill(first+1, s.blockSize-4-8-l.valueSize(first), 8)
			directory, blocks = appendInts(l.appendValue(directory, first), len(blocks)), appendInts(blocks, end-first)
		}
		for ; first < end; first++ {
			blocks = appendPlace(l.appendValue(blocks, first), places[first])
		}
	}
	if s.version == 2 {
		out = appendInts(append(appendInts(out, blockCount), directory...), len(blocks))
	}
	return slices.Concat(out, blocks, bitmaps)
}

// fill returns the first rank, from one on, whose value and some extra bytes no longer fit a room.
func (l *valueList) fill(rank, room, extra int) int {
	for ; rank < l.sorted.Len; rank++ {
		if room -= l.valueSize(rank) + extra; room < 0 {
			break
		}
	}
	return rank
}

// bitmapsByValue encodes the rows of NULL and then of each rank, and says where they are. A lone row needs no bitmap.
func (l *valueList) bitmapsByValue() (places []extent, bitmaps []byte) {
	ends := make([]uint32, l.sorted.Len+2)
	for _, rank := range l.ids {
		ends[rank+2]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	rows := make([]uint32, len(l.ids))
	for row, rank := range l.ids {
		rows[ends[rank+1]] = uint32(row)
		ends[rank+1]++
	}
	places = make([]extent, l.sorted.Len+1)
	var start uint32
	for i := range places {
		if of := rows[start:ends[i]]; len(of) == 1 {
			places[i] = extent{start: -1 - int64(of[0]), size: -1}
		} else if len(of) > 1 {
			places[i].start, bitmaps = int64(len(bitmaps)), bitmap.Append(bitmaps, roaring.BitmapOf(of...))
			places[i].size = int64(len(bitmaps)) - places[i].start
		}
		start = ends[i]
	}
	return places, bitmaps
}

// encodeBitSliced writes what [searchBitSliced] reads. The least BIGINT has no magnitude, so it rules the index out.
func encodeBitSliced(l *valueList) []byte {
	l.rank()
	values := vector.Values[int64](&l.sorted)
	if len(values) > 0 && values[0] == math.MinInt64 {
		return nil
	}
	out := appendInts([]byte{1}, len(l.ids))
	for _, negative := range []bool{false, true} {
		inPart := func(rank int) bool { return values[rank] < 0 == negative }
		magnitude := func(rank int) uint64 { return uint64(max(values[rank], -values[rank])) }
		greatest := (len(values) - 1) * vector.Bit(!negative)
		if len(values) == 0 || !inPart(greatest) {
			out = append(out, 0)
			continue
		}
		out = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(out, 1, 1), 0), magnitude(greatest))
		width := bits.Len64(magnitude(greatest))
		out = appendInts(l.appendRows(out, l.mark(inPart)), width)
		for bit := range width {
			out = l.appendRows(out, l.mark(func(rank int) bool { return inPart(rank) && magnitude(rank)>>bit&1 == 1 }))
		}
	}
	return out
}

// encodeRangeBitmap writes what [searchRangeBitmap] reads.
func encodeRangeBitmap(l *valueList, chunkSize int) []byte {
	count := l.rank()
	dictionary := l.encodeChunks(chunkSize)
	head := appendInts(nil, len(l.ids), count)
	if count > 0 {
		head = l.appendValue(l.appendValue(head, 0), count-1)
	}
	width := max(bits.Len64(uint64(count-1)), 1) // Like Java's, it is 64 without values.
	withValue := l.appendRows(nil, l.mark(func(int) bool { return true }))
	table := appendInts([]byte{byte(width)}, len(withValue), 8*width)
	var sliced []byte
	for bit := range width {
		start := len(sliced)
		sliced = l.appendRows(sliced, l.mark(func(rank int) bool { return rank>>bit&1 == 1 }))
		table = appendInts(table, start, len(sliced)-start)
	}
	return slices.Concat(partHeader(appendInts(head, len(dictionary))), dictionary, partHeader(table), withValue, sliced)
}

func partHeader(fields []byte) []byte {
	return append(append(appendInts(nil, 1+len(fields)), 1), fields...)
}

func (l *valueList) encodeChunks(chunkSize int) []byte {
	var offsets, descriptors, keys []byte
	for first := 0; first < l.sorted.Len; {
		end := l.fill(first+1, chunkSize, 0)
		var starts, values []byte
		for rank := first + 1; rank < end; rank++ {
			if l.t.IsString() {
				starts = appendInts(starts, len(values))
			}
			values = l.appendValue(values, rank)
		}
		offsets = appendInts(offsets, len(descriptors))
		descriptors = appendInts(l.appendValue(append(descriptors, 1), first), first, len(keys), end-first-1)
		if l.t.IsString() {
			descriptors = appendInts(descriptors, len(starts), len(values))
		} else {
			descriptors = appendInts(descriptors, len(values), valueWidth(l.t))
		}
		keys, first = append(append(keys, starts...), values...), end
	}
	return slices.Concat(partHeader(appendInts(nil, len(offsets)/4, len(offsets), len(descriptors))), offsets, descriptors, keys)
}
