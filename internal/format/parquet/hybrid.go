package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"

	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// lanes is how many values a bit-packed group has.
	lanes = 8
	// shortRun is the room that decodeShortRuns needs beyond a run, of which it writes whole blocks.
	shortRun = 4 * lanes
)

var errShortPage = errors.New("a page ends before its values do")

// decodeHybrid fills dst from runs of width-bit values. A run starts with a varint: an odd one counts bit-packed
// groups of eight, an even one the repeats of the value that follows. src must be followed by [slack].
func decodeHybrid(dst []int32, src []byte, width uint) error {
	if width > 32 {
		return errors.New("a page has values wider than 32 bits")
	}
	for len(dst) > 0 {
		if len(dst) >= shortRun {
			filled, used := decodeShortRuns(dst, src, width)
			if dst, src = dst[filled:], src[used:]; len(dst) == 0 {
				break
			}
		}
		next, ok := nextRun(src, width, len(dst))
		if !ok {
			return errShortPage
		}
		if src = src[next.start:]; next.packed && width > 0 {
			bitpack.Unpack(dst[:next.count], src, width)
		} else {
			vector.Fill(dst[:next.count], int32(uint64(binary.LittleEndian.Uint32(src[:4]))&(1<<(8*next.size)-1)))
		}
		dst, src = dst[next.count:], src[next.size:]
	}
	return nil
}

// run is count values in size bytes, which follow a header of start bytes.
type run struct {
	start, size, count int
	packed             bool
}

// nextRun describes the first run of src, cut to at most n values.
func nextRun(src []byte, width uint, n int) (r run, ok bool) {
	header, used := binary.Uvarint(src)
	if used <= 0 || header > 1<<32 {
		return r, false
	}
	r = run{start: used, size: int(width+7) / 8, count: min(int(header>>1), n), packed: header&1 == 1}
	if r.packed {
		r.count = min(8*int(header>>1), n)
		r.size = (r.count*int(width) + 7) / 8
	}
	return r, r.size <= len(src)-used
}

// holdsHybrid reports whether src has runs of n values, so that a damaged count is caught before memory is taken for it.
func holdsHybrid(src []byte, width uint, n int) bool {
	for n > 0 {
		next, ok := nextRun(src, width, n)
		if !ok {
			return false
		}
		n, src = n-next.count, src[next.start+next.size:]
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
