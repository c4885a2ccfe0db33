package types

import (
	"math"
	"strconv"
	"time"
)

// SecondsPerDay converts between dates and timestamps.
const SecondsPerDay = 24 * 60 * 60

// AppendText appends the text of a non-NULL value. Zoned timestamps are shown in zone; binary is copied as it is.
func AppendText(dst []byte, v Value, t Type, zone *time.Location) []byte {
	switch t.Kind {
	case Boolean:
		return strconv.AppendBool(dst, v.Int64() != 0)
	case Float, Double:
		return AppendFloat(dst, v.Float(), t)
	case Char, Varchar, Binary, Varbinary:
		return append(dst, v.Str...)
	case Date:
		return AppendDate(dst, v.Int64())
	case Time:
		return AppendTime(dst, v.Int64(), t.Precision)
	case Timestamp, TimestampLTZ:
		return AppendTimestamp(dst, v.Int, t, zone)
	case Array, Map, Multiset, Row:
		return appendNested(dst, v, t, zone)
	default:
		return AppendDecimal(dst, v.Int, t.Scale)
	}
}

// AppendFloat appends the shortest text that reads back as the same FLOAT or DOUBLE.
func AppendFloat(dst []byte, f float64, t Type) []byte {
	size, notation := 64, byte('f')
	if t.Kind == Float {
		size = 32
	}
	switch magnitude := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case magnitude != 0 && (magnitude < 1e-5 || magnitude >= 1e16):
		notation = 'e'
	}
	return strconv.AppendFloat(dst, f, notation, -1, size)
}

// AppendDecimal appends an unscaled value with all of its fraction digits.
func AppendDecimal(dst []byte, n Int128, scale int) []byte {
	var buffer [48]byte
	digits := buffer[:0]
	if n.IsInt64() {
		digits = strconv.AppendInt(digits, int64(n.Lo), 10)
	} else {
		high, low := n.Abs().FloorDiv(Pow10(18))
		if n.Hi < 0 {
			digits = append(digits, '-')
		}
		if top, middle := high.FloorDiv(Pow10(18)); top.Lo == 0 {
			digits = strconv.AppendInt(digits, middle, 10)
		} else {
			digits = appendPadded(strconv.AppendUint(digits, top.Lo, 10), middle, 18)
		}
		digits = appendPadded(digits, low, 18)
	}
	if scale == 0 {
		return append(dst, digits...)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - scale
	if whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// AppendDate appends a count of days as 2024-01-31.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := Moment{Seconds: days * SecondsPerDay}.Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	dst = appendPadded(dst, year, 4)
	return append(dst, '-', byte('0'+month/10), byte('0'+month%10), '-', byte('0'+day/10), byte('0'+day%10))
}

// AppendTime appends milliseconds since midnight as 08:00:00.120.
func AppendTime(dst []byte, millis int64, precision int) []byte {
	return appendClock(dst, millis/1000, millis%1000*1e6, precision)
}

// AppendTimestamp appends ticks as 2024-01-31 08:00:00.120. Only a zoned timestamp is moved into zone.
func AppendTimestamp(dst []byte, ticks Int128, t Type, zone *time.Location) []byte {
	seconds, fraction := ticks.FloorDiv(Pow10(t.TickDigits()))
	if t.Kind == TimestampLTZ {
		_, offset := time.Unix(int64(seconds.Lo), 0).In(zone).Zone()
		seconds = seconds.Add(Wide(int64(offset)))
	}
	days, clock := seconds.FloorDiv(SecondsPerDay)
	dst = append(AppendDate(dst, int64(days.Lo)), ' ')
	return appendClock(dst, clock, fraction*Pow10(9-t.TickDigits()), t.Precision)
}

func appendClock(dst []byte, seconds, nanos int64, precision int) []byte {
	dst = append(appendPadded(dst, seconds/3600, 2), ':')
	dst = appendPadded(append(appendPadded(dst, seconds/60%60, 2), ':'), seconds%60, 2)
	if precision == 0 {
		return dst
	}
	return appendPadded(append(dst, '.'), nanos/Pow10(9-precision), precision)
}

func appendPadded(dst []byte, n int64, width int) []byte {
	for ; width > 1 && n < Pow10(width-1); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}
