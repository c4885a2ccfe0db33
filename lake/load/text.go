package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tarnlake/tarn/internal/types"
)

// textFile is a CSV, TSV or JSON file.
type textFile struct {
	*loader
	*input
	json      bool
	inArray   bool // The objects are the members of a JSON array.
	pretty    bool // An object may span lines.
	nulls     []string
	marks     dialect
	names     []string // Of delimited text.
	start     int64    // Where the rows start in the decoded text.
	firstLine int64    // And on which line.
	surveyed  sync.Mutex
	profiles  map[string]*profile
	// spellings is nil until a survey has settled them.
	spellings map[string]spelling
}

// decoded returns the text of a file as UTF-8.
func (l *loader) decoded(c *content) io.Reader {
	if l.Reading.Encoding != nil {
		return transform.NewReader(c, unicode.BOMOverride(l.Reading.Encoding.NewDecoder()))
	} else if head, _ := c.Peek(1); len(head) > 0 && head[0] >= 0xEF {
		return transform.NewReader(c, unicode.BOMOverride(transform.Nop))
	}
	return c // Saves a copy.
}

func (l *loader) openText(ctx context.Context, in *input, c *content, format Format, known *columnIndex) (source, error) {
	f := &textFile{loader: l, input: in, firstLine: 1, nulls: l.Reading.Nulls}
	size := chunkBytes
	if !c.compressed {
		size = int(min(chunkBytes, 3*in.size+1))
	}
	sample, err := readMore(l.decoded(c), nil, size)
	complete := errors.Is(err, io.EOF)
	if err != nil && !complete {
		return nil, in.unreadable(err)
	}
	first := bytes.TrimSpace(sample)
	switch {
	case len(first) == 0 && complete && (format != JSON || known == nil || l.Overwrite):
		return nil, fmt.Errorf("%s is empty", in.name)
	case bytes.IndexByte(first[:min(len(first), 4)], 0) >= 0:
		return nil, fmt.Errorf("%s is not UTF-8 text; if it is UTF-16 without a byte-order mark, use --encoding utf-16le", in.name)
	case format == JSON, format == "" && looksLikeJSON(first):
		return f, f.layOutJSON(sample)
	default:
		return f, f.layOutDelimited(ctx, sample, complete, format, known)
	}
}

func looksLikeJSON(text []byte) bool {
	text, inArray := bytes.CutPrefix(text, []byte{'['})
	text, isObject := bytes.CutPrefix(bytes.TrimSpace(text), []byte{'{'})
	text = bytes.TrimSpace(text)
	return isObject && len(text) > 0 && (text[0] == '"' || text[0] == '}') || inArray && string(text) == "]"
}

func (f *textFile) layOutJSON(sample []byte) error {
	if f.Reading.Columns != nil || f.Reading.NoHeader {
		return fmt.Errorf("%s is JSON, which --columns and --no-header are not for", f.name)
	}
	if err := f.skipLines(sample); err != nil {
		return err
	}
	first := bytes.TrimSpace(sample[f.start:])
	if end := bytes.IndexAny(first, "\r\n"); end >= 0 {
		first = first[:end]
	}
	f.json, f.inArray = true, bytes.HasPrefix(first, []byte{'['})
	f.pretty = f.inArray || bytes.Count(first, []byte{'{'}) > bytes.Count(first, []byte{'}'})
	return nil
}

// skipLines does what --skip says.
func (f *textFile) skipLines(sample []byte) error {
	for f.Reading.Skip != nil && f.firstLine <= int64(*f.Reading.Skip) {
		end := bytes.IndexAny(sample[f.start:], "\r\n")
		if end < 0 {
			return fmt.Errorf("%s: --skip %d reaches past the end of the file, or of its first MiB", f.name, *f.Reading.Skip)
		}
		f.start, f.firstLine = int64(afterBreak(sample, int(f.start)+end)), f.firstLine+1
	}
	return nil
}

// blocks gives a task for each chunk, which passes its rows to use.
func (f *textFile) blocks(ctx context.Context, use func(*worker, *block) error) tasks {
	return func(yield func(task, error) bool) {
		c, err := f.read(ctx, &f.Progress.done)
		if err != nil {
			yield(nil, err)
			return
		}
		defer c.close()
		text := f.decoded(c)
		if _, err := io.CopyN(io.Discard, text, f.start); err != nil {
			yield(nil, f.unreadable(err))
			return
		}
		closed := !f.inArray
		for next, err := range chunks(f.input, text, f.firstLine, chunkBytes, f.cutter()) {
			if err != nil {
				yield(nil, err)
				return
			}
			if end := bytes.TrimSpace(next.text); f.inArray && len(end) > 0 {
				closed = end[len(end)-1] == ']'
			}
			if !yield(func(w *worker) error { return f.useChunk(w, next, use) }, nil) {
				return
			}
		}
		if !closed {
			yield(nil, fmt.Errorf("%s is cut short: its JSON array does not end", f.name))
		}
	}
}

func (f *textFile) cutter() func([]byte) int {
	switch {
	case f.pretty:
		return wholeObjects
	case f.json:
		return wholeLines
	default:
		return f.marks.whole
	}
}

func (f *textFile) useChunk(w *worker, c *chunk, use func(*worker, *block) error) error {
	defer chunkPool.Put(c)
	var r records = &delimitedRecords{splitter{dialect: f.marks, text: c.text, line: c.line}, f}
	if f.json {
		r = &jsonRecords{textFile: f, text: c.text, line: c.line, columns: map[string]int{}}
	}
	return w.block.each(f.name, c, r, func(b *block) error {
		f.Progress.rows.Add(int64(b.rows()))
		return use(w, b)
	})
}

func (f *textFile) rows(ctx context.Context, to *target) tasks {
	var ofHeader []int
	if !f.json {
		var err error
		if ofHeader, err = to.match(f.name, f.names, true); err != nil {
			return func(yield func(task, error) bool) { yield(nil, err) }
		}
	}
	return f.blocks(ctx, func(w *worker, b *block) (err error) {
		positions := ofHeader
		if f.json {
			if positions, err = to.match(fmt.Sprintf("%s, line %d", f.name, b.lines[0]), b.names, false); err != nil {
				return err
			}
		}
		return to.put(ctx, w, b.rows(), func(row int) string { return fmt.Sprintf("%s, line %d", f.name, b.lines[row]) },
			func(first *firstFault) {
				for column, position := range positions {
					if position >= 0 {
						c := w.converter(to, position, f.spelling(b.names[column]))
						w.batch.Columns[position] = c.convert(b, column, first)
					} else if b.names[column] == "" && !f.Reading.IgnoreExtra {
						checkEmpty(b, column, first)
					}
				}
			})
	})
}

func checkEmpty(b *block, column int, first *firstFault) {
	for row := range b.rows() {
		if len(b.value(row, column)) > 0 {
			at := b.sight(row, column)
			at.column = fmt.Sprint(column + 1)
			first.note(row, at.fault("is in a column without a name; name all with --columns, or use --ignore-extra-columns"))
			return
		}
	}
}

// spelling returns how a column is read: as the survey settled it, or else as far as the flags say.
func (f *textFile) spelling(name string) spelling {
	if s, ok := f.spellings[name]; ok {
		return s
	}
	return spelling{
		mark: f.Reading.DecimalMark, order: f.Reading.DateOrder, settled: f.spellings != nil, json: f.json,
		wary:       f.marks.delimiter == ';',
		keepsEmpty: f.marks.escape == Backslash, emptyQuotes: f.marks.allQuoted, guarded: !f.json && !f.Reading.Raw,
	}
}

func (f *textFile) survey(ctx context.Context, typeOf func(string) (types.Type, bool)) tasks {
	f.profiles, f.spellings = map[string]*profile{}, nil
	for column, name := range f.names {
		if name != "" {
			f.profiles[name] = newProfile(name, 0, column, typeOf)
		}
	}
	return f.blocks(ctx, func(_ *worker, b *block) error {
		found := make([]*profile, 0, len(b.names))
		for column, name := range b.names {
			if name != "" {
				p := newProfile(name, b.lines[0], column, typeOf)
				p.observe(b, column, f.spelling(name))
				found = append(found, p)
			}
		}
		return f.gather(found)
	})
}

func (f *textFile) gather(found []*profile) error {
	f.surveyed.Lock()
	defer f.surveyed.Unlock()
	for _, p := range found {
		if all := f.profiles[p.name]; all != nil {
			all.merge(p)
		} else if f.profiles[p.name] = p; len(f.profiles) > MaxColumns {
			return fmt.Errorf("%s: the key %.*q %w", f.name, shownRunes, p.name, errTooWide)
		}
	}
	return nil
}
