package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// maxBlockSize bounds a block once it is decompressed. Writers aim for 64 KB.
const maxBlockSize = 64 << 20

var errBlockTooLarge = fmt.Errorf("a block is larger than %d MiB", maxBlockSize>>20)

// decompressor decompresses src into dst's memory, if that is large enough. dst is empty.
type decompressor func(dst, src []byte) ([]byte, error)

func decompressorOf(codec string) (decompressor, error) {
	switch codec {
	case "", "null":
		return func(dst, src []byte) ([]byte, error) { return append(dst, src...), nil }, nil
	case "zstandard":
		return decompressZstd, nil
	case "snappy":
		return decompressSnappy, nil
	case "deflate":
		return func(dst, src []byte) ([]byte, error) { return drain(dst, flate.NewReader(bytes.NewReader(src))) }, nil
	case "bzip2":
		return func(dst, src []byte) ([]byte, error) { return drain(dst, bzip2.NewReader(bytes.NewReader(src))) }, nil
	default:
		return nil, fmt.Errorf("the Avro codec %q is not supported", codec)
	}
}

// zstdDecoders gives a goroutine back the decoder that it has warmed up; one shared decoder would rotate through a
// set of tables per core.
var zstdDecoders sync.Pool

func decompressZstd(dst, src []byte) ([]byte, error) {
	decoder, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		if decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlockSize)); err != nil {
			return nil, err
		}
	}
	defer zstdDecoders.Put(decoder)
	return decoder.DecodeAll(src, dst)
}

func decompressSnappy(dst, src []byte) ([]byte, error) {
	if len(src) < crc32.Size {
		return nil, io.ErrUnexpectedEOF
	}
	src, checksum := src[:len(src)-crc32.Size], src[len(src)-crc32.Size:]
	if size, _ := snappy.DecodedLen(src); size > maxBlockSize {
		return nil, errBlockTooLarge
	}
	dst, err := snappy.Decode(dst[:cap(dst)], src)
	if err == nil && crc32.ChecksumIEEE(dst) != binary.BigEndian.Uint32(checksum) {
		err = errors.New("a block's checksum is wrong")
	}
	return dst, err
}

func drain(dst []byte, src io.Reader) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	size, err := buffer.ReadFrom(io.LimitReader(src, maxBlockSize+1))
	if size > maxBlockSize {
		return nil, errBlockTooLarge
	}
	return buffer.Bytes(), err
}
