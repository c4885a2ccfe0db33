package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"github.com/parquet-go/bitpack"

	"github.com/tarnlake/tarn/internal/vector"
)

// The library's delta decoders allocate, and copy in assembly, by counts and lengths that they do not check.

var errBadDeltas = errors.New("a page has impossible deltas")

// decodeDeltas fills dst and returns the bytes that follow. src must be followed by [slack].
//
//	block size | miniblocks in a block | count | first value | blocks: least delta, a width per miniblock, miniblocks
func decodeDeltas[T int32 | int64](dst []T, src []byte) ([]byte, error) {
	var header [4]uint64
	for i := range header {
		var used int
		if header[i], used = binary.Uvarint(src); used <= 0 {
			return nil, errShortPage
		}
		src = src[used:]
	}
	blockSize, miniblocks, count := header[0], header[1], header[2]
	if count != uint64(len(dst)) || count == 0 || blockSize > maxPageRows || miniblocks == 0 || miniblocks > blockSize ||
		blockSize%(8*miniblocks) != 0 {
		return nil, errBadDeltas
	}
	last, perMiniblock := T(header[3]>>1)^-T(header[3]&1), int(blockSize/miniblocks)
	for dst[0], dst = last, dst[1:]; len(dst) > 0; {
		least, used := binary.Varint(src)
		if used <= 0 || len(src)-used < int(miniblocks) {
			return nil, errShortPage
		}
		widths := src[used:][:miniblocks]
		// The last block has widths, which may be anything, for miniblocks that it lacks.
		for src = src[used+len(widths):]; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			values, width := dst[:min(perMiniblock, len(dst))], int(widths[0])
			switch {
			case width > 8*int(unsafe.Sizeof(last)):
				return nil, errBadDeltas
			case len(values)*width > 8*len(src):
				return nil, errShortPage
			case width == 0:
				clear(values)
			default:
				bitpack.Unpack(values, src, uint(width))
			}
			last = accumulate(values, last, T(least))
			dst, src = dst[len(values):], src[min(perMiniblock*width/8, len(src)):]
		}
	}
	return src, nil
}

// accumulate turns deltas, each less the least one, into the values that follow last. It returns the last of them.
func accumulate[T int32 | int64](values []T, last, least T) T {
	for ; len(values) >= 8; values = values[8:] {
		v := (*[8]T)(values)
		a := last + (v[0] + least)
		b := a + (v[1] + least)
		c := b + (v[2] + least)
		d := c + (v[3] + least)
		v[0], v[1], v[2], v[3] = a, b, c, d
		a = d + (v[4] + least)
		b = a + (v[5] + least)
		c = b + (v[6] + least)
		last = c + (v[7] + least)
		v[4], v[5], v[6], v[7] = a, b, c, last
	}
	for i, delta := range values {
		last += delta + least
		values[i] = last
	}
	return last
}

// lengthStrings decodes n lengths, as deltas, and then all strings end to end.
func (d *valueDecoder) lengthStrings(data []byte, n int) (err error) {
	d.lengths = vector.Resize(d.lengths, n)
	if data, err = decodeDeltas(d.lengths, data); err != nil {
		return err
	}
	d.raw.Reset(vector.Bytes, n)
	d.raw.Heap = data
	spans, offset := vector.Values[vector.Span](&d.raw), 0
	for i, length := range d.lengths {
		if length < 0 || int(length) > len(data)-offset {
			return errShortPage
		} else if length > vector.MaxSpan {
			return errLongValue
		}
		spans[i] = vector.NewSpan(offset, int(length))
		offset += int(length)
	}
	return nil
}

// prefixStrings decodes how much of the one before each of n strings shares, and then the rests. It lays the strings
// end to end in the heap.
func (d *valueDecoder) prefixStrings(data []byte, n int) (err error) {
	d.prefixes = vector.Resize(d.prefixes, n)
	if data, err = decodeDeltas(d.prefixes, data); err != nil {
		return err
	}
	if err := d.lengthStrings(data, n); err != nil {
		return err
	}
	total, length := 0, 0
	for i, prefix := range d.prefixes {
		if prefix < 0 || int(prefix) > length {
			return errBadDeltas
		}
		length = int(prefix) + int(d.lengths[i])
		if total += length; length > vector.MaxSpan || total > math.MaxInt32 {
			return errLongValue
		}
	}
	heap, spans, previous := vector.Resize(d.bytes, total)[:0], vector.Values[vector.Span](&d.raw), 0
	for i, prefix := range d.prefixes {
		start := len(heap)
		heap = append(append(heap, heap[previous:][:prefix]...), spans[i].In(d.raw.Heap)...)
		spans[i], previous = vector.NewSpan(start, len(heap)-start), start
	}
	d.bytes, d.raw.Heap = heap, heap
	return nil
}
