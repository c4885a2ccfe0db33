package lsm

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/rowset"
)

// A step takes about stepRows from all runs together, which keeps its work in the processor's cache.
const stepRows, minBlockRows = 1 << 16, 256

// merger is one goroutine's part in a merge.
type merger struct {
	*Merge
	contest contest
	lead    *walker
	others  []*walker
	limit   int64 // Of a block's rows.
	takers  []*walker
	counts  []int
	blocks  []*block
}

// mergeFrom merges a claimed slice, and then as many more as it can claim.
func (m *Merge) mergeFrom(ctx context.Context, slice int) {
	walkers := m.walkers(true)
	w := &merger{
		Merge: m, contest: contest{engine: &m.engine}, limit: max(stepRows/int64(len(walkers)), minBlockRows),
		lead: walkers[m.lead], others: slices.Delete(slices.Clone(walkers), m.lead, m.lead+1),
	}
	for previous := none; slice != none; previous, slice = slice, m.work.claim(slice) {
		m.work.finish(w.mergeSlice(ctx, slice, slice == previous+1))
	}
	for _, walker := range walkers {
		walker.close()
	}
}

func (w *merger) mergeSlice(ctx context.Context, number int, inPlace bool) (err error) {
	defer fault.Recover(&err)
	if !inPlace {
		if err := w.moveAfter(ctx, w.work.slices[number-1]); err != nil {
			return err
		}
	}
	w.enterSlice(w.work.slices[number])
	last := number == len(w.work.slices)-1
	for more := true; more && err == nil && (last || len(w.lead.left) > 0); {
		if more, err = w.step(ctx, last); err == nil {
			err = ctx.Err()
		}
	}
	return err
}

func (w *merger) enterSlice(s slice) {
	w.lead.enter(s.file)
	w.lead.left, w.lead.next = s.rows, len(w.lead.run)
}

// moveAfter puts the other runs where merging a slice would have left them.
func (w *merger) moveAfter(ctx context.Context, s slice) error {
	end := s.rows.Span().To
	w.enterSlice(slice{s.file, rowset.Of(end-1, end)})
	if err := w.lead.peek(ctx, 1); err != nil {
		return err
	}
	bound := datafile.Bound{Key: w.lead.key(0), After: true}
	return each(w.remote, w.others, func(other *walker) error { return other.seek(ctx, bound) })
}

// step settles the keys up to the lowest that ends some run's next block. It reports whether there may be more.
func (w *merger) step(ctx context.Context, lastSlice bool) (bool, error) {
	w.lead.fetchAhead(ctx)
	if err := each(w.remote, w.others, func(other *walker) error { return other.peek(ctx, w.limit) }); err != nil {
		return false, err
	}
	w.takers = w.takers[:0]
	for _, other := range w.others {
		if other.keys.Len > 0 {
			w.takers = append(w.takers, other)
		}
	}
	if len(w.takers) == 0 {
		return false, nil
	}
	// Keys that no other run has need not be read. Updates often touch a small part of the largest run.
	lowest := slices.MinFunc(w.takers, func(a, b *walker) int { return a.compare(0, &b.block, 0) })
	if err := w.lead.skipTo(ctx, datafile.Bound{Key: lowest.key(0)}); err != nil {
		return false, err
	}
	if len(w.lead.left) > 0 {
		if err := w.lead.peek(ctx, w.limit); err != nil {
			return false, err
		}
		w.takers = append(w.takers, w.lead)
	} else if !lastSlice {
		return false, nil
	}
	return true, w.settleTakers(ctx)
}

func (w *merger) settleTakers(ctx context.Context) error {
	bound := slices.MinFunc(w.takers, func(a, b *walker) int { return a.compare(a.keys.Len-1, &b.block, b.keys.Len-1) })
	w.counts, w.blocks = w.counts[:0], w.blocks[:0]
	for _, taker := range w.takers {
		w.counts = append(w.counts, taker.countUpTo(&bound.block))
	}
	for i, taker := range w.takers {
		if taker == bound {
			w.counts[i] = taker.keys.Len // Even a damaged file that is out of order makes progress.
		}
		if w.counts[i] > 0 {
			if err := taker.pass(ctx, w.counts[i]); err != nil {
				return err
			}
			w.blocks = append(w.blocks, &taker.block)
		}
	}
	if len(w.blocks) < 2 {
		return nil
	}
	return w.contest.settle(ctx, w.blocks)
}
