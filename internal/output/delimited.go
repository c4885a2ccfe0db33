package output

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// delimitedWriter writes CSV and TSV.
type delimitedWriter struct {
	*lineWriter
	columns []types.Field
	options Options
	met     atomic.Bool            // Some text was guarded, though perhaps only an unused dictionary entry.
	guarded atomic.Pointer[string] // The name of a column in which a formula was turned into text.
}

func newDelimitedWriter(w io.Writer, columns []types.Field, options Options) Writer {
	d := &delimitedWriter{columns: columns, options: options}
	s, separator := &style{format: options.Format, delimited: d, zone: options.Zone}, ","
	if options.Format == TSV {
		s.null, separator = `\N`, "\t"
	}
	before := func(column int) string { return separator[:min(column, 1)] }
	d.lineWriter = newLineWriter(w, columns, options.Workers, s, before)
	d.ending = "\n"
	for i, column := range columns {
		if !options.Raw && NeedsGuard([]byte(column.Name)) {
			d.guarded.Store(&column.Name)
		}
		d.header = d.appendText(append(d.header, before(i)...), []byte(column.Name))
	}
	d.header = append(d.header, d.ending...)
	return d
}

var (
	formulaStarts = setOf("=+-@\t\r\n")
	csvQuoted     = setOf(",\"\r\n")
)

// NeedsGuard reports whether a spreadsheet might run text as a formula. Leading quotation marks are looked past:
// double ones because a spreadsheet strips them from TSV, single ones so that the guard can be undone.
// A signed number is not a formula.
func NeedsGuard(text []byte) bool {
	for _, c := range text {
		if c != '\'' && c != '"' {
			return formulaStarts[c] && !isSignedNumber(text)
		}
	}
	return false
}

func isSignedNumber(text []byte) bool {
	_, ok := types.ParseNumeral(text)
	return ok && (text[0] == '-' || text[0] == '+')
}

func (d *delimitedWriter) appendText(dst, text []byte) []byte {
	if !d.options.Raw && NeedsGuard(text) {
		text = append([]byte{'\''}, text...)
		d.met.Store(true)
	}
	start := len(dst)
	if d.options.Format == TSV {
		dst = tsvText.append(dst, text)
	} else if len(text) > 0 && csvQuoted.index(text) == len(text) {
		dst = append(dst, text...)
	} else {
		dst = appendQuoted(dst, text)
	}
	if d.options.Terminal {
		dst = appendPrintable(dst[:start], bytes.Clone(dst[start:]))
	}
	return dst
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for more := true; more; {
		var part []byte
		part, text, more = bytes.Cut(text, []byte{'"'})
		dst = append(append(dst, part...), `""`[:1+vector.Bit(more)]...)
	}
	return dst
}

func (d *delimitedWriter) Write(worker int, batch *vector.Batch) error {
	err := d.lineWriter.Write(worker, batch)
	for i, v := range batch.Columns {
		if d.met.Load() && d.guarded.Load() == nil && d.columns[i].Type.IsString() && anyNeedsGuard(v) {
			d.guarded.Store(&d.columns[i].Name)
		}
	}
	return err
}

func anyNeedsGuard(v *vector.Vector) bool {
	for row := range v.Len {
		if !v.IsNull(row) && NeedsGuard(v.BytesAt(row)) {
			return true
		}
	}
	return false
}

func (d *delimitedWriter) Finish() ([]string, error) {
	notices, err := d.lineWriter.Finish()
	if name := d.guarded.Load(); name != nil {
		notices = append(notices, fmt.Sprintf("text that a spreadsheet would run as a formula, as in column %q, "+
			"was given a leading '; --raw writes it unchanged", *name))
	}
	return notices, err
}
