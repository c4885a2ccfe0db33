package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const (
	// slack follows every decompressed page, so that decoders may read and write whole words at its end.
	slack = 64
	// zstdBlock is the room that the library wants beyond a page to use its faster copies.
	zstdBlock = 128 << 10
	// maxExpansion is above what any codec achieves on real pages. It stops a damaged size before it is allocated.
	maxExpansion = 1 << 15
)

var errUnsupported = errors.New("is not supported")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil,
		zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(false))
})

// decompress appends size bytes to dst.
func decompress(codec format.CompressionCodec, dst, src []byte, size int) ([]byte, error) {
	if size < 0 || size > 1<<20+maxExpansion*len(src) {
		return nil, fmt.Errorf("a page of %d bytes claims to hold %d", len(src), size)
	}
	start := len(dst)
	needed := start + size + slack
	if codec == format.Zstd && size > zstdBlock/2 && size > 2*len(src) {
		needed += zstdBlock
	}
	if cap(dst) < needed {
		dst = append(make([]byte, 0, needed+size/8), dst...)
	}
	dst = dst[:start+size]
	if size == 0 {
		return dst, nil
	}
	n, err := decompressInto(codec, dst[start:], src)
	if err == nil && n != size {
		err = fmt.Errorf("a page holds %d bytes instead of %d", n, size)
	}
	return dst, err
}

func decompressInto(codec format.CompressionCodec, dst, src []byte) (int, error) {
	switch codec {
	case format.Uncompressed:
		copy(dst, src)
		return len(src), nil
	case format.Zstd:
		if decodeNarrowFrame(dst, src) {
			return len(dst), nil
		}
		decoder, err := zstdDecoder()
		if err != nil {
			return 0, err
		}
		out, err := decoder.DecodeAll(src, dst[:0])
		if len(out) > 0 && &out[0] != &dst[0] {
			copy(dst, out)
		}
		return len(out), err
	case format.Snappy:
		if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
			return n, err
		}
		out, err := snappy.Decode(dst, src)
		return len(out), err
	case format.Gzip:
		reader, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return io.ReadFull(reader, dst)
	case format.Brotli:
		return io.ReadFull(brotli.NewReader(bytes.NewReader(src)), dst)
	case format.Lz4Raw:
		return lz4.UncompressBlock(src, dst)
	case format.Lz4:
		return decompressHadoop(dst, src, lz4.UncompressBlock)
	default:
		return 0, fmt.Errorf("the %s codec %w", codec, errUnsupported)
	}
}

// decompressHadoop reads Hadoop's framing: a block's size (BE i32), then pieces that each follow their length.
func decompressHadoop(dst, src []byte, block func(src, dst []byte) (int, error)) (int, error) {
	done := 0
	for len(src) >= 4 {
		end := done + int(binary.BigEndian.Uint32(src))
		for src = src[4:]; done < end; {
			if len(src) < 4 || int64(binary.BigEndian.Uint32(src)) > int64(len(src)-4) || end > len(dst) {
				return done, io.ErrUnexpectedEOF
			}
			length := int(binary.BigEndian.Uint32(src))
			n, err := block(src[4:4+length], dst[done:end])
			if err != nil {
				return done, err
			}
			done, src = done+n, src[4+length:]
		}
	}
	return done, nil
}
