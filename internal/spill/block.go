package spill

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/tarnlake/tarn/internal/vector"
)

// Block is one batch, in memory or in a file.
type Block struct {
	data   []byte // Nil once it is in file.
	file   *File
	offset int64
	stored int // The bytes in file, which are fewer than size if they are compressed.
	size   int
	rows   int32
	isText bool // Whether it is worth compressing. Numbers gain too little for the time.
}

// Rows returns the number of rows.
func (b Block) Rows() int { return int(b.rows) }

// Size returns the bytes of the rows in memory.
func (b Block) Size() int64 { return int64(b.size) }

// writer is scratch memory for making and writing blocks.
type writer struct {
	encoder
	packed []byte
}

var writers = sync.Pool{New: func() any { return new(writer) }}

// newBlock returns a block in w's memory.
func (w *writer) newBlock(batch *vector.Batch) Block {
	data := w.encode(batch)
	return Block{data: data, size: len(data), rows: int32(batch.Len), isText: 4*w.text > len(data)}
}

// write moves a block to a file.
func (w *writer) write(file *File, b Block) (_ Block, err error) {
	data := b.data
	if b.isText && s2.MaxEncodedLen(len(data)) > 0 {
		w.packed = s2.Encode(w.packed[:cap(w.packed)], data) //nolint:staticcheck // No file outlives the process, so any codec will do.
		if len(w.packed) < len(data) {
			data = w.packed
		}
	}
	b.data, b.file, b.stored = nil, file, len(data)
	b.offset, err = file.append(data)
	return b, err
}

// Write adds a batch to the file.
func (f *File) Write(batch *vector.Batch) (Block, error) {
	w := writers.Get().(*writer)
	defer writers.Put(w)
	return w.write(f, w.newBlock(batch))
}

func blockInMemory(batch *vector.Batch) Block {
	w := writers.Get().(*writer)
	defer writers.Put(w)
	b := w.newBlock(batch)
	b.data = bytes.Clone(b.data)
	return b
}

// Reader is one goroutine's memory for reading blocks.
type Reader struct {
	stored, unpacked []byte
	decoder          decoder
}

// Size returns the bytes that r holds.
func (r *Reader) Size() int64 { return int64(cap(r.stored) + cap(r.unpacked)) }

// Read returns the rows of a block. They are valid until the next call, and must not be changed.
func (r *Reader) Read(b Block) (_ *vector.Batch, err error) {
	if b.data != nil {
		return r.decoder.decode(b.data), nil
	}
	r.stored = vector.Resize(r.stored, b.stored)
	if err := b.file.read(r.stored, b.offset); err != nil {
		return nil, err
	}
	if b.stored == b.size {
		return r.decoder.decode(r.stored), nil
	}
	if r.unpacked, err = s2.Decode(r.unpacked[:cap(r.unpacked)], r.stored); err != nil {
		return nil, b.file.explain(err)
	}
	return r.decoder.decode(r.unpacked), nil
}
