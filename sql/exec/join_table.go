package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

const joinPurpose = "the join"

// joinTable holds the right input of a join in partitions. The strategies differ in which partition a row goes to.
type joinTable struct {
	*joinOperator
	partitions []*joinPartition
	strays     *joinPartition // The rows that a NULL key keeps from matching, if the join keeps them.
	occupied   []atomic.Bool  // The buckets that have rows in partitions.
	loaders    perWorker[loader]
	filters    *memory.Account
}

// joinPartition is rows, and which of them have each key.
type joinPartition struct {
	sync.Mutex
	store   vector.Store
	account *memory.Account

	rows    *vector.Batch
	index   hashtable.Index
	starts  []int32         // Where the rows of each key start in byKey. Empty if each key has one row.
	byKey   []int32         // Empty if each row's number is its key's.
	matched []atomic.Uint32 // A bit per row, if the join keeps those without a match.
}

// newTable returns an empty table. If buckets route its rows, it is for that many at a time.
func (j *joinOperator) newTable(buckets int) *joinTable {
	t, partitions := &joinTable{joinOperator: j, filters: j.account(filterPurpose)}, 1
	if j.leftScan != nil {
		t.occupied, partitions = make([]atomic.Bool, j.node.Buckets.Count), min(buckets, j.Settings.Threads)
	} else if j.node.Strategy == plan.Shuffle {
		partitions = max(2, j.Settings.Threads)
	}
	for range min(partitions, maxJoinPartitions) {
		t.partitions = append(t.partitions, &joinPartition{account: j.account(joinPurpose)})
	}
	t.strays = &joinPartition{account: j.account(joinPurpose)}
	t.loaders = newPerWorker(j.execution, j.prepareLoader)
	return t
}

func (t *joinTable) all() []*joinPartition { return append(slices.Clip(t.partitions), t.strays) }

// isEmpty reports whether no row can match.
func (t *joinTable) isEmpty() bool {
	return !slices.ContainsFunc(t.partitions, func(p *joinPartition) bool { return p.rows.Len > 0 })
}

func (t *joinTable) hasBucket(bucket int) bool { return t.occupied[bucket].Load() }

func (t *joinTable) release() {
	for _, p := range t.all() {
		p.account.Release()
	}
	t.filters.Release()
}

// build replaces what t holds by the right input, and publishes the runtime filters in slots.
func (t *joinTable) build(ctx context.Context, d demand, slots map[int]*predicate.Slot) error {
	all := t.all()
	for _, p := range all {
		p.store.Reset()
	}
	if err := t.right.run(ctx, d, t.stored.before(t.load)); err != nil {
		return err
	}
	for _, p := range all {
		p.rows = p.store.Finish()
	}
	// The filters come first, since other builds may be waiting for them.
	filters, filterBytes := t.node.Filters, make([]int64, len(t.node.Filters))
	err := t.spread(ctx, t.node, len(filters)+len(t.partitions), func(ctx context.Context, _, i int) (err error) {
		if i >= len(filters) {
			return t.indexRows(t.partitions[i-len(filters)])
		}
		filterBytes[i], err = t.publishFilter(ctx, filters[i], slots[filters[i].Slot])
		return err
	})
	if err != nil {
		return err
	}
	var size int64
	for _, bytes := range filterBytes {
		size += bytes
	}
	return t.filters.Hold(size)
}

func (t *joinTable) indexRows(p *joinPartition) error {
	count := p.rows.Len
	if count == 0 {
		return nil
	}
	// Holding what the lists of rows need first refuses a table that is plainly too large before it is built.
	const bytesPerRow = 12
	if err := p.account.Hold(p.store.Size() + bytesPerRow*int64(count)); err != nil {
		return err
	}
	if t.node.Kind.KeepsRight() {
		p.matched = make([]atomic.Uint32, count/32+1)
	}
	if len(t.keys) == 0 {
		p.starts, p.byKey = []int32{0, int32(count)}, vector.Sequence(p.byKey, 0, count)
		return nil
	}
	ids := p.index.Build(pick(new(vector.Batch), p.rows, t.keys))
	p.starts, p.byKey = p.starts[:0], p.byKey[:0]
	if p.index.Len() < count {
		p.starts, p.byKey = groupRows(p.starts, p.byKey, ids, p.index.Len())
	} else if !slices.IsSorted(ids) {
		p.byKey = vector.Resize(p.byKey, count)
		for row, id := range ids {
			p.byKey[id] = int32(row)
		}
	}
	return p.account.Hold(p.store.Size() + p.index.Size() + 4*int64(cap(p.starts)+cap(p.byKey)))
}
