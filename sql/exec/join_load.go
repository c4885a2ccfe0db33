package exec

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

var errJoinTooLarge = errors.New("the smaller side of a join has more than 2 billion rows")

// loader is one worker's memory for filling a table.
type loader struct {
	router   router
	bucketer *binaryrow.Bucketer
	narrower vector.Narrower

	keys, keyed, piece vector.Batch
	nulls              vector.Vector
	rows               [2][]int32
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

// load copies a batch of the stored columns into the partitions.
func (t *joinTable) load(_ context.Context, worker int, batch *vector.Batch) error {
	l, err := t.loaders.of(worker)
	if err != nil {
		return err
	}
	if batch, err = t.setStraysAside(l, l.narrower.Narrow(batch)); err != nil || batch.Len == 0 {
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
