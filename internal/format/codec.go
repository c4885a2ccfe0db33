package format

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// MaxBlock is the highest limit that a [Codec] takes.
const MaxBlock = 64 << 20

// Codec decompresses a block that may hold up to limit bytes, into dst's memory if that is large enough.
type Codec func(dst, src []byte, limit int) ([]byte, error)

func tooLarge(limit int) error { return fmt.Errorf("a block is larger than %d bytes", limit) }

// Uncompressed is the [Codec] that copies.
func Uncompressed(dst, src []byte, _ int) ([]byte, error) { return append(dst[:0], src...), nil }

// zstdDecoders gives a goroutine back the decoder that it has warmed up; one shared decoder would rotate through a
// set of tables per core.
var zstdDecoders sync.Pool

// Zstd is a [Codec].
func Zstd(dst, src []byte, limit int) (_ []byte, err error) {
	const room = 128 << 10 // Beyond a block, it lets the library use its faster copies.
	var header zstd.Header
	if header.Decode(src) == nil && header.HasFCS {
		if header.FrameContentSize > uint64(limit) {
			return nil, tooLarge(limit)
		}
		size := int(header.FrameContentSize)
		dst = slices.Grow(dst[:0], size+min(size, room))
	}
	decoder, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		if decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBlock)); err != nil {
			return nil, err
		}
	}
	defer zstdDecoders.Put(decoder)
	if dst, err = decoder.DecodeAll(src, dst[:0]); len(dst) > limit {
		return nil, tooLarge(limit)
	}
	return dst, err
}

// Snappy is a [Codec].
func Snappy(dst, src []byte, limit int) ([]byte, error) {
	if size, _ := snappy.DecodedLen(src); size > limit {
		return nil, tooLarge(limit)
	}
	return snappy.Decode(dst[:cap(dst)], src)
}

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// Deflate is the [Codec] for zlib's blocks without their header.
func Deflate(dst, src []byte, limit int) ([]byte, error) {
	inflater := inflaters.Get().(io.Reader)
	defer inflaters.Put(inflater)
	if err := inflater.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
		return nil, err
	}
	return Drain(dst, inflater, limit)
}

// Drain makes a [Codec] of a reader that decompresses.
func Drain(dst []byte, src io.Reader, limit int) ([]byte, error) {
	buffer := bytes.NewBuffer(dst[:0])
	size, err := buffer.ReadFrom(io.LimitReader(src, int64(limit)+1))
	if size > int64(limit) {
		return nil, tooLarge(limit)
	}
	return buffer.Bytes(), err
}
