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

const (
	// parallelRequests is how many files are waited for at once on an object store.
	parallelRequests = 16
	// bytesAhead is about how much one goroutine fetches ahead, over all runs.
	bytesAhead = 32 << 20
)

// walker reads the keys of a run, a block at a time.
type walker struct {
	block
	merge *Merge
	run   Run
	// A merge reads just the wanted rows, fetches them ahead and records the losers. A lookup does none of that.
	merging bool

	next    int        // The file to go on with.
	left    rowset.Set // Of the current file.
	fetched rowset.Range
	release func()
}

func (m *Merge) walkers(merging bool) []*walker {
	walkers := make([]*walker, len(m.section))
	for i, run := range m.section {
		walkers[i] = &walker{merge: m, run: run, merging: merging}
		walkers[i].passive = i >= len(m.section)-m.options.Passive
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
	w.attach(file, &w.merge.options)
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

// catchUp moves forwards to the first key after b.
func (w *walker) catchUp(ctx context.Context, b datafile.Bound) error {
	if len(w.left) > 0 && b.Precedes(w.file.Last) {
		return w.skipTo(ctx, b)
	}
	return w.seek(ctx, b)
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

// fetchAhead keeps the next rows of the current file coming from an object store.
func (w *walker) fetchAhead(ctx context.Context) {
	if !w.merging || !w.merge.remote || len(w.left) == 0 {
		return
	}
	file, options, from := w.file, &w.merge.options, w.left[0].From
	if w.release != nil && from >= w.fetched.From && from < w.fetched.From+w.fetched.Len()/2 {
		return
	}
	fields := slices.Concat(file.Source.Key, options.Engine.Sequence)
	if !w.passive {
		fields = append(fields, options.Fields...)
	}
	rowBytes := float64(file.Size) / float64(file.Rows) * min(float64(len(fields))/float64(len(file.Source.Schema.Fields)), 1)
	w.fetched = rowset.Range{From: from, To: from + 2 + int64(min(bytesAhead/float64(len(w.merge.section))/rowBytes, datafile.MaxRows))}
	if previous := w.release; previous != nil {
		defer previous()
	}
	w.release = file.Prefetch(ctx, fields, w.merge.inputs[file.File].wanted.Clip(w.fetched))
}

// nextWindow returns up to limit of the next rows, as far as a page of any column that is read.
func (w *walker) nextWindow(ctx context.Context, rows rowset.Range, limit int64) (rowset.Range, error) {
	limit, err := w.file.WindowRows(ctx, w.merge.options.Fields, limit)
	if err != nil {
		return rows, err
	}
	rows.To = min(rows.To, rows.From+limit)
	for _, cursor := range w.values {
		if cursor.Started() {
			page, err := cursor.PageAround(ctx, rows.From)
			if err != nil {
				return rows, err
			}
			rows.To = min(rows.To, page.To)
		}
	}
	return rows, nil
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
	window, err := w.nextWindow(ctx, w.left[0], limit)
	if err != nil {
		return err
	}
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
