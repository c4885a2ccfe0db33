package exec

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// A worker's table is flushed when it outgrows the processor's cache. If the same groups keep coming, it
	// grows instead.
	firstFlushGroups = 1 << 15
	lastFlushGroups  = 1 << 21

	groupingPurpose = "the aggregation"

	minGroupPartitions = 64
	// serialMergeGroups is the most groups that one worker merges alone.
	serialMergeGroups = 1 << 13
)

// grouping aggregates in two steps. Each worker has a table of its own, and moves it into shared partitions when it
// gets large. Stages are sets of calls with inputs of their own.
type grouping struct {
	*execution
	node    plan.Node
	keyless bool
	stages  [][]aggregate.Call

	workers    perWorker[groupWorker]
	partitions []groupPartition
	flushed    atomic.Bool
}

type groupWorker struct {
	table   *groupTable
	flushAt int
	router  router
}

type groupPartition struct {
	sync.Mutex
	table   *groupTable // Nil until groups are merged here.
	pending []partial   // Not merged yet.
	size    int64       // Of pending.
	account memory.Account
}

func (e *execution) newGrouping(node plan.Node, keys int, stages [][]aggregate.Call) *grouping {
	g := &grouping{execution: e, node: node, keyless: keys == 0, stages: stages}
	g.partitions = make([]groupPartition, max(minGroupPartitions, 2*e.Settings.Threads))
	g.workers = newPerWorker(e, func(w *groupWorker) error {
		w.table, w.flushAt = g.newTable(), firstFlushGroups
		return nil
	})
	return g
}

func (g *grouping) newTable() *groupTable {
	t := &groupTable{keyless: g.keyless, account: g.account(groupingPurpose)}
	for i, calls := range g.stages {
		t.stages = append(t.stages, aggregate.New(calls))
		t.stages[i].Grow(t.len())
	}
	return t
}

// add adds the rows of batch to the groups of keys, in one stage.
func (g *grouping) add(worker, stage int, keys []*vector.Vector, batch *vector.Batch) error {
	w, _ := g.workers.of(worker)
	ids := w.table.number(keys, batch.Len)
	if err := w.table.stages[stage].Update(ids, batch.Columns, batch.Len); err != nil {
		return err
	}
	if err := w.table.hold(); err != nil || w.table.len() < w.flushAt {
		return err
	}
	if repeats := w.table.lookups - w.table.len(); repeats > w.table.len()/16 && w.flushAt < lastFlushGroups {
		w.flushAt *= 2
		return nil
	}
	return g.flush(w)
}

// flush moves a worker's groups into the partitions. The first of these is a sample: if few of its groups have been
// there before, merging saves little memory, and the others put it off until each can do it within the cache.
func (g *grouping) flush(w *groupWorker) error {
	g.flushed.Store(true)
	if w.table.len() == 0 {
		return nil
	}
	defer w.table.reset()
	recurring := false
	w.router.byHash(w.table.groups.Keys(), w.table.len(), len(g.partitions))
	return w.router.each(len(g.partitions), 0, func(partition int, groups []int32) error {
		p := &g.partitions[partition]
		p.Lock()
		defer p.Unlock()
		if partition > 0 && !recurring {
			return g.putOff(p, w.table.partial(groups))
		}
		if p.table == nil {
			p.table = g.newTable()
		}
		before := p.table.len()
		err := p.mergeInto(p.table, w.table.partial(groups))
		if partition == 0 && 8*(p.table.len()-before) < 7*len(groups) {
			recurring, w.flushAt = true, min(4*w.flushAt, lastFlushGroups)
		}
		return err
	})
}

func (g *grouping) putOff(p *groupPartition, groups partial) error {
	if p.pending == nil {
		p.account = g.Budget.Account(groupingPurpose)
	}
	clone, size := groups.clone()
	p.pending, p.size = append(p.pending, clone), p.size+size
	return p.account.Hold(p.size)
}

// mergeInto moves the pending groups, and some more, into a table.
func (p *groupPartition) mergeInto(table *groupTable, more ...partial) error {
	all := append(p.pending, more...)
	p.pending, p.size = nil, 0
	p.account.Release()
	return table.absorb(all...)
}

// finish pushes every group: its keys, and then the values of each stage.
func (g *grouping) finish(ctx context.Context, out sink) error {
	if g.keyless {
		_, _ = g.workers.of(0)
	}
	workers, groups := g.workers.made(), 0
	for _, w := range workers {
		groups += w.table.len()
	}
	if !g.flushed.Load() && (len(workers) == 1 || groups <= serialMergeGroups) {
		return g.finishAlone(ctx, workers, out)
	}
	err := g.spread(ctx, g.node, len(workers), func(_ context.Context, _, i int) error { return g.flush(workers[i]) })
	if err != nil {
		return err
	}
	return g.spread(ctx, g.node, len(g.partitions), func(ctx context.Context, worker, i int) error {
		p := &g.partitions[i]
		table := p.table
		if p.table = nil; table != nil {
			defer table.account.Release()
		} else {
			w, _ := g.workers.of(worker)
			table = w.table
			defer table.reset()
		}
		if err := p.mergeInto(table); err != nil {
			return err
		}
		return g.emit(ctx, table, worker, out)
	})
}

func (g *grouping) finishAlone(ctx context.Context, workers []*groupWorker, out sink) error {
	if len(workers) == 0 {
		return nil
	}
	defer g.Profile.spent(g.node, time.Now())
	for _, w := range workers[1:] {
		if err := workers[0].table.absorb(w.table.partial(vector.Sequence(nil, 0, w.table.len()))); err != nil {
			return err
		}
	}
	return g.emit(ctx, workers[0].table, 0, out)
}

func (g *grouping) emit(ctx context.Context, table *groupTable, worker int, out sink) error {
	return table.emit(ctx, g.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, worker, batch) })
}

func (g *grouping) release() {
	for _, w := range g.workers.made() {
		w.table.account.Release()
	}
	for i := range g.partitions {
		p := &g.partitions[i]
		if p.account.Release(); p.table != nil {
			p.table.account.Release()
		}
	}
}
