package load

import (
	"bytes"
	"time"

	"github.com/tarnlake/tarn/internal/types"
)

// isoDate reads 2024-01-31 and nothing else.
func isoDate(text []byte) (types.Moment, bool) {
	if len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return types.Moment{}, false
	}
	digit := func(i int) int64 { return int64(text[i] - '0') }
	if max(digit(0), digit(1), digit(2), digit(3), digit(5), digit(6), digit(8), digit(9)) > 9 {
		return types.Moment{}, false
	}
	return types.ValidDate(digit(0)*1000+digit(1)*100+digit(2)*10+digit(3), digit(5)*10+digit(6), digit(8)*10+digit(9))
}

// written is a date as people write it, perhaps with a time of day, before the order of its parts is known.
type written struct {
	types.DateTime // Wall is the time of day alone.
	parts          [3]int64
	order          DateOrder // If the text shows it.
	shortYear      bool
	slashed        bool
}

// parseWritten reads three parts such as 2024-01-31, 31.1.2024, 1/31/24, 31 Jan 2024 or January 31st, 2024.
func parseWritten(text []byte) (w written, ok bool) {
	var lengths [3]int
	month := -1 // The part that is a name.
	for i := range w.parts {
		if i > 0 {
			rest := bytes.TrimLeft(text[:min(len(text), 2)], "-/., ")
			cut := min(len(text), 2) - len(rest)
			if cut == 0 || month < 0 && (len(text) == cut || text[cut]-'0' <= 9) && (text[0] == ' ' || text[0] == ',') {
				return w, false
			}
			w.slashed, text = w.slashed || text[0] == '/', text[cut:]
		}
		digits, rest := types.CutDigits(text, 5)
		w.parts[i], lengths[i], text = types.DigitsValue(digits), len(digits), cutOrdinal(rest)
		if len(digits) == 0 {
			if w.parts[i], text = cutMonth(rest); w.parts[i] == 0 || month >= 0 || i == 2 {
				return w, false
			}
			month = i
		}
	}
	switch {
	case lengths[1] > 2:
		return w, false
	case lengths[0] == 4 && lengths[2] <= 2:
		w.order = YMD
	case lengths[0] > 2 || lengths[2] != 4 && lengths[2] != 2:
		return w, false
	case month == 0:
		w.order = MDY
	case month == 1 && lengths[2] == 4:
		w.order = DMY
	}
	w.shortYear = lengths[0] != 4 && lengths[2] != 4
	if len(text) == 0 {
		return w, true
	}
	text = bytes.TrimPrefix(text, []byte{','})
	if len(text) == 0 || text[0] != 'T' && text[0] != ' ' {
		return w, false
	}
	w.DateTime, ok = parseClock(trimmed(text[1:]))
	return w, ok
}

func cutOrdinal(text []byte) []byte {
	if len(text) > 2 {
		switch string(text[:2]) {
		case "st", "nd", "rd", "th":
			return text[2:]
		}
	}
	return text
}

// cutMonth reads an English month, or at least three letters of one. It returns 0 if there is none.
func cutMonth(text []byte) (month int64, rest []byte) {
	n := 0
	for n < len(text) && text[n]|0x20-'a' < 26 {
		n++
	}
	for m := time.January; m <= time.December && n >= 3; m++ {
		if name := m.String(); n <= len(name) && bytes.EqualFold(text[:n], []byte(name[:n])) {
			return int64(m), text[n:]
		}
	}
	return 0, text
}

// parseClock reads a time of day such as 8:05, 08:05:09.120 or 8:05 PM, perhaps with an offset. Digits is above 9 if the
// fraction is finer than nanoseconds.
func parseClock(text []byte) (d types.DateTime, ok bool) {
	const noon = types.SecondsPerDay / 2
	n := 0
	for n < len(text) && (text[n]-'0' <= 9 || text[n] == ':' || text[n] == '.') {
		n++
	}
	clock, rest := text[:n], trimmed(text[n:])
	d.HasClock = true
	if d.Wall, d.Digits, ok = types.ParseClock(clock); !ok || bytes.IndexByte(clock, ':') < 0 {
		return d, false
	}
	if _, fraction, _ := bytes.Cut(clock, []byte{'.'}); len(bytes.TrimRight(fraction, "0")) > d.Digits {
		d.Digits = len(fraction)
	}
	if len(rest) >= 2 && rest[1]|0x20 == 'm' && (rest[0]|0x20 == 'a' || rest[0]|0x20 == 'p') {
		if d.Wall.Seconds >= noon+3600 {
			return d, false
		}
		if d.Wall.Seconds %= noon; rest[0]|0x20 == 'p' {
			d.Wall.Seconds += noon
		}
		rest = trimmed(rest[2:])
	}
	if len(rest) == 0 {
		return d, true
	}
	d.Offset, d.HasOffset = types.ParseOffset(rest)
	return d, d.HasOffset
}

// in returns what w means if its parts have an order, which may be unknown.
func (w written) in(order DateOrder) (d types.DateTime, ok bool) {
	if order == "" && (w.shortYear || w.order == "") {
		return d, false
	} else if w.order != "" {
		order = w.order
	}
	day, month, year := w.parts[0], w.parts[1], w.parts[2]
	switch order {
	case MDY:
		day, month = month, day
	case YMD:
		day, year = year, day
	}
	if w.shortYear {
		year = types.FullYear(year)
	}
	date, ok := types.ValidDate(year, month, day)
	d = w.DateTime
	d.Wall.Seconds += date.Seconds
	return d, ok
}

// needsOrder reports whether w is a date in some order, but does not show which.
func (w written) needsOrder() bool {
	_, dayFirst := w.in(DMY)
	_, monthFirst := w.in(MDY)
	_, yearFirst := w.in(YMD)
	return (w.order == "" || w.shortYear) && (dayFirst || monthFirst || yearFirst)
}
