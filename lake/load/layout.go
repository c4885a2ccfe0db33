package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// sampleRecords is how many records are looked at for a file's layout.
const sampleRecords = 100

// record is a record of a file's start that is not blank.
type record struct {
	fields      []string // Trimmed.
	filled      int
	bare        int // Fields without quotes.
	padded      int // Fields that start with a space.
	quoted      bool
	needsQuotes bool
	doubled     bool // A field has a doubled quotation mark among its text.
	stray       bool // A field without quotes has a quotation mark.
	afterBlank  bool
	start, end  int64
	line, next  int64
}

// sample is the start of a file under one dialect.
type sample struct {
	dialect
	records []record
	err     error // What ended it early.
}

func (f *textFile) sampleAs(d dialect, text []byte, complete bool) sample {
	if text = text[f.start:]; !complete {
		text = text[:d.whole(bytes.TrimSuffix(text, []byte{'\r'}))]
	}
	size, found, blank := len(text), sample{dialect: d}, false
	r := delimitedRecords{splitter{dialect: d, text: terminated(bytes.Clone(text)), line: f.firstLine}, f}
	for r.at < len(r.text) && len(found.records) < sampleRecords {
		next := record{start: f.start + int64(r.at), line: r.line, afterBlank: blank}
		if err := r.split(); err != nil {
			found.err = r.sight(next.line, len(r.row)-1).fault("%w", err)
			break
		}
		next.end, next.next = f.start+int64(min(r.at, size)), r.line
		for _, c := range r.row {
			next.add(c.span().In(r.text), c.kind() == quotedCell)
		}
		if blank = next.filled == 0; !blank {
			found.records = append(found.records, next)
		}
	}
	return found
}

func (r *record) add(field []byte, quoted bool) {
	value := string(trimmed(field))
	if r.fields = append(r.fields, value); value != "" {
		r.filled++
	}
	if quoted {
		r.quoted, r.needsQuotes = true, r.needsQuotes || strings.ContainsAny(value, "\",\t\r\n")
		r.doubled = r.doubled || strings.Contains(value, `"`) && strings.Trim(value, `"`) != ""
		return
	}
	r.stray = r.stray || strings.Contains(value, `"`)
	if r.bare++; len(field) > 0 && field[0] == ' ' && len(r.fields) > 1 {
		r.padded++
	}
}

func (f *textFile) layOutDelimited(ctx context.Context, text []byte, complete bool, format Format, known *columnIndex) error {
	if err := f.skipLines(text); err != nil {
		return err
	}
	delimiter := f.Reading.Delimiter
	if stated := f.cutSeparatorLine(text); delimiter == 0 {
		delimiter = stated
	}
	if delimiter == 0 && format == TSV {
		delimiter = '\t'
	} else if delimiter == 0 {
		delimiter = f.findDelimiter(text, complete, format, known)
	}
	s := f.sampleAs(dialect{delimiter: delimiter, escape: Quotes}, text, complete)
	escape := f.Reading.Escape
	if escape == "" && delimiter == '\t' && format != CSV {
		var err error
		plain := f.sampleAs(dialect{delimiter: delimiter, escape: NoEscape}, text, complete)
		if escape, err = f.findEscape(ctx, s, plain); err != nil {
			return err
		}
	}
	if escape != "" && escape != Quotes {
		s = f.sampleAs(dialect{delimiter: delimiter, escape: escape}, text, complete)
	}
	f.marks = s.dialect
	return f.takeHeader(s, complete, known)
}

// cutSeparatorLine skips a line such as sep=; and returns the delimiter that it states for Excel.
func (f *textFile) cutSeparatorLine(text []byte) byte {
	line := text[f.start:]
	end := bytes.IndexAny(line, "\r\n")
	line = bytes.Trim(line[:max(end, 0)], `"`)
	if len(line) != len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) {
		return 0
	}
	f.start, f.firstLine = int64(afterBreak(text, int(f.start)+end)), f.firstLine+1
	return line[4]
}

// findDelimiter prefers the delimiter that shows most of the table's columns, and then the one that splits most rows
// as it splits the header.
func (f *textFile) findDelimiter(text []byte, complete bool, format Format, known *columnIndex) byte {
	candidates := []byte(",\t;|")
	if format != CSV && (strings.Contains(strings.ToLower(f.name), ".tsv") || bytes.Contains(text, []byte("\n\\N\n"))) {
		candidates = []byte("\t,;|")
	}
	best, bestScore := candidates[0], []int{0, 0, 0}
	for _, delimiter := range candidates {
		s := f.sampleAs(dialect{delimiter: delimiter, escape: Quotes}, text, complete)
		if len(s.records) == 0 {
			continue
		}
		at, matches := f.findHeader(s, known)
		width, alike := len(s.records[at].fields), 0
		for _, r := range s.records[at:] {
			if len(r.fields) == width && width > 1 {
				alike++
			}
		}
		if score := []int{matches, alike, width - 1}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = delimiter, score
		}
	}
	return best
}

// findEscape tells the TSV of databases, which has backslashes, from that of spreadsheets, which has quotes.
// It is given the file's start, read with quotes and without.
func (f *textFile) findEscape(ctx context.Context, quoted, plain sample) (Escape, error) {
	c, err := f.read(ctx, nil)
	if err != nil {
		return "", err
	}
	defer c.close()
	escapes, nulls, err := findBackslashes(bufio.NewReaderSize(f.decoded(c), bufferBytes))
	if err != nil {
		return "", f.unreadable(err)
	}
	parses := quoted.err == nil && len(quoted.records) > 0
	doubles := quoted.has(func(r record) bool { return r.doubled }) && !quoted.has(func(r record) bool { return r.stray })
	certain := parses && (quoted.records[0].quoted || quoted.isRegular() && (doubles || !plain.isRegular()))
	likely := parses && quoted.has(func(r record) bool { return r.needsQuotes })
	switch {
	case certain:
		if nulls {
			f.nulls = append(slices.Clip(f.nulls), `\N`)
		}
		return Quotes, nil
	case escapes:
		if !nulls || likely {
			f.notify("%s: backslashes were read as escapes, and quotation marks as text; --escape quotes does the opposite", f.name)
		}
		return Backslash, nil
	case likely, parses && !quoted.has(func(r record) bool { return r.quoted }):
		return Quotes, nil
	default:
		return NoEscape, nil
	}
}

func (s sample) has(test func(record) bool) bool { return slices.ContainsFunc(s.records, test) }

// isRegular reports whether all records below any titles have as many fields.
func (s sample) isRegular() bool {
	for len(s.records) > 0 && len(s.records[0].fields) == 1 {
		s.records = s.records[1:]
	}
	return !s.has(func(r record) bool { return len(r.fields) != len(s.records[0].fields) })
}

// findBackslashes reports whether text has backslashes that are all escapes, and whether one is a field of \N.
func findBackslashes(text *bufio.Reader) (escapes, nulls bool, err error) {
	for {
		before, err := text.ReadSlice('\\')
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if errors.Is(err, io.EOF) {
			return escapes, false, nil
		} else if err != nil {
			return false, false, err
		}
		startsField := len(before) == 1 || before[len(before)-2] == '\t' || isBreak(before[len(before)-2])
		next, _ := text.Peek(2)
		if len(next) > 0 && next[0] == 'N' && startsField && (len(next) == 1 || next[1] == '\t' || isBreak(next[1])) {
			return true, true, nil
		} else if len(next) == 0 || backslashed[next[0]] == 0 {
			return false, false, nil
		}
		_, _ = text.Discard(1)
		escapes = true
	}
}
