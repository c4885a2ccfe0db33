package vector

import (
	"github.com/tarnlake/tarn/internal/types"
)

// Take makes v the given rows of src, which must be another vector.
// A dictionary stays a dictionary, strings stay in src's heap, and elements in its child.
func (v *Vector) Take(src *Vector, rows []int32) {
	v.takeValues(src, rows)
	v.takeNulls(src, rows)
}

// Refer makes v the given rows of the flat vector src, as codes into it.
func (v *Vector) Refer(src *Vector, rows []int32) {
	copy(v.ResetCodes(src, len(rows)), rows)
	v.takeNulls(src, rows)
}

func (v *Vector) takeNulls(src *Vector, rows []int32) {
	if src.Nulls != nil {
		v.own.nulls = Resize(v.own.nulls, len(rows))
		v.Nulls = v.own.nulls
		Gather(v.Nulls, src.Nulls, rows)
	}
}

func (v *Vector) takeValues(src *Vector, rows []int32) {
	size := src.stride()
	v.reset(src.Width, len(rows), size)
	v.Dict, v.Heap, v.Children, v.magnitude = src.Dict, src.Heap, src.Children, src.magnitude
	switch size {
	case 0:
		for i, child := range v.OwnChildren(len(src.Children)) {
			child.Take(src.Children[i], rows)
		}
	case 1:
		Gather(v.data, src.data, rows)
	case 2:
		Gather(Cast[int16](v.data), Cast[int16](src.data), rows)
	case 4:
		Gather(Cast[int32](v.data), Cast[int32](src.data), rows)
	case 8:
		Gather(Cast[int64](v.data), Cast[int64](src.data), rows)
	default:
		Gather(Cast[types.Int128](v.data), Cast[types.Int128](src.data), rows)
	}
}

// Flat returns v if it is flat, or else its values in scratch.
func (v *Vector) Flat(scratch *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	scratch.takeValues(v.Dict, v.Codes())
	scratch.Nulls = v.Nulls
	return scratch
}

// Take makes b the given rows of src. b owns its vectors.
func (b *Batch) Take(src *Batch, rows []int32) {
	b.shape(len(src.Columns), len(rows))
	for i, column := range src.Columns {
		b.Columns[i].Take(column, rows)
	}
}

// View makes b a view of src's rows from up to to. b owns its vectors.
func (b *Batch) View(src *Batch, from, to int) {
	b.shape(len(src.Columns), to-from)
	for i, column := range src.Columns {
		b.Columns[i].View(column, from, to)
	}
}

func (b *Batch) shape(columns, rows int) {
	if len(b.Columns) != columns {
		b.Columns = NewVectors(columns)
	}
	b.Len = rows
}

// Sequence returns the n row numbers that start at first, in buffer if that is large enough.
func Sequence(buffer []int32, first, n int) []int32 {
	buffer = Resize(buffer, n)
	for i := range buffer {
		buffer[i] = int32(first + i)
	}
	return buffer
}

// Bit returns 1 for true. It compiles without a branch, which is what selection loops need.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
