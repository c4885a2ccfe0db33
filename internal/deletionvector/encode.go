package deletionvector

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/bitmap"
)

const fileVersion = 1

// NewFile returns an index file without records.
func NewFile() []byte { return []byte{fileVersion} }

// Append adds a record to an index file, in the 64-bit form if wide. It returns the length that the index manifest
// gives the record, whose offset is the old length of file.
func Append(file []byte, deleted *roaring.Bitmap, wide bool) (longer []byte, recorded int64) {
	start := len(file) + wordSize
	file = append(file, make([]byte, wordSize)...)
	switch {
	case !wide:
		file = bitmap.Append(binary.BigEndian.AppendUint32(file, magic32), deleted)
	case deleted.IsEmpty():
		file = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(file, magic64), 0)
	default:
		file = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(file, magic64), 1)
		file = bitmap.Append(binary.LittleEndian.AppendUint32(file, 0), deleted)
	}
	body := file[start:]
	binary.BigEndian.PutUint32(file[start-wordSize:], uint32(len(body)))
	if recorded = int64(len(body)); wide {
		recorded = RecordLength(recorded)
	}
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(body)), recorded
}
