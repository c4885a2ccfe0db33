package vector

// Span locates a string in a heap, or a list in its children, without a pointer: 36 bits of offset, 28 of length.
type Span uint64

const spanLengthBits = 28

// MaxSpan is the length of the longest string.
const MaxSpan = 1<<spanLengthBits - 1

// NewSpan returns a span. length must not exceed [MaxSpan].
func NewSpan(offset, length int) Span { return Span(offset)<<spanLengthBits | Span(length) }

// Offset returns where s starts.
func (s Span) Offset() int { return int(s >> spanLengthBits) }

// Len returns the length of s.
func (s Span) Len() int { return int(s & MaxSpan) }

// In returns the bytes of s.
func (s Span) In(heap []byte) []byte { return heap[s.Offset() : s.Offset()+s.Len()] }

// BytesAt returns row i of a Bytes vector.
func (v *Vector) BytesAt(i int) []byte {
	if v.Dict != nil {
		v, i = v.Dict, int(v.Codes()[i])
	}
	return Values[Span](v)[i].In(v.Heap)
}

// SetBytes copies b into row i of a vector that was [Vector.Reset] to Bytes.
func (v *Vector) SetBytes(i int, b []byte) { v.CommitBytes(i, append(v.Heap, b...)) }

// CommitBytes sets row i to what the caller appended to v.Heap, given the grown heap.
func (v *Vector) CommitBytes(i int, heap []byte) {
	Values[Span](v)[i] = NewSpan(len(v.Heap), len(heap)-len(v.Heap))
	v.Heap, v.own.heap = heap, heap
}
