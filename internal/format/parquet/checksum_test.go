package parquet

import (
	"bytes"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// WithoutChecksums returns a file of ours in which each page's checksum is zero, spelled in as many bytes as before.
func WithoutChecksums(data []byte) []byte {
	const nextInt32 = 0x15 // How Thrift starts each of a header's first four fields. The checksum is the last of them.
	data = slices.Clone(data)
	for at := len(magic); data[at] == nextInt32; {
		var header format.PageHeader
		used, err := decodeThrift(data[at:], &header)
		if err != nil || header.CRC == 0 {
			break
		}
		number, size := data[at:], 0
		for range 4 {
			number = number[size+1:]
			size = 1 + slices.IndexFunc(number, func(b byte) bool { return b < 0x80 })
		}
		copy(number, append(bytes.Repeat([]byte{0x80}, size-1), 0))
		at += used + int(header.CompressedPageSize)
	}
	return data
}
