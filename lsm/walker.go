package lsm

import (
	"context"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/rowset"
)

// parallelRequests is how many files are waited for at once on an object store.
const parallelRequests = 16

// walker reads the keys of a run, a block at a time.
type walker struct {
	block
	merge *Merge
	run   Run
	// A merge reads just the wanted rows, fetches them ahead and records the losers. A lookup does none of that.
	merging bool

	next    int        // The file to go on with.
	left    rowset.Set // Of the current file.
	release func()
}

func (m *Merge) walkers(merging bool) []*walker {
	walkers := make([]*walker, len(m.section))
	for i, run := range m.section {
		walkers[i] = &walker{merge: m, run: run, merging: merging}
	}
	return walkers
}

func (w *walker) close() {
	if w.release != nil {
		w.release()
		w.release = nil
	}
	w.detach()
}

// enter moves to the start of one of the run's files.
func (w *walker) enter(at int) {
	file := w.run[at]
	if w.file != nil && w.file.File != file {
		w.close()
	}
	w.attach(file, &w.merge.engine)
	w.next, w.left = at+1, file.AllRows()
	if w.merging {
		w.left, w.mask = w.merge.inputs[file].wanted, w.merge.inputs[file].mask
	}
}

// seek moves to the first key after b, forwards or back.
func (w *walker) seek(ctx context.Context, b datafile.Bound) error {
	at := sort.Search(len(w.run), func(i int) bool { return b.Precedes(w.run[i].Last) })
	if at == len(w.run) {
		w.next, w.left = at, nil
		return nil
	}
	w.enter(at)
	return w.skipTo(ctx, b)
}

// skipTo passes over the current file's keys that come before b.
func (w *walker) skipTo(ctx context.Context, b datafile.Bound) error {
	if len(w.left) == 0 {
		return nil
	}
	w.fetchAhead(ctx)
	row, err := w.keyCursors.Seek(ctx, w.left.Span(), b)
	w.advance(row)
	return err
}

func (w *walker) advance(row int64) { w.left = w.left.Clip(rowset.Range{From: row, To: w.file.Rows}) }

func (w *walker) fetchAhead(ctx context.Context) {
	if w.merging && w.release == nil && w.file.Source.Remote {
		fields := slices.Concat(w.file.Source.Key, w.merge.engine.Sequence)
		w.release = w.file.Prefetch(ctx, fields, w.merge.inputs[w.file.File].wanted)
	}
}

// peek loads up to limit of the next records without passing them. At the end of the run it loads none.
func (w *walker) peek(ctx context.Context, limit int64) error {
	for len(w.left) == 0 {
		if w.next >= len(w.run) {
			w.keys.Len = 0
			return nil
		}
		w.enter(w.next)
	}
	w.fetchAhead(ctx)
	window := w.left[0]
	window.To = min(window.To, window.From+limit)
	for c := range w.keyCursors.Cursors {
		page, err := w.keyCursors.Cursors[c].PageAround(ctx, window.From)
		if err != nil {
			return err
		}
		window.To = min(window.To, page.To)
	}
	w.first = window.From
	return w.loadKeys(ctx, window, nil)
}

// pass cuts the block to its first n records, and moves past them.
func (w *walker) pass(ctx context.Context, n int) error {
	window := rowset.Range{From: w.window.From, To: w.window.From + int64(n)}
	w.advance(window.To)
	w.merge.rowsRead.Add(int64(n))
	if n == w.keys.Len {
		return nil
	}
	return w.loadKeys(ctx, window, nil)
}

// each calls do for all items: at once if that saves round trips.
func each[T any](remote bool, items []T, do func(T) error) error {
	if !remote || len(items) == 1 {
		for _, item := range items {
			if err := do(item); err != nil {
				return err
			}
		}
		return nil
	}
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for _, item := range items {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			return do(item)
		})
	}
	return group.Wait()
}
