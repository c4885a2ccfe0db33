package lsm

import (
	"context"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/rowset"
)

// seekCost is what a search counts as against the allowance, in keys.
const seekCost = 128

// Lookup settles a few rows by searching the other runs for their keys. It belongs to one goroutine.
type Lookup struct {
	merge   *Merge
	contest contest
	own     block
	walkers []*walker
	rivals  []*walker
}

// Lookup returns a lookup, which must be closed.
func (m *Merge) Lookup() *Lookup {
	return &Lookup{merge: m, contest: contest{engine: &m.options.Engine}, walkers: m.walkers(false)}
}

// Close lets go of the files.
func (l *Lookup) Close() {
	l.own.detach()
	for _, w := range l.walkers {
		w.close()
	}
}

// KeepWinners removes the losers from rows, which are counted from the start of window and are not empty.
// It does not apply file's own deletion vector.
func (l *Lookup) KeepWinners(ctx context.Context, file *datafile.File, window rowset.Range, rows []int32) ([]int32, error) {
	if l.own.file == nil || l.own.file.File != file {
		l.own.attach(file, &l.merge.options)
		l.rivals = l.rivals[:0]
		for _, run := range l.merge.rivals(file) {
			l.rivals = append(l.rivals, l.walkers[run])
		}
	}
	if err := l.own.loadKeys(ctx, window, rows); err != nil {
		return nil, err
	}
	l.own.mask = rowset.NewMask(window.Len(), nil)
	if l.merge.remote {
		// The first search in each run pays for its round trips.
		if err := each(true, l.rivals, func(w *walker) error { return l.find(ctx, w, 0) }); err != nil {
			return nil, err
		}
	}
	for _, rival := range l.rivals {
		if err := l.challenge(ctx, rival); err != nil {
			return nil, err
		}
	}
	return l.own.mask.KeepAlive(rows, 0), nil
}

// find loads the block of a run that starts at the key of one of the rows.
func (l *Lookup) find(ctx context.Context, w *walker, row int) error {
	before := w.decoded()
	err := w.seek(ctx, datafile.Bound{Key: l.own.key(row)})
	if err == nil {
		err = w.peek(ctx, stepRows)
	}
	l.merge.allowance.Add(before - w.decoded() - seekCost)
	return err
}

func (w *walker) decoded() int64 {
	if len(w.keyCursors.Cursors) == 0 {
		return 0
	}
	return w.keyCursors.Cursors[0].Decoded
}

// challenge sets the rows against the blocks of a run that may hold their keys, and skips all others.
func (l *Lookup) challenge(ctx context.Context, w *walker) error {
	for row := 0; row < l.own.keys.Len; {
		if err := l.find(ctx, w, row); err != nil || w.keys.Len == 0 {
			return err
		}
		row = max(row+1, l.own.countUpTo(&w.block))
		if n := w.countUpTo(&l.own); n > 0 {
			if err := w.pass(ctx, n); err != nil {
				return err
			}
			if err := l.contest.settle(ctx, []*block{&l.own, &w.block}); err != nil {
				return err
			}
		}
	}
	return nil
}
