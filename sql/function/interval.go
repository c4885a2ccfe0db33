package function

import (
	"fmt"
	"math"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// unit is a length of time, in months, seconds or parts of a second.
type unit struct {
	name            string
	months, seconds int64
	digits          int // Of the fraction of a second.
}

var units = [...]unit{
	{name: "year", months: 12},
	{name: "quarter", months: 3},
	{name: "month", months: 1},
	{name: "week", seconds: 7 * types.SecondsPerDay},
	{name: "day", seconds: types.SecondsPerDay},
	{name: "hour", seconds: 3600},
	{name: "minute", seconds: 60},
	{name: "second", seconds: 1},
	{name: "millisecond", digits: 3},
	{name: "microsecond", digits: 6},
}

func unitNamed(name string) (unit, bool) {
	for _, u := range units {
		if strings.EqualFold(u.name, name) && u.digits == 0 {
			return u, true
		}
	}
	return unit{}, false
}

// elapses reports whether u counts time as it passes, whatever wall clocks do.
func (u unit) elapses() bool { return u.months == 0 && u.seconds < types.SecondsPerDay }

// definitions returns u's functions, such as days_add, days_sub and days_diff.
func (u unit) definitions() []definition {
	add, subtract, param, order := u.name+"s_add", u.name+"s_sub", "datetime", rising
	switch {
	case u.name == "day":
		add, subtract = add+" date_add adddate", subtract+" date_sub subdate"
	case u.months > 0:
		if u.months == 1 {
			add += " add_months"
		}
		order = 0 // The last days of a month may land on one day, where their times of day then decide.
	case u.elapses():
		param = "instant"
	}
	return []definition{
		{names: add, params: param + ", integer", result: u.shiftedType, run: u.shift(1), traits: order,
			doc: "t, n: `t + INTERVAL n " + strings.ToUpper(u.name) + "`"},
		{names: subtract, params: param + ", integer", result: u.shiftedType, run: u.shift(-1), traits: order,
			doc: "t, n: `t - INTERVAL n " + strings.ToUpper(u.name) + "`"},
		{names: u.name + "s_diff", params: param + ", " + param, result: differenceType, run: u.difference,
			doc: "a, b: Whole " + u.name + "s from `b` to `a`"},
	}
}

func (u unit) shiftedType(c *Call) error {
	if c.Result = c.Args[0].Type.Nullable(); c.Result.Kind == types.Date && u.elapses() {
		c.Result = types.TimestampOf(0)
	}
	c.Result.Precision = max(c.Result.Precision, u.digits)
	return nil
}

func (u unit) shift(direction int64) routine {
	if u.digits > 0 {
		return u.shiftFraction(direction)
	}
	longest := calendarSeconds / (u.seconds + u.months*28*types.SecondsPerDay)
	return func(k *Kernel) {
		in, counts := k.moments(0), k.ints(1)
		k.fillMoments(func(i int) (types.Moment, bool) {
			m, count := in[i], counts[i]*direction
			if count > longest || count < -longest {
				return m, false
			}
			if u.months > 0 {
				year, month, day := m.Date()
				month += count * u.months
				m.Seconds = types.Midnight(year, month, min(day, types.DaysIn(year, month))).Seconds + m.Clock()
			}
			m.Seconds += count * u.seconds
			return inCalendar(m)
		})
	}
}

func (u unit) shiftFraction(direction int64) routine {
	return func(k *Kernel) {
		in, counts := k.moments(0), k.ints(1)
		k.fillMoments(func(i int) (types.Moment, bool) {
			seconds, rest := types.FloorDiv(counts[i], types.Pow10(u.digits))
			carried, nanos := types.FloorDiv(in[i].Nanos+direction*rest*types.Pow10(9-u.digits), 1e9)
			return inCalendar(types.Moment{Seconds: in[i].Seconds + direction*seconds + carried, Nanos: nanos})
		})
	}
}

// differenceType makes both arguments instants if one is.
func differenceType(c *Call) error {
	c.Result = types.Of(types.BigInt)
	if c.Args[0].Type.Kind == types.TimestampLTZ || c.Args[1].Type.Kind == types.TimestampLTZ {
		c.Args[0].Type.Kind, c.Args[1].Type.Kind = types.TimestampLTZ, types.TimestampLTZ
	}
	return nil
}

// ordered returns two moments with the earlier first, and the sign of a minus b.
func ordered(a, b types.Moment) (early, late types.Moment, sign int64) {
	if a.Seconds < b.Seconds || a.Seconds == b.Seconds && a.Nanos < b.Nanos {
		return a, b, -1
	}
	return b, a, 1
}

// difference counts the whole units from the second argument to the first.
func (u unit) difference(k *Kernel) {
	a, b := k.moments(0), k.moments(1)
	k.fillInts(func(i int) (int64, bool) {
		early, late, sign := ordered(a[i], b[i])
		borrowed, nanos := types.FloorDiv(late.Nanos-early.Nanos, 1e9)
		if late.Seconds += borrowed; u.digits > 0 {
			seconds := late.Seconds - early.Seconds
			return sign * (seconds*types.Pow10(u.digits) + nanos/types.Pow10(9-u.digits)), seconds < math.MaxInt64/types.Pow10(u.digits)
		}
		if u.months == 0 {
			return sign * ((late.Seconds - early.Seconds) / u.seconds), true
		}
		intoMonth := func(m types.Moment) int64 { return day(m)*types.SecondsPerDay + m.Clock() }
		months := (year(late)-year(early))*12 + month(late) - month(early)
		return sign * ((months - int64(vector.Bit(intoMonth(late) < intoMonth(early)))) / u.months), true
	})
}

func dateDifference(k *Kernel) {
	a, b := k.moments(0), k.moments(1)
	k.fillInts(func(i int) (int64, bool) { return a[i].Days() - b[i].Days(), true })
}

func timeDifferenceType(c *Call) error {
	if (c.Args[0].Type.Kind == types.Time) != (c.Args[1].Type.Kind == types.Time) {
		return fmt.Errorf("timediff cannot mix %s and %s", c.Args[0].Type, c.Args[1].Type)
	}
	c.Result = types.Of(types.Varchar)
	return nil
}

// timeDifference gives text, because a TIME is neither negative nor longer than a day.
func timeDifference(k *Kernel) {
	a, b := k.moments(0), k.moments(1)
	digits := max(k.call.Args[0].Type.Precision, k.call.Args[1].Type.Precision)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		early, late, sign := ordered(a[i], b[i])
		if sign < 0 {
			dst = append(dst, '-')
		}
		borrowed, nanos := types.FloorDiv(late.Nanos-early.Nanos, 1e9)
		dst = types.AppendTime(dst, (late.Seconds-early.Seconds+borrowed)*1000, 0)
		if digits > 0 {
			dst = appendDigits(append(dst, '.'), nanos/types.Pow10(9-digits), digits)
		}
		return dst, true
	})
}

// truncatedUnit finds the unit of date_trunc, which may come first or second, and the other argument.
func truncatedUnit(c Call) (u unit, other int, ok bool) {
	for i, arg := range c.Args {
		if u, ok := unitNamed(arg.Value.Str); ok {
			return u, 1 - i, true
		}
	}
	return unit{}, 0, false
}

func truncatedType(c *Call) error {
	_, other, ok := truncatedUnit(*c)
	if ok {
		c.Args[other].Type, ok = coerce("datetime", c.Args[other])
	}
	if !ok {
		return fmt.Errorf("date_trunc expects a date or timestamp and a constant unit "+
			"('year', 'quarter', 'month', 'week', 'day', 'hour', 'minute' or 'second'), not (%s)", typeList(c.Args))
	}
	c.Result = c.Args[other].Type.Nullable()
	return nil
}

func newTruncation(c Call) routine {
	u, other, _ := truncatedUnit(c)
	if u.months == 0 {
		return func(k *Kernel) {
			const monday = 4 * types.SecondsPerDay // Weeks start there, and so do days, hours and minutes.
			in := k.moments(other)
			for i, m := range in {
				_, excess := types.FloorDiv(m.Seconds-monday, u.seconds)
				in[i] = types.Moment{Seconds: m.Seconds - excess}
			}
			k.putMoments(in)
		}
	}
	var starts []int64
	return func(k *Kernel) {
		starts, k.split[2] = vector.Resize(starts, k.rows), vector.Resize(k.split[2], k.rows)
		in := k.split[2]
		k.eachDay(starts, other, func(m types.Moment) int64 {
			year, month, _ := m.Date()
			return types.Midnight(year, month-(month-1)%u.months, 1).Seconds
		})
		for i, start := range starts {
			in[i] = types.Moment{Seconds: start}
		}
		k.putMoments(in)
	}
}
