package exec

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// A worker's table is flushed when it outgrows the processor's cache. If that only makes the same groups come back,
	// the table may grow.
	firstFlushGroups = 1 << 15
	lastFlushGroups  = 1 << 21

	minGroupPartitions = 16
	// serialMergeGroups is the most groups that one worker merges alone.
	serialMergeGroups = 1 << 13
)

// grouping aggregates in two steps. Each worker has a table of its own, and merges it into shared partitions when it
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
	table *groupTable // Nil without groups.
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
	t := &groupTable{keyless: g.keyless, account: g.account("the aggregation")}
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
	return g.flush(w, worker)
}

// flush moves a worker's groups into the partitions.
func (g *grouping) flush(w *groupWorker, worker int) error {
	g.flushed.Store(true)
	count, fresh := w.table.len(), 0
	if count == 0 {
		return nil
	}
	w.router.byHash(w.table.groups.Keys(), count, len(g.partitions))
	first := worker * len(g.partitions) / g.Settings.Threads
	err := w.router.each(len(g.partitions), first, func(partition int, groups []int32) error {
		p := &g.partitions[partition]
		p.Lock()
		defer p.Unlock()
		if p.table == nil {
			p.table = g.newTable()
		}
		before := p.table.len()
		err := p.table.absorb(w.table, groups)
		fresh += p.table.len() - before
		return err
	})
	if 8*fresh < 7*count {
		w.flushAt = min(4*w.flushAt, lastFlushGroups)
	}
	w.table.reset()
	return err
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
		return g.spread(ctx, g.node, min(len(workers), 1), func(ctx context.Context, _, _ int) error {
			for _, w := range workers[1:] {
				if err := workers[0].table.absorbAll(w.table); err != nil {
					return err
				}
			}
			return g.emit(ctx, workers[0].table, 0, out)
		})
	}
	err := g.spread(ctx, g.node, len(workers), func(_ context.Context, _, i int) error { return g.flush(workers[i], i) })
	if err != nil {
		return err
	}
	return g.spread(ctx, g.node, len(g.partitions), func(ctx context.Context, worker, i int) error {
		table := g.partitions[i].table
		if table == nil {
			return nil
		}
		g.partitions[i].table = nil
		defer table.account.Release()
		return g.emit(ctx, table, worker, out)
	})
}

func (g *grouping) emit(ctx context.Context, table *groupTable, worker int, out sink) error {
	return table.emit(ctx, g.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, worker, batch) })
}

func (g *grouping) release() {
	for _, w := range g.workers.made() {
		w.table.account.Release()
	}
	for i := range g.partitions {
		if table := g.partitions[i].table; table != nil {
			table.account.Release()
		}
	}
}
