package exec

import (
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/spill"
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

	groupPartitions = 64
	// freeGroupBytes is what a table that cannot be split may hold under any budget.
	freeGroupBytes = 1 << 20
)

// grouping aggregates in two steps. Each worker has a table of its own, and moves it into shared partitions when it
// gets large. Stages are sets of calls with inputs of their own.
type grouping struct {
	*execution
	node   plan.Node
	keys   int
	stages [][]aggregate.Call
	space  *spillSpace

	workers    perWorker[groupWorker]
	partitions []groupPartition
	flushed    atomic.Bool
	ordered    *orderedGroups // If set, it takes the rows first.
}

type groupWorker struct {
	table   *groupTable
	flushAt int
	growth  growth
	router  router
	reader  spill.Reader
	pinned  memory.Account
}

// growth is how a worker's table did when it was last allowed to grow.
type growth struct {
	lookups, groups int
	hitRate         float64
}

// pays reports whether most lookups since then have hit, or far more than before. If not, a few groups are common
// and the rest are rare, so a larger table would only be slower.
func (g *growth) pays(t *groupTable) bool {
	last := *g
	*g = growth{t.lookups, t.len(), 1 - float64(t.len()-last.groups)/float64(t.lookups-last.lookups)}
	return g.hitRate > min(0.5, 1.6*last.hitRate)
}

type groupPartition struct {
	sync.Mutex
	table   *groupTable  // Nil until groups are merged here.
	pending *spill.Store // Partial groups that are not merged yet.
}

func (e *execution) newGrouping(node plan.Node, keys int, stages [][]aggregate.Call) *grouping {
	g := &grouping{execution: e, node: node, keys: keys, stages: stages, space: e.newSpillSpace(node, groupingPurpose)}
	g.partitions = make([]groupPartition, max(groupPartitions, 2*e.Settings.Threads))
	for i := range g.partitions {
		g.partitions[i].pending = g.space.newStore()
	}
	g.workers = newPerWorker(e, func(w *groupWorker) error {
		w.table, w.flushAt, w.pinned = g.newTable(), firstFlushGroups, e.Budget.Account("one group of an aggregation")
		return nil
	})
	g.ordered = g.newOrderedGroups()
	return g
}

func (g *grouping) newTable() *groupTable { return newGroupTable(g.keys, g.stages) }

// outgrown counts a worker's table, and reports whether it must give way.
func (g *grouping) outgrown(t *groupTable) bool {
	g.space.Resize(&t.held, t.size())
	return g.space.Crowded() && t.held >= g.space.Room()/int64(2*g.Settings.Threads)
}

// pin counts a table that cannot be split, and fails if the budget has no room for it.
func (g *grouping) pin(w *groupWorker) error {
	g.space.Resize(&w.table.held, 0)
	return w.pinned.Hold(max(w.table.size()-freeGroupBytes, 0))
}

// renew frees a worker's table.
func (g *grouping) renew(w *groupWorker) {
	g.space.Resize(&w.table.held, 0)
	w.pinned.Release()
	w.table = g.newTable()
}

// add adds the rows of batch to the groups of keys, in one stage.
func (g *grouping) add(worker, stage int, keys []*vector.Vector, batch *vector.Batch) error {
	if g.ordered != nil {
		return g.ordered.add(worker, keys, batch)
	}
	w, _ := g.workers.of(worker)
	t := w.table
	if err := t.stages[stage].Update(t.number(keys, batch.Len), batch.Columns, batch.Len); err != nil {
		return err
	}
	if g.keys == 0 {
		return g.pin(w)
	}
	return g.makeRoom(w)
}

// makeRoom flushes a worker's table if it is large.
func (g *grouping) makeRoom(w *groupWorker) error {
	t := w.table
	outgrown, repeats, mostlyNew := g.outgrown(t), t.lookups-t.len() > t.len()/16, t.lookups < t.len()+t.len()/2
	switch {
	case outgrown:
	case t.len() < w.flushAt:
		return nil
	case repeats && w.flushAt < lastFlushGroups && w.growth.pays(t):
		w.flushAt *= 2
		return nil
	}
	w.growth = growth{}
	recurring, err := g.flush(w)
	if outgrown {
		g.renew(w)
	}
	if w.table.appends = mostlyNew && !recurring; recurring {
		w.flushAt = min(4*w.flushAt, lastFlushGroups)
	}
	return err
}

// flush moves a worker's groups into the partitions. The first of these is a sample: unless many of its groups have
// been there before, merging saves little memory, and the others put it off until each can do it within the cache.
func (g *grouping) flush(w *groupWorker) (recurring bool, _ error) {
	if g.flushed.Store(true); w.table.len() == 0 {
		return false, nil
	}
	defer w.table.reset()
	w.router.byHash(w.table.groups.Keys(), w.table.len(), len(g.partitions))
	err := w.router.each(len(g.partitions), 0, func(partition int, groups []int32) error {
		p, partial := &g.partitions[partition], w.table.partial(groups)
		p.Lock()
		defer p.Unlock()
		if partition > 0 && (!recurring || g.space.Spilled() > 0 || g.space.Crowded()) {
			if err := g.evictIfCrowded(p); err != nil {
				return err
			}
			return p.pending.AddBlock(partial)
		}
		if p.table == nil {
			p.table = g.newTable()
		}
		before := p.table.len()
		if err := p.table.absorb(partial); err != nil {
			return err
		}
		if partition == 0 {
			recurring = 2*(p.table.len()-before) < len(groups)
		}
		if g.space.Resize(&p.table.held, p.table.size()); p.table.held < g.space.Room()/8 {
			return nil
		}
		return g.evictIfCrowded(p)
	})
	return recurring, err
}

func (g *grouping) evictIfCrowded(p *groupPartition) error {
	if !g.space.Crowded() {
		return nil
	}
	return g.evict(p)
}

// evict makes the merged groups of a partition pending again.
func (g *grouping) evict(p *groupPartition) (err error) {
	t := p.table
	if t == nil {
		return nil
	}
	var groups []int32
	for from := 0; from < t.len() && err == nil; from += tablePieceRows {
		groups = vector.Sequence(groups, from, min(tablePieceRows, t.len()-from))
		err = p.pending.AddBlock(t.partial(groups))
	}
	p.table = nil
	g.space.Resize(&t.held, 0)
	return err
}

func (g *grouping) release() {
	for _, w := range g.workers.made() {
		w.pinned.Release()
	}
	clear(g.workers.states)
	g.partitions, g.ordered = nil, nil
	g.space.close()
}
