package snapshot

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Bytes returns an option that is a size, such as 128 mb, or else fallback.
func (o Options) Bytes(key string, fallback int64) int64 {
	if size, ok := ParseBytes(o[key]); ok {
		return size
	}
	return fallback
}

// Duration returns an option that is a duration, such as 10 min, or else fallback.
func (o Options) Duration(key string, fallback time.Duration) time.Duration {
	if duration, ok := ParseDuration(o[key]); ok {
		return duration
	}
	return fallback
}

// ParseBytes reads a size as Paimon does.
func ParseBytes(text string) (int64, bool) {
	n, unit := cutUnit(text)
	var shift int
	switch unit {
	case "", "b", "bytes":
	case "k", "kb", "kibibytes":
		shift = 10
	case "m", "mb", "mebibytes":
		shift = 20
	case "g", "gb", "gibibytes":
		shift = 30
	case "t", "tb", "tebibytes":
		shift = 40
	default:
		return 0, false
	}
	return n << shift, n >= 0 && n <= math.MaxInt64>>shift
}

// ParseDuration reads a duration as Paimon does. One of over 292 years is cut to that.
func ParseDuration(text string) (time.Duration, bool) {
	n, unit := cutUnit(text)
	var step time.Duration
	switch unit {
	case "ns", "nano", "nanos", "nanosecond", "nanoseconds":
		step = time.Nanosecond
	case "µs", "micro", "micros", "microsecond", "microseconds":
		step = time.Microsecond
	case "", "ms", "milli", "millis", "millisecond", "milliseconds":
		step = time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		step = time.Second
	case "m", "min", "minute", "minutes":
		step = time.Minute
	case "h", "hour", "hours":
		step = time.Hour
	case "d", "day", "days":
		step = 24 * time.Hour
	default:
		return 0, false
	}
	return time.Duration(min(n, math.MaxInt64/int64(step)) * int64(step)), n >= 0
}

// cutUnit returns -1 if text does not start with a number.
func cutUnit(text string) (n int64, unit string) {
	text = strings.TrimSpace(text)
	unit = strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(text[:len(text)-len(unit)], 10, 64)
	if err != nil {
		n = -1
	}
	return n, strings.ToLower(strings.TrimSpace(unit))
}
