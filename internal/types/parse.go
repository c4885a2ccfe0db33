package types

import (
	"bytes"
	"strconv"
)

// Numeral is the text of a number, such as -12.50e3, taken apart.
type Numeral struct {
	Negative        bool
	Whole, Fraction []byte // The digits before and after the point.
	Exponent        int
	HasPoint        bool
	HasExponent     bool
}

// farExponent is beyond what the digits of any string can offset, so larger exponents need not be told apart.
const farExponent = 1 << 30

// ParseNumeral takes text apart, and reports whether all of it is one number.
func ParseNumeral(text []byte) (n Numeral, ok bool) {
	n.Negative, text = cutSign(text)
	n.Whole, text = CutDigits(text, len(text))
	if n.HasPoint = len(text) > 0 && text[0] == '.'; n.HasPoint {
		n.Fraction, text = CutDigits(text[1:], len(text))
	}
	if n.HasExponent = len(text) > 0 && text[0]|0x20 == 'e'; n.HasExponent {
		negative, rest := cutSign(text[1:])
		var digits []byte
		if digits, text = CutDigits(rest, len(rest)); len(digits) == 0 {
			return n, false
		}
		if n.Exponent = int(DigitsValue(digits)); negative {
			n.Exponent = -n.Exponent
		}
	}
	return n, len(text) == 0 && len(n.Whole)+len(n.Fraction) > 0
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// CutDigits splits up to limit leading digits off text.
func CutDigits(text []byte, limit int) (digits, rest []byte) {
	n := 0
	for n < min(limit, len(text)) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// DigitsValue returns the value of up to nine digits. Larger values stop growing at about a billion.
func DigitsValue(digits []byte) int64 {
	var n int64
	for _, c := range digits {
		n = min(n*10+int64(c-'0'), farExponent)
	}
	return n
}

// Unscaled returns the number times 10 to the power scale, rounded [HalfUp] or [TowardZero], if that has at most
// 38 digits.
func (n Numeral) Unscaled(scale int, rounding Rounding) (Int128, bool) {
	var value Int128
	wanted := len(n.Whole) + n.Exponent + scale // How many digits lie before the point once it has moved.
	for _, digits := range [...][]byte{n.Whole, n.Fraction} {
		for _, c := range digits {
			switch wanted--; {
			case wanted == -1 && rounding == HalfUp && c >= '5':
				value = value.Add(Wide(1))
			case wanted < 0:
			case value.Hi == 0 && value.Lo < 1<<60:
				value.Lo = value.Lo*10 + uint64(c-'0')
			case value.FitsPrecision(MaxPrecision - 1):
				value, _ = value.Mul(Wide(10))
				value = value.Add(Wide(int64(c - '0')))
			default:
				return Int128{}, false
			}
		}
	}
	if n.Negative {
		value = value.Neg()
	}
	return value.Shift(max(wanted, 0), rounding)
}

// ParseDecimal reads a number as [Numeral.Unscaled] gives it.
func ParseDecimal(text []byte, scale int, rounding Rounding) (Int128, bool) {
	n, ok := ParseNumeral(text)
	if !ok {
		return Int128{}, false
	}
	return n.Unscaled(scale, rounding)
}

// ParseFloat reads a FLOAT or DOUBLE, NaN and the infinities included. A finite number out of range is not read.
func ParseFloat(text []byte, t Type) (float64, bool) {
	if bytes.ContainsAny(text, "xX_") { // Go's own notations.
		return 0, false
	}
	f, err := strconv.ParseFloat(string(text), t.floatBits())
	return f, err == nil
}

func (t Type) floatBits() int {
	if t.Kind == Float {
		return 32
	}
	return 64
}

// ParseBoolean reads true, t, yes, y and 1, or false, f, no, n and 0, in either case.
func ParseBoolean(text []byte) (value, ok bool) {
	for i, word := range [...]string{"true", "false", "1", "0", "t", "f", "yes", "no", "y", "n"} {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return i%2 == 0, true
		}
	}
	return false, false
}
