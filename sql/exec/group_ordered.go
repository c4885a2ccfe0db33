package exec

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// minOrderedGroups is the fewest expected groups at which merging them by hash would leave the processor's cache.
const minOrderedGroups = 2 * firstFlushGroups

// orderedGroups aggregates each batch alone, for groups that lie within one bucket and mostly come in the order of
// their first key. A group whose first key is outside the range of every other batch of its bucket needs no merging.
// The order decides only how many those are.
type orderedGroups struct {
	source  *scanOperator
	workers perWorker[orderedWorker]
}

type orderedWorker struct {
	table  *groupTable
	store  *spill.Store
	ranges []keyRange // One for each block of store.

	rows    []int32
	widened vector.Vector
	taken   []*vector.Vector
	piece   vector.Batch
}

// keyRange is the first keys of a block of partial groups.
type keyRange struct {
	block     spill.Block
	bucket    int
	low, high int64
	// No other block of the bucket has the keys strictly between these.
	after, before int64
}

// newOrderedGroups returns nil unless the plan says that they suit a grouping.
func (g *grouping) newOrderedGroups() *orderedGroups {
	node, ok := g.node.(*plan.Aggregate)
	if !ok || len(g.stages) > 1 || node.Clustered == 0 || node.Buckets == 0 || node.Estimated < minOrderedGroups ||
		vector.WidthOf(node.Keys[0].Type) > vector.Int64 || plan.Source(node.Input) == nil {
		return nil
	}
	return &orderedGroups{g.routingScan(node.Input), newPerWorker(g.execution, func(w *orderedWorker) error {
		w.table, w.store = g.newTable(), g.space.newStore()
		return nil
	})}
}

func (w *orderedWorker) firstKeys(v *vector.Vector) []int64 {
	return vector.Values[int64](v.As(vector.Int64, &w.widened))
}

func (w *orderedWorker) ascends() bool {
	first := w.table.groups.Keys()[0]
	keys, falls := w.firstKeys(first), 0
	for i := 1; i < len(keys); i++ {
		falls |= vector.Bit(keys[i] <= keys[i-1])
	}
	return falls == 0 && first.Nulls == nil
}

func (o *orderedGroups) add(worker int, keys []*vector.Vector, batch *vector.Batch) error {
	w, _ := o.workers.of(worker)
	t := w.table
	t.reset()
	// While first keys ascend from run to run, no group can come twice.
	ids, ascends := t.number(keys, batch.Len), w.ascends()
	if t.appends && !ascends {
		t.reset()
		t.appends = false
		ids = t.number(keys, batch.Len)
	}
	if err := t.stages[0].Update(ids, batch.Columns, batch.Len); err != nil {
		return err
	}
	t.appends = ascends
	r := keyRange{bucket: o.source.buckets[worker], low: math.MinInt64, high: math.MaxInt64}
	if first := t.groups.Keys()[0]; first.Nulls == nil {
		r.low, r.high = vector.Bounds(w.firstKeys(first))
	}
	w.ranges, w.rows = append(w.ranges, r), vector.Sequence(w.rows, 0, t.len())
	return w.store.AddBlock(t.partial(w.rows))
}

// ranges returns all blocks, and which keys each has to itself.
func (o *orderedGroups) ranges() (all []keyRange) {
	for _, w := range o.workers.made() {
		for i, block := range w.store.Blocks() {
			w.ranges[i].block = block
		}
		all = append(all, w.ranges...)
	}
	slices.SortFunc(all, func(a, b keyRange) int { return cmp.Or(cmp.Compare(a.bucket, b.bucket), cmp.Compare(a.low, b.low)) })
	for i := range all {
		r := &all[i]
		if r.after, r.before = math.MinInt64, math.MaxInt64; i > 0 && all[i-1].bucket == r.bucket {
			r.after, all[i-1].before = max(all[i-1].after, all[i-1].high), r.low
		}
	}
	return all
}

// finishOrdered pushes the groups that need no merging, and leaves the others in the workers' tables and partitions.
func (g *grouping) finishOrdered(ctx context.Context, out sink) error {
	o := g.ordered
	ranges := o.ranges()
	err := g.spread(ctx, g.node, len(ranges), func(ctx context.Context, worker, i int) error {
		own, _ := o.workers.of(worker)
		w, _ := g.workers.of(worker)
		partial, err := w.reader.Read(ranges[i].block)
		if err != nil {
			return err
		}
		var start int64
		var count uint64
		keys, first := own.firstKeys(partial.Columns[0]), partial.Columns[0]
		if r := ranges[i]; r.after < r.before && first.Nulls == nil {
			start, count = r.after+1, uint64(r.before-r.after)-1
		}
		// The interval wraps, so the rest of all integers starts where it ends.
		if own.rows = vector.Sequence(own.rows, 0, len(keys)); count > 0 {
			own.rows = vector.SelectInterval(own.rows, keys, start+int64(count), -count)
		}
		if len(own.rows) > 0 {
			if err = w.table.absorb(own.take(partial)); err == nil {
				err = g.makeRoom(w)
			}
		}
		if own.rows = vector.SelectInterval(own.rows[:len(keys)], keys, start, count); len(own.rows) == 0 || err != nil {
			return err
		}
		own.table.reset()
		own.table.appends = true
		if err := own.table.absorb(own.take(partial)); err != nil {
			return err
		}
		return g.emit(ctx, own.table, worker, out)
	})
	for _, w := range o.workers.made() {
		w.store.Reset()
	}
	g.ordered = nil
	return err
}

// take returns the chosen rows of partial groups.
func (w *orderedWorker) take(partial *vector.Batch) *vector.Batch {
	if len(w.taken) != len(partial.Columns) {
		w.taken = vector.NewVectors(len(partial.Columns))
	}
	w.piece = vector.Batch{Columns: append(w.piece.Columns[:0], partial.Columns...), Len: len(w.rows)}
	for i, column := range partial.Columns {
		if column != nil {
			w.taken[i].Take(column, w.rows)
			w.piece.Columns[i] = w.taken[i]
		}
	}
	return &w.piece
}
