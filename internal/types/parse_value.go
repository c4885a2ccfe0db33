package types

import (
	"strings"
	"time"
)

// ParseValue reads a scalar as [AppendText] spells it, and fails rather than round. A zoned timestamp without an
// offset is in zone.
func ParseValue(text string, t Type, zone *time.Location) (Value, bool) {
	if t.Class() == BytesClass {
		return BytesValue(text), true
	}
	trimmed := []byte(strings.TrimSpace(text))
	switch {
	case t.Kind == Boolean:
		b, ok := ParseBoolean(trimmed)
		return BoolValue(b), ok
	case t.IsFloat():
		f, ok := ParseFloat(trimmed, t)
		return FloatValue(f), ok
	case t.IsNumber():
		numeral, isNumber := ParseNumeral(trimmed)
		n, fits := numeral.Unscaled(t.Scale, TowardZero)
		digits := len(strings.TrimRight(string(numeral.Whole)+string(numeral.Fraction), "0"))
		exact := digits == 0 || digits-len(numeral.Whole)-numeral.Exponent <= t.Scale
		return WideValue(n), isNumber && fits && exact && t.Holds(n)
	case t.Kind == Time:
		clock, _, ok := ParseClock(trimmed)
		return WideValue(clock.As(t)), ok && clock == clock.Truncate(min(t.Precision, 3))
	case t.Kind == Date || t.IsTimestamp():
		moment, ok := parseMoment(trimmed, t, zone)
		return WideValue(moment.As(t)), ok
	}
	return Value{}, false
}

func parseMoment(text []byte, t Type, zone *time.Location) (Moment, bool) {
	d, ok := ParseDateTime(text)
	m := d.Wall
	switch {
	case !ok, m != m.Truncate(t.Precision), t.Kind == Date && m.Clock() != 0, d.HasOffset && t.Kind != TimestampLTZ:
		return m, false
	case d.HasOffset:
		m.Seconds -= d.Offset
	case t.Kind == TimestampLTZ:
		m, _ = (&Zone{Location: zone}).Instants(m)
	}
	return m, true
}
