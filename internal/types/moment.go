package types

// Moment is a date or timestamp apart from its type: an instant, or what a wall clock shows.
type Moment struct {
	Seconds int64 // Since 1970.
	Nanos   int64 // Never negative.
}

const nanosPerSecond = 1e9

// FloorDiv divides a by a positive b, rounding down, so that the remainder is never negative.
func FloorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	negative := remainder >> 63
	return quotient + negative, remainder + b&negative
}

// MomentOf converts a value of a date, time or timestamp type. A time falls on the first day of 1970.
func MomentOf(n Int128, t Type) Moment {
	if t.Kind == Date {
		return Moment{Seconds: int64(n.Lo) * SecondsPerDay}
	}
	digits := t.TickDigits()
	seconds, ticks := n.FloorDiv(Pow10(digits))
	return Moment{int64(seconds.Lo), ticks * Pow10(9-digits)}
}

// As converts m to a value of a date, time or timestamp type, dropping what is finer than a day or a tick.
func (m Moment) As(t Type) Int128 {
	switch t.Kind {
	case Date:
		return Wide(m.Days())
	case Time:
		return Wide(m.Clock()*1e3 + m.Nanos/1e6)
	}
	digits := t.TickDigits()
	ticks, _ := Wide(m.Seconds).Mul(WidePow10(digits))
	return ticks.Add(Wide(m.Nanos / Pow10(9-digits)))
}

// Days returns the days since 1970.
func (m Moment) Days() int64 {
	days, _ := FloorDiv(m.Seconds, SecondsPerDay)
	return days
}

// Clock returns the seconds since midnight.
func (m Moment) Clock() int64 {
	_, seconds := FloorDiv(m.Seconds, SecondsPerDay)
	return seconds
}

// Truncate drops all but that many digits of the fraction.
func (m Moment) Truncate(digits int) Moment {
	m.Nanos -= m.Nanos % Pow10(9-digits)
	return m
}

// Round keeps that many digits of the fraction, taking halves up.
func (m Moment) Round(digits int) Moment {
	if m.Nanos += Pow10(9-digits) / 2; m.Nanos >= nanosPerSecond {
		return Moment{Seconds: m.Seconds + 1}
	}
	return m.Truncate(digits)
}

// The calendar repeats every 400 years. Counting years from March puts the leap day last.
const (
	daysPerEra      = 146097
	daysBeforeEpoch = 719468 // From March of year 0 to 1970.
)

// Date returns m's day in the proleptic Gregorian calendar.
func (m Moment) Date() (year, month, day int64) {
	era, rest := FloorDiv(m.Days()+daysBeforeEpoch, daysPerEra)
	quarters := 4*uint32(rest) + 3
	century, ofCentury := quarters/daysPerEra, quarters%daysPerEra|3
	ofYear := ofCentury % 1461 / 4
	months := (5*ofYear + 2) / 153
	year, month = era*400+int64(century*100+ofCentury/1461), int64(months)+3
	if month > 12 {
		year, month = year+1, month-12
	}
	return year, month, int64(ofYear - (153*months+2)/5 + 1)
}

// Midnight returns the start of a day. A month or day out of range carries over.
func Midnight(year, month, day int64) Moment {
	years, months := FloorDiv(month-3, 12)
	era, ofEra := FloorDiv(year+years, 400)
	days := era*daysPerEra + ofEra*365 + ofEra/4 - ofEra/100 + (153*months+2)/5 + day - 1
	return Moment{Seconds: (days - daysBeforeEpoch) * SecondsPerDay}
}

// DaysIn returns the length of a month.
func DaysIn(year, month int64) int64 {
	return Midnight(year, month+1, 1).Days() - Midnight(year, month, 1).Days()
}
