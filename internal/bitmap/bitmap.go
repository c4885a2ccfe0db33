// Package bitmap reads and writes the Roaring bitmaps in files.
//
// The library trusts what it reads, and its own Validate is quadratic in a container's runs, so the portable form is
// checked here in one pass:
//
//	| cookie, count | which containers are runs | key and cardinality - 1 of each | offsets | containers |
package bitmap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	cookieWithoutRuns = 12346
	cookieWithRuns    = 12347
	// With runs, offsets are stored only from this many containers on.
	offsetThreshold = 4
	maxArray        = 4096
	bitsetSize      = 8192
)

var errDamaged = errors.New("a Roaring bitmap is damaged")

// Decode returns a copy of the bitmap that data starts with, and its size in bytes.
func Decode(data []byte) (*roaring.Bitmap, int, error) {
	size, ok := measure(data)
	if !ok {
		return nil, 0, errDamaged
	}
	decoded := roaring.New()
	if _, err := decoded.ReadFrom(bytes.NewReader(data[:size])); err != nil {
		return nil, 0, errDamaged
	}
	return decoded, size, nil
}

func word(data []byte, i int) int { return int(binary.LittleEndian.Uint16(data[2*i:])) }

func measure(data []byte) (size int, ok bool) {
	if len(data) < 8 {
		return 0, false
	}
	hasRuns := word(data, 0) == cookieWithRuns
	count, keys := int(binary.LittleEndian.Uint32(data[4:])), 8
	if hasRuns {
		count = word(data, 1) + 1
		keys = 4 + (count+7)/8
	} else if word(data, 0) != cookieWithoutRuns || count < 0 || count > 1<<16 {
		return 0, false
	}
	if size = keys + 4*count; !hasRuns || count >= offsetThreshold {
		size += 4 * count
	}
	if size > len(data) {
		return 0, false
	}
	for i := range count {
		if i > 0 && word(data[keys:], 2*i) <= word(data[keys:], 2*i-2) {
			return 0, false
		}
		cardinality, container := word(data[keys:], 2*i+1)+1, measureBitset
		if hasRuns && data[4+i/8]>>(i%8)&1 != 0 {
			container = measureRuns
		} else if cardinality <= maxArray {
			container = measureArray
		}
		n, ok := container(data[size:], cardinality)
		if !ok {
			return 0, false
		}
		size += n
	}
	return size, true
}

func measureArray(data []byte, cardinality int) (int, bool) {
	if len(data) < 2*cardinality {
		return 0, false
	}
	for i := 1; i < cardinality; i++ {
		if word(data, i) <= word(data, i-1) {
			return 0, false
		}
	}
	return 2 * cardinality, true
}

func measureBitset(data []byte, cardinality int) (int, bool) {
	if len(data) < bitsetSize {
		return 0, false
	}
	for i := 0; i < bitsetSize; i += 8 {
		cardinality -= bits.OnesCount64(binary.LittleEndian.Uint64(data[i:]))
	}
	return bitsetSize, cardinality == 0
}

// measureRuns reads a count, and then the start and the length - 1 of each run.
func measureRuns(data []byte, cardinality int) (int, bool) {
	if len(data) < 2 || len(data) < 2+4*word(data, 0) {
		return 0, false
	}
	runs, last := word(data, 0), -1
	for i := range runs {
		start, more := word(data, 1+2*i), word(data, 2+2*i)
		if start <= last {
			return 0, false
		}
		last, cardinality = start+more, cardinality-more-1
	}
	return 2 + 4*runs, cardinality == 0 && last <= math.MaxUint16
}

// Append appends the portable form of b, with runs where they are shorter. It does not change b.
func Append(dst []byte, b *roaring.Bitmap) []byte {
	b = b.Clone()
	b.RunOptimize()
	out := bytes.NewBuffer(dst)
	_, _ = b.WriteTo(out) // A buffer takes all that it is given.
	return out.Bytes()
}
