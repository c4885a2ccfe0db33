package engine

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// arithmetic is sum or product, in the column's own type as Java computes them.
type arithmetic[T int64 | float64 | types.Int128] struct {
	computer
	width  vector.Width
	values []T
	// combine adds or multiplies, or undoes that. It returns false for NULL.
	combine func(a, b T, undo bool) (T, bool)
	// negate, which a product lacks, retracts from nothing.
	negate func(T) (T, bool)
}

func (a *arithmetic[T]) begin(values *vector.Vector) {
	a.copyAs(a.width, values)
	a.values = vector.Values[T](&a.work)
}

func (a *arithmetic[T]) add(state, input int32) int32 {
	if state == null || input == null {
		return max(state, input)
	}
	result, ok := a.combine(a.values[state], a.values[input], false)
	return a.put(input, result, ok)
}

func (a *arithmetic[T]) retract(state, input int32) int32 {
	if input == null || state == null && a.negate == nil {
		return state
	}
	if state == null {
		result, ok := a.negate(a.values[input])
		return a.put(input, result, ok)
	}
	result, ok := a.combine(a.values[state], a.values[input], true)
	return a.put(input, result, ok)
}

func (a *arithmetic[T]) put(record int32, value T, ok bool) int32 {
	if a.values[record] = value; !ok {
		return null
	}
	return record
}

func newArithmetic(product bool, t types.Type, failOnOverflow bool) function {
	switch {
	case t.IsFloat():
		return newFloatArithmetic(product, t.Kind == types.Float)
	case t.Kind == types.Decimal && product:
		a := &arithmetic[types.Int128]{width: vector.Int128}
		a.combine = func(x, y types.Int128, undo bool) (types.Int128, bool) {
			return multiplyDecimals(x, y, undo, t, &a.err)
		}
		return a
	case t.Kind == types.Decimal && t.Precision > 18:
		return &arithmetic[types.Int128]{
			width:  vector.Int128,
			negate: func(x types.Int128) (types.Int128, bool) { return x.Neg(), true },
			combine: func(x, y types.Int128, undo bool) (types.Int128, bool) {
				if undo {
					y = y.Neg()
				}
				sum := x.Add(y)
				return sum, (x.Hi^sum.Hi)&(y.Hi^sum.Hi) >= 0 && sum.FitsPrecision(t.Precision)
			},
		}
	default:
		return newIntegerArithmetic(product, t, failOnOverflow)
	}
}

func newFloatArithmetic(product, single bool) function {
	a := &arithmetic[float64]{width: vector.Float64}
	a.combine = func(x, y float64, undo bool) (float64, bool) {
		switch {
		case product && undo:
			x /= y
		case product:
			x *= y
		case undo:
			x -= y
		default:
			x += y
		}
		if single {
			x = float64(float32(x))
		}
		return x, true
	}
	if !product {
		a.negate = func(x float64) (float64, bool) { return -x, true }
	}
	return a
}

// newIntegerArithmetic also serves sums of narrow decimals, whose precision Java does not check.
func newIntegerArithmetic(product bool, t types.Type, failOnOverflow bool) function {
	a := &arithmetic[int64]{width: vector.Int64}
	isDecimal, spare := t.Kind == types.Decimal, 0
	if !isDecimal {
		spare = 64 - t.IntegerBits()
	}
	a.combine = func(x, y int64, undo bool) (int64, bool) {
		var exact types.Int128
		switch {
		case product && undo && y == 0:
			a.err = errors.New("product cannot take back a zero")
		case product && undo:
			exact = types.Wide(x).Div(types.Wide(y), types.TowardZero)
		case product:
			exact, _ = types.Wide(x).Mul(types.Wide(y))
		case undo:
			exact = types.Wide(x).Sub(types.Wide(y))
		default:
			exact = types.Wide(x).Add(types.Wide(y))
		}
		wrapped := int64(exact.Lo) << spare >> spare
		overflows := types.Wide(wrapped) != exact
		if overflows && failOnOverflow && !isDecimal {
			a.err = fmt.Errorf("the result of %d and %d overflows %s", x, y, t)
		}
		return wrapped, !overflows || !isDecimal
	}
	if !product {
		a.negate = func(x int64) (int64, bool) {
			negated, ok := a.combine(0, x, true)
			return negated, ok && (!isDecimal || types.Wide(x).FitsPrecision(t.Precision))
		}
	}
	return a
}

func multiplyDecimals(x, y types.Int128, divide bool, t types.Type, err *error) (types.Int128, bool) {
	numerator, denominator := y.Big(), types.WidePow10(t.Scale).Big()
	if divide {
		numerator, denominator = denominator, numerator
	}
	if denominator.Sign() == 0 {
		*err = errors.New("product cannot take back a zero")
		return x, false
	}
	exact := new(big.Rat).SetFrac(numerator.Mul(numerator, x.Big()), denominator)
	if _, ends := exact.FloatPrec(); !ends {
		*err = errors.New("product cannot take back a decimal that leaves an endless fraction")
	}
	rounded, ok := types.ParseDecimal([]byte(exact.FloatString(0)), 0, types.HalfUp)
	return rounded, ok && rounded.FitsPrecision(t.Precision)
}
