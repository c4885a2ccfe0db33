package datafile

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
)

// castMaxPadding bounds the length of a CHAR or BINARY, since every row is padded to it.
const castMaxPadding = 1 << 16

func castStepToText(from, to types.Type) castStep {
	switch {
	case (to.Kind == types.Char || to.Kind == types.Binary) && to.Length > castMaxPadding:
		return nil
	case from.Class() == types.BytesClass:
		return (*cast).fitText
	case to.IsString():
		return (*cast).valueToText
	}
	return nil
}

func (c *cast) fitText() castOutcome {
	missing, pad := c.to.Length-len(c.text), byte(0)
	if c.to.IsBinary() {
		c.text = c.text[:min(len(c.text), c.to.Length)]
	} else if missing < 0 || c.to.Kind == types.Char {
		c.text = c.text[:types.CharOffset(c.text, int64(c.to.Length))]
		missing, pad = c.to.Length-utf8.RuneCount(c.text), ' '
	}
	if c.to.Kind == types.Char || c.to.Kind == types.Binary {
		c.buffer = append(c.buffer[:0], c.text...)
		for range missing {
			c.buffer = append(c.buffer, pad)
		}
		c.text = c.buffer
	}
	return castDone
}

func (c *cast) valueToText() castOutcome {
	text := c.buffer[:0]
	switch {
	case c.from.IsFloat():
		text = types.AppendJavaFloat(text, c.float, c.from)
	case c.from.Kind == types.Time:
		text = castAppendTime(text, int64(c.exact.Lo), c.from.Precision)
	case c.from.Kind == types.Date, c.from.IsTimestamp():
		wall := c.wall()
		if year, _, _ := wall.Date(); year < 0 || year > 9999 {
			return castRefused
		}
		text = castAppendMoment(text, wall, c.from)
	default:
		text = types.AppendText(text, types.WideValue(c.exact), c.from, nil)
	}
	c.buffer, c.text = text, text
	return c.fitText()
}

// castAppendTime prints fraction digits up to the precision, but stops once only zeros are left.
func castAppendTime(dst []byte, millis int64, precision int) []byte {
	digits := min(precision, 3)
	for digits > 1 && millis%types.Pow10(4-digits) == 0 {
		digits--
	}
	return types.AppendTime(dst, millis, digits)
}

// castAppendMoment prints more fraction digits than the precision if the value has them.
func castAppendMoment(dst []byte, wall types.Moment, t types.Type) []byte {
	if t.Kind == types.Date {
		return types.AppendDate(dst, wall.Days())
	}
	shown := types.TimestampOf(t.Precision)
	for wall.Truncate(shown.Precision) != wall {
		shown.Precision++
	}
	return types.AppendTimestamp(dst, wall.As(shown), shown, nil)
}

func castStepFromText(to types.Type) castStep {
	switch {
	case to.Kind == types.Boolean:
		return func(c *cast) castOutcome {
			truth, ok := types.ParseBoolean(c.text)
			c.exact = types.BoolValue(truth).Int
			return castUnless(ok, castRefused)
		}
	case to.IsFloat():
		return (*cast).textToFloat
	case to.IsNumber():
		return (*cast).textToExact
	case to.Kind != types.Null:
		return (*cast).textToMoment
	}
	return nil
}

func (c *cast) textToExact() castOutcome {
	numeral, ok := types.ParseNumeral(c.text)
	if ok && c.to.Kind == types.Decimal {
		return c.setDecimal(numeral.Unscaled(c.to.Scale, types.HalfUp))
	}
	if ok = ok && !numeral.HasExponent; ok {
		c.exact, ok = numeral.Unscaled(0, types.TowardZero)
	}
	return castUnless(ok && c.to.Holds(c.exact), castRefused)
}

func (c *cast) textToFloat() castOutcome {
	text := bytes.TrimFunc(c.text, func(r rune) bool { return r <= ' ' })
	_, ok := types.ParseNumeral(text)
	switch string(text) {
	case "NaN", "Infinity", "+Infinity", "-Infinity":
		ok = true
	}
	size := 64
	if c.to.Kind == types.Float {
		size = 32
	}
	c.float, _ = strconv.ParseFloat(string(text), size) // Out of range is infinite, as in Java.
	return castUnless(ok, castRefused)
}

// castLayouts are the spellings that Java is known to read as they look.
var castLayouts = sync.OnceValue(func() map[types.Kind]*regexp.Regexp {
	const plain = `\d{4}-\d\d?-\d\d?( \d\d?:\d\d?:\d\d?(\.\d{1,9})?)?`
	timestamp := regexp.MustCompile(`^(` + plain + `|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?)$`)
	return map[types.Kind]*regexp.Regexp{
		types.Date:         regexp.MustCompile(`^` + plain + `$`),
		types.Time:         regexp.MustCompile(`^\d\d:\d\d(:\d\d(\.\d{1,3})?)?$`),
		types.Timestamp:    timestamp,
		types.TimestampLTZ: timestamp,
	}
})

func (c *cast) textToMoment() castOutcome {
	if !castLayouts()[c.to.Kind].Match(c.text) {
		return c.countToMoment()
	}
	if c.to.Kind == types.Time {
		clock, _, ok := types.ParseClock(c.text)
		c.exact = clock.As(c.to)
		return castUnless(ok, castRefused)
	}
	parsed, ok := types.ParseDateTime(c.text)
	if !ok || bytes.HasPrefix(c.text, []byte("0000")) {
		return castRefused
	}
	return c.setWall(parsed.Wall.Truncate(c.to.Precision))
}

// countToMoment reads a whole number as days, as milliseconds of the day, or as units of a timestamp's precision.
func (c *cast) countToMoment() castOutcome {
	n, err := strconv.ParseInt(string(c.text), 10, 64)
	c.exact = types.Wide(n)
	switch {
	case err != nil || c.text[0] == '+' || c.to.Kind == types.TimestampLTZ:
		return castRefused
	case c.to.Kind == types.Date:
		return castUnless(types.Of(types.Int).Holds(c.exact), castRefused)
	case c.to.Kind == types.Time:
		return castUnless(n >= 0 && n < types.SecondsPerDay*1000, castRefused)
	case c.to.Precision == 0:
		return c.secondsToTimestamp()
	}
	return castUnless(c.to.Precision == c.to.TickDigits(), castRefused)
}
