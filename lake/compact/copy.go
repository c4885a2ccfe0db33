package compact

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/vector"
)

// span is some rows of a file.
type span struct {
	file *datafile.File
	rows rowset.Range
}

// cut divides the rows of some files, in order, into pieces of about the same size.
func (r *run) cut(files []*datafile.File) [][]span {
	pieces, size := [][]span{nil}, sizeOf(files)/r.piecesOf(files)+1
	room := size
	for _, file := range files {
		parts := max(min((file.Size+size/2)/size, file.Rows), 1)
		for part := range parts {
			if room <= file.Size/parts/2 && len(pieces[len(pieces)-1]) > 0 {
				pieces, room = append(pieces, nil), size
			}
			rows := rowset.Range{From: file.Rows * part / parts, To: file.Rows * (part + 1) / parts}
			pieces[len(pieces)-1], room = append(pieces[len(pieces)-1], span{file, rows}), room-file.Size/parts
		}
	}
	return pieces
}

// spanReader reads all stored fields of spans, without the deleted rows.
type spanReader struct {
	fields  []int
	cursors []datafile.Cursor
	account memory.Account
	handle  *datafile.Handle // It stays open, as the next piece often goes on in the same file.

	// What was read last.
	batch  vector.Batch
	window rowset.Range
	rows   []int32 // Of window.
}

func (r *run) newSpanReader() *spanReader {
	s := &spanReader{fields: r.storedFields(), account: r.budget.Account("reading a data file")}
	s.cursors, s.batch.Columns = make([]datafile.Cursor, len(s.fields)), make([]*vector.Vector, len(s.fields))
	return s
}

func (s *spanReader) close() {
	for i := range s.cursors {
		s.cursors[i].Detach()
	}
	s.handle.Close()
	s.handle = nil
	s.account.Release()
}

// each calls visit after reading each batch. On an object store, it fetches several spans at once.
func (s *spanReader) each(ctx context.Context, spans []span, visit func() error) error {
	for some := range slices.Chunk(spans, parallelRequests) {
		if err := s.eachOf(ctx, some, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *spanReader) eachOf(ctx context.Context, spans []span, visit func() error) (err error) {
	if spans[0].file.Source.Remote {
		releases := make([]func(), len(spans))
		err = inParallel(ctx, len(spans), len(spans), func(_ context.Context, i int) error {
			h := spans[i].file.Open()
			release := h.Prefetch(ctx, s.fields, rowset.Of(spans[i].rows.From, spans[i].rows.To))
			releases[i] = func() { release(); h.Close() }
			return nil
		})
		defer func() {
			for _, release := range releases {
				if release != nil {
					release()
				}
			}
		}()
	}
	for i := 0; i < len(spans) && err == nil; i++ {
		err = s.read(ctx, spans[i], visit)
	}
	return err
}

func (s *spanReader) read(ctx context.Context, span span, visit func() error) error {
	if s.handle == nil || s.handle.File != span.file {
		s.close()
		s.handle = span.file.Open()
		for i, field := range s.fields {
			s.cursors[i].Attach(s.handle, field)
		}
	}
	deleted, err := s.handle.Deleted(ctx)
	for from := span.rows.From; from < span.rows.To && err == nil; from = s.window.To {
		s.window = rowset.Range{From: from, To: min(from+int64(max(stepValues/len(s.fields), minPieceRows)), span.rows.To)}
		if err = s.readWindow(ctx, deleted); err == nil && s.batch.Len > 0 {
			err = visit()
		}
	}
	return err
}

// readWindow reads up to the end of the window or of a page.
func (s *spanReader) readWindow(ctx context.Context, deleted *roaring.Bitmap) (err error) {
	for i := range s.cursors {
		page, err := s.cursors[i].PageAround(ctx, s.window.From)
		if err != nil {
			return err
		}
		s.window.To = min(s.window.To, page.To)
	}
	s.rows = vector.Sequence(s.rows, 0, int(s.window.Len()))
	var rows []int32
	if deleted != nil {
		s.rows = slices.DeleteFunc(s.rows, func(row int32) bool { return deleted.Contains(uint32(s.window.From + int64(row))) })
		rows = s.rows
	}
	if s.batch.Len = len(s.rows); s.batch.Len == 0 {
		return ctx.Err()
	}
	var size int64
	for i := range s.cursors {
		if s.batch.Columns[i], err = s.cursors[i].Read(ctx, s.window, rows); err != nil {
			return err
		}
		size += s.cursors[i].Size()
	}
	return cmp.Or(schedule.Yield(ctx), s.account.Hold(size))
}

// copyWork joins the files of an append table end to end.
type copyWork struct {
	run   *run
	spans [][]span // Of each piece.
}

func (r *run) startCopy(k *task) work { return &copyWork{run: r, spans: r.cut(k.files)} }

func (w *copyWork) pieces() int       { return len(w.spans) }
func (w *copyWork) close()            {}
func (w *copyWork) newWorker() worker { return &copyWorker{w.spans, w.run.newSpanReader()} }

type copyWorker struct {
	spans [][]span
	*spanReader
}

func (w *copyWorker) run(ctx context.Context, piece int, out *lane) error {
	return w.each(ctx, w.spans[piece], func() error { return out.write(ctx, data, &w.batch) })
}
