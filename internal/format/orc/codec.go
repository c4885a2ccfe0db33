package orc

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/pierrec/lz4/v4"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/storage"
)

const (
	// A chunk starts with a LE u24: twice its length, plus one if it was left uncompressed.
	chunkHeaderSize = 3
	maxChunkSize    = 1 << 23
	// plainChunkSize is how much of an uncompressed stream is read at a time.
	plainChunkSize = 64 << 10
	// slack is capacity beyond the bytes of a stream, so that decoders may load whole words at their end.
	slack = 64
)

func (f *File) setCodec(number, chunkSize int64) error {
	codecs := []format.Codec{nil, format.Deflate, format.Snappy, decompressLZO, decompressLZ4, format.Zstd, decompressBrotli}
	switch {
	case number >= int64(len(codecs)):
		return fault.Unsupportedf("%s: the ORC codec number %d is not supported", f.Name(), number)
	case number == 0:
		f.chunkSize = plainChunkSize
	case chunkSize > maxChunkSize:
		return f.Damaged("it claims chunks of %d bytes", chunkSize)
	default:
		f.codec, f.chunkSize = codecs[number], int(chunkSize)
	}
	return nil
}

func decompressLZ4(dst, src []byte, limit int) ([]byte, error) {
	const maxExpansion = 255
	limit = min(limit, maxExpansion*len(src))
	dst = slices.Grow(dst[:0], limit+slack)[:limit]
	n, err := lz4.UncompressBlock(src, dst)
	return dst[:max(n, 0)], err
}

func decompressBrotli(dst, src []byte, limit int) ([]byte, error) {
	return format.Drain(dst, brotli.NewReader(bytes.NewReader(src)), limit)
}

// chunkLength reads the header of a chunk in a stream that has that many bytes left, the header's included.
func chunkLength(header []byte, left int64) (length int64, compressed bool, err error) {
	if len(header) >= chunkHeaderSize {
		n := int64(header[0]) | int64(header[1])<<8 | int64(header[2])<<16
		if n>>1 <= left-chunkHeaderSize {
			return n >> 1, n&1 == 0, nil
		}
	}
	return 0, false, fmt.Errorf("a chunk is longer than the %d bytes left of its stream", left)
}

// decompress puts the bytes of a chunk in dst's memory, followed by [slack].
func (f *File) decompress(dst, src []byte, compressed bool) (_ []byte, err error) {
	if !compressed {
		return append(slices.Grow(dst[:0], len(src)+slack), src...), nil
	}
	if dst, err = f.codec(dst, src, f.chunkSize); err != nil {
		return nil, f.Damaged("%w", err)
	}
	return slices.Grow(dst, slack), nil
}

func (f *File) readMessage(ctx context.Context, at storage.Range) ([]byte, error) {
	return f.readWhole(ctx, at, maxMessage)
}

// readWhole returns all of a stream that may hold up to limit bytes, in one request. They must not be changed.
func (f *File) readWhole(ctx context.Context, at storage.Range, limit int) (whole []byte, err error) {
	data, err := f.Read(ctx, at.Offset, at.Length, new([]byte))
	if err != nil || f.codec == nil {
		return data, err
	}
	var chunk []byte
	for len(data) > 0 {
		length, compressed, err := chunkLength(data, int64(len(data)))
		if err != nil {
			return nil, f.Damaged("%w", err)
		}
		if chunk, err = f.decompress(chunk, data[chunkHeaderSize:][:length], compressed); err != nil {
			return nil, err
		}
		if len(whole)+len(chunk) > limit {
			return nil, f.Damaged("the stream at offset %d holds more than %d bytes", at.Offset, limit)
		}
		whole, data = append(whole, chunk...), data[chunkHeaderSize+length:]
	}
	return whole, nil
}
