package lsm

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/schedule"
)

// A step takes about stepRows from all runs together, which keeps its work in the processor's cache.
const stepRows, minBlockRows = 1 << 16, 256

// merger is one goroutine's walk through the slices of a merge, in steps that each settle a range of keys.
type merger struct {
	*Merge
	contest         contest
	all             []*walker
	lead            *walker
	others, passive []*walker
	limit           int64 // Of a block's rows.

	// skipsLead passes over the largest run's keys that no other run has, without reading them: updates often touch
	// a small part of it. skipped is what the last step passed over.
	skipsLead bool
	skipped   rowset.Set

	slice  int
	takers []*walker
	counts []int
	blocks []*block // The passive ones last.

	pairing  []*block
	searcher searcher
}

func (m *Merge) newMerger(skipsLead bool) *merger {
	w := &merger{Merge: m, contest: contest{engine: &m.options.Engine}, all: m.walkers(true), skipsLead: skipsLead, slice: none}
	active := len(w.all) - m.options.Passive
	w.lead, w.others, w.passive = w.all[m.lead], slices.Delete(slices.Clone(w.all[:active]), m.lead, m.lead+1), w.all[active:]
	if w.limit = max(stepRows/int64(len(w.all)), minBlockRows); m.options.BlockRows > 0 {
		w.limit = min(w.limit, m.options.BlockRows)
	}
	return w
}

func (w *merger) close() {
	for _, walker := range w.all {
		walker.close()
	}
}

// mergeFrom records the losers of a claimed slice, and then of as many more as it can claim.
func (m *Merge) mergeFrom(ctx context.Context, slice int) {
	w := m.newMerger(m.options.Passive == 0)
	defer w.close()
	for ; slice != none; slice = m.work.claim(slice) {
		m.work.finish(w.mergeSlice(ctx, slice))
	}
}

func (w *merger) mergeSlice(ctx context.Context, slice int) (err error) {
	defer fault.Recover(&err)
	for err = w.begin(ctx, slice); err == nil; err = w.settle(ctx) {
		if err := w.step(ctx); err != nil || len(w.blocks) == 0 {
			return err
		}
	}
	return err
}

// settle records the losers of a step. Passive runs have been set against each other already, so each meets the
// others alone: then only those are indexed.
func (w *merger) settle(ctx context.Context) error {
	active := slices.IndexFunc(w.blocks, func(b *block) bool { return b.passive })
	if active < 0 {
		return w.contest.settle(ctx, w.blocks)
	}
	w.searcher.aim(w.blocks[:active])
	for _, passive := range w.blocks[active:] {
		if meets, err := w.searcher.narrow(ctx, passive); err != nil {
			return err
		} else if !meets {
			continue
		}
		w.pairing = append(append(w.pairing[:0], w.blocks[:active]...), passive)
		if err := w.contest.settle(ctx, w.pairing); err != nil {
			return err
		}
	}
	return nil
}

// begin moves to the start of a slice. That costs nothing after the end of the one before.
func (w *merger) begin(ctx context.Context, number int) error {
	if number != w.slice+1 {
		bound := datafile.Bound{}
		if number > 0 {
			before := w.work.slices[number-1]
			end := before.rows.Span().To
			w.enterSlice(slice{before.file, rowset.Of(end-1, end)})
			if err := w.lead.peek(ctx, 1); err != nil {
				return err
			}
			bound = datafile.Bound{Key: w.lead.key(0), After: true}
		}
		if err := each(w.remote, w.others, func(other *walker) error { return other.seek(ctx, bound) }); err != nil {
			return err
		}
		for _, walker := range w.passive {
			walker.left = nil
		}
	}
	w.slice = number
	w.enterSlice(w.work.slices[number])
	return nil
}

func (w *merger) enterSlice(s slice) {
	w.lead.enter(s.file)
	w.lead.left, w.lead.next = s.rows, len(w.lead.run)
}

// step leaves in blocks all records up to the lowest key that ends some run's next block: none at the end of the slice.
func (w *merger) step(ctx context.Context) error {
	w.takers, w.blocks, w.skipped = w.takers[:0], w.blocks[:0], nil
	lastSlice := w.slice == len(w.work.slices)-1
	if err := schedule.Yield(ctx); err != nil || len(w.lead.left) == 0 && !lastSlice {
		return err
	}
	w.lead.fetchAhead(ctx)
	if err := w.peekAll(ctx, w.others); err != nil {
		return err
	}
	if w.skipsLead {
		if err := w.skipLead(ctx); err != nil || len(w.lead.left) == 0 && !lastSlice {
			return err
		}
	}
	if err := w.peekAll(ctx, []*walker{w.lead}); err != nil || len(w.takers) == 0 {
		return err
	}
	if len(w.passive) > 0 {
		lowest := w.lowest()
		err := each(w.remote, w.passive, func(walker *walker) error { return walker.catchUp(ctx, lowest) })
		if err == nil {
			err = w.peekAll(ctx, w.passive)
		}
		if err != nil {
			return err
		}
	}
	return w.cutBlocks(ctx)
}

func (w *merger) peekAll(ctx context.Context, walkers []*walker) error {
	err := each(w.remote, walkers, func(walker *walker) error { return walker.peek(ctx, w.limit) })
	for _, walker := range walkers {
		if walker.keys.Len > 0 {
			w.takers = append(w.takers, walker)
		}
	}
	return err
}

// lowest returns the place before the takers' lowest key.
func (w *merger) lowest() datafile.Bound {
	return datafile.Bound{Key: slices.MinFunc(w.takers, func(a, b *walker) int { return a.compare(0, &b.block, 0) }).key(0)}
}

func (w *merger) skipLead(ctx context.Context) (err error) {
	w.skipped = w.lead.left
	if len(w.takers) == 0 {
		w.lead.left = nil
	} else if err = w.lead.skipTo(ctx, w.lowest()); len(w.lead.left) > 0 {
		w.skipped = w.skipped.Clip(rowset.Range{To: w.lead.left[0].From})
	}
	return err
}

func (w *merger) cutBlocks(ctx context.Context) error {
	bound := slices.MinFunc(w.takers, func(a, b *walker) int { return a.compare(a.keys.Len-1, &b.block, b.keys.Len-1) })
	w.counts = w.counts[:0]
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
	return nil
}
