package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestHandMadeFramesAreZstd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	library, _ := zstdDecoder()
	for _, count := range []int{9, 10, 136, 137, 16393, 16394, 40000} {
		for width := minNarrow; width <= maxNarrow; width++ {
			body, high := make([]byte, random.IntN(20)), random.Uint64()<<(8*width)
			for range count {
				body = binary.LittleEndian.AppendUint64(body, high|random.Uint64N(1<<(8*width)))
			}
			narrow, got := appendNarrowFrame(nil, body, count, width), make([]byte, len(body))
			for _, frame := range [][]byte{narrow, appendRawFrame(nil, body)} {
				if decoded, err := library.DecodeAll(frame, make([]byte, 0, len(body))); err != nil || !bytes.Equal(decoded, body) {
					t.Fatalf("%d integers of %d bytes: %v", count, width, err)
				}
			}
			if !decodeNarrowFrame(got, narrow) || !bytes.Equal(got, body) {
				t.Fatalf("%d integers of %d bytes do not come back", count, width)
			}
			// Whatever the short cut accepts, it reads as the library does.
			for i := range min(len(narrow), 100) {
				narrow[i] ^= 4
				want, err := library.DecodeAll(narrow, make([]byte, 0, len(body)))
				if decodeNarrowFrame(got, narrow[:i]) || decodeNarrowFrame(got, narrow) && (err != nil || !bytes.Equal(got, want)) {
					t.Fatalf("%d integers of %d bytes: damage at byte %d is misread", count, width, i)
				}
				narrow[i] ^= 4
			}
		}
	}
}
