package avro

import (
	"crypto/rand"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// targetBlockSize is Java's.
const targetBlockSize = 64_000

// Writer builds a container file in memory, compressed with zstd. Its caller appends each record's values in the
// order of the schema, in which every union has null as its first branch.
type Writer struct {
	file, block, compressed []byte
	marker                  [syncSize]byte
	records                 int64
}

// NewWriter starts a file of records that have a schema.
func NewWriter(schema string) *Writer {
	w := &Writer{}
	_, _ = rand.Read(w.marker[:]) // It cannot fail.
	w.Long(2)
	for _, text := range []string{"avro.schema", schema, "avro.codec", "zstandard"} {
		w.Text(text)
	}
	w.Long(0)
	w.file = append(append([]byte(magic), w.block...), w.marker[:]...)
	w.block = w.block[:0]
	return w
}

// Long appends an int or a long.
func (w *Writer) Long(n int64) { w.block = binary.AppendVarint(w.block, n) }

// Bytes appends bytes.
func (w *Writer) Bytes(data []byte) {
	w.Long(int64(len(data)))
	w.block = append(w.block, data...)
}

// Text appends a string.
func (w *Writer) Text(text string) {
	w.Long(int64(len(text)))
	w.block = append(w.block, text...)
}

// Present appends the branch of a nullable value, which must follow if it is present. It returns its argument.
func (w *Writer) Present(present bool) bool {
	if present {
		w.Long(1)
	} else {
		w.Long(0)
	}
	return present
}

// Items appends an array of n items, each of which item appends.
func (w *Writer) Items(n int, item func(i int)) {
	if n > 0 {
		w.Long(int64(n))
	}
	for i := range n {
		item(i)
	}
	w.Long(0)
}

// EndRecord follows the last value of each record.
func (w *Writer) EndRecord() {
	if w.records++; len(w.block) >= targetBlockSize {
		w.flush()
	}
}

// Size returns the length of the file without its unfinished block.
func (w *Writer) Size() int64 { return int64(len(w.file)) }

// Finish returns the file.
func (w *Writer) Finish() []byte {
	w.flush()
	return w.file
}

// zstdEncoders add a checksum, so that a damaged block cannot pass for other records.
var zstdEncoders = sync.Pool{New: func() any {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(1<<17), zstd.WithEncoderCRC(true)) // Only an invalid option is an error.
	return encoder
}}

func (w *Writer) flush() {
	if w.records == 0 {
		return
	}
	encoder := zstdEncoders.Get().(*zstd.Encoder)
	defer zstdEncoders.Put(encoder)
	w.compressed = encoder.EncodeAll(w.block, w.compressed[:0])
	w.file = binary.AppendVarint(binary.AppendVarint(w.file, w.records), int64(len(w.compressed)))
	w.file = append(append(w.file, w.compressed...), w.marker[:]...)
	w.block, w.records = w.block[:0], 0
}
