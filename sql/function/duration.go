package function

import (
	"bytes"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Doris's TIME may be negative or longer than a day, and Paimon's may not. Such durations are text here.

const maxDuration = 839*3600 - 1 // Seconds.

// parseDuration reads -25:00:30.5, or the time of day of a timestamp.
func parseDuration(text []byte) (length types.Moment, negative, ok bool) {
	text = trimSpace(text)
	if parsed, ok := types.ParseDateTime(text); ok && (parsed.HasClock || !bytes.ContainsRune(text, ':')) {
		return types.Moment{Seconds: parsed.Wall.Clock(), Nanos: parsed.Wall.Nanos}, false, true
	}
	text, negative = bytes.CutPrefix(text, []byte{'-'})
	hours, rest := types.CutDigits(text, 3)
	if len(hours) == 0 || !bytes.HasPrefix(rest, []byte{':'}) {
		return length, false, false
	}
	length, _, ok = types.ParseClock(append(append(make([]byte, 0, 32), '0'), rest...))
	length.Seconds += types.DigitsValue(hours) * 3600
	return length, negative, ok && length.Seconds+int64(vector.Bit(length.Nanos > 0)) <= maxDuration
}

func secondsOfDuration(k *Kernel) {
	in := k.texts(0)
	k.fillInts(func(i int) (int64, bool) {
		length, negative, ok := parseDuration(in.at(i))
		return length.Seconds * int64(1-2*vector.Bit(negative)), ok
	})
}

func durationOfSeconds(k *Kernel) {
	in := k.ints(0)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		seconds := min(max(in[i], -maxDuration), maxDuration)
		if seconds < 0 {
			dst, seconds = append(dst, '-'), -seconds
		}
		return types.AppendTime(dst, seconds*1000, 0), true
	})
}

func timeFormat(k *Kernel) {
	in, formats := k.texts(0), k.texts(1)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		length, negative, ok := parseDuration(in.at(i))
		if negative {
			dst = append(dst, '-')
		}
		format := formats.at(i)
		for ok = ok && len(format) <= maxFormat; ok && len(format) > 0; format = format[1:] {
			if format[0] == '%' && len(format) > 1 {
				format = format[1:]
				dst, ok = appendDurationField(dst, length, format[0])
			} else {
				dst = append(dst, format[0])
			}
		}
		return dst, ok
	})
}

// appendDurationField gives zeros for the numbers of a date, and fails for its other fields.
func appendDurationField(dst []byte, length types.Moment, specifier byte) ([]byte, bool) {
	n, width := numericField(length, specifier)
	switch {
	case strings.IndexByte("abDjMuUvVwWxX", specifier) >= 0:
		return dst, false
	case specifier == 'T':
		return types.AppendTime(dst, length.Seconds*1000, 0), true
	case width == 0:
		return appendNamedField(dst, length, specifier), true
	case specifier == 'H', specifier == 'k':
		n = length.Seconds / 3600
	case strings.IndexByte("Yymdce", specifier) >= 0:
		n = 0
	}
	return appendDigits(dst, n, width), true
}
