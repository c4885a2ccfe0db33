package types

import "unicode/utf8"

// CharOffset returns how many bytes the first n characters of text take, or all if it has fewer.
func CharOffset(text []byte, n int64) int {
	if n >= int64(len(text)) {
		return len(text)
	}
	offset := 0
	for ; n > 0 && offset < len(text); n-- {
		size := 1
		if text[offset] >= utf8.RuneSelf {
			_, size = utf8.DecodeRune(text[offset:])
		}
		offset += size
	}
	return offset
}
