package datafile

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func castStepFromNumber(from, to types.Type) castStep {
	switch {
	case from.IsFloat() && to.IsNumber():
		return (*cast).floatToNumber
	case to.IsNumber():
		return (*cast).exactToNumber
	case from.IsInteger() && to.Kind == types.Boolean:
		return func(c *cast) castOutcome {
			c.exact = types.Wide(int64(vector.Bit(c.exact.Lo != 0)))
			return castDone
		}
	case (from.Kind == types.Int || from.Kind == types.BigInt) && to.IsTimestamp():
		return (*cast).secondsToTimestamp
	}
	return nil
}

func (c *cast) exactToNumber() castOutcome {
	const compactDigits = 18 // Java holds these in a long, which it converts before dividing.
	switch n := int64(c.exact.Lo); {
	case c.to.Kind == types.Decimal:
		return c.setDecimal(c.exact.Shift(c.to.Scale-c.from.Scale, types.HalfUp))
	case c.to.IsInteger():
		whole, _ := c.exact.Shift(-c.from.Scale, types.TowardZero)
		c.setLowBits(int64(whole.Lo))
	case c.from.Kind != types.Decimal && c.to.Kind == types.Float:
		c.float = float64(float32(n))
	case c.from.Precision <= compactDigits:
		c.setFloat(float64(n) / float64(types.Pow10(c.from.Scale)))
	default:
		c.setFloat(types.DecimalToFloat(c.exact, c.from.Scale))
	}
	return castDone
}

func (c *cast) floatToNumber() castOutcome {
	switch f := c.float; {
	case c.to.IsFloat():
		c.setFloat(f)
	case c.to.Kind == types.Decimal:
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return castRefused
		}
		return c.setDecimal(types.FloatToDecimal(f, types.Of(types.Double), c.to.Scale))
	case math.IsNaN(f):
		c.setLowBits(0)
	case c.to.Kind != types.BigInt:
		c.setLowBits(int64(min(max(f, math.MinInt32), math.MaxInt32)))
	case f >= 1<<63:
		c.setLowBits(math.MaxInt64)
	default:
		c.setLowBits(int64(max(f, math.MinInt64)))
	}
	return castDone
}

func (c *cast) setDecimal(n types.Int128, fits bool) castOutcome {
	c.exact = n
	return castUnless(fits && c.to.Holds(n), castNull)
}

func (c *cast) setLowBits(n int64) {
	unused := 64 - c.to.IntegerBits()
	c.exact = types.Wide(n << unused >> unused)
}

func (c *cast) setFloat(f float64) {
	if c.to.Kind == types.Float {
		f = float64(float32(f))
	}
	c.float = f
}
