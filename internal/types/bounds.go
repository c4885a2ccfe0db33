package types

import (
	"unicode/utf8"
)

// CutBounds shortens the least and the greatest of some strings or binaries to n characters or bytes, so that they
// still bound them. If nothing that short lies above high, or t is another type, it is returned as it is.
func CutBounds(low, high Value, t Type, n int) (Value, Value) {
	if low.Class != BytesClass || high.Class != BytesClass {
		return low, high
	}
	end := func(s string) int {
		if n >= len(s) || !t.IsString() {
			return min(n, len(s))
		}
		return CharOffset([]byte(s), int64(n))
	}
	low.Str = low.Str[:end(low.Str)]
	if prefix := high.Str[:end(high.Str)]; len(prefix) < len(high.Str) {
		if above, ok := increment(prefix, t.IsString()); ok {
			high.Str = above
		}
	}
	return low, high
}

// increment returns a string above all that start with prefix, by raising the last unit that can be raised.
func increment(prefix string, text bool) (string, bool) {
	const beforeSurrogates, afterSurrogates = 0xD7FF, 0xE000
	for len(prefix) > 0 && !text {
		last := len(prefix) - 1
		if prefix[last] != 0xFF {
			return prefix[:last] + string([]byte{prefix[last] + 1}), true
		}
		prefix = prefix[:last]
	}
	for len(prefix) > 0 {
		c, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		switch {
		case c == beforeSurrogates:
			return prefix + string(rune(afterSurrogates)), true
		case c != utf8.MaxRune && (c != utf8.RuneError || size > 1):
			return prefix + string(c+1), true
		}
	}
	return "", false
}
