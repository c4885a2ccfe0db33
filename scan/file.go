package scan

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/lsm"
)

// fileScan is a file that a scan has taken up.
type fileScan struct {
	task
	plannedFile
	handle  *datafile.Handle
	filters []*predicate.Live // What had been published when it was narrowed.
	certain []rowset.Set      // For each conjunct, rows that are known to pass.
	morsels []*morsel         // Those not handed out yet; guarded by the queue's lock.
	fetched int               // How many of them are being fetched ahead.
	fromEnd bool              // Whether the TopK's rows are simply its first or last.

	deleted *rowset.Mask // Its deletion vector.
	merge   *lsm.Merge   // Nil if its rows cannot lose.
	account memory.Account

	users   atomic.Int32
	emitted atomic.Int64
}

// sectionScan is a section that a scan reads some files of.
type sectionScan struct {
	open  sync.Once
	merge *lsm.Merge
	left  atomic.Int32 // Files that are not finished.
	lone  sync.Map     // Of a section that is folded: from a file to a function that narrows it, once.
}

type fileRung struct {
	rung    rung
	narrow  datafile.Narrowing
	isIndex bool
}

// cachedLadder searches early: pages that are decoded already make that the cheapest rung.
var cachedLadder = []fileRung{ladder[0], ladder[4], ladder[1], ladder[2], ladder[3]}

// ladder is the rungs that look into a file, cheapest first.
var ladder = [...]fileRung{
	{byFileIndex, (*datafile.Handle).ByFileIndex, true},
	{byRowGroup, (*datafile.Handle).ByRowGroups, false},
	{byBloomFilter, (*datafile.Handle).ByBloomFilters, true},
	{byPageIndex, (*datafile.Handle).ByPages, false},
	{byKeySearch, (*datafile.Handle).ByKeySearch, false},
}

// open narrows a file to the rows that are still wanted, and cuts them into morsels. The result must be released.
func (s *Scan) open(t task) (*fileScan, error) {
	f := &fileScan{task: t, plannedFile: s.plan.files[t.number], filters: s.published()}
	f.users.Store(1)
	f.handle, f.account = f.Open(), s.request.Budget.Account("a deletion vector")
	if f.folds() {
		return f, s.openFolded(f)
	}
	if f.section != nil {
		t.shared.open.Do(func() { t.shared.merge = s.newMerge(f, nil) })
	}
	rows, err := s.narrow(f)
	s.plan.tally.done.Add(f.Rows - rows.Len())
	if err != nil || len(rows) == 0 {
		return f, err
	}
	if f.section != nil && !t.shared.merge.Unbeaten(f.File) {
		f.merge = t.shared.merge
	}
	if err := s.loadDeletions(f); err != nil {
		return f, err
	}
	if err := s.findCertain(f, rows); err != nil {
		return f, err
	}
	return f, s.cut(f, rows)
}

func (s *Scan) newMerge(f *fileScan, fields []int) *lsm.Merge {
	options := lsm.Options{
		Engine: f.section.engine, Keys: predicate.And(s.plan.prunable(), s.mergeKeys).Only(f.Source.Key...),
		SliceRows: int64(morselBatches * s.request.BatchSize), Budget: s.request.Budget, Fields: fields, Cache: cache.From(s.ctx),
	}
	if f.section.before != nil {
		options.Engine.Lookup = false // See [lsm.Differ].
	}
	if fields != nil {
		options.BlockRows = int64(s.request.BatchSize)
	}
	return lsm.NewMerge(f.section.runs, options)
}

// narrow takes a file down the ladder, with the plan's predicate and the live filters.
func (s *Scan) narrow(f *fileScan) (rows rowset.Set, err error) {
	if rows = f.AllRows(); !s.plan.pruning {
		return rows, nil
	}
	if by, ruledOut := s.rulesOut(f.plannedFile, f.filters); ruledOut {
		s.plan.tally.removeFile(by, f.File, f.Rows)
		return nil, nil
	}
	static := s.plan.predicate.Simplify(f.Stats)
	runtime := s.runtimePredicate(f.filters).Simplify(f.Stats)
	steps := ladder[:]
	if cache.From(s.ctx) != nil {
		steps = cachedLadder
	}
	for _, step := range steps {
		if len(rows) == 0 || step.isIndex && s.request.WithoutIndexes {
			continue
		}
		own, both := static, runtime
		if step.rung == byKeySearch {
			// A key column that the file's statistics have decided is still part of the prefix to search for.
			if worth, err := s.mayFindByOrder(f, rows, slices.Concat(own.Columns(), both.Columns())); err != nil {
				return nil, err
			} else if !worth {
				continue
			}
			if own = s.plan.predicate; !both.IsTrue() {
				both = predicate.And(own, both)
			}
		}
		if rows, err = s.climb(f, rows, step.narrow, own, step.rung); err == nil {
			rows, err = s.climb(f, rows, step.narrow, both, byRuntimeFilter)
		}
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// mayFindByOrder reports whether a file is sorted by any of the fields that are filtered on.
func (s *Scan) mayFindByOrder(f *fileScan, rows rowset.Set, filtered []int) (bool, error) {
	if len(rows) == 0 || !slices.ContainsFunc(filtered, f.Stores) {
		return false, nil
	}
	order, err := f.handle.Order(s.ctx)
	return slices.ContainsFunc(filtered, func(field int) bool { return slices.Contains(order, field) }), err
}

func (f *fileScan) isKey(field int) bool { return slices.Contains(f.Source.Key, field) }

// climb applies one rung, and counts what it removes.
func (s *Scan) climb(f *fileScan, rows rowset.Set, narrow datafile.Narrowing, p predicate.Predicate, by rung) (rowset.Set, error) {
	if len(rows) == 0 || p.IsTrue() {
		return rows, nil
	}
	kept, err := narrow(f.handle, s.ctx, rows, p)
	if len(kept) == 0 {
		s.plan.tally.removeFile(by, f.File, rows.Len())
	} else {
		s.plan.tally.rows[by].Add(rows.Len() - kept.Len())
	}
	return kept, err
}

func (s *Scan) loadDeletions(f *fileScan) (err error) {
	if f.Deletions == nil {
		return nil
	}
	if err = f.account.Hold(f.Rows / 8); err == nil {
		f.deleted, err = f.handle.DeletedMask(s.ctx)
	}
	return err
}

// findCertain notes where statistics prove a conjunct, so that its columns need not be decoded there.
func (s *Scan) findCertain(f *fileScan, rows rowset.Set) (err error) {
	f.certain = make([]rowset.Set, len(s.conjuncts))
	for i, conjunct := range s.conjuncts {
		ofKinds := i == len(s.conjuncts)-1
		switch {
		case !s.plan.pruning && !ofKinds:
		case conjunct.Test(f.Stats) == predicate.All:
			f.certain[i] = f.AllRows()
		case conjunct.Op == predicate.InOp && !ofKinds:
			if f.certain[i], err = f.handle.Certain(s.ctx, rows, conjunct.Column, conjunct.Domain); err != nil {
				return err
			}
		}
	}
	return nil
}

// release gives up one use of f: the queue's, or a reader's.
func (f *fileScan) release() {
	if f.users.Add(-1) > 0 {
		return
	}
	f.account.Release()
	if f.shared == nil {
		f.handle.Close()
		return
	}
	// The merge may keep the file open for the sake of others.
	f.handle.Forget(f.isKey)
	f.handle.Close()
	if f.shared.left.Add(-1) == 0 && f.shared.merge != nil {
		f.shared.merge.Close()
	}
}
