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
	if width == Float64 || width >= List {
		for i := range unequal {
			unequal[i] = unequal[i] || Compare(a, i, b, i) != 0
		}
		return
	}
	switch width.Size() {
	case 1:
		markUnequal[int8](unequal, a, b)
	case 2:
		markUnequal[int16](unequal, a, b)
	case 4:
		markUnequal[int32](unequal, a, b)
	case 16:
		markUnequal[types.Int128](unequal, a, b)
	default:
		if width == Bytes {
			markUnequalBytes(unequal, a, b)
		} else {
			markUnequal[int64](unequal, a, b)
		}
	}
}

func markUnequal[T Element](unequal []bool, a, b *Vector) {
	// Callers expect nearly all rows to match, so one comparison of the whole memory usually settles it.
	if bytes.Equal(a.data, b.data) && bytes.Equal(AsBytes(a.Nulls), AsBytes(b.Nulls)) {
		return
	}
	right := Values[T](b)
	for i, value := range Values[T](a) {
		if null := a.IsNull(i); null != b.IsNull(i) || value != right[i] && !null {
			unequal[i] = true
		}
	}
}

func markUnequalBytes(unequal []bool, a, b *Vector) {
	right := Values[Span](b)
	for i, span := range Values[Span](a) {
		if null := a.IsNull(i); null != b.IsNull(i) || !null && !bytes.Equal(span.In(a.Heap), right[i].In(b.Heap)) {
			unequal[i] = true
		}
	}
}
