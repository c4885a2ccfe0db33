package expr

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// assembly makes one vector of parts that each supply some of its rows.
type assembly struct {
	labels       *vector.Vector // If set, the parts are single entries of this dictionary.
	room         *function.Room
	out, scratch vector.Vector

	pool   vector.Vector // The parts of a nested result, end to end.
	places []int32       // Of each row, in pool.
}

func (a *assembly) reset(t types.Type, rows int) {
	switch {
	case a.labels != nil:
		a.out.ResetCodes(a.labels, rows)
	case t.IsNested():
		a.pool.Reset(vector.WidthOf(t), 0)
		if a.places = vector.Resize(a.places, rows); rows == 0 {
			a.out.View(vector.FromValues(t), 0, 0)
		}
	case t.Class() == types.IntClass:
		a.out.Reset(vector.Int64, rows)
	default:
		a.out.Reset(vector.WidthOf(t), rows)
	}
}

// fill gives every row the only value of single, which is the last label or else has 64 bits.
func (a *assembly) fill(single *vector.Vector) {
	if a.labels != nil {
		vector.Fill(a.out.Codes(), int32(a.labels.Len-1))
	} else {
		vector.Fill(vector.Values[int64](&a.out), vector.Values[int64](single)[0])
	}
	if single.IsNull(0) {
		vector.Fill(a.out.OwnNulls(), true)
	}
}

func (a *assembly) putLabel(entry int, rows []int32) {
	put(a.out.Codes(), rows, int32(entry))
	if null := a.labels.IsNull(entry); null || a.out.Nulls != nil {
		put(a.out.OwnNulls(), rows, null)
	}
}

// put copies part into the given rows, over whatever they hold.
func (a *assembly) put(part *vector.Vector, rows []int32) error {
	if err := a.room.ClaimCopy(part); err != nil {
		return err
	}
	if part.Width < vector.List {
		a.putScalars(part, rows)
		return nil
	}
	for i, row := range rows {
		a.places[row] = int32(a.pool.Len + i)
	}
	a.pool.Append(part, &a.scratch)
	return nil
}

// finish returns the result, once every row has been put.
func (a *assembly) finish() *vector.Vector {
	if a.pool.Len > 0 {
		a.out.Take(&a.pool, a.places)
	}
	return &a.out
}

func (a *assembly) putScalars(part *vector.Vector, rows []int32) {
	if part.Width == vector.Int128 && a.out.Width != vector.Int128 && part.Magnitude() > 63 {
		a.out.As(vector.Int128, &a.scratch)
		a.out, a.scratch = a.scratch, a.out
		a.out.OwnNulls()
	}
	switch width := a.out.Width; {
	case width == vector.Bytes:
		for i, row := range rows {
			if !part.IsNull(i) {
				a.out.SetBytes(int(row), part.BytesAt(i))
			}
		}
	case width == vector.Int128:
		scatter(vector.Values[types.Int128](&a.out), rows, vector.Values[types.Int128](part.As(width, &a.scratch)))
	case width == vector.Int64 && part.IsConstant():
		put(vector.Values[int64](&a.out), rows, int64(part.Dict.IntAt(0).Lo))
	default: // Floats move as their bits.
		scatter(vector.Values[int64](&a.out), rows, vector.Values[int64](part.As(width, &a.scratch)))
	}
	if part.Nulls != nil {
		scatter(a.out.OwnNulls(), rows, part.Nulls)
	} else if a.out.Nulls != nil {
		put(a.out.Nulls, rows, false)
	}
}

func put[T any](dst []T, rows []int32, value T) {
	for _, row := range rows {
		dst[row] = value
	}
}

func scatter[T any](dst []T, rows []int32, values []T) {
	values = values[:len(rows)]
	for i, row := range rows {
		dst[row] = values[i]
	}
}
