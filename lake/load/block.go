package load

import (
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/vector"
)

// cell is a span of a chunk, with its kind in the top bits. The zero cell is NULL.
type cell uint64

// The kinds of cell.
const (
	kindShift = 61

	bareCell    cell = 1 << kindShift // A field without quotes.
	quotedCell  cell = 2 << kindShift
	stringCell  cell = 3 << kindShift // A JSON string, array or object.
	literalCell cell = 4 << kindShift // A JSON number or boolean.
	kindBits    cell = 7 << kindShift
)

func newCell(kind cell, from, to int) cell { return kind | cell(vector.NewSpan(from, to-from)) }

func (c cell) kind() cell        { return c & kindBits }
func (c cell) span() vector.Span { return vector.Span(c &^ kindBits) }

// block is rows of cells.
type block struct {
	file, unit string
	text       []byte
	names      []string // Of its columns. A column without a name must be empty.
	cells      []cell   // Row by row.
	lines      []int64
}

func (b *block) rows() int { return len(b.lines) }

func (b *block) cell(row, column int) cell { return b.cells[row*len(b.names)+column] }

// value returns a cell without the spaces around it. It is empty for NULL.
func (b *block) value(row, column int) []byte { return trimmed(b.cell(row, column).span().In(b.text)) }

func (b *block) sight(row, column int) sighting {
	value := b.cell(row, column).span().In(b.text)
	return sighting{b.file, b.unit, b.lines[row], b.names[column], string(value[:min(len(value), 4*shownRunes)])}
}

const shownRunes = 80

// sighting is a value, and where it is.
type sighting struct {
	file, unit    string
	line          int64 // Zero if there is no sighting.
	column, value string
}

func (s sighting) String() string {
	return fmt.Sprintf("%s, %s %d, column %s: %.*q", s.file, s.unit, s.line, s.column, shownRunes, s.value)
}

func (s sighting) fault(format string, args ...any) error {
	return fmt.Errorf("%s %w", s, fmt.Errorf(format, args...))
}

// or returns the earlier of two sightings.
func (s sighting) or(other sighting) sighting {
	if s.line == 0 || other.line != 0 && other.line < s.line {
		return other
	}
	return s
}

// records splits a chunk. It may change the chunk's text.
type records interface {
	// next returns a cell for each name, valid until the next call, or io.EOF. Later records may have more names.
	next() (row []cell, names []string, line int64, err error)
}

const (
	batchRows  = 4096
	blockCells = 1 << 17
)

// each fills b with a chunk's records, and passes it to use whenever it is full.
func (b *block) each(file string, c *chunk, r records, use func(*block) error) error {
	*b = block{file: file, unit: "line", text: c.text, cells: b.cells[:0], lines: b.lines[:0]}
	valid := utf8.Valid(c.text)
	for {
		row, names, line, err := r.next()
		if err == nil && !valid {
			err = (&block{file, b.unit, c.text, names, row, []int64{line}}).checkUTF8()
		}
		if b.rows() > 0 && (err != nil || len(names) != len(b.names) || b.rows() == batchRows || len(b.cells) >= blockCells) {
			if err := use(b); err != nil {
				return err
			}
			b.cells, b.lines = b.cells[:0], b.lines[:0]
		}
		if err == io.EOF { //nolint:errorlint // It is never wrapped.
			return nil
		} else if err != nil {
			return err
		}
		b.names, b.cells, b.lines = names, append(b.cells, row...), append(b.lines, line)
	}
}

const notUTF8 = "is not UTF-8; name the file's encoding, as in --encoding windows-1252, or save it as UTF-8"

func (b *block) checkUTF8() error {
	for column, c := range b.cells {
		if !utf8.Valid(c.span().In(b.text)) {
			return b.sight(0, column).fault(notUTF8)
		}
	}
	return nil
}
