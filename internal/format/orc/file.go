// Package orc reads ORC files a group of rows at a time, straight into vectors.
//
//	"ORC" | stripe: index streams, data streams, stripe footer | ... | stripe statistics | footer | postscript |
//	postscript length (u8)
//
// Every type in the schema, nested or not, is a column with a few streams in each stripe. A stream is compressed in
// chunks, whatever its rows. The row index says, every 10,000 rows or so, where each stream stands.
package orc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

// Magic starts an ORC file.
const Magic = "ORC"

// AnyRows is for a file whose rows nothing else has counted.
const AnyRows = -1

const (
	// maxRows is what a file may have when nothing else has counted them.
	maxRows = 1 << 32
	// maxMessage bounds a footer or an index once it is decompressed.
	maxMessage = 64 << 20
	javaWriter = 0
)

// Options say how to read a file.
type Options struct {
	// Rows is how many the file should hold, or [AnyRows].
	Rows int64
	// LegacyZone, if set, says that instants were stored as if they were wall clocks in that zone.
	LegacyZone *time.Location
}

// File is an open ORC file. Goroutines may share it.
type File struct {
	*format.Source
	options Options

	codec     format.Codec // Nil if streams are not in chunks.
	chunkSize int
	// Which implementation wrote the file, and which of its faults had been fixed by then.
	writer, writerVersion int64
	draft                 bool // Whether it follows the draft of ORC 2.

	footer  []byte
	types   []storedType
	stripes []stripe
	rows    int64
	stats   [][]byte // By column.

	stripeStatsAt storage.Range
	stripeStats   format.Lazy[[][][]byte] // By stripe and column.
}

// Open reads a file's footer.
func Open(ctx context.Context, source *format.Source, options Options) (*File, error) {
	f := &File{Source: source, options: options}
	footer, err := f.readPostscript(ctx)
	if err != nil {
		return nil, err
	}
	if f.footer, err = f.readMessage(ctx, footer); err != nil {
		return nil, err
	}
	var p parser
	fields := p.record(f.footer)
	if fields.has(10) {
		return nil, fault.Unsupportedf("%s: encrypted ORC files are not supported", f.Name())
	}
	f.writer, f.stats = fields[9].count(), p.repeated(f.footer, 7)
	if f.types, err = parseTypes(&p, p.repeated(f.footer, 4)); err == nil {
		err = f.layOut(&p, fields[8].count())
	}
	if p.failed {
		err = errors.New("its footer is malformed")
	}
	if err != nil {
		return nil, f.Damaged("%w", err)
	}
	return f, nil
}

// readPostscript returns where the footer is.
func (f *File) readPostscript(ctx context.Context) (footer storage.Range, err error) {
	const magicField = 8000
	length := min(f.Size(), 256)
	tail, err := f.Read(ctx, f.Size()-length, length, new([]byte))
	if err != nil {
		return footer, err
	}
	var p parser
	var postscript []byte
	if last := len(tail) - 1; last >= 0 && int(tail[last]) <= last {
		postscript = tail[last-int(tail[last]) : last]
	}
	if magic := p.repeated(postscript, magicField); p.failed || len(magic) != 1 || string(magic[0]) != Magic {
		return footer, f.Damaged("it does not end as an ORC file does")
	}
	fields := p.record(postscript)
	footer.Length, f.stripeStatsAt.Length, f.writerVersion = fields[1].count(), fields[5].count(), fields[6].count()
	f.draft = slices.Equal(p.counts(nil, postscript, 4), []int64{1, 9999})
	footer.Offset = f.Size() - 1 - int64(len(postscript)) - footer.Length
	f.stripeStatsAt.Offset = footer.Offset - f.stripeStatsAt.Length
	return footer, f.setCodec(fields[2].count(), fields[3].count())
}

func (f *File) layOut(p *parser, stride int64) error {
	messages := p.repeated(f.footer, 3)
	if int64(len(messages)) > f.Size() {
		return errors.New("it has more stripes than bytes")
	}
	f.stripes = make([]stripe, len(messages))
	for i, message := range messages {
		s, fields := &f.stripes[i], p.record(message)
		s.number = i
		s.indexes = storage.Range{Offset: fields[1].count(), Length: fields[2].count()}
		s.footerAt = storage.Range{Offset: end(s.indexes) + fields[3].count(), Length: fields[4].count()}
		s.rows = rowset.Range{From: f.rows, To: f.rows + fields[5].count()}
		if s.stride = max(s.rows.Len(), 1); stride > 0 && s.indexes.Length > 0 {
			s.stride, s.indexed = stride, true
		}
		if f.rows = s.rows.To; f.rows > maxRows || end(s.footerAt) > f.Size() {
			return errors.New("a stripe is larger than the file")
		}
	}
	if want := f.options.Rows; want != AnyRows && want != f.rows {
		return fmt.Errorf("it has %d rows, but the manifest says %d", f.rows, want)
	}
	return nil
}

func end(r storage.Range) int64 { return r.Offset + r.Length }

// Rows returns how many rows the file has.
func (f *File) Rows() int64 { return f.rows }

// Metadata returns the footer's value for a key, if it has one.
func (f *File) Metadata(key string) string {
	var p parser
	for _, message := range p.repeated(f.footer, 5) {
		if pair := p.record(message); string(pair[1].data) == key {
			return string(pair[2].data)
		}
	}
	return ""
}

// Close lets go of what was fetched ahead.
func (f *File) Close() {
	for i := range f.stripes {
		if release := f.stripes[i].release; release != nil {
			release()
		}
	}
}
