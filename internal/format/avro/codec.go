package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/ulikunitz/xz"

	"github.com/tarnlake/tarn/internal/format"
)

// maxBlockSize bounds a block once it is decompressed. Writers aim for 64 KB.
const maxBlockSize = format.MaxBlock

func codecNamed(name string) (format.Codec, error) {
	switch name {
	case "", "null":
		return format.Uncompressed, nil
	case "zstandard":
		return format.Zstd, nil
	case "snappy":
		return decompressSnappy, nil
	case "deflate":
		return format.Deflate, nil
	case "bzip2":
		return decompressBzip2, nil
	case "xz":
		return decompressXZ, nil
	default:
		return nil, fmt.Errorf("the Avro codec %q is not supported", name)
	}
}

func decompressSnappy(dst, src []byte, limit int) ([]byte, error) {
	if len(src) < crc32.Size {
		return nil, io.ErrUnexpectedEOF
	}
	src, checksum := src[:len(src)-crc32.Size], src[len(src)-crc32.Size:]
	dst, err := format.Snappy(dst, src, limit)
	if err == nil && crc32.ChecksumIEEE(dst) != binary.BigEndian.Uint32(checksum) {
		err = errors.New("a block's checksum is wrong")
	}
	return dst, err
}

func decompressBzip2(dst, src []byte, limit int) ([]byte, error) {
	return format.Drain(dst, bzip2.NewReader(bytes.NewReader(src)), limit)
}

// decompressXZ leaves the size of the window to the library: the header that states it has a checksum.
func decompressXZ(dst, src []byte, limit int) ([]byte, error) {
	reader, err := xz.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	return format.Drain(dst, reader, limit)
}
