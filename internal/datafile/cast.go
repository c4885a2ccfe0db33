package datafile

import (
	"fmt"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// cast reads a column written before ALTER TABLE changed its type, as Java Paimon does. These are not SQL's casts:
// integers wrap, for one. It belongs to one goroutine.
type cast struct {
	from, to types.Type
	zone     types.Zone
	convert  castStep

	// The row being converted. A step reads the field of from's class and sets the field of to's.
	exact types.Int128
	float float64
	text  []byte

	buffer        []byte
	out, narrowed vector.Vector
}

type castStep func(c *cast) castOutcome

type castOutcome uint8

const (
	castDone castOutcome = iota
	castNull
	castRefused // Java fails, or its answer is not known for certain.
)

func castUnless(ok bool, otherwise castOutcome) castOutcome {
	if ok {
		return castDone
	}
	return otherwise
}

// newCast returns the cast between two scalar types. Like Java, it takes the process's zone where it needs one.
func newCast(from, to types.Type) (*cast, error) {
	c := &cast{from: from, to: to, zone: types.Zone{Location: time.Local}, convert: castStepFor(from, to)}
	if c.convert == nil {
		return nil, fault.Unsupportedf("reading a column that was changed from %s to %s is not supported", from, to)
	}
	return c, nil
}

func castStepFor(from, to types.Type) castStep {
	switch {
	case !from.IsScalar() || !to.IsScalar():
		return nil
	case keepsValues(from, to):
		return func(*cast) castOutcome { return castDone }
	case to.Class() == types.BytesClass:
		return castStepToText(from, to)
	case from.IsString():
		return castStepFromText(to)
	case from.IsNumber() || from.Kind == types.Boolean:
		return castStepFromNumber(from, to)
	}
	return castStepFromMoment(from, to)
}

// keepsValues reports whether every stored value and vector is unchanged, so that no cast is needed and old
// statistics hold. A longer VARCHAR does not count: writers need not enforce lengths, and the cast cuts.
func keepsValues(from, to types.Type) bool {
	switch {
	case from.Equal(to):
		return true
	case from.IsNested():
		return keepsMembers(from, to)
	case from.Class() == types.BytesClass && to.Class() == types.BytesClass:
		return to.Length == types.Unbounded && to.Kind != types.Char && to.Kind != types.Binary ||
			from.IsBinary() && to.IsString()
	case from.IsInteger() && to.IsInteger(), from.IsFloat() && to.IsFloat():
		return from.Kind <= to.Kind
	case from.Kind != to.Kind:
		return false
	case from.Kind == types.Decimal:
		return from.Scale == to.Scale && from.Precision <= to.Precision
	case from.Kind == types.Time, from.IsTimestamp():
		return from.Precision <= to.Precision && from.TickDigits() == to.TickDigits()
	}
	return false
}

// apply casts a flat or dictionary vector. The result is flat, and valid until the next call.
func (c *cast) apply(v *vector.Vector) (*vector.Vector, error) {
	width := max(vector.WidthOf(c.to), vector.Int128)
	c.out.Reset(width, v.Len)
	clear(c.out.Data())
	c.out.Nulls = v.Nulls
	for i := range v.Len {
		if v.IsNull(i) {
			continue
		}
		c.load(v, i)
		switch c.convert(c) {
		case castDone:
			c.store(i)
		case castNull:
			c.out.OwnNulls()[i] = true
		case castRefused:
			text := types.AppendText(nil, v.Value(i), c.from, c.zone.Location)
			return nil, fmt.Errorf("the column was changed from %s to %s, and its old value %.60q does not convert",
				c.from, c.to, text)
		}
	}
	if width == vector.Int128 && c.out.Magnitude() < 64 {
		return c.out.As(min(vector.WidthOf(c.to), vector.Int64), &c.narrowed), nil
	}
	return &c.out, nil
}

func (c *cast) load(v *vector.Vector, row int) {
	switch v.Width {
	case vector.Bytes:
		c.text = v.BytesAt(row)
	case vector.Float64:
		c.float = v.FloatAt(row)
	default:
		c.exact = v.IntAt(row)
	}
}

func (c *cast) store(row int) {
	switch c.out.Width {
	case vector.Bytes:
		c.out.SetBytes(row, c.text)
	case vector.Float64:
		vector.Values[float64](&c.out)[row] = c.float
	default:
		vector.Values[types.Int128](&c.out)[row] = c.exact
	}
}
