package function

import (
	"strconv"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	standardFormat = "%Y-%m-%d %H:%i:%s"
	clockFormat    = "%H:%i:%s"    // What %T stands for.
	halfDayFormat  = "%h:%i:%s %p" // What %r stands for.
	maxFormat      = 128           // As in Doris, a longer format gives NULL.
)

// mysqlFormat translates the three formats in Java's notation that Doris knows.
func mysqlFormat(format []byte) []byte {
	switch string(format) {
	case "yyyyMMdd":
		return []byte("%Y%m%d")
	case "yyyy-MM-dd":
		return []byte("%Y-%m-%d")
	case "yyyy-MM-dd HH:mm:ss":
		return []byte(standardFormat)
	}
	return format
}

func dateFormat(k *Kernel) {
	in, formats := k.moments(0), k.texts(1)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return appendFormatted(dst, in[i], formats.at(i)) })
}

func formattedAs(format string) routine {
	return func(k *Kernel) {
		in := k.moments(0)
		k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return appendFormatted(dst, in[i], []byte(format)) })
	}
}

func appendFormatted(dst []byte, m types.Moment, format []byte) ([]byte, bool) {
	if len(format) > maxFormat {
		return dst, false
	}
	format = mysqlFormat(format)
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i == len(format)-1 {
			dst = append(dst, format[i])
			continue
		}
		i++
		if n, width := numericField(m, format[i]); width > 0 {
			dst = appendDigits(dst, n, width)
		} else {
			dst = appendNamedField(dst, m, format[i])
		}
	}
	return dst, true
}

// numericField returns the number that a specifier stands for and its least width, which is zero if it is no number.
func numericField(m types.Moment, specifier byte) (n int64, width int) {
	padded := 1 + vector.Bit(specifier != 'c' && specifier != 'e' && specifier != 'k' && specifier != 'l')
	switch specifier {
	case 'Y':
		return year(m), 4
	case 'y':
		return year(m) % 100, 2
	case 'm', 'c':
		return month(m), padded
	case 'd', 'e':
		return day(m), padded
	case 'H', 'k':
		return hour(m), padded
	case 'h', 'I', 'l':
		return (hour(m)+11)%12 + 1, padded
	case 'i':
		return minute(m), 2
	case 's', 'S':
		return second(m), 2
	case 'f':
		return microsecond(m), 6
	case 'j':
		return dayOfYear(m), 3
	case 'w':
		return dayOfWeek(m) - 1, 1
	case 'U', 'u', 'V', 'v', 'X', 'x':
		mode := vector.Bit(specifier >= 'a')*mondayFirst + vector.Bit(specifier|0x20 != 'u')*noWeekZero
		year, week := weekOf(m, int64(mode))
		if specifier|0x20 == 'x' {
			return year, 4
		}
		return week, 2
	}
	return 0, 0
}

func appendNamedField(dst []byte, m types.Moment, specifier byte) []byte {
	monthName, dayName := time.Month(month(m)).String(), time.Weekday(dayOfWeek(m)-1).String()
	switch specifier {
	case 'M':
		return append(dst, monthName...)
	case 'b':
		return append(dst, monthName[:3]...)
	case 'W':
		return append(dst, dayName...)
	case 'a':
		return append(dst, dayName[:3]...)
	case 'p':
		return append(dst, "AP"[hour(m)/12], 'M')
	case 'D':
		suffix := "th"
		if last := day(m) % 10; last <= 3 && day(m)/10 != 1 {
			suffix = [...]string{"th", "st", "nd", "rd"}[last]
		}
		return append(appendDigits(dst, day(m), 1), suffix...)
	case 'T':
		dst, _ = appendFormatted(dst, m, []byte(clockFormat))
		return dst
	case 'r':
		dst, _ = appendFormatted(dst, m, []byte(halfDayFormat))
		return dst
	}
	return append(dst, specifier)
}

func appendDigits(dst []byte, n int64, width int) []byte {
	for ; n >= 0 && width > 1 && n < types.Pow10(width-1); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}
