package syntax

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // A name in backticks.
	numberToken
	stringToken
	binaryToken
	symbolToken
	hintToken    // A whole /*+ */ comment.
	invalidToken // Its text says what is wrong.
)

type token struct {
	Position
	kind       tokenKind
	text       string // Without quotes and escapes.
	key        string // What the grammar matches: a word in upper case, or a symbol.
	start, end int    // Byte offsets.
}

// lexer cuts text into tokens. A copy of it reads ahead without moving the original.
type lexer struct {
	text    string
	offset  int
	at      Position
	nameEnd int // Where the last name ended: a dot there qualifies it, even before a digit.
}

const byteOrderMark = '\uFEFF'

func newLexer(text string) lexer {
	return lexer{text: text, at: Position{Line: 1, Column: 1}, nameEnd: -1}
}

// skip moves over n bytes. A line ends with LF, CRLF or CR.
func (l *lexer) skip(n int) {
	for i, r := range l.text[l.offset : l.offset+n] {
		switch {
		case r == '\n', r == '\r' && !strings.HasPrefix(l.text[l.offset+i:], "\r\n"):
			l.at = Position{Line: l.at.Line + 1, Column: 1}
		case r != byteOrderMark:
			l.at.Column++
		}
	}
	l.offset += n
}

func (l *lexer) next() token {
	for n := blankLength(l.text[l.offset:]); n > 0; n = blankLength(l.text[l.offset:]) {
		l.skip(n)
	}
	t := token{Position: l.at, start: l.offset}
	var length int
	t.kind, t.text, length = scan(l.text[l.offset:], l.offset == l.nameEnd)
	l.skip(length)
	t.end = l.offset
	if t.kind == wordToken || t.kind == symbolToken {
		t.key = strings.ToUpper(t.text)
	}
	if t.kind == quotedToken || t.kind == wordToken && !isReserved(t.key) {
		l.nameEnd = t.end
	}
	return t
}

// blankLength returns the length of the white space or the comment that s starts with.
func blankLength(s string) int {
	switch {
	case strings.HasPrefix(s, "--"), strings.HasPrefix(s, "#"):
		return prefixLength(s, func(r rune) bool { return r != '\n' && r != '\r' })
	case strings.HasPrefix(s, "/*") && !strings.HasPrefix(s, "/*+"):
		return commentLength(s)
	default:
		return prefixLength(s, func(r rune) bool { return r == ' ' || r >= '\t' && r <= '\r' || r == byteOrderMark })
	}
}

// commentLength returns the length of the block comment that s starts with, or 0 if it never ends.
func commentLength(s string) int {
	body, _, closed := strings.Cut(s[len("/*"):], "*/")
	if !closed {
		return 0
	}
	return len("/*") + len(body) + len("*/")
}

func prefixLength(s string, accept func(rune) bool) int {
	return len(s) - len(strings.TrimLeftFunc(s, accept))
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isDigits(s string) bool { return s != "" && prefixLength(s, isDigit) == len(s) }

func isWordPart(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// symbols lists longer ones before their prefixes.
var symbols = strings.Fields(`, ( ) <=> <= >= <> != == => << >> -> || && @@ :: := . ; * + - / % = < > ! [ ] { } & | ^ ~ @ ? :`)

// scan reads the token that s starts with.
func scan(s string, afterName bool) (kind tokenKind, text string, length int) {
	switch {
	case s == "":
		return endToken, "", 0
	case s[0] == '\'', s[0] == '"', s[0] == '`':
		return scanQuoted(s)
	case strings.HasPrefix(s, "/*"):
		if n := commentLength(s); n > 0 {
			return hintToken, s[:n], n
		}
		return invalidToken, "this comment has no closing */", len(s)
	}
	word := s[:prefixLength(s, isWordPart)]
	// A name may start with digits, as in 2024_sales.
	if n := numberLength(s); n > 0 && n >= len(word) && !afterName {
		if tail := n + prefixLength(s[n:], isWordPart); tail > n {
			return invalidToken, fmt.Sprintf("%s is not a number", excerpt(s[:tail])), tail
		}
		return numberToken, s[:n], n
	}
	if word != "" {
		return scanWord(word, s[len(word):])
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(s, symbol) {
			return symbolToken, symbol, len(symbol)
		}
	}
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		return invalidToken, fmt.Sprintf("unexpected byte 0x%02X; the text must be UTF-8", s[0]), size
	}
	return invalidToken, strayCharacter(r), size
}

func numberLength(s string) int {
	digits := prefixLength(s, isDigit)
	n := digits
	if strings.HasPrefix(s[n:], ".") {
		digits += prefixLength(s[n+1:], isDigit)
		n = digits + 1
	}
	if digits == 0 {
		return 0
	}
	if n+1 < len(s) && (s[n] == 'e' || s[n] == 'E') {
		exponent := n + 1
		if s[exponent] == '+' || s[exponent] == '-' {
			exponent++
		}
		if digits := prefixLength(s[exponent:], isDigit); digits > 0 {
			return exponent + digits
		}
	}
	return n
}

// scanWord reads a word, or the literal that it is the prefix of.
func scanWord(word, rest string) (kind tokenKind, text string, length int) {
	if strings.HasPrefix(word, "0x") {
		bytes, err := hex.DecodeString(strings.Repeat("0", len(word)%2) + word[len("0x"):])
		if err != nil || len(bytes) == 0 {
			return invalidToken, "0x must be followed by hexadecimal digits", len(word)
		}
		return binaryToken, string(bytes), len(word)
	}
	if kind, text, length = scanIntroduced(word, rest); length > 0 {
		return kind, text, length
	}
	if !strings.HasPrefix(rest, "'") && !strings.HasPrefix(rest, `"`) {
		return wordToken, word, len(word)
	}
	switch {
	case word == "x", word == "X":
		kind, text, length = scanQuoted(rest)
		if kind == invalidToken {
			return kind, text, len(word) + length
		}
		bytes, err := hex.DecodeString(text)
		if err != nil {
			return invalidToken, "X'..' must hold pairs of hexadecimal digits", len(word) + length
		}
		return binaryToken, string(bytes), len(word) + length
	case word[0] == '_', len(word) == 1:
		return invalidToken, fmt.Sprintf("a string with the prefix %s is not supported", excerpt(word)), len(word)
	default:
		return wordToken, word, len(word)
	}
}

// scanIntroduced reads a literal after the name of its character set, as drivers write them. Its length is 0 if there is none.
func scanIntroduced(word, rest string) (kind tokenKind, text string, length int) {
	if word[0] != '_' && word != "N" {
		return kind, "", 0
	}
	literal := strings.TrimLeft(rest, " ")
	switch strings.ToLower(word) {
	case "_binary":
		kind = binaryToken
	case "_utf8", "_utf8mb4":
		kind = stringToken
	case "n":
		kind, literal = stringToken, rest
	}
	if kind == endToken || !strings.HasPrefix(strings.TrimPrefix(strings.TrimPrefix(literal, "X"), "x"), "'") {
		return kind, "", 0
	}
	found, text, length := scan(literal, false)
	if found == invalidToken {
		kind = found
	}
	return kind, text, len(word) + len(rest) - len(literal) + length
}

// escapes holds what follows a backslash and does not stand for itself. LIKE needs \% and \_ as they are.
var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// scanQuoted reads a string, or a name in backticks. A doubled quote stands for one.
func scanQuoted(s string) (kind tokenKind, text string, length int) {
	quote := s[0]
	var value strings.Builder
	for i := 1; i < len(s); i++ {
		more := i+1 < len(s)
		switch c := s[i]; {
		case c == '\\' && quote != '`' && more:
			i++
			if escaped, ok := escapes[s[i]]; ok {
				value.WriteString(escaped)
			} else {
				value.WriteByte(s[i])
			}
		case c != quote:
			value.WriteByte(c)
		case more && s[i+1] == quote:
			value.WriteByte(c)
			i++
		case quote != '`':
			return stringToken, value.String(), i + 1
		case value.Len() == 0:
			return invalidToken, "a name cannot be empty", i + 1
		default:
			return quotedToken, value.String(), i + 1
		}
	}
	return invalidToken, fmt.Sprintf("this %c has no closing %c", quote, quote), len(s)
}

// lookalikes are what word processors, chat programs and input methods put in place of SQL's characters.
var lookalikes = []struct{ characters, name, advice string }{
	{"‘’‚‛", "curly quote", "write ' instead"},
	{"“”„‟", "curly double quote", `write " instead`},
	{"´′", "accent or prime", "write ' instead"},
	{"‐‑‒–—−", "typographic dash", "write - instead"},
	{"\u00A0\u2007\u202F", "no-break space", "write a plain space instead"},
	{"\u2002\u2003\u2009\u3000", "typographic space", "write a plain space instead"},
	{"\u00AD\u200B\u200C\u200D\u200E\u200F\u2060", "invisible character", "delete it"},
	{"，；（）＝＊＜＞．＇＂", "full-width punctuation", "write its ASCII form instead"},
	{"≠≤≥", "mathematical sign", "write <>, <= or >= instead"},
	{"\x00", "NUL", "the text must be UTF-8, not UTF-16"},
}

func strayCharacter(r rune) string {
	for _, lookalike := range lookalikes {
		if strings.ContainsRune(lookalike.characters, r) {
			return fmt.Sprintf("unexpected %s %#U; %s", lookalike.name, r, lookalike.advice)
		}
	}
	return fmt.Sprintf("unexpected character %#U", r)
}

// excerpt quotes the start of s for a message.
func excerpt(s string) string {
	const most = 40
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return fmt.Sprintf("%q", s)
}
