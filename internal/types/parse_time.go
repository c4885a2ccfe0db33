package types

import (
	"bytes"
	"time"
)

// DateTime is what the text of a date or timestamp says.
type DateTime struct {
	Wall      Moment
	HasClock  bool
	Digits    int // Of the fraction, at most 9.
	HasOffset bool
	Offset    int64 // Seconds east of UTC.
}

// ParseDateTime reads 2024-01-31, 2024/1/31, 24-01-31 or 20240131. A space or T may follow, then a time of day and
// an offset such as Z or +08:00. 20240131080000 is read too.
func ParseDateTime(text []byte) (d DateTime, ok bool) {
	var fields [3][]byte
	lead, rest := CutDigits(text, len(text))
	switch len(lead) {
	case 6, 12:
		fields, rest = [3][]byte{lead[:2], lead[2:4], lead[4:6]}, text[6:]
	case 8, 14:
		fields, rest = [3][]byte{lead[:4], lead[4:6], lead[6:8]}, text[8:]
	case 2, 4:
		fields[0] = lead
		for i := 1; i < len(fields) && len(rest) > 0 && (rest[0] == '-' || rest[0] == '/'); i++ {
			fields[i], rest = CutDigits(rest[1:], 2)
		}
	}
	year := DigitsValue(fields[0])
	if len(fields[0]) == 2 {
		year = FullYear(year)
	}
	if d.Wall, ok = ValidDate(year, DigitsValue(fields[1]), DigitsValue(fields[2])); !ok || len(rest) == 0 {
		return d, ok
	}
	if len(lead) < 12 {
		if rest[0] != ' ' && rest[0] != 'T' {
			return d, false
		}
		rest = rest[1:]
	}
	if zone := bytes.IndexAny(rest, "Z+- "); zone >= 0 {
		if d.Offset, d.HasOffset = ParseOffset(bytes.TrimLeft(rest[zone:], " ")); !d.HasOffset {
			return d, false
		}
		rest = rest[:zone]
	}
	clock, digits, ok := ParseClock(rest)
	d.Wall, d.HasClock, d.Digits = Moment{d.Wall.Seconds + clock.Seconds, clock.Nanos}, true, digits
	return d, ok
}

// FullYear takes a year of two digits to lie between 1970 and 2069.
func FullYear(year int64) int64 { return 1970 + (year+30)%100 }

// ValidDate is [Midnight] for a day that the calendar has.
func ValidDate(year, month, day int64) (Moment, bool) {
	return Midnight(year, month, day), month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= DaysIn(year, month))
}

// ParseClock reads 08, 8:05, 08:05:09.120 or 080509, and counts the digits of the fraction, at most 9.
func ParseClock(text []byte) (clock Moment, digits int, ok bool) {
	var fields [3][]byte
	if lead, rest := CutDigits(text, 6); len(lead) == 6 {
		fields, text = [3][]byte{lead[:2], lead[2:4], lead[4:]}, rest
	} else {
		fields[0], text = CutDigits(text, 2)
		for i := 1; i < len(fields) && len(text) > 1 && text[0] == ':' && text[1]-'0' <= 9; i++ {
			fields[i], text = CutDigits(text[1:], 2)
		}
	}
	if fields[2] != nil && len(text) > 0 && text[0] == '.' {
		var fraction []byte
		fraction, text = CutDigits(text[1:], len(text))
		digits = min(len(fraction), 9)
		clock.Nanos = DigitsValue(fraction[:digits]) * Pow10(9-digits)
	}
	hour, minute, second := DigitsValue(fields[0]), DigitsValue(fields[1]), DigitsValue(fields[2])
	clock.Seconds = hour*3600 + minute*60 + second
	return clock, digits, len(text) == 0 && len(fields[0]) > 0 && hour < 24 && minute < 60 && second < 60
}

// ParseOffset reads Z, UTC, +8, +0800 or +08:00.
func ParseOffset(text []byte) (seconds int64, ok bool) {
	if string(text) == "Z" || string(text) == "UTC" {
		return 0, true
	}
	negative, rest := cutSign(text)
	signed := len(rest) < len(text)
	hours, rest := CutDigits(rest, 2)
	minutes, rest := CutDigits(bytes.TrimPrefix(rest, []byte(":")), 2)
	seconds = DigitsValue(hours)*3600 + DigitsValue(minutes)*60
	ok = signed && len(hours) > 0 && len(minutes) != 1 && len(rest) == 0 && DigitsValue(minutes) < 60 && seconds <= 14*3600
	if negative {
		seconds = -seconds
	}
	return seconds, ok
}

// ParseZone reads a name such as Asia/Shanghai, or an offset such as +08:00.
func ParseZone(name string) (*time.Location, bool) {
	if seconds, ok := ParseOffset([]byte(name)); ok {
		return time.FixedZone(name, int(seconds)), true
	}
	location, err := time.LoadLocation(name)
	return location, err == nil && name != "" && name != "Local"
}
