package vector

import (
	"bytes"
	"cmp"

	"github.com/tarnlake/tarn/internal/types"
)

// Compare orders row i of a and row j of b as SQL does, with NULL first.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return Bit(bNull) - Bit(aNull)
	}
	switch a.Width {
	case Bytes:
		return bytes.Compare(a.BytesAt(i), b.BytesAt(j))
	case Float64:
		return cmp.Compare(types.FloatRank(a.FloatAt(i)), types.FloatRank(b.FloatAt(j)))
	case List:
		return compareLists(a, i, b, j)
	case Struct:
		left, i := a.FieldsAt(i)
		right, j := b.FieldsAt(j)
		return CompareRows(left, i, right, j)
	default:
		return a.IntAt(i).Cmp(b.IntAt(j))
	}
}

// CompareRows is [Compare] on the columns of a in turn. b may have more.
func CompareRows(a []*Vector, i int, b []*Vector, j int) int {
	for c, column := range a {
		if order := Compare(column, i, b[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// Matcher compares vectors row by row. It only holds scratch memory.
type Matcher struct{ left, right Vector }

// MarkUnequal sets unequal[i] where the rows i of a and b differ. NULL equals NULL.
func (m *Matcher) MarkUnequal(unequal []bool, a, b *Vector) {
	width := max(a.Width, b.Width)
	a, b = a.As(width, &m.left), b.As(width, &m.right)
	if a.Nulls != nil || b.Nulls != nil || width == Float64 || width >= List {
		for i := range unequal {
			unequal[i] = unequal[i] || Compare(a, i, b, i) != 0
		}
		return
	}
	if width == Bytes {
		right := Values[Span](b)
		for i, span := range Values[Span](a) {
			if !bytes.Equal(span.In(a.Heap), right[i].In(b.Heap)) {
				unequal[i] = true
			}
		}
		return
	}
	// Callers expect nearly all rows to match, so one comparison of the whole memory usually settles it.
	if size := width.Size(); !bytes.Equal(a.data, b.data) {
		for i := range unequal {
			unequal[i] = unequal[i] || !bytes.Equal(a.data[i*size:(i+1)*size], b.data[i*size:(i+1)*size])
		}
	}
}
