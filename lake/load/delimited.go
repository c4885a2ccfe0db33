package load

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
)

// dialect is how a file marks its fields.
type dialect struct {
	delimiter byte
	escape    Escape
	padded    bool // A space follows each delimiter.
	allQuoted bool // There is no way to write NULL but "".
}

// whole returns how many leading bytes of text are whole records.
func (d dialect) whole(text []byte) (end int) {
	for at := 0; ; {
		open := -1
		if d.escape == Quotes {
			open = d.nextOpening(text, at)
		}
		outside := text[at:]
		if open >= 0 {
			outside = text[at:open]
		}
		if n := wholeLines(outside); n > 0 {
			end = at + n
		}
		if open < 0 {
			return end
		}
		if at, _ = closingQuote(text, open); at < 0 {
			return end
		}
		at++
	}
}

// nextOpening finds a quotation mark that starts a field. Any other, as in 5" disk, is text.
func (d dialect) nextOpening(text []byte, at int) int {
	for {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return -1
		}
		at += n
		start := at
		for start > 0 && text[start-1] == ' ' && d.delimiter != ' ' {
			start--
		}
		if start == 0 || text[start-1] == d.delimiter || isBreak(text[start-1]) {
			return at
		}
		at++
	}
}

// closingQuote returns -1 if the field at open does not end.
func closingQuote(text []byte, open int) (at int, doubled bool) {
	for at = open + 1; ; at, doubled = at+2, true {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return -1, doubled
		}
		if at += n; at+1 == len(text) || text[at+1] != '"' {
			return at, doubled
		}
	}
}

// splitter splits delimited text into cells, and undoes escapes in place.
type splitter struct {
	dialect
	text []byte // As a chunk's.
	at   int
	line int64
	row  []cell
}

var (
	errOpenQuote  = errors.New("starts a quotation that never ends; if quotation marks are plain text here, use --escape none")
	errAfterQuote = errors.New("goes on after its closing quotation mark; write a mark inside quotes twice, or use --escape none")
	errBadEscape  = errors.New(`has a backslash that is not one of \t, \n, \r and \\; if it is plain text, use --escape quotes`)
	errTooWide    = fmt.Errorf("is past the limit of %d columns", MaxColumns)
)

// split reads the next record into s.row. After an error, the last cell is the start of the field at fault.
func (s *splitter) split() error {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	text, at, row := s.text[:len(s.text)+padding], s.at, s.row[:0]
	delimiters := ones * uint64(s.delimiter)
	for {
		start := at
		for ; ; at += 8 {
			word := binary.LittleEndian.Uint64(text[at:])
			a, b, c := word^delimiters, word^(ones*'\n'), word^(ones*'\r')
			if found := ((a-ones)&^a | (b-ones)&^b | (c-ones)&^c) & highs; found != 0 {
				at += bits.TrailingZeros64(found) >> 3
				break
			}
		}
		field := newCell(bareCell, start, at)
		if first := text[start]; first == '"' || first == ' ' || s.escape == Backslash {
			var err error
			if field, at, err = s.unescape(start, at); err != nil {
				s.row = append(row, field)
				return err
			}
		}
		if row = append(row, field); text[at] != s.delimiter {
			s.at, s.row = afterBreak(s.text, at), row
			s.line++
			return nil
		}
		if at++; len(row) > 4*MaxColumns {
			s.row = row
			return errTooWide
		}
	}
}

// unescape takes a field that seems to end at a position, and returns its cell and its true end.
func (s *splitter) unescape(start, end int) (cell, int, error) {
	text, open := s.text, start
	for open < end && text[open] == ' ' {
		open++
	}
	switch {
	case s.escape == Backslash:
		field, err := s.undoBackslashes(start, end)
		return field, end, err
	case s.escape != Quotes || text[open] != '"':
		if s.padded {
			start = open
		}
		return newCell(bareCell, start, end), end, nil
	}
	closing, doubled := closingQuote(text, open)
	if closing < 0 {
		return newCell(bareCell, start, end), end, errOpenQuote
	}
	spansBreaks, after := closing > end, closing+1
	for text[after] == ' ' && s.delimiter != ' ' {
		after++
	}
	if text[after] != s.delimiter && !isBreak(text[after]) {
		return newCell(bareCell, start, max(end, after+1)), end, errAfterQuote
	}
	if spansBreaks {
		s.line += countLines(text[end:closing])
	}
	if doubled {
		kept := open + 1
		for at := kept; at < closing; at, kept = at+1, kept+1 {
			if text[kept] = text[at]; text[at] == '"' {
				at++
			}
		}
		closing = kept
	}
	return newCell(quotedCell, open+1, closing), after, nil
}

var backslashed = [256]byte{'t': '\t', 'n': '\n', 'r': '\r', '\\': '\\'}

func (s *splitter) undoBackslashes(start, end int) (cell, error) {
	field := s.text[start:end]
	first := bytes.IndexByte(field, '\\')
	if first < 0 {
		return newCell(bareCell, start, end), nil
	} else if string(field) == `\N` {
		return 0, nil
	}
	for at := first; at < len(field); at++ {
		if field[at] == '\\' {
			if at++; at == len(field) || backslashed[field[at]] == 0 {
				return newCell(bareCell, start, end), errBadEscape
			}
		}
	}
	kept := first
	for at := first; at < len(field); at, kept = at+1, kept+1 {
		if field[kept] = field[at]; field[at] == '\\' {
			at++
			field[kept] = backslashed[field[at]]
		}
	}
	return newCell(quotedCell, start, start+kept), nil
}

// delimitedRecords are the rows below a header.
type delimitedRecords struct {
	splitter
	*textFile
}

func (r *delimitedRecords) next() ([]cell, []string, int64, error) {
	for r.at < len(r.text) {
		line := r.line
		if err := r.split(); err != nil {
			return nil, nil, 0, r.sight(line, len(r.row)-1).fault("%w", err)
		}
		if r.isBlank() {
			if len(r.row) < len(r.names) {
				continue
			} else if !r.Reading.KeepBlankRows {
				r.notify("%s: rows without any value were skipped; --keep-blank-rows loads them as NULLs", r.name)
				continue
			}
		}
		if len(r.row) != len(r.names) {
			if err := r.checkWidth(line); err != nil {
				return nil, nil, 0, err
			}
		}
		if r.Reading.Trim || r.nulls != nil {
			r.tidy()
		}
		return r.row[:len(r.names)], r.names, line, nil
	}
	return nil, nil, 0, io.EOF
}

func (r *delimitedRecords) isBlank() bool {
	for _, c := range r.row {
		// \N, and "" where quotes are not the rule, are written on purpose.
		if c == 0 || c.kind() == quotedCell && !r.allQuoted || len(trimmed(c.span().In(r.text))) > 0 {
			return false
		}
	}
	return true
}

// checkWidth allows further fields if they are empty.
func (r *delimitedRecords) checkWidth(line int64) error {
	if len(r.row) < len(r.names) {
		return fmt.Errorf("%s, line %d: the row has %d of %d fields, and ends at %.*q, before column %s", r.name, line,
			len(r.row), len(r.names), shownRunes, r.row[len(r.row)-1].span().In(r.text), r.names[len(r.row)])
	}
	for column := len(r.names); column < len(r.row); column++ {
		if len(trimmed(r.row[column].span().In(r.text))) > 0 {
			return r.sight(line, column).fault("is past the last of the %d columns; a value that holds %q needs quotes, "+
				"and a title above the header needs --skip", len(r.names), string(r.delimiter))
		}
	}
	return nil
}

func (r *delimitedRecords) tidy() {
	for i, c := range r.row {
		if c.kind() != bareCell && !r.allQuoted {
			continue
		}
		field := c.span().In(r.text)
		value := trimmed(field)
		if slices.Contains(r.nulls, string(value)) {
			r.row[i] = 0
		} else if r.Reading.Trim && c.kind() == bareCell {
			start := c.span().Offset() + bytes.Index(field, value)
			r.row[i] = newCell(bareCell, start, start+len(value))
		}
	}
}

func (r *delimitedRecords) sight(line int64, column int) sighting {
	name := fmt.Sprint(column + 1)
	if column < len(r.names) && r.names[column] != "" {
		name = r.names[column]
	}
	return (&block{r.name, "line", r.text, []string{name}, r.row[column:], []int64{line}}).sight(0, 0)
}
