package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

// plainHybrid decodes runs a bit at a time, for as long as they are whole.
func plainHybrid(src []byte, width, count int) (values []int32) {
	for len(values) < count {
		header, used := binary.Uvarint(src)
		n, packed := int(min(header>>1, 1<<20)), header&1 == 1
		size, step := (width+7)/8, 0
		if packed {
			n, size, step = 8*n, n*width, width
		}
		if used <= 0 || size > len(src)-used {
			break
		}
		for i := range min(n, count-len(values)) {
			var value int32
			for bit := range width {
				at := i*step + bit
				value |= int32(src[used+at/8]>>(at%8)&1) << bit
			}
			values = append(values, value)
		}
		src = src[used+size:]
	}
	return values
}

func FuzzLevels(f *testing.F) {
	f.Add([]byte{1<<1 | 1, 0b10001000, 0b11000110, 0b11111010, 5 << 1, 6}, uint8(6), uint16(13))
	f.Add([]byte{0xFE, 0xFF, 0xFF, 0xFF, 0x0F, 1}, uint8(0), uint16(900))
	f.Add([]byte{0}, uint8(6), uint16(0))
	f.Add(append([]byte{20<<1 | 1}, bytes.Repeat([]byte{0x1B}, 40)...), uint8(2), uint16(160))
	f.Fuzz(func(t *testing.T, runs []byte, deepest uint8, count uint16) {
		most := int32(deepest) + 1
		got, err := appendLevels(nil, padded(runs), most, int(count))
		if err != nil {
			return
		}
		want := plainHybrid(runs, bits.Len32(uint32(most)), int(count))
		if len(got) != int(count) || !slices.Equal(got[:len(want)], want) {
			t.Errorf("got %v, want %d that start with %v", got, count, want)
		}
		if slices.ContainsFunc(got, func(level int32) bool { return level < 0 || level > most }) {
			t.Errorf("%v has a level above %d", got, most)
		}
	})
}

// Hadoop's framing and narrow zstd frames have decoders of our own.
func FuzzDecompress(f *testing.F) {
	library, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<20))
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte{0, 0, 0, 3, 0, 0, 0, 4, 0x30, 'a', 'b', 'c'}, uint16(3), false)
	narrow := bytes.Repeat([]byte{1, 2, 0, 0, 0, 0, 0, 0}, 140)
	f.Add(appendNarrowFrame(nil, narrow, 140, minNarrow), uint16(len(narrow)), true)
	f.Fuzz(func(t *testing.T, src []byte, size uint16, isZstd bool) {
		codec := format.Lz4
		if isZstd {
			codec = format.Zstd
		}
		got, err := decompress(codec, nil, padded(src), int(size))
		if err != nil || size == 0 {
			return
		}
		if len(got) != int(size) {
			t.Errorf("got %d bytes, want %d", len(got), size)
		}
		if want, err := library.DecodeAll(src, nil); isZstd && err == nil && !bytes.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	})
}
