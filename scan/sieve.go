package scan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
)

// maxLookupRows is the most survivors of a window that are looked up instead of merging all keys.
const maxLookupRows = 256

// sieve is the rows of a window that are still in the running, and the tests that they must pass.
type sieve struct {
	window  rowset.Range
	rows    []int32 // Counted from the window's start; nil for all.
	buffer  []int32
	columns vector.Batch
	touched bool // Whether a stored column was read.

	steps []*step
	// The steps that run before and after dead rows are dropped. The former cannot fail, and run in any order.
	early, late []*step

	windows, decoded int64
	removed          [rungs]int64
}

// start takes up the wanted rows of a window.
func (s *sieve) start(window rowset.Range, wanted rowset.Set) {
	s.window, s.rows, s.touched = window, nil, false
	if !wanted.Covers(window) {
		s.buffer = wanted.Offsets(s.buffer[:0], window)
		s.rows = s.buffer
	}
}

func (s *sieve) count() int {
	if s.rows == nil {
		return int(s.window.Len())
	}
	return len(s.rows)
}

// listed returns the rows, even if they are all.
func (s *sieve) listed() []int32 {
	if s.rows == nil {
		s.buffer = vector.Sequence(s.buffer, 0, s.count())
		return s.buffer
	}
	return s.rows
}

// survivors returns the file's rows from the first that is left to the last.
func (s *sieve) survivors() rowset.Range {
	if s.rows == nil {
		return s.window
	}
	return rowset.Range{From: s.window.From + int64(s.rows[0]), To: s.window.From + int64(s.rows[len(s.rows)-1]) + 1}
}

// keep leaves just these rows, which lie in the buffer.
func (s *sieve) keep(rows []int32, by rung) {
	if removed := s.count() - len(rows); removed > 0 {
		s.removed[by] += int64(removed)
		s.rows = rows
	}
}

// pick leaves the rows at some positions among those that are left.
func (s *sieve) pick(positions []int32, by rung) {
	switch {
	case len(positions) == s.count():
	case s.rows == nil:
		s.buffer = append(vector.Resize(s.buffer, s.count())[:0], positions...)
		s.keep(s.buffer, by)
	default:
		vector.Gather(s.rows, s.rows, positions)
		s.keep(s.rows[:len(positions)], by)
	}
}

func (s *sieve) dropDead(mask *rowset.Mask, by rung) {
	if s.rows != nil {
		s.keep(mask.KeepAlive(s.rows, s.window.From), by)
		return
	}
	s.buffer = mask.Alive(s.buffer, s.window)
	s.keep(s.buffer, by)
}

func (s *sieve) flush(t *tally) {
	for by, rows := range s.removed {
		if rows > 0 {
			t.rows[by].Add(rows)
		}
	}
	t.decoded.Add(s.decoded)
	s.removed, s.decoded = [rungs]int64{}, 0
}

// arrange sorts the steps for the reader's file. A dead row must never raise an error, in a test or in a cast.
func (r *Reader) arrange() {
	f := r.file
	r.early, r.late = r.early[:0], r.late[:0]
	for _, t := range r.steps {
		if t.canFail || !f.folds() && slices.ContainsFunc(t.fields, f.Casts) {
			r.late = append(r.late, t)
		} else {
			r.early = append(r.early, t)
		}
	}
	// Keys that the runtime filters reject are not merged, so their rows must go even if such a filter rests.
	if unmerged := r.scan.mergeKeys.Only(f.Source.Key...); f.merge != nil || f.folds() {
		if !f.folds() {
			unmerged = unmerged.Simplify(f.Stats)
		}
		if !unmerged.IsTrue() {
			r.late = slices.Insert(r.late, 0, predicateStep(unmerged, byRuntimeFilter, -1))
		}
	}
	reorder(r.early)
}

// sift leaves the window's living rows that pass all tests.
func (r *Reader) sift() error {
	if r.windows++; r.windows%reorderEvery == 1 && len(r.early) > 1 {
		reorder(r.early)
	}
	if err := r.apply(r.early); err != nil {
		return err
	}
	if r.file.deleted != nil && r.count() > 0 {
		r.dropDead(r.file.deleted, byDeletionVector)
	}
	if r.merge != nil && r.count() > 0 {
		if err := r.dropLosers(); err != nil {
			return err
		}
	}
	err := r.apply(r.late)
	if r.file.Source.Remote {
		r.scan.windows.Add(1)
		r.scan.hits.Add(int64(min(r.count(), 1)))
	}
	return err
}

func (r *Reader) apply(steps []*step) (err error) {
	for _, t := range steps {
		if r.count() == 0 || !t.applies(r.file, r.window) {
			continue
		}
		r.columns.Columns, r.columns.Len = vector.Resize(r.columns.Columns, len(t.fields)), r.count()
		for i, field := range t.fields {
			if r.columns.Columns[i], err = r.read(field); err != nil {
				return err
			}
		}
		passed, err := t.test(&r.columns)
		if err != nil {
			return err
		}
		t.record(r.count(), len(passed))
		r.pick(passed, t.rung)
	}
	return nil
}

func (r *Reader) read(field int) (*vector.Vector, error) {
	if r.produced != nil {
		return r.readProduced(field), nil
	}
	if r.fold != nil && r.fold.current != nil {
		return r.fold.read(r.scan.slots[field], field, r.window, r.rows), nil
	}
	cursor := r.cursor(field)
	v, err := cursor.Read(r.scan.ctx, r.window, r.rows)
	if !r.touched && cursor.Started() {
		r.touched, r.decoded = true, r.decoded+r.window.Len()
	}
	return v, err
}

// dropLosers looks a few rows up in the other runs. Many rows pay for the merge that masks them all.
func (r *Reader) dropLosers() error {
	s := r.scan
	few := r.count() <= maxLookupRows || s.mayStopEarly()
	if s.request.WithoutLookup || !few || !r.merge.WorthLookup() {
		mask, err := r.merge.Mask(s.ctx, r.file.File)
		if err == nil {
			r.dropDead(mask, byMerge)
		}
		return err
	}
	if r.lookup == nil {
		r.lookup = r.merge.Lookup()
	}
	winners, err := r.lookup.KeepWinners(s.ctx, r.file.File, r.window, r.listed())
	if err == nil {
		r.keep(winners, byMerge)
	}
	return err
}
