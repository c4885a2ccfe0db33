package scan

import (
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm"
)

// firstWindow is the least rows that a scan which may stop early begins with. Each window doubles the last.
const firstWindow = 32

// Reader takes work from its scan. It belongs to one goroutine. Readers that stop early hold up no others.
type Reader struct {
	scan    *Scan
	own     []datafile.Cursor  // By the scan's fields.
	cursors []*datafile.Cursor // Those, or a fold's.
	account memory.Account
	begun   bool // Whether it has given a batch.
	sieve

	file    *fileScan
	morsel  *morsel
	left    rowset.Set // Of the morsel.
	emitted int64      // From the morsel.
	size    int64      // Of the next window.
	most    int64      // Of any window of the file; 0 until that is known.

	merge  *lsm.Merge
	lookup *lsm.Lookup
	fold   *fold

	produce  producer
	produced *vector.Batch
	taken    []*vector.Vector

	batch  vector.Batch
	rowIDs vector.Vector
}

// Reader adds a reader. It may be called from any goroutine.
func (s *Scan) Reader() *Reader {
	r := &Reader{scan: s, own: make([]datafile.Cursor, len(s.fields)), account: s.request.Budget.Account("reading pages")}
	r.batch.Columns, r.size = make([]*vector.Vector, len(s.request.Fields)), s.firstWindow()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, r)
	return r
}

func (s *Scan) firstWindow() int64 {
	size := int64(s.request.BatchSize)
	switch {
	case s.request.Order != nil:
		return min(size, max(firstWindow, s.request.Order.Rows))
	case s.request.Limit > 0:
		return min(size, max(firstWindow, s.request.Limit))
	default:
		return size
	}
}

func (r *Reader) cursor(field int) *datafile.Cursor { return r.cursors[r.scan.slots[field]] }

// Next returns 1 to BatchSize rows, valid until the next call, or nil at the end.
func (r *Reader) Next() (*vector.Batch, error) {
	if r.scan.producers != nil {
		return r.nextDerived()
	}
	for {
		if err := schedule.Yield(r.scan.ctx); err != nil {
			return nil, err
		}
		more, err := r.advance()
		if err == nil && more {
			err = r.sift()
		} else if err == nil {
			err = r.takeMorsel()
		}
		if err != nil || r.morsel == nil {
			return nil, err
		}
		if more && r.count() > 0 {
			batch, err := r.emit()
			if err == nil && !r.begun { // A statement may queue for memory before its second morsel.
				r.begun, err = true, r.holdPages()
			}
			return batch, err
		}
	}
}

// Bucket returns the bucket of all rows of the last batch.
func (r *Reader) Bucket() int {
	if r.file == nil {
		return 0 // Derived rows have none.
	}
	return r.file.Bucket
}

func (r *Reader) takeMorsel() (err error) {
	s := r.scan
	if r.steps == nil {
		s.begin.Do(s.awaitFilters)
		if r.steps, err = s.newSteps(); err != nil {
			return err
		}
	}
	if err := r.holdPages(); err != nil {
		return err
	}
	r.finishMorsel()
	if r.morsel, err = s.queue.next(); r.morsel == nil {
		r.close()
		return err
	}
	if r.morsel.file == r.file {
		r.file.release() // The reader has a use of it already.
	} else {
		r.attach(r.morsel.file)
	}
	if r.file.folds() {
		r.fold, err = s.newFold(r.file)
		return err
	}
	if r.left, err = s.renarrow(r.morsel); len(r.left) > 0 {
		s.fetch(r.morsel)
	}
	return err
}

func (r *Reader) holdPages() error {
	var size int64
	for i := range r.own {
		size += r.own[i].Size()
	}
	return r.account.Hold(size)
}

func (r *Reader) finishMorsel() {
	if r.morsel != nil {
		r.scan.plan.tally.done.Add(r.morsel.rows.Len())
		r.morsel.release()
	}
	if r.fold != nil {
		r.fold.stream.Close()
		r.fold = nil
	}
	r.flush(r.scan.plan.tally)
	r.morsel, r.left, r.emitted = nil, nil, 0
}

// attach moves to another file, or to none.
func (r *Reader) attach(f *fileScan) {
	r.cursors = make([]*datafile.Cursor, len(r.own))
	for i := range r.own {
		r.cursors[i] = &r.own[i]
		if r.own[i].Detach(); f != nil {
			r.own[i].Attach(f.handle, r.scan.fields[i])
		}
	}
	if r.lookup != nil && (f == nil || f.merge != r.merge) {
		r.lookup.Close()
		r.lookup = nil
	}
	if r.file != nil {
		r.file.release()
	}
	if r.file = f; f == nil {
		return
	}
	r.merge, r.most = f.merge, 0
	r.arrange()
	if f.fromEnd {
		r.size = r.scan.firstWindow()
	}
}

func (r *Reader) close() {
	r.finishMorsel()
	r.attach(nil)
	r.account.Release()
}

// advance moves the window to the next rows of the morsel, if there are any. It ends with a page, so that no column
// is copied.
func (r *Reader) advance() (bool, error) {
	if r.fold != nil {
		return r.advanceFold()
	} else if len(r.left) == 0 {
		return false, nil
	}
	if err := r.fitWindow(); err != nil {
		return false, err
	}
	backwards := r.file.fromEnd && r.scan.request.Order.Descending
	window := r.left.Span()
	if backwards {
		window.From = max(window.From, window.To-r.size)
	} else {
		window.To = min(window.To, window.From+r.size)
	}
	r.size = min(2*r.size, int64(r.scan.request.BatchSize))
	for _, cursor := range r.cursors {
		if cursor.Started() && !backwards {
			page, err := cursor.PageAround(r.scan.ctx, window.From)
			if err != nil {
				return false, err
			}
			window.To = min(window.To, page.To)
		}
	}
	r.start(window, r.left)
	// The morsel's own ranges stay as they are: others may be fetching them.
	if backwards {
		r.left = r.left.Clip(rowset.Range{To: window.From})
	} else if r.left = r.left.From(window.To); len(r.left) > 0 && r.left[0].From < window.To {
		r.left = r.left.Clip(rowset.Range{From: window.To, To: r.file.Rows})
	}
	return true, nil
}

// fitWindow keeps a window of long values from filling the memory.
func (r *Reader) fitWindow() (err error) {
	if s := r.scan; r.most == 0 {
		r.most = int64(s.request.BatchSize)
		if _, isRead := s.leadField(r.file); isRead {
			r.most, err = r.file.handle.WindowRows(s.ctx, s.fields, r.most)
		}
	}
	r.size = min(r.size, r.most)
	return err
}

// emit reads the requested fields of the window's survivors.
func (r *Reader) emit() (_ *vector.Batch, err error) {
	if r.file.Source.Remote && r.fold == nil {
		defer r.fetchLate(r.survivors())()
	}
	for i, field := range r.scan.request.Fields {
		if field == RowID {
			r.batch.Columns[i] = r.locate()
		} else if r.batch.Columns[i], err = r.read(field); err != nil {
			return nil, err
		}
	}
	r.batch.Len = r.count()
	if r.file.fromEnd {
		r.file.emitted.Add(int64(r.batch.Len))
		if r.emitted += int64(r.batch.Len); r.emitted >= r.scan.request.Order.Rows {
			r.removed[byTopK] += r.left.Len()
			r.left = nil
		}
	}
	return &r.batch, nil
}

func (r *Reader) locate() *vector.Vector {
	r.rowIDs.Reset(vector.Int64, r.count())
	first, ids := rowID(r.file.number, r.window.From), vector.Values[int64](&r.rowIDs)
	for i, row := range r.listed() {
		ids[i] = first + int64(row)
	}
	return &r.rowIDs
}
