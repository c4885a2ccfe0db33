package function

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Doris's div_precision_increment and decimal_overflow_scale.
const (
	quotientDigits = 4
	overflowScale  = 6
)

// arithmeticType is the type rule of + - * / and %.
func arithmeticType(c *Call) error {
	a, b := c.Args[0].Type, c.Args[1].Type
	switch integers := a.IsInteger() && b.IsInteger(); {
	case a.IsFloat(), b.IsFloat(), integers && c.Name == "/":
		c.Result = types.Of(types.Double)
		c.Args[0].Type, c.Args[1].Type = c.Result, c.Result
	case integers && c.Name == "%":
		c.Result = types.Of(max(a.Kind, b.Kind))
	case integers:
		c.Result, c.Fallible = widened(max(a.Kind, b.Kind))
	default:
		c.Result, c.Fallible = decimalType(c.Name, a, b)
	}
	return nil
}

// widened returns the next larger integer type, and whether there is none.
func widened(kind types.Kind) (types.Type, bool) {
	return types.Of(min(kind+1, types.BigInt)), kind == types.BigInt
}

// decimalType returns an operator's result, and whether that has fewer whole digits than values may need.
func decimalType(operator string, a, b types.Type) (types.Type, bool) {
	wholeA, wholeB := WholeDigits(a), WholeDigits(b)
	whole, scale := max(wholeA, wholeB), max(a.Scale, b.Scale)
	protectWhole := func(scale, whole int) int {
		return max(min(scale, types.MaxPrecision-whole), min(scale, overflowScale))
	}
	switch operator {
	case "*":
		whole = wholeA + wholeB
		scale = protectWhole(a.Scale+b.Scale, whole)
	case "/":
		whole = wholeA + b.Scale
		scale = protectWhole(a.Scale, whole+quotientDigits) + quotientDigits
	default:
		scale = min(scale, types.MaxPrecision-whole)
		whole += vector.Bit(operator != "%")
	}
	// Rounding digits away may carry into one more whole digit.
	rounds := operator == "*" && scale < a.Scale+b.Scale || operator == "/" && scale < a.Scale+quotientDigits
	return types.DecimalOf(min(whole+scale, types.MaxPrecision), scale), rounds || whole+scale > types.MaxPrecision
}

func newArithmetic(c Call) routine {
	if c.Result.IsFloat() {
		return floatArithmetic
	}
	return newExactArithmetic(c).run
}

func floatArithmetic(k *Kernel) {
	out := result[float64](k, vector.Float64)
	a, b := k.floats(0)[:len(out)], k.floats(1)[:len(out)]
	switch k.call.Name {
	case "+":
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case "-":
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case "*":
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case "/":
		for i := range out {
			out[i] = a[i] / b[i]
		}
		nullWhereZero(k, b)
	default:
		for i := range out {
			out[i] = math.Mod(a[i], b[i])
		}
		nullWhereZero(k, b)
	}
}

func nullWhereZero[T int64 | float64](k *Kernel, divisors []T) {
	for i, divisor := range divisors {
		if divisor == 0 {
			k.out.OwnNulls()[i] = true
		}
	}
}

// integerQuotientType is the type rule of DIV, which overflows only when the divisor is -1.
func integerQuotientType(c *Call) error {
	c.Result = types.Of(types.BigInt)
	divisor := c.Args[1].Value
	c.Fallible = divisor.Class != types.IntClass || divisor.Int.Hi < 0
	return nil
}

func integerQuotient(k *Kernel) {
	out, a, b := result[int64](k, vector.Int64), k.ints(0), k.ints(1)
	for i := range out {
		if a[i] == math.MinInt64 && b[i] == -1 && !k.out.IsNull(i) {
			k.overflow(i)
		}
		out[i] = a[i] / (b[i] + int64(vector.Bit(b[i] == 0)))
	}
	nullWhereZero(k, b)
}

// signedType is the type rule of negate and abs.
func signedType(c *Call) error {
	if c.Result = c.Args[0].Type.Nullable(); c.Result.IsInteger() {
		c.Result, c.Fallible = widened(c.Result.Kind)
	}
	return nil
}

// changeSign is the routine of negate and abs.
func changeSign(k *Kernel) {
	always := k.call.Name == "negate"
	if k.call.Result.IsFloat() {
		out := result[float64](k, vector.Float64)
		for i, f := range k.floats(0) {
			if out[i] = f; always || math.Signbit(f) {
				out[i] = -f
			}
		}
		return
	}
	if k.args[0].Magnitude() < 63 {
		out, all := result[int64](k, vector.Int64), -int64(vector.Bit(always))
		for i, n := range k.ints(0) {
			flip := all | n>>63
			out[i] = n ^ flip - flip
		}
		return
	}
	out := result[types.Int128](k, vector.Int128)
	for i, n := range k.wides(0) {
		if out[i] = n; always || n.Hi < 0 {
			out[i] = n.Neg()
		}
		if k.call.Fallible && !out[i].IsInt64() && !k.out.IsNull(i) {
			k.overflow(i)
		}
	}
}

func (k *Kernel) overflow(row int) {
	if _, operator := Infix(k.call.Name); operator {
		k.fail("%s %s %s overflows %s", k.show(0, row), k.call.Name, k.show(1, row), k.call.Result)
	} else {
		k.fail("%s(%s) overflows %s", k.call.Name, k.show(0, row), k.call.Result)
	}
}
