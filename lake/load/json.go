package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
)

// wholeObjects returns how many leading bytes of text are whole lines of whole objects, however those are laid out.
// An array on one line is cut after a comma.
func wholeObjects(text []byte) (end int) {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			if at = closingString(text, at); at < 0 {
				return end
			}
		case c == '{':
			depth++
		case c == '}':
			depth--
		case depth <= 0 && (c == '\n' || c == ','):
			end = at + 1
		}
	}
	return end
}

// closingString returns -1 if the string at open does not end.
func closingString(text []byte, open int) int {
	for at := open + 1; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at
		case '\\':
			at++
		}
	}
	return -1
}

// jsonRecords are objects, whose keys become columns as they appear.
type jsonRecords struct {
	*textFile
	text    []byte
	at      int
	line    int64
	keys    []string
	columns map[string]int
	row     []cell
	seen    []bool
}

func (r *jsonRecords) next() ([]cell, []string, int64, error) {
	for r.skipSpace(); r.inArray && (r.peek() == ',' || r.peek() == '[' || r.peek() == ']'); r.skipSpace() {
		r.at++
	}
	if r.at == len(r.text) {
		return nil, nil, 0, io.EOF
	}
	line := r.line
	clear(r.row)
	clear(r.seen)
	if err := r.object(); err != nil {
		return nil, nil, 0, fmt.Errorf("%s, line %d%w", r.name, line, err)
	}
	return r.row, r.keys, line, nil
}

// peek returns 0 at the end.
func (r *jsonRecords) peek() byte {
	if r.at < len(r.text) {
		return r.text[r.at]
	}
	return 0
}

func (r *jsonRecords) skipSpace() {
	for r.at < len(r.text) && r.text[r.at] <= ' ' {
		switch c := r.text[r.at]; {
		case isBreak(c):
			r.at, r.line = afterBreak(r.text, r.at), r.line+1
		case c == ' ' || c == '\t':
			r.at++
		default:
			return
		}
	}
}

func (r *jsonRecords) accept(c byte) bool {
	if r.skipSpace(); r.peek() != c {
		return false
	}
	r.at++
	return true
}

// expected makes the end of a message that starts with a file and a line.
func (r *jsonRecords) expected(what string) error {
	rest := r.text[r.at:min(len(r.text), r.at+4*shownRunes)]
	if end := bytes.IndexAny(rest, "\r\n"); end >= 0 {
		rest = rest[:end]
	}
	if len(rest) == 0 {
		return fmt.Errorf(": the JSON is cut short; expected %s", what)
	}
	return fmt.Errorf(": expected %s in JSON, found %.*q", what, shownRunes/2, rest)
}

func (r *jsonRecords) object() error {
	if !r.accept('{') {
		return r.expected("an object")
	}
	for column, more := -1, !r.accept('}'); more; more = !r.accept('}') {
		if column >= 0 && !r.accept(',') {
			return r.expected("a comma or }")
		}
		r.skipSpace()
		key, ok := r.string()
		if !ok {
			return r.expected("a key in quotes")
		}
		var err error
		if column, err = r.column(key.span().In(r.text), column+1); err != nil {
			return err
		}
		if !r.accept(':') {
			return r.expected("a colon")
		}
		r.skipSpace()
		if r.row[column], ok = r.value(); !ok {
			return fmt.Errorf(", column %s%w", r.keys[column], r.expected("a value"))
		}
	}
	return nil
}

// column finds or adds a key's column, which is most often the likely one.
func (r *jsonRecords) column(key []byte, likely int) (int, error) {
	column, known := likely, likely < len(r.keys) && r.keys[likely] == string(key)
	if !known {
		column, known = r.columns[string(key)]
	}
	switch {
	case known && r.seen[column]:
		return 0, fmt.Errorf(": the key %.*q appears twice", shownRunes, key)
	case known:
	case len(r.keys) == MaxColumns:
		return 0, fmt.Errorf(": the key %.*q %w", shownRunes, key, errTooWide)
	case !utf8.Valid(key):
		return 0, fmt.Errorf(": the key %.*q %s", shownRunes, key, notUTF8)
	default:
		column, r.columns[string(key)] = len(r.keys), len(r.keys)
		r.keys, r.row, r.seen = append(r.keys, string(key)), append(r.row, 0), append(r.seen, false)
	}
	r.seen[column] = true
	return column, nil
}

func (r *jsonRecords) value() (cell, bool) {
	isString := r.peek() == '"'
	c, ok := r.member()
	if isString && r.nulls != nil && slices.Contains(r.nulls, string(c.span().In(r.text))) {
		c = 0
	}
	return c, ok
}

// member reads a value for which only null is NULL, as within a nested value.
func (r *jsonRecords) member() (cell, bool) {
	start := r.at
	switch r.peek() {
	case '"':
		return r.string()
	case '{', '[':
		return r.nested()
	}
	end := start
	for end < len(r.text) && r.text[end] > ' ' && r.text[end] != ',' && r.text[end] != '}' && r.text[end] != ']' {
		end++
	}
	switch word := r.text[start:end]; string(word) {
	case "null":
		r.at = end
		return 0, true
	case "true", "false", "NaN", "Infinity", "-Infinity": // The last three as Python writes them.
	default:
		if _, ok := types.ParseNumeral(word); !ok {
			return 0, false
		}
	}
	r.at = end
	return newCell(literalCell, start, end), true
}

func (r *jsonRecords) string() (cell, bool) {
	if r.peek() != '"' {
		return 0, false
	}
	open, at := r.at, r.at+1
	for r.text[at] != '"' && r.text[at] != '\\' && r.text[at] >= ' ' { // The text ends with a line break.
		at++
	}
	if r.text[at] == '"' {
		r.at = at + 1
		return newCell(stringCell, open+1, at), true
	}
	if at = closingString(r.text, open); at < 0 {
		return 0, false
	}
	raw, value := r.text[open:at+1], ""
	if !utf8.Valid(raw) { // The decoder would hide that.
		r.at = at + 1
		return newCell(stringCell, open+1, at), true
	} else if json.Unmarshal(raw, &value) != nil {
		return 0, false
	}
	r.at = at + 1
	return newCell(stringCell, open, open+copy(raw, value)), true
}

// nested takes an array or an object as its text.
func (r *jsonRecords) nested() (cell, bool) {
	for at, depth := r.at, 0; at < len(r.text); at++ {
		switch r.text[at] {
		case '"':
			if at = closingString(r.text, at); at < 0 {
				return 0, false
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth > 0 {
				continue
			}
			start := r.at
			if !json.Valid(r.text[start : at+1]) {
				return 0, false
			}
			r.at, r.line = at+1, r.line+countLines(r.text[start:at])
			return newCell(stringCell, start, r.at), true
		}
	}
	return 0, false
}
