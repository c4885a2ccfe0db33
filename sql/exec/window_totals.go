package exec

import (
	"context"
	"errors"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// indexBytesPerKey is about what a [hashtable.Index] needs besides a copy of its keys.
const indexBytesPerKey = 40

var errManyPartitions = errors.New("the partitions' totals do not fit in memory")

// partitionTotals computes aggregates of whole partitions without sorting: it groups the rows while it stores them,
// and then looks each row's group up. It sorts after all if the groups are too many for that.
type partitionTotals struct {
	*windowOperator
	totals    aggregation
	arguments evaluation
}

func (e *execution) newPartitionTotals(w *windowOperator) operator {
	var values exprList
	var keys []int
	var calls []plan.AggregateCall
	for _, column := range w.node.Partition {
		keys = append(keys, values.add(column.Ref()))
	}
	for _, call := range w.node.Calls {
		calls = append(calls, call.AggregateCall)
	}
	totals := newAggregation(keys, calls, &values)
	return &partitionTotals{w, totals, e.newEvaluation(values.exprs, layoutOf(w.node.Input))}
}

func (p *partitionTotals) run(ctx context.Context, _ demand, out sink) error {
	space, groups := p.newSpillSpace(p.node, windowPurpose), p.totals.start(p.execution, p.node)
	defer space.close()
	defer groups.release()
	store, narrowers := space.newStore(), make([]vector.Narrower, p.Settings.Threads)
	keep := func(_ context.Context, worker int, batch *vector.Batch) error {
		return store.Add(narrowers[worker].Narrow(batch))
	}
	if err := p.input.run(ctx, demand{}, toAll(keep, p.arguments.before(groups.add))); err != nil {
		return err
	}
	replay := func(in sink) error { return p.replay(ctx, p.node, store.Blocks(), in) }
	share := p.Budget.Share(windowPurpose)
	defer share.Release()
	var totals vector.Store
	var held int64
	err := groups.finish(ctx, p.picking(p.totals.output, oneAtATime(func(_ context.Context, batch *vector.Batch) error {
		totals.Append(batch.Columns, batch.Len)
		if share.Resize(&held, 2*totals.Size()+indexBytesPerKey*int64(totals.Len())); totals.Len() > 1 && share.Crowded() {
			return errManyPartitions
		}
		return nil
	})))
	if groups.release(); errors.Is(err, errManyPartitions) {
		totals = vector.Store{}
		share.Resize(&held, 0)
		return p.runOn(ctx, replay, out)
	}
	if err != nil || totals.Len() == 0 {
		return err
	}
	return replay(p.lookingUp(totals.Finish(), out))
}

// lookingUp returns a sink that adds to each row the values of its group.
func (p *partitionTotals) lookingUp(groups *vector.Batch, out sink) sink {
	keys := layoutOf(p.node.Input).positions(p.node.Partition)
	values := &vector.Batch{Columns: groups.Columns[len(keys):], Len: groups.Len}
	var index hashtable.Index
	if len(keys) > 0 {
		rows := make([]int32, groups.Len)
		for row, id := range index.Build(&vector.Batch{Columns: groups.Columns[:len(keys)], Len: groups.Len}) {
			rows[id] = int32(row)
		}
		byNumber := new(vector.Batch)
		byNumber.Take(values, rows)
		values = byNumber
	}
	type looker struct {
		prober           hashtable.Prober
		keys, found, all vector.Batch
	}
	lookers, zeros := make([]looker, p.Settings.Threads), make([]int32, p.Settings.BatchSize)
	return func(ctx context.Context, worker int, batch *vector.Batch) error {
		l, ids := &lookers[worker], zeros[:batch.Len]
		if len(keys) > 0 {
			_, ids = index.Find(&l.prober, pick(&l.keys, batch, keys).Columns, batch.Len)
		}
		l.found.Take(values, ids)
		l.all.Columns, l.all.Len = append(append(l.all.Columns[:0], batch.Columns...), l.found.Columns...), batch.Len
		return out(ctx, worker, &l.all)
	}
}
