// Package vector holds columns of values in memory, and the kernels that move, hash and compare them.
//
// A vector knows how its values are laid out, not their SQL type. A value of any exact type may come in any
// integer width that holds it, and the width may change from one batch to the next.
package vector

import (
	"sync/atomic"
	"unsafe"

	"github.com/tarnlake/tarn/internal/types"
)

// Width is the physical form of a vector's values.
type Width uint8

// The widths. FLOAT is held as Float64 too.
//
// A Struct is a ROW. It has a child for each field, as long as itself; under its NULLs they hold anything.
// A List holds spans of the rows of its one child, in any order, and that child may have other rows too.
// A MAP or MULTISET is a List of a Struct of keys and values. Children may be dictionaries, and are present even if
// every row is NULL. Nested values compare member by member, with NULL first, and a shorter list before a longer.
const (
	Int8 Width = iota
	Int16
	Int32
	Int64
	Int128
	Float64
	Bytes
	List
	Struct
)

var widthSizes = [...]int{1, 2, 4, 8, 16, 8, 8, 8, 0}

// Size returns the bytes of one value, or of one span.
func (w Width) Size() int { return widthSizes[w] }

// WidthOf returns a width that holds every value of t.
func WidthOf(t types.Type) Width {
	switch t.Kind {
	case types.Null, types.Boolean, types.TinyInt:
		return Int8
	case types.SmallInt:
		return Int16
	case types.Int, types.Date, types.Time:
		return Int32
	case types.Float, types.Double:
		return Float64
	case types.Char, types.Varchar, types.Binary, types.Varbinary:
		return Bytes
	case types.Array, types.Map, types.Multiset:
		return List
	case types.Row:
		return Struct
	}
	if t.Kind == types.Decimal && t.Precision > 18 || t.IsTimestamp() && t.Precision > 6 {
		return Int128
	}
	return Int64
}

// Integer is the element type of the widths up to 64 bits.
type Integer interface {
	int8 | int16 | int32 | int64
}

// Element is the element type of any width.
type Element interface {
	Integer | types.Int128 | float64 | Span
}

// Vector is a column of Len values: flat, or codes into Dict. A constant is a dictionary of one entry.
//
// A vector may view another's memory, and is then valid only while that is unchanged. It keeps its own buffers
// across uses, so a reused vector stops allocating. Under a NULL lies an arbitrary value that is safe to read.
type Vector struct {
	Width    Width
	Len      int
	Nulls    []bool    // Nil if there are none. A dictionary's own Nulls are ignored.
	Dict     *Vector   // Flat and never empty; nil in a flat vector.
	Heap     []byte    // What the spans of a flat Bytes vector point into.
	Children []*Vector // Of a flat List or Struct.
	ID       uint64    // Non-zero once frozen: work on such a vector can be remembered under its ID.

	data      []byte // Values, spans or codes.
	magnitude int    // Zero if unknown.
	own       buffers
}

type buffers struct {
	data, heap []byte
	nulls      []bool
	nested     *nestedBuffers
}

// Values returns the values of a flat vector, whose width must match T.
func Values[T Element](v *Vector) []T { return Cast[T](v.data) }

// Codes returns the dictionary codes of v.
func (v *Vector) Codes() []int32 { return Cast[int32](v.data) }

// Data returns the memory of v's values, spans or codes.
func (v *Vector) Data() []byte { return v.data }

// Cast returns the memory of b as values of a type without pointers.
func Cast[T any](b []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(zero)))
}

// AsBytes returns the memory of a slice.
func AsBytes[T Element | bool](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// Resize returns a slice of n elements with arbitrary contents, in s's memory if that is large enough.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, max(n, 2*cap(s), 16))
	}
	return s[:n]
}

// Reset makes v a flat vector of n values in its own memory, without NULLs, for the caller to fill.
// Spans start empty; other values are arbitrary. A List or Struct also needs [Vector.OwnChildren] or
// [Vector.SetChildren].
func (v *Vector) Reset(width Width, n int) {
	v.reset(width, n, width.Size())
	if width == Bytes || width == List {
		clear(v.data)
	}
}

func (v *Vector) reset(width Width, n, size int) {
	v.own.data = Resize(v.own.data, n*size)
	*v = Vector{Width: width, Len: n, Heap: v.own.heap[:0], data: v.own.data, own: v.own}
}

// ResetCodes makes v n codes into dict, without NULLs, and returns them for the caller to fill.
func (v *Vector) ResetCodes(dict *Vector, n int) []int32 {
	v.reset(dict.Width, n, 4)
	v.Dict = dict
	return v.Codes()
}

// Wrap makes v a flat view of data.
func (v *Vector) Wrap(width Width, data []byte) {
	*v = Vector{Width: width, Len: len(data) / width.Size(), data: data, own: v.own}
}

// View makes v a view of src's rows from up to to.
func (v *Vector) View(src *Vector, from, to int) {
	size := src.stride()
	*v = Vector{
		Width: src.Width, Len: to - from, Nulls: src.Nulls, Dict: src.Dict, Heap: src.Heap, Children: src.Children,
		data: src.data[from*size : to*size], magnitude: src.magnitude, own: v.own,
	}
	if v.Nulls != nil {
		v.Nulls = v.Nulls[from:to]
	}
	if v.Width == Struct && v.Dict == nil {
		fields := v.Children
		for i, child := range v.OwnChildren(len(fields)) {
			child.View(fields[i], from, to)
		}
	}
}

func (v *Vector) stride() int {
	if v.Dict != nil {
		return 4
	}
	return v.Width.Size()
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Nulls != nil && v.Nulls[i] }

// IsConstant reports whether all rows that are not NULL share one dictionary entry.
func (v *Vector) IsConstant() bool { return v.Dict != nil && v.Dict.Len == 1 }

// OwnNulls returns v's NULL flags in its own memory, where the caller may change them.
func (v *Vector) OwnNulls() []bool {
	if v.Len > 0 && v.Nulls != nil && unsafe.SliceData(v.Nulls) == unsafe.SliceData(v.own.nulls) {
		return v.Nulls
	}
	v.own.nulls = Resize(v.own.nulls, v.Len)
	clear(v.own.nulls[copy(v.own.nulls, v.Nulls):])
	v.Nulls = v.own.nulls
	return v.Nulls
}

// AddNulls makes v NULL wherever nulls says so too. v may go on viewing nulls.
func (v *Vector) AddNulls(nulls []bool) {
	if v.Nulls == nil {
		v.Nulls = nulls
	} else if nulls != nil {
		own := v.OwnNulls()
		for i, null := range nulls {
			own[i] = own[i] || null
		}
	}
}

var lastID atomic.Uint64

// Freeze promises that v will never change again, so that goroutines may share it and remember work on it.
func (v *Vector) Freeze() *Vector {
	if v.Width <= Int128 {
		v.Magnitude()
	}
	for _, child := range v.Children {
		if child.ID == 0 {
			child.Freeze()
		}
	}
	v.ID = lastID.Add(1)
	return v
}

// Size returns the bytes that v owns.
func (v *Vector) Size() int64 {
	size := int64(cap(v.own.data) + cap(v.own.heap) + cap(v.own.nulls))
	if own := v.own.nested; own != nil {
		for _, child := range own.children {
			size += child.Size()
		}
	}
	return size
}

// Batch is Len rows, as columns. It has a length even without columns.
// Whoever is handed a batch may read it until the call returns, and must copy what it keeps.
type Batch struct {
	Columns []*Vector
	Len     int
}

// NewVectors returns n empty vectors.
func NewVectors(n int) []*Vector {
	backing, vectors := make([]Vector, n), make([]*Vector, n)
	for i := range vectors {
		vectors[i] = &backing[i]
	}
	return vectors
}
