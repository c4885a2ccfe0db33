package exec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

const joinPurpose = "the join"

var errJoinTooLarge = errors.New("the smaller side of a join has more than 2 billion rows")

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
	starts  []int32 // Where the rows of each key start in byKey. Empty if each key has one row.
	byKey   []int32
	matched []atomic.Uint32 // A bit per row, if the join keeps those without a match.
}

// loader is one worker's memory for filling a table.
type loader struct {
	router   router
	bucketer *binaryrow.Bucketer

	keys, keyed, piece vector.Batch
	nulls              vector.Vector
	rows               [2][]int32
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

func (j *joinOperator) prepareLoader(l *loader) error {
	if j.node.Strategy != plan.BucketShuffle {
		return nil
	}
	layout, err := j.leftScan.files.Bucketing()
	if err != nil {
		return err
	}
	var key []types.Type
	for _, field := range layout.Fields {
		key = append(key, j.leftScan.node.Table.Fields[field].Type)
	}
	var known bool
	if l.bucketer, known = binaryrow.NewBucketer(layout.Function, key); !known {
		return fmt.Errorf("cannot compute the buckets of %s", j.leftScan.node.Table.Name)
	}
	return nil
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

// load copies a batch of the stored columns into the partitions.
func (t *joinTable) load(_ context.Context, worker int, batch *vector.Batch) error {
	l, err := t.loaders.of(worker)
	if err != nil {
		return err
	}
	if batch, err = t.setStraysAside(l, batch); err != nil || batch.Len == 0 {
		return err
	}
	count := len(t.partitions)
	switch t.node.Strategy {
	case plan.Colocate:
		bucket := t.rightScan.buckets[worker]
		t.occupied[bucket].Store(true)
		return t.partitions[bucket%count].add(batch)
	case plan.BucketShuffle:
		t.routeByBucket(l, batch)
	case plan.Shuffle:
		l.router.byHash(pick(&l.keys, batch, t.keys).Columns, batch.Len, count)
	default:
		return t.partitions[0].add(batch)
	}
	return l.router.each(count, worker, func(partition int, rows []int32) error {
		return t.partitions[partition].add(take(&l.piece, batch, rows))
	})
}

func (t *joinTable) routeByBucket(l *loader, batch *vector.Batch) {
	l.keys.Columns = l.keys.Columns[:0]
	for _, key := range t.node.Buckets.Keys {
		l.keys.Columns = append(l.keys.Columns, batch.Columns[t.keys[key]])
	}
	l.router.homes = vector.Resize(l.router.homes, batch.Len)
	l.bucketer.Buckets(l.keys.Columns, t.node.Buckets.Count, l.router.homes)
	for i, bucket := range l.router.homes {
		if !t.occupied[bucket].Load() {
			t.occupied[bucket].Store(true)
		}
		l.router.homes[i] = bucket % int32(len(t.partitions))
	}
}

// setStraysAside returns the rows of batch that can match. Since these have no NULL in a plain key, an index that
// treats NULL as a value is right for both kinds of key.
func (t *joinTable) setStraysAside(l *loader, batch *vector.Batch) (*vector.Batch, error) {
	l.nulls.Reset(vector.Int8, batch.Len)
	for i, key := range t.node.Keys {
		if !key.NullSafe {
			l.nulls.AddNulls(batch.Columns[t.keys[i]].Nulls)
		}
	}
	if l.nulls.Nulls == nil {
		return batch, nil
	}
	l.rows = [2][]int32{l.rows[0][:0], l.rows[1][:0]}
	for row, null := range l.nulls.Nulls {
		l.rows[vector.Bit(null)] = append(l.rows[vector.Bit(null)], int32(row))
	}
	if t.node.Kind.KeepsRight() {
		if err := t.strays.add(take(&l.keyed, batch, l.rows[1])); err != nil {
			return nil, err
		}
	}
	l.keyed.Take(batch, l.rows[0])
	for i, key := range t.node.Keys {
		if !key.NullSafe {
			l.keyed.Columns[t.keys[i]].Nulls = nil
		}
	}
	return &l.keyed, nil
}

func (p *joinPartition) add(batch *vector.Batch) error {
	p.Lock()
	defer p.Unlock()
	if p.store.Len() > math.MaxInt32-batch.Len {
		return errJoinTooLarge
	}
	p.store.Append(batch.Columns, batch.Len)
	return p.account.Hold(p.store.Size())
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
	if p.index.Len() < count {
		p.starts, p.byKey = groupRows(p.starts, p.byKey, ids, p.index.Len())
	} else {
		p.starts, p.byKey = p.starts[:0], vector.Resize(p.byKey, count)
		for row, id := range ids {
			p.byKey[id] = int32(row)
		}
	}
	return p.account.Hold(p.store.Size() + p.index.Size() + 4*int64(cap(p.starts)+cap(p.byKey)))
}
