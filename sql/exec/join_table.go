package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	joinPurpose = "the join"
	// tablePieceRows is how many rows of a table are worked on at once.
	tablePieceRows = 4096
)

// joinTable holds the right input of a join in partitions. The strategies differ in which partition a row goes to.
type joinTable struct {
	*joinOperator
	partitions  []*joinPartition
	spilled     atomic.Pointer[scatter] // Holds the rows instead, once they have outgrown their memory.
	strays      *spill.Store            // The rows that a NULL key keeps from matching, if the join keeps them.
	occupied    []atomic.Bool           // The buckets that have rows.
	loaders     perWorker[loader]
	filterBytes int64
}

// newTable returns an empty table. If buckets route its rows, it is for that many at a time.
func (j *joinOperator) newTable(buckets int) *joinTable {
	t, partitions := &joinTable{joinOperator: j, strays: j.space.newStore()}, 1
	if j.leftScan != nil {
		t.occupied, partitions = make([]atomic.Bool, j.node.Buckets.Count), min(buckets, j.Settings.Threads)
	} else if j.node.Strategy == plan.Shuffle && len(j.node.Keys) > 0 && !j.emitsRight() {
		// The others are partitioned so that each right row has one home, which one table gives it too.
		partitions = max(2, j.Settings.Threads)
	}
	for range min(partitions, maxJoinPartitions) {
		t.partitions = append(t.partitions, new(joinPartition))
	}
	t.loaders = newPerWorker(j.execution, j.prepareLoader)
	return t
}

// isEmpty reports whether no row can match.
func (t *joinTable) isEmpty() bool {
	return t.spilled.Load() == nil && !slices.ContainsFunc(t.partitions, func(p *joinPartition) bool { return p.rows.Len > 0 })
}

func (t *joinTable) hasBucket(bucket int) bool { return t.occupied[bucket].Load() }

// release frees the table for the collector too, which may still find it through the operators above.
func (t *joinTable) release() {
	t.partitions, t.strays = nil, nil
	t.spilled.Store(nil)
	t.space.close()
	clear(t.probers.states)
}

// build replaces what t holds by the right input, and publishes the runtime filters in slots.
func (t *joinTable) build(ctx context.Context, d demand, slots map[int]*predicate.Slot) error {
	for _, p := range t.partitions {
		p.store.Reset()
	}
	t.strays.Reset()
	t.spilled.Store(nil)
	t.space.file.Close()
	if err := t.right.run(ctx, d, t.stored.before(t.load)); err != nil {
		return err
	}
	for _, p := range t.partitions {
		p.rows = p.store.Finish()
	}
	if spilled := t.spilled.Load(); spilled != nil {
		if err := spilled.finish(); err != nil {
			return err
		}
	}
	// The filters come first, since other builds may be waiting for them.
	var filterBytes atomic.Int64
	filters := t.node.Filters
	err := t.spread(ctx, t.node, len(filters)+len(t.partitions), func(ctx context.Context, _, i int) error {
		if i >= len(filters) {
			t.index(t.partitions[i-len(filters)], t.Settings.Threads/len(t.partitions))
			return nil
		}
		size, err := t.publishFilter(ctx, filters[i], slots[filters[i].Slot])
		filterBytes.Add(size)
		return err
	})
	t.space.Resize(&t.filterBytes, filterBytes.Load())
	return err
}

// each visits the rows that can match, some at a time.
func (t *joinTable) each(ctx context.Context, visit func(*vector.Batch) error) error {
	if spilled := t.spilled.Load(); spilled != nil {
		return eachBlock(ctx, slices.Concat(spilled.parts...), visit)
	}
	for _, p := range t.partitions {
		if err := inPieces(ctx, p.rows, tablePieceRows, visit); err != nil {
			return err
		}
	}
	return nil
}
