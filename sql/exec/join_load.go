package exec

import (
	"context"
	"fmt"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// maxPartitionRows keeps the numbers of rows within 32 bits.
const maxPartitionRows = 1 << 30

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
	switch {
	case t.node.Strategy == plan.Colocate:
		bucket := t.rightScan.buckets[worker]
		t.occupied[bucket].Store(true)
		return t.add(t.partitions[bucket%count], worker, batch)
	case t.node.Strategy == plan.BucketShuffle:
		t.routeByBucket(l, batch)
	case count > 1:
		l.router.byHash(pick(&l.keys, batch, t.rightKeys[:len(t.node.Keys)]).Columns, batch.Len, count)
	default:
		return t.add(t.partitions[0], worker, batch)
	}
	if spilled := t.spilled.Load(); spilled != nil {
		return spilled.add(worker, batch)
	}
	return l.router.each(count, worker, func(partition int, rows []int32) error {
		return t.add(t.partitions[partition], worker, take(&l.piece, batch, rows))
	})
}

func (t *joinTable) routeByBucket(l *loader, batch *vector.Batch) {
	l.keys.Columns = l.keys.Columns[:0]
	for _, key := range t.node.Buckets.Keys {
		l.keys.Columns = append(l.keys.Columns, batch.Columns[t.rightKeys[key]])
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
			l.nulls.AddNulls(batch.Columns[t.rightKeys[i]].Nulls)
		}
	}
	if l.nulls.Nulls == nil {
		return batch, nil
	}
	l.rows = [2][]int32{l.rows[0][:0], l.rows[1][:0]}
	for row, null := range l.nulls.Nulls {
		l.rows[vector.Bit(null)] = append(l.rows[vector.Bit(null)], int32(row))
	}
	if t.node.Kind.KeepsRight() && len(l.rows[1]) > 0 {
		if err := t.strays.Add(take(&l.keyed, batch, l.rows[1])); err != nil {
			return nil, err
		}
	}
	l.keyed.Take(batch, l.rows[0])
	for i, key := range t.node.Keys {
		if !key.NullSafe {
			l.keyed.Columns[t.rightKeys[i]].Nulls = nil
		}
	}
	return &l.keyed, nil
}

// add copies rows into a partition, unless the table has outgrown its memory.
func (t *joinTable) add(p *joinPartition, worker int, batch *vector.Batch) error {
	kept, rows := t.tryAdd(p, batch)
	if !kept {
		return t.spilled.Load().add(worker, batch)
	}
	if rows < maxPartitionRows && !t.space.Crowded() {
		return nil
	}
	return t.overflow(worker)
}

func (t *joinTable) tryAdd(p *joinPartition, batch *vector.Batch) (kept bool, rows int) {
	p.Lock()
	defer p.Unlock()
	if t.spilled.Load() != nil {
		return false, 0
	}
	p.store.Append(batch.Columns, batch.Len)
	t.space.Resize(&p.held, p.store.Size()+indexBytesPerRow*int64(p.store.Len()))
	return true, p.store.Len()
}

// overflow moves the table to disk, unless another worker is doing that.
func (t *joinTable) overflow(worker int) error {
	spilled := t.newScatter(t.space.file, t.rightKeys, 0)
	if !t.spilled.CompareAndSwap(nil, spilled) {
		return nil
	}
	for _, p := range t.partitions {
		p.Lock()
		rows := p.store.Finish()
		p.Unlock()
		err := inPieces(t.lifetime, rows, tablePieceRows, func(piece *vector.Batch) error { return spilled.add(worker, piece) })
		if err != nil {
			return err
		}
		p.store, p.exact, p.loose = vector.Store{}, lookup{}, lookup{}
		t.space.Resize(&p.held, 0)
	}
	return nil
}
