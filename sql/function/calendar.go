package function

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// field is the routine of a function that takes a number out of a date or timestamp.
func field(of func(types.Moment) int64) routine {
	return func(k *Kernel) {
		out := result[int64](k, vector.Int64)
		for i, m := range k.moments(0) {
			out[i] = of(m)
		}
	}
}

// dayField is field for a number that the day alone decides.
func dayField(of func(types.Moment) int64) routine {
	return func(k *Kernel) { k.eachDay(result[int64](k, vector.Int64), 0, of) }
}

// dayMemo remembers the answers for eleven years of days.
type dayMemo [4096]struct{ day, answer int64 }

// eachDay computes a function of an argument's day, which must be the same in every call, about once for each day.
func (k *Kernel) eachDay(out []int64, arg int, of func(types.Moment) int64) {
	const worthRemembering = 64 // Rows.
	if k.days == nil && len(out) < worthRemembering {
		for i, m := range k.moments(arg) {
			out[i] = of(m)
		}
		return
	}
	if k.days == nil {
		k.days = new(dayMemo)
		k.days[0].answer = of(types.Moment{}) // The only slot where an empty entry's day belongs.
	}
	memo, days := k.days, out
	if k.call.Args[arg].Type.Kind == types.Date {
		days = k.ints(arg)[:len(out)]
	} else {
		for i, m := range k.moments(arg) {
			days[i] = m.Days()
		}
	}
	for i, day := range days {
		entry := &memo[uint64(day)%uint64(len(memo))]
		if entry.day != day {
			entry.day, entry.answer = day, of(types.Moment{Seconds: day * types.SecondsPerDay})
		}
		out[i] = entry.answer
	}
}

func year(m types.Moment) int64 {
	year, _, _ := m.Date()
	return year
}

func month(m types.Moment) int64 {
	_, month, _ := m.Date()
	return month
}

func day(m types.Moment) int64 {
	_, _, day := m.Date()
	return day
}

func quarter(m types.Moment) int64     { return (month(m) + 2) / 3 }
func hour(m types.Moment) int64        { return m.Clock() / 3600 }
func minute(m types.Moment) int64      { return m.Clock() / 60 % 60 }
func second(m types.Moment) int64      { return m.Clock() % 60 }
func microsecond(m types.Moment) int64 { return m.Nanos / 1000 }
func dayOfYear(m types.Moment) int64   { return m.Days() - types.Midnight(year(m), 1, 1).Days() + 1 }

// weekday counts from Monday as 0.
func weekday(m types.Moment) int64 {
	_, weekday := types.FloorDiv(m.Days()+3, 7)
	return weekday
}

// dayOfWeek counts from Sunday as 1.
func dayOfWeek(m types.Moment) int64 { return (weekday(m)+1)%7 + 1 }

// The bits of MySQL's week modes.
const (
	mondayFirst = 1
	noWeekZero  = 2 // Days before week 1 belong to the last week of the year before.
	isoWeeks    = 3
)

// weekOf numbers m's week in one of MySQL's modes, and returns the year that it is counted in.
func weekOf(m types.Moment, mode int64) (weekYear, week int64) {
	// In modes 1, 3, 4 and 6, week 1 is the first with four days in the year; in the others, with all seven.
	anchor := int64(7)
	if mode&mondayFirst != mode>>2&1 {
		anchor = 4
	}
	weekOne := func(year int64) int64 {
		inside := types.Midnight(year, 1, anchor)
		return inside.Days() - (weekday(inside)+1-mode&mondayFirst)%7
	}
	weekYear = year(m)
	if mode&noWeekZero != 0 {
		weekYear += int64(vector.Bit(m.Days() >= weekOne(weekYear+1)) - vector.Bit(m.Days() < weekOne(weekYear)))
	}
	return weekYear, (m.Days() - weekOne(weekYear) + 7) / 7
}

func isoWeek(m types.Moment) int64 {
	_, week := weekOf(m, isoWeeks)
	return week
}

func week(k *Kernel) {
	in, modes := k.moments(0), k.intsOr(1, 0)
	k.fillInts(func(i int) (int64, bool) {
		_, week := weekOf(in[i], modes[i])
		return week, true
	})
}

func yearWeek(k *Kernel) {
	in, modes := k.moments(0), k.intsOr(1, 0)
	k.fillInts(func(i int) (int64, bool) {
		year, week := weekOf(in[i], modes[i]|noWeekZero)
		return year*100 + week, true
	})
}

func lastDay(k *Kernel) {
	in := k.moments(0)
	k.fillMoments(func(i int) (types.Moment, bool) {
		year, month, _ := in[i].Date()
		return inCalendar(types.Midnight(year, month+1, 0))
	})
}

func makeDate(k *Kernel) {
	years, days := k.ints(0), k.ints(1)
	k.fillMoments(func(i int) (types.Moment, bool) {
		m, ok := inCalendar(types.Midnight(years[i], 1, days[i]))
		return m, ok && years[i] >= 0 && years[i] <= 9999 && days[i] > 0 && days[i] < calendarSeconds/types.SecondsPerDay
	})
}

// daysBefore1970 is MySQL's number for the first day of 1970.
const daysBefore1970 = 719528

// dayNumber follows MySQL, whose year 0 has no leap day.
func dayNumber(m types.Moment) int64 {
	n := m.Days() + daysBefore1970
	return n + int64(vector.Bit(n < 59))
}

func fromDayNumber(k *Kernel) {
	in := k.ints(0)
	k.fillMoments(func(i int) (types.Moment, bool) {
		m, ok := inCalendar(types.Moment{Seconds: (in[i] - int64(vector.Bit(in[i] < 60)) - daysBefore1970) * types.SecondsPerDay})
		return m, ok && in[i] > 0 && in[i] <= calendarSeconds/types.SecondsPerDay
	})
}

// Doris's calendar has the years 0 to 9999.
const (
	calendarStart   = -62167219200
	calendarSeconds = 10000 * 31556952
)

func inCalendar(m types.Moment) (types.Moment, bool) {
	return m, m.Seconds >= calendarStart && m.Seconds < calendarStart+calendarSeconds
}
