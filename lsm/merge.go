package lsm

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/lsm/engine"
)

// pinnedFiles is the largest section whose files stay open between merging, lookups and reading.
const pinnedFiles = 32

// Options are what a merge needs besides its files.
type Options struct {
	Engine engine.Engine
	// Keys tests key fields alone. What a mask says of the rows that it rejects means nothing.
	Keys      predicate.Predicate
	SliceRows int64 // How many rows of the largest run make one goroutine's piece of work.
	Budget    *memory.Budget
	Cache     *cache.Cache // Keeps masks for later merges of the same files. It may be nil.

	// The rest is for a [Stream].
	Fields    []int // What it reads; [datafile.Kind] must be among them.
	BlockRows int64 // The most rows that a step takes from one run.
	// Passive is how many of the section's last runs only answer for keys that the others have.
	Passive int
	// Unpinned closes each file once it is passed, with the dictionaries that it has loaded.
	Unpinned bool
}

// Merge finds the losers of one section. Goroutines share it, and the work.
type Merge struct {
	section Section
	options Options
	remote  bool
	pinned  []*datafile.Handle
	newest  []int64 // The highest sequence number of each run.
	// allowance is how many more keys may be decoded before lookups have cost as much as the merge itself would.
	allowance atomic.Int64
	rows      int64 // Of all files.
	memory    remembered
	seeds     map[*datafile.File]*rowset.Mask // Masks that already cover the passive runs.

	started  atomic.Bool
	setup    sync.Once
	setupErr error
	inputs   map[*datafile.File]*input
	lead     int // The largest run, on which the slices are cut.
	work     *worklist
	account  memory.Account
}

type input struct {
	wanted rowset.Set
	mask   *rowset.Mask
}

// NewMerge reads nothing yet. The merge must be closed.
func NewMerge(section Section, options Options) *Merge {
	m := &Merge{
		section: section, options: options, remote: section[0][0].Source.Remote,
		newest: make([]int64, len(section)), account: options.Budget.Account("merging"),
	}
	files := slices.Concat(section...)
	for i, run := range section {
		m.newest[i] = run[0].MaxSequence
		for _, file := range run {
			m.newest[i] = max(m.newest[i], file.MaxSequence)
			m.rows += file.Rows
			if len(files) <= pinnedFiles && !options.Unpinned {
				m.pinned = append(m.pinned, file.Open())
			}
		}
	}
	m.allowance.Store(m.rows)
	return m
}

// Close frees the masks and files.
func (m *Merge) Close() {
	m.memory.close(m)
	for _, handle := range m.pinned {
		handle.Close()
	}
	m.pinned, m.inputs = nil, nil
	m.account.Release()
}

// rivals returns the runs that may hold a record that beats one of file.
func (m *Merge) rivals(file *datafile.File) (runs []int) {
	for i, run := range m.section {
		if (len(m.options.Engine.Sequence) > 0 || m.newest[i] >= file.MinSequence) && !slices.Contains(run, file) {
			runs = append(runs, i)
		}
	}
	return runs
}

// Unbeaten reports whether file is so new that none of its records can lose.
func (m *Merge) Unbeaten(file *datafile.File) bool { return len(m.rivals(file)) == 0 }

// WorthLookup reports whether looking rows up still beats asking for a mask.
func (m *Merge) WorthLookup() bool {
	return !m.started.Load() && m.allowance.Load() > 0 && !m.memory.prefersMasks(m)
}

// Mask returns the dead rows of a file: those in its deletion vector, and the losers. The first calls merge together.
func (m *Merge) Mask(ctx context.Context, file *datafile.File) (*rowset.Mask, error) {
	m.started.Store(true)
	if mask, err := m.memory.mask(ctx, m, file); mask != nil || err != nil {
		return mask, err
	}
	if _, err := m.Slices(ctx); err != nil {
		return nil, err
	}
	if slice := m.work.claim(none); slice != none {
		m.mergeFrom(ctx, slice)
	}
	if err := m.work.wait(ctx); err != nil {
		return nil, err
	}
	return m.inputs[file].mask, nil
}

// Slices cuts the merge into ranges of keys, once, and returns how many there are.
func (m *Merge) Slices(ctx context.Context) (int, error) {
	m.setup.Do(func() { m.setupErr = m.prepare(ctx) })
	if m.setupErr != nil {
		return 0, m.setupErr
	}
	return len(m.work.slices), nil
}

// RowsIn returns the rows that the largest run has in a slice.
func (m *Merge) RowsIn(slice int) int64 { return m.work.slices[slice].rows.Len() }

// Claim returns a slice that no one has claimed, the one after previous if it can, or a negative number.
// The first claim of a goroutine passes a negative number.
func (m *Merge) Claim(previous int) int { return m.work.claim(max(previous, none)) }

// prepare finds the rows whose keys are wanted, and cuts the work.
func (m *Merge) prepare(ctx context.Context) error {
	files := slices.Concat(m.section...)
	m.inputs = make(map[*datafile.File]*input, len(files))
	var size int64
	for _, file := range files {
		m.inputs[file] = new(input)
		if m.options.Fields == nil {
			size += file.Rows / 8
		}
	}
	if err := m.account.Hold(size); err != nil {
		return err
	}
	if err := each(m.remote, files, func(file *datafile.File) error { return m.prepareFile(ctx, file) }); err != nil {
		return err
	}
	var most int64
	for i, run := range m.section[:len(m.section)-m.options.Passive] {
		var rows int64
		for _, file := range run {
			rows += m.inputs[file].wanted.Len()
		}
		if m.allowance.Add(-rows); rows > most {
			m.lead, most = i, rows
		}
	}
	var all []slice
	for at, file := range m.section[m.lead] {
		for rest := m.inputs[file].wanted; len(rest) > 0; {
			cut := rest[0].From + m.options.SliceRows
			all = append(all, slice{at, rest.Clip(rowset.Range{To: cut})})
			rest = rest.Clip(rowset.Range{From: cut, To: file.Rows})
		}
	}
	m.work = newWorklist(all)
	return nil
}

func (m *Merge) prepareFile(ctx context.Context, file *datafile.File) (err error) {
	h, in := file.Open(), m.inputs[file]
	defer h.Close()
	if in.wanted = file.AllRows(); m.seeds[file] != nil {
		in.mask = m.seeds[file].Clone()
	} else if m.options.Fields == nil {
		deleted, err := h.Deleted(ctx)
		if err != nil {
			return err
		}
		in.mask = rowset.NewMask(file.Rows, deleted)
	}
	keys := m.options.Keys.Simplify(file.Stats)
	if in.wanted, err = h.ByPages(ctx, in.wanted, keys); err == nil {
		in.wanted, err = h.ByKeySearch(ctx, in.wanted, keys)
	}
	return err
}
