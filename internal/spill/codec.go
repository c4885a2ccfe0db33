package spill

import (
	"encoding/binary"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// A block is words and padded fields, so that its vectors can be used where they lie. Each starts with its form.
const (
	absent = iota
	flat
	coded
)

// rowsPerEntry is the fewest rows for each entry of a dictionary at which strings stay codes.
const rowsPerEntry = 2

// encoder is one goroutine's scratch memory for making blocks.
type encoder struct {
	block           []byte
	text            int // The bytes of strings in block.
	copied, scratch vector.Vector
}

// encode returns a block that is valid until the next call. A column may be nil.
func (e *encoder) encode(batch *vector.Batch) []byte {
	e.block, e.text = e.block[:0], 0
	e.words(batch.Len, len(batch.Columns))
	for _, column := range batch.Columns {
		e.column(column)
	}
	return e.block
}

func (e *encoder) column(v *vector.Vector) {
	switch {
	case v == nil:
		e.words(absent)
	case v.Width == vector.Bytes && v.Dict != nil && rowsPerEntry*v.Dict.Len <= v.Len:
		e.words(coded)
		e.fields(v.Data(), vector.AsBytes(v.Nulls))
		e.column(v.Dict)
	case v.Width == vector.Int64 && v.Magnitude() < 32:
		e.vector(v.As(vector.Int32, &e.scratch))
	case v.Width < vector.Bytes:
		e.vector(v.Flat(&e.scratch))
	default:
		// A copy leaves behind the strings and elements that no row uses.
		e.copied.Reset(v.Width, 0)
		e.copied.Append(v, &e.scratch)
		e.vector(&e.copied)
	}
}

func (e *encoder) vector(v *vector.Vector) {
	var heap []byte
	if v.Width == vector.Bytes {
		heap, e.text = v.Heap, e.text+len(v.Heap)
	}
	e.words(flat, int(v.Width), v.Len, len(v.Children))
	e.fields(v.Data(), heap, vector.AsBytes(v.Nulls))
	for _, child := range v.Children {
		e.vector(child.Flat(new(vector.Vector)))
	}
}

func (e *encoder) words(words ...int) {
	for _, word := range words {
		e.block = binary.LittleEndian.AppendUint64(e.block, uint64(word))
	}
}

func (e *encoder) fields(fields ...[]byte) {
	for _, field := range fields {
		e.words(len(field))
		e.block = append(append(e.block, field...), make([]byte, -len(field)&7)...)
	}
}

// decoder makes vectors that view a block.
type decoder struct {
	rest    []byte
	vectors []*vector.Vector
	used    int
	batch   vector.Batch
}

// decode returns rows that are valid until the next call, and while block is unchanged.
func (d *decoder) decode(block []byte) *vector.Batch {
	d.rest, d.used = block, 0
	d.batch.Len = d.word()
	d.batch.Columns = d.columns(d.batch.Columns[:0], d.word())
	return &d.batch
}

func (d *decoder) columns(columns []*vector.Vector, n int) []*vector.Vector {
	columns = slices.Grow(columns, n)
	for range n {
		columns = append(columns, d.column())
	}
	return columns
}

func (d *decoder) column() *vector.Vector {
	form := d.word()
	if form == absent {
		return nil
	}
	if d.used++; d.used > len(d.vectors) {
		d.vectors = append(d.vectors, new(vector.Vector))
	}
	v := d.vectors[d.used-1]
	if form == coded {
		v.Wrap(vector.Int32, d.field())
		v.Width, v.Nulls = vector.Bytes, d.nulls()
		v.Dict = d.column().Freeze()
		return v
	}
	width, rows, children := vector.Width(d.word()), d.word(), d.word()
	if data := d.field(); width == vector.Struct {
		v.Reset(width, rows)
	} else {
		v.Wrap(width, data)
	}
	v.Heap = d.field()
	v.Nulls = d.nulls()
	v.Children = d.columns(nil, children)
	return v
}

func (d *decoder) word() int {
	word := binary.LittleEndian.Uint64(d.rest)
	d.rest = d.rest[8:]
	return int(word)
}

func (d *decoder) field() []byte {
	size := d.word()
	field := d.rest[:size:size]
	d.rest = d.rest[size+-size&7:]
	return field
}

func (d *decoder) nulls() []bool {
	if flags := d.field(); len(flags) > 0 {
		return vector.Cast[bool](flags)
	}
	return nil
}
