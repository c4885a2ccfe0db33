package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"

	"github.com/tarnlake/tarn/internal/vector"
)

var errShortPage = errors.New("a page ends before its values do")

// decodeHybrid fills dst from runs of width-bit values. A run starts with a varint: an odd one counts bit-packed
// groups of eight, an even one the repeats of the value that follows. src must be followed by [slack].
func decodeHybrid(dst []int32, src []byte, width uint) error {
	if width > 32 {
		return errors.New("a page has values wider than 32 bits")
	}
	for len(dst) > 0 {
		header, used := binary.Uvarint(src)
		if used <= 0 || header > 1<<32 {
			return errShortPage
		}
		src = src[used:]
		count, size := int(header>>1), int(width+7)/8
		if header&1 == 1 {
			count = min(8*count, len(dst))
			size = (count*int(width) + 7) / 8
		}
		if count = min(count, len(dst)); size > len(src) {
			return errShortPage
		}
		if header&1 == 1 && width > 0 {
			bitpack.Unpack(dst[:count], src, width)
		} else {
			vector.Fill(dst[:count], int32(uint64(binary.LittleEndian.Uint32(src[:4]))&(1<<(8*size)-1)))
		}
		dst, src = dst[count:], src[size:]
	}
	return nil
}

// holdsHybrid reports whether src has runs of n values, so that a damaged count is caught before memory is taken for it.
func holdsHybrid(src []byte, width uint, n int) bool {
	for n > 0 {
		header, used := binary.Uvarint(src)
		if used <= 0 || header > 1<<32 {
			return false
		}
		count, size := int(header>>1), int(width+7)/8
		if header&1 == 1 {
			count = min(8*count, n)
			size = (count*int(width) + 7) / 8
		}
		if size > len(src)-used {
			return false
		}
		n, src = n-count, src[used+size:]
	}
	return true
}

// allOnes reports whether one-bit runs are just n ones, as the levels of a page without NULLs are.
func allOnes(src []byte, n int) bool {
	header, used := binary.Uvarint(src)
	return used > 0 && used < len(src) && header&1 == 0 && header>>1 >= uint64(n) && src[used] == 1
}

// cutSized splits off the bytes that follow their own LE length.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
