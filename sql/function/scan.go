package function

import (
	"bytes"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/types"
)

// scannedType is the type rule of str_to_date, whose result has the fields that a constant format has.
func scannedType(c *Call) error {
	c.Result = types.TimestampOf(6)
	if !c.Args[1].Constant {
		return nil
	}
	var specifiers []byte
	for format := mysqlFormat([]byte(c.Args[1].Value.Str)); len(format) > 1; format = format[1:] {
		if format[0] == '%' {
			specifiers, format = append(specifiers, format[1]), format[1:]
		}
	}
	switch {
	case bytes.ContainsAny(specifiers, "f"):
	case bytes.ContainsAny(specifiers, "HhIiklprSsT"):
		c.Result = types.TimestampOf(0)
	default:
		c.Result = types.Of(types.Date)
	}
	return nil
}

func stringToDate(k *Kernel) {
	in, formats := k.texts(0), k.texts(1)
	k.fillMoments(func(i int) (types.Moment, bool) { return scanMoment(in.at(i), formats.at(i)) })
}

// scanner reads the fields of a date or timestamp in one of MySQL's formats.
type scanner struct {
	text                        []byte
	year, month, day, dayOfYear int64
	hour, minute, second, nanos int64
	halfDay, afternoon          bool
	failed                      bool
}

// scanMoment needs a year. The other fields start at their lowest, and text after the format's end is ignored.
func scanMoment(text, format []byte) (types.Moment, bool) {
	s := scanner{text: text, year: -1, month: 1, day: 1}
	s.scan(mysqlFormat(format))
	m, ok := types.ValidDate(s.year, s.month, s.day)
	if s.dayOfYear > 0 {
		m = types.Midnight(s.year, 1, s.dayOfYear)
		ok = year(m) == s.year
	}
	if s.halfDay {
		s.hour %= 12
		if s.afternoon {
			s.hour += 12
		}
	}
	m.Seconds, m.Nanos = m.Seconds+s.hour*3600+s.minute*60+s.second, s.nanos
	return m, ok && !s.failed && s.year >= 0
}

func (s *scanner) scan(format []byte) {
	for i := 0; i < len(format) && !s.failed; i++ {
		if s.text = bytes.TrimLeft(s.text, " \t"); len(s.text) == 0 {
			return
		}
		switch c := format[i]; {
		case c == '%' && i+1 < len(format):
			i++
			s.field(format[i])
		case c != ' ':
			s.literal(c)
		}
	}
}

func (s *scanner) literal(c byte) {
	s.failed, s.text = s.text[0] != c, s.text[1:]
}

func (s *scanner) field(specifier byte) {
	switch specifier {
	case 'Y', 'y':
		before, digits := len(s.text), 4
		if specifier == 'y' {
			digits = 2
		}
		if s.year = s.number(digits, 0, 9999); before-len(s.text) <= 2 {
			s.year = types.FullYear(s.year)
		}
	case 'm', 'c':
		s.month = s.number(2, 1, 12)
	case 'd', 'e':
		s.day = s.number(2, 1, 31)
	case 'D':
		s.day = s.number(2, 1, 31)
		s.word(4, func(i int) string { return [...]string{"th", "st", "nd", "rd"}[i] })
	case 'j':
		s.dayOfYear = s.number(3, 1, 366)
	case 'H', 'k':
		s.hour = s.number(2, 0, 23)
	case 'h', 'I', 'l':
		s.hour, s.halfDay = s.number(2, 1, 12), true
	case 'i':
		s.minute = s.number(2, 0, 59)
	case 's', 'S':
		s.second = s.number(2, 0, 59)
	case 'f':
		before := len(s.text)
		s.nanos = s.number(6, 0, 999999)
		s.nanos *= types.Pow10(9 - before + len(s.text))
	default:
		s.namedField(specifier)
	}
}

func (s *scanner) namedField(specifier byte) {
	spell := func(name string) string {
		if specifier >= 'a' {
			return name[:3]
		}
		return name
	}
	switch specifier {
	case 'M', 'b':
		s.month = 1 + s.word(12, func(i int) string { return spell(time.Month(i + 1).String()) })
	case 'W', 'a':
		s.word(7, func(i int) string { return spell(time.Weekday(i).String()) })
	case 'p':
		s.afternoon = s.word(2, func(i int) string { return [...]string{"AM", "PM"}[i] }) == 1
		s.failed = s.failed || !s.halfDay
	case 'T':
		s.scan([]byte(clockFormat))
	case 'r':
		s.scan([]byte(halfDayFormat))
	case '%':
		s.literal('%')
	default:
		s.failed = true
	}
}

func (s *scanner) number(maxDigits int, least, most int64) int64 {
	var digits []byte
	digits, s.text = types.CutDigits(s.text, maxDigits)
	n := types.DigitsValue(digits)
	s.failed = s.failed || len(digits) == 0 || n < least || n > most
	return n
}

// word reads one of count words, in either case, and returns its number.
func (s *scanner) word(count int, spelling func(int) string) int64 {
	for i := range count {
		if word := spelling(i); len(s.text) >= len(word) && strings.EqualFold(string(s.text[:len(word)]), word) {
			s.text = s.text[len(word):]
			return int64(i)
		}
	}
	s.failed = true
	return 0
}
