package output

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Printable returns text with all that could steer a terminal written as an escape, line breaks included.
func Printable(text string) string { return string(appendPrintable(nil, []byte(text))) }

// isControl reports whether a terminal may act on r, or reorder or break the text around it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= 0x061C && (unicode.Is(unicode.Bidi_Control, r) || r == 0x2028 || r == 0x2029)
}

// byteSet marks the bytes that a format cannot simply copy.
type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// withUnprintable adds all that is not printable ASCII.
func (s byteSet) withUnprintable() byteSet {
	for c := range s {
		s[c] = s[c] || c < ' ' || c > '~'
	}
	return s
}

// index returns the position of the first member in text, or else its length.
func (s *byteSet) index(text []byte) int {
	for i, c := range text {
		if s[c] {
			return i
		}
	}
	return len(text)
}

// escaper copies text, giving some ASCII characters a backslash and escaping control characters.
type escaper struct {
	special byteSet
	control string // The verb for an ASCII control character that has no letter.
	invalid func(dst []byte, c byte) []byte
}

var (
	printable = escaper{special: byteSet{}.withUnprintable(), control: `\x%02x`, invalid: appendByteEscape}
	tsvText   = escaper{special: setOf("\\\t\n\r")}
	jsonText  = escaper{
		special: setOf(`\"`).withUnprintable(), control: `\u%04x`,
		invalid: func(dst []byte, _ byte) []byte { return append(dst, `\ufffd`...) },
	}
)

func appendByteEscape(dst []byte, c byte) []byte { return fmt.Appendf(dst, `\x%02x`, c) }

func appendPrintable(dst, text []byte) []byte { return printable.append(dst, text) }

func (e *escaper) append(dst, text []byte) []byte {
	for {
		plain := e.special.index(text)
		if dst, text = append(dst, text[:plain]...), text[plain:]; len(text) == 0 {
			return dst
		}
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '\\' || r == '"':
			dst = append(dst, '\\', text[0])
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case r < utf8.RuneSelf:
			dst = fmt.Appendf(dst, e.control, r)
		case size == 1:
			dst = e.invalid(dst, text[0])
		case isControl(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
}
