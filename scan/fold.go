package scan

import (
	"errors"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
)

// fold is one reader's part in a section of a partial-update or aggregation table.
//
// A record that is alone with its key is a row as it stands, and goes through the ladder and the filters like any.
// The others are folded first: nothing may judge them by their values before that.
type fold struct {
	stream  *lsm.Stream
	folder  *engine.Folder
	differ  *lsm.Differ // Set if two states are compared. Then no record is passed on alone.
	slice   int
	inSlice bool

	lone    []lsm.Lone // What is left of the stream's step,
	grouped bool       // and whether its groups are yet to be folded.

	current      *engine.Records // Folded rows that the window is on.
	next         int
	kinds        vector.Vector
	views, taken []*vector.Vector
}

func (s *Scan) newFolder(file plannedFile) (*engine.Folder, error) {
	fields := slices.DeleteFunc(slices.Clone(s.fields), func(field int) bool { return field < 0 })
	if file.section.before != nil {
		// Any column can tell that a row has changed.
		fields = fields[:0]
		for field := range file.Source.Schema.Fields {
			fields = append(fields, field)
		}
	}
	return file.section.engine.NewFolder(fields)
}

// checkFolds refuses, before any row is read, what cannot be folded.
func (s *Scan) checkFolds() error {
	var checked *datafile.Source
	for _, file := range s.plan.files {
		if !file.folds() || file.Source == checked {
			continue
		}
		if checked = file.Source; slices.Contains(s.request.Fields, RowID) {
			return s.plan.table.blame(errors.New("rows that are folded from several records have no position"))
		}
		folder, err := s.newFolder(file)
		if err != nil {
			return s.plan.table.blame(err)
		}
		if err := s.plan.table.checkFields(folder.Inputs()); err != nil {
			return err
		}
	}
	return nil
}

// openFolded makes f, the first file of its section, stand for all of it. Each morsel admits one reader.
func (s *Scan) openFolded(f *fileScan) error {
	files := slices.Concat(f.section.runs...)
	if s.plan.pruning && s.rulesOutKeys(f, files) {
		return nil
	}
	folder, err := s.newFolder(f.plannedFile)
	if err != nil {
		return err
	}
	fields := slices.Clone(s.fields)
	for _, field := range folder.Inputs() {
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	f.certain, f.shared.merge = make([]rowset.Set, len(s.conjuncts)), s.newMerge(f, fields)
	count, err := f.shared.merge.Slices(s.ctx)
	for range min(count, max(s.request.Threads, 1)) {
		f.morsels = append(f.morsels, &morsel{file: f})
	}
	return err
}

// rulesOutKeys reports whether live filters on keys and partitions reject all of a section's files.
func (s *Scan) rulesOutKeys(f *fileScan, files []*datafile.File) bool {
	filters, partition := slices.Clone(f.filters), f.Source.Schema.PartitionFields()
	for i, live := range s.request.Live {
		if !f.isKey(live.Field) && !slices.Contains(partition, live.Field) {
			filters[i] = nil
		}
	}
	var by rung
	for _, file := range files {
		var ruledOut bool
		if by, ruledOut = s.rulesOut(plannedFile{File: file, buckets: f.buckets}, filters); !ruledOut {
			return false
		}
	}
	for _, file := range files {
		s.plan.tally.removeFile(by, file, file.Rows)
		s.plan.tally.done.Add(file.Rows)
	}
	return true
}

func (s *Scan) newFold(f *fileScan) (*fold, error) {
	folder, err := s.newFolder(f.plannedFile)
	if err != nil {
		return nil, err
	}
	own := &fold{folder: folder, slice: -1, views: vector.NewVectors(len(s.fields)), taken: vector.NewVectors(len(s.fields))}
	if f.section.before == nil {
		own.stream = f.shared.merge.Split()
		return own, nil
	}
	own.stream = f.shared.merge.Sorted()
	own.differ = &lsm.Differ{Engine: f.section.engine, Folder: folder, Before: f.section.before, Retractions: s.plan.table.retractions}
	return own, nil
}

// advanceFold moves the window to the next lone records or folded rows, if there are any.
func (r *Reader) advanceFold() (more bool, err error) {
	f, ctx := r.fold, r.scan.ctx
	for err == nil {
		switch {
		case len(f.lone) > 0:
			lone := f.lone[0]
			f.lone = f.lone[1:]
			return true, r.startLone(lone)
		case f.grouped:
			err = r.foldGroups()
		case f.current != nil && f.next < f.current.Len():
			window := rowset.Range{From: int64(f.next), To: int64(min(f.next+r.scan.request.BatchSize, f.current.Len()))}
			f.next = int(window.To)
			r.start(window, rowset.Set{window})
			return true, nil
		case f.inSlice:
			if f.inSlice, err = f.stream.Next(ctx); err == nil {
				err = r.account.Hold(f.stream.Size())
			}
			f.current, f.lone, f.grouped = nil, f.stream.Lone, f.stream.Groups.Len() > 0
		default:
			if f.slice = r.file.shared.merge.Claim(f.slice); f.slice < 0 {
				return false, nil
			}
			f.inSlice, err = true, f.stream.Begin(ctx, f.slice)
		}
	}
	return false, err
}

func (r *Reader) startLone(lone lsm.Lone) error {
	wanted, err := r.scan.wantedLone(r.file, lone.File)
	r.cursors, r.window, r.rows, r.touched = lone.Cursors, lone.Window, lone.Rows, false
	r.scan.plan.tally.done.Add(lone.Window.Len())
	switch {
	case !wanted.Overlaps(lone.Window):
		r.rows = r.rows[:0]
	case int64(len(r.rows)) == lone.Window.Len():
		r.rows = nil
	}
	return err
}

// wantedLone takes a file of f's section down the ladder, once.
func (s *Scan) wantedLone(f *fileScan, file *datafile.File) (rowset.Set, error) {
	narrow, ok := f.shared.lone.Load(file)
	if !ok {
		narrow, _ = f.shared.lone.LoadOrStore(file, sync.OnceValues(func() (rowset.Set, error) {
			own := &fileScan{plannedFile: plannedFile{File: file, buckets: f.buckets}, handle: file.Open(), filters: s.published()}
			defer own.handle.Close()
			return s.narrow(own)
		}))
	}
	return narrow.(func() (rowset.Set, error))()
}

func (r *Reader) foldGroups() error {
	f := r.fold
	f.grouped, f.next = false, 0
	if f.differ != nil {
		return r.diffGroups()
	}
	records, groups, err := f.stream.Read(r.scan.ctx, &f.stream.Groups)
	if err != nil {
		return err
	}
	if f.current, err = f.folder.Fold(records, groups); err != nil {
		return r.scan.plan.table.blame(err)
	}
	f.kinds.Wrap(vector.Int8, vector.AsBytes(f.current.Kinds))
	r.removed[byMerge] += int64(records.Len() - groups.Len())
	return nil
}

func (r *Reader) diffGroups() (err error) {
	f := r.fold
	if f.current, err = f.differ.Changes(r.scan.ctx, f.stream); err != nil {
		return r.scan.plan.table.blame(err)
	}
	f.kinds.Wrap(vector.Int8, vector.AsBytes(f.current.Kinds))
	return nil
}

// read returns some folded rows of the field in a slot.
func (f *fold) read(slot, field int, window rowset.Range, rows []int32) *vector.Vector {
	values := &f.kinds
	if field == datafile.Sequence {
		values = f.current.Sequence
	} else if field != datafile.Kind {
		values = f.current.Values[field]
	}
	if f.views[slot].View(values, int(window.From), int(window.To)); rows == nil {
		return f.views[slot]
	}
	f.taken[slot].Take(f.views[slot], rows)
	return f.taken[slot]
}
