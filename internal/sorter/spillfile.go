package sorter

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"os"

	"github.com/klauspost/compress/s2"

	"github.com/tarnlake/tarn/internal/vector"
)

// spilledRun is a run in a file without a name, so that it vanishes however the process ends.
type spilledRun struct {
	file       *os.File
	named      bool // The system keeps the name of an open file.
	blocks     []block
	firstKeys  *vector.Batch // A row for each block.
	generation int
}

// block is some compressed rows.
type block struct {
	offset      int64
	size, first int
}

func spillError(err error) error {
	return fmt.Errorf("sorting needs a temporary file; free some space, or set TMPDIR or raise --memory: %w", err)
}

func closeRuns(runs []*spilledRun) {
	for _, run := range runs {
		if _ = run.file.Close(); run.named { // Nothing is lost.
			_ = os.Remove(run.file.Name())
		}
	}
}

// spill writes the rows of a merge in blocks of step rows.
func spill(ctx context.Context, m *Merge, step int) (*spilledRun, error) {
	file, err := os.CreateTemp("", "tarn-sort-")
	if err != nil {
		return nil, spillError(err)
	}
	w := blockWriter{run: &spilledRun{file: file, named: os.Remove(file.Name()) != nil}, out: bufio.NewWriterSize(file, 1<<20)}
	var view vector.Batch
	err = new(Slicer).Each(ctx, m, func(rows *vector.Batch) (err error) {
		for from := 0; from < rows.Len && err == nil; from += step {
			view.View(rows, from, min(from+step, rows.Len))
			err = w.write(m.keys, &view)
		}
		return err
	})
	if failure := w.out.Flush(); failure != nil {
		err = spillError(failure)
	}
	if err != nil {
		closeRuns([]*spilledRun{w.run})
		return nil, err
	}
	w.run.firstKeys = w.firstKeys.Finish()
	return w.run, nil
}

type blockWriter struct {
	run           *spilledRun
	out           *bufio.Writer
	next          block
	firstKeys     vector.Store
	first         vector.Batch
	flat, scratch vector.Vector
	plain, packed []byte
}

func (w *blockWriter) write(keys []Key, rows *vector.Batch) error {
	w.first.View(keyColumns(keys, rows), 0, 1)
	w.firstKeys.Append(w.first.Columns, 1)
	w.plain = binary.LittleEndian.AppendUint64(w.plain[:0], uint64(len(rows.Columns)))
	for _, column := range rows.Columns {
		w.flat.Reset(column.Width, 0)
		w.flat.Append(column, &w.scratch)
		w.plain = appendVector(w.plain, &w.flat)
	}
	w.packed = s2.Encode(w.packed[:cap(w.packed)], w.plain) //nolint:staticcheck // No file outlives the process, so any codec will do.
	w.next.size = len(w.packed)
	w.run.blocks = append(w.run.blocks, w.next)
	w.next.offset, w.next.first = w.next.offset+int64(w.next.size), w.next.first+rows.Len
	_, err := w.out.Write(w.packed)
	return err
}

// appendVector encodes a flat vector as words and padded fields, so that it can be used where it is read.
func appendVector(dst []byte, v *vector.Vector) []byte {
	for _, word := range [...]int{int(v.Width), v.Len, len(v.Children)} {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(word))
	}
	for _, field := range [...][]byte{v.Data(), v.Heap, vector.AsBytes(v.Nulls)} {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(len(field)))
		dst = append(append(dst, field...), make([]byte, -len(field)&7)...)
	}
	for _, child := range v.Children {
		dst = appendVector(dst, child)
	}
	return dst
}

type blockReader struct {
	packed, plain, rest []byte
	rows                vector.Batch
}

func (r *blockReader) size() int64 { return int64(cap(r.packed) + cap(r.plain)) }

// read returns the rows of a block, which are valid until the next call.
func (r *blockReader) read(run *spilledRun, number int) (*vector.Batch, error) {
	r.packed = vector.Resize(r.packed, run.blocks[number].size)
	_, err := run.file.ReadAt(r.packed, run.blocks[number].offset)
	if err == nil {
		r.plain, err = s2.Decode(r.plain[:cap(r.plain)], r.packed)
	}
	if err != nil {
		return nil, spillError(err)
	}
	r.rest = r.plain
	if columns := r.word(); len(r.rows.Columns) != columns {
		r.rows.Columns = vector.NewVectors(columns)
	}
	for _, column := range r.rows.Columns {
		r.decode(column)
	}
	r.rows.Len = r.rows.Columns[0].Len
	return &r.rows, nil
}

func (r *blockReader) word() int {
	word := binary.LittleEndian.Uint64(r.rest)
	r.rest = r.rest[8:]
	return int(word)
}

func (r *blockReader) field() []byte {
	size := r.word()
	field := r.rest[:size:size]
	r.rest = r.rest[size+-size&7:]
	return field
}

func (r *blockReader) decode(v *vector.Vector) {
	width, rows, children := vector.Width(r.word()), r.word(), r.word()
	if data := r.field(); width == vector.Struct {
		v.Reset(width, rows)
	} else {
		v.Wrap(width, data)
	}
	v.Heap = r.field()
	if nulls := r.field(); len(nulls) > 0 {
		v.Nulls = vector.Cast[bool](nulls)
	}
	if children > 0 {
		v.Children = vector.NewVectors(children)
	}
	for _, child := range v.Children {
		r.decode(child)
	}
}
