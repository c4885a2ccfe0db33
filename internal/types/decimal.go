package types

import (
	"math"
	"math/bits"
	"strconv"
)

// Rounding says where a quotient goes when it is not whole.
type Rounding uint8

// The roundings. HalfUp takes halves away from zero.
const (
	HalfUp Rounding = iota
	TowardZero
	Floor
	Ceiling
)

// Div returns a / b, rounded. b must not be zero.
func (a Int128) Div(b Int128, rounding Rounding) Int128 {
	divisor, negative := b.Abs(), a.Hi^b.Hi < 0
	quotient, rest := divideMagnitudes(a.Abs(), divisor)
	away := false
	switch rounding {
	case HalfUp:
		away = rest.Cmp(divisor.Sub(rest)) >= 0
	case Floor, Ceiling:
		away = rest != Int128{} && negative == (rounding == Floor)
	}
	if away {
		quotient = quotient.Add(Wide(1))
	}
	if negative {
		return quotient.Neg()
	}
	return quotient
}

// Rem returns what is left of a after division by b, with the sign of a. b must not be zero.
func (a Int128) Rem(b Int128) Int128 {
	_, rest := divideMagnitudes(a.Abs(), b.Abs())
	if a.Hi < 0 {
		return rest.Neg()
	}
	return rest
}

func divideMagnitudes(a, b Int128) (quotient, rest Int128) {
	high := uint64(a.Hi)
	if b.Hi == 0 {
		if high >= b.Lo {
			quotient.Hi, high = int64(high/b.Lo), high%b.Lo
		}
		quotient.Lo, rest.Lo = bits.Div64(high, a.Lo, b.Lo)
		return quotient, rest
	}
	// Dividing by b's top 64 bits gives the quotient or one more, so start one below and correct upwards.
	zeros := uint(bits.LeadingZeros64(uint64(b.Hi)))
	estimate, _ := bits.Div64(high>>1, high<<63|a.Lo>>1, uint64(b.Hi)<<zeros|b.Lo>>(64-zeros))
	quotient.Lo = max(estimate>>(63-zeros), 1) - 1
	product, _ := quotient.Mul(b)
	if rest = a.Sub(product); rest.Cmp(b) >= 0 {
		return quotient.Add(Wide(1)), rest.Sub(b)
	}
	return quotient, rest
}

// Shift returns a times 10 to the power digits, which may be negative, and reports whether that has at most 38 digits.
func (a Int128) Shift(digits int, rounding Rounding) (Int128, bool) {
	switch {
	case digits == 0 || a == Int128{}:
		return a, a.FitsPrecision(MaxPrecision)
	case digits > MaxPrecision:
		return Int128{}, false
	case digits > 0:
		product, fits := a.Mul(WidePow10(digits))
		return product, fits && product.FitsPrecision(MaxPrecision)
	case digits < -MaxPrecision:
		// Only the sign is left to decide the rounding.
		return Wide(a.Hi>>63|1).Div(Wide(10), rounding), true
	}
	return a.Div(WidePow10(-digits), rounding), true
}

// DecimalToFloat returns the DOUBLE nearest to an unscaled value.
func DecimalToFloat(n Int128, scale int) float64 {
	const exactPowers, exactBits = 22, 53 // What a DOUBLE holds without error, so that one division rounds once.
	if scale == 0 && n.IsInt64() {
		return float64(int64(n.Lo))
	}
	if magnitude := n.Abs(); magnitude.Hi == 0 && magnitude.Lo < 1<<exactBits && scale <= exactPowers {
		return float64(int64(n.Lo)) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := ParseFloat(AppendDecimal(buffer[:0], n, scale), Of(Double))
	return f
}

// FloatToDecimal returns the unscaled value of the shortest text that reads back as f, a value of type t.
func FloatToDecimal(f float64, t Type, scale int) (Int128, bool) {
	var buffer [32]byte
	return ParseDecimal(strconv.AppendFloat(buffer[:0], f, 'e', -1, t.floatBits()), scale, HalfUp)
}

// IntegerBits returns the size of an integer type.
func (t Type) IntegerBits() int { return 8 << (t.Kind - TinyInt) }

// Holds reports whether n is in the range of an integer or decimal type.
func (t Type) Holds(n Int128) bool {
	if t.Kind == Decimal {
		return n.FitsPrecision(t.Precision)
	}
	unused := 64 - t.IntegerBits()
	return n == Wide(int64(n.Lo)<<unused>>unused)
}
