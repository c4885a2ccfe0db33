package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Compression is a codec and its effort. The zero value compresses nothing.
type Compression struct {
	codec format.CompressionCodec
	level zstd.EncoderLevel
}

// Snappy is the codec that every reader has.
var Snappy = Compression{codec: format.Snappy}

// ParseCompression reads a value of file.compression. Only zstd uses the level.
func ParseCompression(name string, level int) (Compression, error) {
	c := Compression{level: zstd.EncoderLevelFromZstd(level)}
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "none", "uncompressed":
	case "zstd":
		c.codec = format.Zstd
	case "snappy":
		c.codec = format.Snappy
	case "gzip":
		c.codec = format.Gzip
	case "brotli":
		c.codec = format.Brotli
	case "lz4":
		c.codec = format.Lz4
	case "lz4_raw":
		c.codec = format.Lz4Raw
	default:
		return c, fmt.Errorf("writing Parquet with the compression %q %w", name, errUnsupported)
	}
	return c, nil
}

func (c Compression) favoursSpeed() bool {
	return c.codec == format.Zstd && c.level == zstd.SpeedFastest
}

// zstdEncoders holds idle encoders by level, so that there are only as many as run at once.
var zstdEncoders [zstd.SpeedBestCompression + 1]sync.Pool

// compress returns src compressed, in the memory of the empty dst if that is large enough.
func (c Compression) compress(dst, src []byte) ([]byte, error) {
	switch c.codec {
	case format.Zstd:
		return compressZstd(dst, src, c.level)
	case format.Snappy:
		return s2.EncodeSnappy(dst[:cap(dst)], src), nil
	case format.Gzip:
		out := bytes.NewBuffer(dst)
		return compressStream(out, gzip.NewWriter(out), src)
	case format.Brotli:
		out := bytes.NewBuffer(dst)
		return compressStream(out, brotli.NewWriterLevel(out, 1), src)
	case format.Lz4Raw:
		return appendLz4(dst, src)
	case format.Lz4:
		return appendHadoopLz4(dst, src)
	default:
		return append(dst, src...), nil
	}
}

func compressZstd(dst, src []byte, level zstd.EncoderLevel) (_ []byte, err error) {
	encoder, ok := zstdEncoders[level].Get().(*zstd.Encoder)
	if !ok {
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(maxPageBytes), zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdEncoders[level].Put(encoder)
	return encoder.EncodeAll(src, dst), nil
}

func compressStream(out *bytes.Buffer, stream io.WriteCloser, src []byte) ([]byte, error) {
	_, err := stream.Write(src)
	if err == nil {
		err = stream.Close()
	}
	return out.Bytes(), err
}

func appendLz4(dst, src []byte) ([]byte, error) {
	longer, room := extend(dst, lz4.CompressBlockBound(len(src)))
	n, err := lz4.CompressBlock(src, room, nil)
	return longer[:len(dst)+n], err
}

// appendHadoopLz4 is the reverse of [decompressHadoop]. Its blocks fit Hadoop's buffer.
func appendHadoopLz4(dst, src []byte) (_ []byte, err error) {
	for block := range slices.Chunk(src, 128<<10) {
		dst = binary.BigEndian.AppendUint64(dst, uint64(len(block))<<32)
		start := len(dst)
		if dst, err = appendLz4(dst, block); err != nil {
			return nil, err
		}
		binary.BigEndian.PutUint32(dst[start-lengthSize:], uint32(len(dst)-start))
	}
	return dst, nil
}
