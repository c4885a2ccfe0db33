package orc

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/tarnlake/tarn/internal/vector"
)

// The second version has four kinds of run, told by the top two bits. All but the first go on with five bits for the
// width of their packed values, and nine for their length less one. Packed values are big-endian.
const (
	repeatRun = iota
	directRun
	patchedRun
	deltaRun
)

var widths = [32]uint8{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

func packedSize(count int, width uint) int { return (count*int(width) + 7) >> 3 }

// bigEndian returns the integer in the first bytes of data, which has room for a word.
func bigEndian(data []byte, size int) uint64 {
	return binary.BigEndian.Uint64(data[:8]) >> ((64 - 8*size) & 63)
}

// appendSecondVersion decodes runs until there are n values. There must be [runRoom] after all but the last of them.
func (r *runs[T]) appendSecondVersion(values []T, n int) []T {
	for len(values) < n && r.err == nil {
		if r.signed && unsafe.Sizeof(T(0)) == 1 {
			count, size := scaleRuns(vector.AsBytes(values[len(values):cap(values)]), r.unread, n-len(values))
			if values, r.unread = values[:len(values)+count], r.unread[size:]; len(values) >= n {
				break
			}
		}
		data := r.peek(2) // No run is shorter.
		if len(data) < 2 {
			r.fail(endsEarly)
			break
		}
		dst := (*[runRoom]T)(values[len(values):cap(values)])
		code, count := data[0], int(data[0]&1)<<8+int(data[1])+1
		switch width := uint(widths[code>>1&31]); code >> 6 {
		case repeatRun:
			count = int(code&7) + 3
			if data, ok := r.take(int(code>>3) + 2); ok {
				v := r.decode(bigEndian(data[1:], len(data)-1))
				dst[0], dst[1], dst[2], dst[3], dst[4], dst[5], dst[6], dst[7], dst[8], dst[9] = v, v, v, v, v, v, v, v, v, v
			}
		case directRun:
			if data, ok := r.take(2 + packedSize(count, width)); ok {
				unpack(dst, count, data[2:], width, r.signed)
			}
		case patchedRun:
			r.patched(dst, count, width)
		default:
			r.delta(dst, count, width)
		}
		values = values[:len(values)+count]
	}
	return values
}

// delta reads a first value and a first step. The sizes of the other steps follow, unless all steps are the same.
func (r *runs[T]) delta(dst *[runRoom]T, count int, width uint) {
	r.unread = r.unread[2:]
	value, step := r.decode(r.varint()), unzigzag(r.varint())
	if width == 1 {
		fillSteps(dst[:count], value, T(step))
		return
	}
	if count < 2 {
		r.fail("a run is shorter than its header")
		return
	}
	data, ok := r.take(packedSize(count-2, width))
	if !ok {
		return
	}
	unpack(dst, count-2, data, width, false)
	sign, next := T(step>>63), value+T(step)
	for i, size := range dst[:count] { // The last two sizes are not in use.
		dst[i], value, next = value, next, next+(size^sign-sign)
	}
}

// patched reads a base, the low bits of what each value adds to it, and the high bits of the few that have any.
func (r *runs[T]) patched(dst *[runRoom]T, count int, width uint) {
	header, ok := r.take(4)
	if !ok {
		return
	}
	baseSize, patchWidth := int(header[2]>>5)+1, uint(widths[header[2]&31])
	gapWidth, patches := uint(header[3]>>5)+1, int(header[3]&31)
	if gapWidth+patchWidth > 64 {
		r.fail("a patch is wider than 64 bits")
		return
	}
	entryWidth := closestWidth(gapWidth + patchWidth)
	data, ok := r.take(baseSize + packedSize(count, width) + packedSize(patches, entryWidth))
	if !ok {
		return
	}
	base := int64(bigEndian(data, baseSize))
	if sign := int64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	unpack(dst, count, data[baseSize:], width, false)
	entries, at := data[baseSize+packedSize(count, width):], 0
	for i := range patches {
		entry := packedAt(entries[:cap(entries)], uint(i)*entryWidth, entryWidth)
		if at += int(min(entry>>patchWidth, maxRun)); at >= count {
			r.fail("a patch lies outside its run")
			return
		}
		dst[at] |= T(entry & (1<<patchWidth - 1) << width)
	}
	for i := range dst[:count] {
		dst[i] += T(base)
	}
}

func closestWidth(width uint) uint {
	code := 0
	for uint(widths[code]) < width {
		code++
	}
	return uint(widths[code])
}

// packedAt returns the value that starts at a bit. Widths beyond 56 are 64, so one word always holds it.
func packedAt(data []byte, bit, width uint) uint64 {
	return binary.BigEndian.Uint64(data[bit>>3:]) << (bit & 7) >> ((64 - width) & 63)
}

// unpack reads count values from data, which is followed by [slack]. It may write some more.
func unpack[T vector.Integer](dst *[runRoom]T, count int, data []byte, width uint, signed bool) {
	data = data[:cap(data)]
	switch {
	case width <= 16 && !signed:
		mask := uint64(1)<<width - 1
		for i, bit := 0, uint(0); i < count; i, bit = i+4, bit+4*width {
			out, word := (*[4]T)(dst[i:]), binary.BigEndian.Uint64(data[bit>>3:])<<(bit&7)
			a := bits.RotateLeft64(word, int(width))
			b := bits.RotateLeft64(a, int(width))
			c := bits.RotateLeft64(b, int(width))
			out[0], out[1], out[2], out[3] = T(a&mask), T(b&mask), T(c&mask), T(bits.RotateLeft64(c, int(width))&mask)
		}
	case width <= 16:
		mask := uint64(1)<<width - 1
		for i, bit := 0, uint(0); i < count; i, bit = i+4, bit+4*width {
			out, word := (*[4]T)(dst[i:]), binary.BigEndian.Uint64(data[bit>>3:])<<(bit&7)
			a := bits.RotateLeft64(word, int(width))
			b := bits.RotateLeft64(a, int(width))
			c := bits.RotateLeft64(b, int(width))
			d := bits.RotateLeft64(c, int(width))
			out[0], out[1], out[2], out[3] = T(unzigzag(a&mask)), T(unzigzag(b&mask)), T(unzigzag(c&mask)), T(unzigzag(d&mask))
		}
	case signed:
		for i := range dst[:count] {
			dst[i] = T(unzigzag(packedAt(data, uint(i)*width, width)))
		}
	default:
		for i := range dst[:count] {
			dst[i] = T(packedAt(data, uint(i)*width, width))
		}
	}
}

// scaleRuns is a short cut for the scales of decimals, whose runs are only a few values long. It decodes signed bytes,
// a word at a time, until it has n or meets another kind of run than those, or the end of src is near.
func scaleRuns(dst, src []byte, n int) (count, size int) {
	const ones, fourBits = 0x0101010101010101, directRun<<6 | 3<<1
	unzigzagBytes := func(word uint64) uint64 { return word>>1&(0x7F*ones) ^ word&ones*0xFF }
	nibbles := func(packed uint64) uint64 {
		word := (packed | packed<<16) & 0x0000FFFF0000FFFF
		word = (word | word<<8) & 0x00FF00FF00FF00FF
		return unzigzagBytes((word>>4 | word<<8) & (0x0F * ones))
	}
	for count < n && len(src)-size >= 2+maxRun/4+8 {
		run, out := (*[2 + maxRun/4 + 8]byte)(src[size:]), (*[runRoom]byte)(dst[count:])
		switch code := run[0]; {
		case code < 8:
			word := unzigzagBytes(uint64(run[1]) * ones)
			binary.LittleEndian.PutUint64(out[:], word)
			binary.LittleEndian.PutUint64(out[8:], word)
			count, size = count+int(code)+3, size+2
		case code == fourBits:
			length := int(run[1]) + 1
			for i := 0; i < length; i += 16 {
				packed := binary.LittleEndian.Uint64(run[2+i/2:])
				binary.LittleEndian.PutUint64(out[i:], nibbles(packed&0xFFFFFFFF))
				binary.LittleEndian.PutUint64(out[i+8:], nibbles(packed>>32))
			}
			count, size = count+length, size+2+(length+1)/2
		case code == deltaRun<<6 && run[2] < 0x80 && run[3] == 0:
			length, word := int(run[1])+1, unzigzagBytes(uint64(run[2])*ones)
			for i := 0; i < length; i += 16 {
				binary.LittleEndian.PutUint64(out[i:], word)
				binary.LittleEndian.PutUint64(out[i+8:], word)
			}
			count, size = count+length, size+4
		default:
			return count, size
		}
	}
	return count, size
}
