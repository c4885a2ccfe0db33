package load

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
)

// trimmed drops the spaces around text, no-break ones too.
func trimmed(text []byte) []byte {
	if len(text) == 0 || text[0]-'!' <= '~'-'!' && text[len(text)-1]-'!' <= '~'-'!' {
		return text
	}
	return bytes.TrimSpace(text)
}

const shortDigits = 18 // Always fit in 64 bits.

// shortNumber reads the commonest numbers: up to 18 digits, perhaps after a minus sign and around a decimal mark.
func shortNumber(text []byte, mark byte) (unscaled int64, whole, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	whole = len(text)
	for i, c := range text {
		if c-'0' <= 9 {
			unscaled = unscaled*10 + int64(c-'0')
		} else if c == mark && scale == 0 && i+1 < len(text) {
			whole, scale = i, len(text)-i-1
		} else {
			return 0, 0, 0, false
		}
	}
	if negative {
		unscaled = -unscaled
	}
	return unscaled, whole, scale, whole > 0 && whole+scale <= shortDigits
}

// mayBeThousands reports whether a short number reads as a whole one where its mark groups digits, as 1.234 does.
func mayBeThousands(unscaled int64, whole, scale int) bool {
	return scale == 3 && whole <= 3 && max(unscaled, -unscaled) >= types.Pow10(whole+2)
}

// number is a number as people write it.
type number struct {
	types.Numeral
	plain    []byte // As a program would write it.
	plus     bool
	currency bool
	// loose is a spelling that codes have too, such as 123 456 789, 10.200.100.150 or (12).
	loose bool
}

// parse reads text whose decimal mark is a point or a comma. It reuses n's memory.
func (n *number) parse(text []byte, mark byte) (ok bool) {
	*n = number{plain: n.plain[:0]}
	text = n.cutSigns(text)
	text, ok = n.cutWhole(text, mark)
	if len(text) > 0 && text[0] == mark {
		n.plain, text = append(n.plain, '.'), text[1:]
	}
	if !ok || bytes.IndexByte(text, '.') >= 0 {
		return false
	}
	n.plain = append(n.plain, text...)
	n.Numeral, ok = types.ParseNumeral(n.plain)
	return ok && (len(text) == 0 || text[0] != '-' && text[0] != '+')
}

// cutSigns takes off a sign, an accountant's brackets and a currency symbol.
func (n *number) cutSigns(text []byte) []byte {
	signed := false
	for len(text) > 1 {
		first, head := utf8.DecodeRune(text)
		last, tail := utf8.DecodeLastRune(text)
		sign := true
		switch {
		case !signed && (first == '-' || first == '\u2212'):
			text = text[head:]
		case !signed && first == '+':
			text, n.plus = text[head:], true
		case !signed && first == '(' && last == ')':
			text, n.loose = text[head:len(text)-tail], true
		case !signed && last == '-':
			text, n.loose = text[:len(text)-tail], true
		case !n.currency && isCurrency(first):
			text, n.currency, sign = trimmed(text[head:]), true, false
		case !n.currency && isCurrency(last):
			text, n.currency, sign = trimmed(text[:len(text)-tail]), true, false
		default:
			return text
		}
		if signed = signed || sign; sign && !n.plus {
			n.plain = append(n.plain, '-')
		}
	}
	return text
}

// cutWhole moves the digits before the decimal mark to n.plain. They may be grouped in threes, or as in 12,34,567.
func (n *number) cutWhole(text []byte, mark byte) (rest []byte, ok bool) {
	first, rest := types.CutDigits(text, len(text))
	n.plain = append(n.plain, first...)
	separator, size := utf8.DecodeRune(rest)
	switch separator {
	case rune(mark):
		return rest, true
	case ',', '\'', '\u2019', '\u00a0', '\u202f', '\u2009':
	case '.', ' ':
		n.loose = true
	default:
		return rest, true
	}
	between, group := rest[:size], first
	for bytes.HasPrefix(rest, between) {
		group, rest = types.CutDigits(rest[size:], len(rest))
		n.plain = append(n.plain, group...)
		if len(group) != 3 && (len(group) != 2 || separator != ',') {
			return nil, false
		}
	}
	return rest, len(group) == 3 && len(first) >= 1 && len(first) <= 3 && first[0] != '0'
}

// significant returns how many digits lie before the first that is not zero, and up to the last.
func (n *number) significant() (from, to int) {
	if to = len(bytes.TrimRight(n.Fraction, "0")); to > 0 {
		to += len(n.Whole)
	} else {
		to = len(bytes.TrimRight(n.Whole, "0"))
	}
	if from = len(n.Whole) - len(bytes.TrimLeft(n.Whole, "0")); from == len(n.Whole) {
		from += len(n.Fraction) - len(bytes.TrimLeft(n.Fraction, "0"))
	}
	return min(from, to), to
}

// neededScale returns how many decimal places hold n exactly.
func (n *number) neededScale() int {
	if _, to := n.significant(); to > 0 {
		return max(0, to-len(n.Whole)-n.Exponent)
	}
	return 0
}

const doubleDigits = 15 // Always survive a DOUBLE.

// survivesDouble reports whether the nearest DOUBLE is printed as the same number.
func (n *number) survivesDouble() bool {
	const safeExponent, mostDigits = 290, 17
	from, to := n.significant()
	magnitude := len(n.Whole) + n.Exponent - from
	if to-from <= doubleDigits && max(magnitude, -magnitude) < safeExponent || to == 0 {
		return true
	}
	double := types.Of(types.Double)
	f, ok := types.ParseFloat(n.plain, double)
	if !ok || to-from > mostDigits {
		return false
	}
	nearest, _ := types.FloatToDecimal(f, double, mostDigits-magnitude)
	exact, _ := n.Unscaled(mostDigits-magnitude, types.TowardZero)
	return nearest == exact
}

// isNonFinite reports whether text is NaN or an infinity.
func isNonFinite(text []byte) bool {
	text = bytes.TrimLeft(text, "+-")
	return bytes.EqualFold(text, []byte("nan")) || bytes.EqualFold(text, []byte("inf")) || bytes.EqualFold(text, []byte("infinity"))
}

func isCurrency(r rune) bool { return r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) }
