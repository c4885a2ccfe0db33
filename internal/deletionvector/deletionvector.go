// Package deletionvector encodes and decodes the bitmaps that mark a data file's deleted rows.
//
// An index file is a version byte and then one record per data file:
//
//	| size of magic and bitmap | magic | bitmap | CRC-32 of magic and bitmap |
//	  4 bytes, BE                4 bytes          4 bytes, BE
//
// After the 32-bit magic (big-endian) the bitmap is portable Roaring. After the 64-bit magic (little-endian) it is a
// count of 8 bytes and then, for each high word of 4 bytes, a portable Roaring bitmap of the low words.
package deletionvector

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/bitmap"
)

const (
	magic32  = 1581511376
	magic64  = 1681511377
	wordSize = 4
)

var errTruncated = errors.New("the deletion vector is truncated")

// RecordLength returns the most bytes that a record can take, given the length in the index manifest. That length
// leaves out the size and the checksum of a 32-bit vector, but not those of a 64-bit one.
func RecordLength(recorded int64) int64 { return recorded + 2*wordSize }

// Decode returns the positions of the deleted rows. record may go on past its end, and is not kept.
func Decode(record []byte) (*roaring.Bitmap, error) {
	if len(record) < 3*wordSize {
		return nil, errTruncated
	}
	size := int64(binary.BigEndian.Uint32(record))
	if size < wordSize || RecordLength(size) > int64(len(record)) {
		return nil, fmt.Errorf("%w or damaged: it claims %d bytes, and has %d", errTruncated, RecordLength(size), len(record))
	}
	body := record[wordSize:][:size]
	narrow := binary.BigEndian.Uint32(body) == magic32
	if !narrow && binary.LittleEndian.Uint32(body) != magic64 {
		return nil, fmt.Errorf("the deletion vector has the unknown magic number %X", body[:wordSize])
	}
	if found, stored := crc32.ChecksumIEEE(body), binary.BigEndian.Uint32(record[wordSize+size:]); found != stored {
		return nil, fmt.Errorf("the deletion vector is damaged: its checksum is %08X, not %08X", found, stored)
	}
	if narrow {
		deleted, _, err := bitmap.Decode(body[wordSize:])
		return deleted, err
	}
	return decode64(body[wordSize:])
}

func decode64(data []byte) (*roaring.Bitmap, error) {
	if len(data) < 8 {
		return nil, errTruncated
	}
	count, data := binary.LittleEndian.Uint64(data), data[8:]
	deleted := roaring.New()
	for i := range count {
		if len(data) < wordSize {
			return nil, errTruncated
		}
		low, size, err := bitmap.Decode(data[wordSize:])
		if err != nil {
			return nil, err
		}
		if high := binary.LittleEndian.Uint32(data); i == 0 && high == 0 {
			deleted = low
		} else if !low.IsEmpty() {
			return nil, errors.New("the deletion vector marks rows from position 2^32 on, which is not supported")
		}
		data = data[wordSize+size:]
	}
	return deleted, nil
}
