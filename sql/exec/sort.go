package exec

import (
	"context"
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

const sortPurpose = "ORDER BY"

type sortOperator struct {
	*execution
	node  *plan.Sort
	input operator
	keys  []sorter.Key
	slot  *predicate.Slot // Nil if no scan uses the threshold.
}

type sortState struct {
	*sorter.Collector
	account *memory.Account
}

func (e *execution) newSort(node *plan.Sort) operator {
	s, input := &sortOperator{execution: e, node: node, input: e.compile(node.Input, node)}, layoutOf(node.Input)
	for _, key := range node.Keys {
		s.keys = append(s.keys,
			sorter.Key{Column: input.position(key.Column), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	if node.Slot != 0 {
		s.slot, e.thresholds[node.Slot] = e.slot(node.Slot), true
	}
	return s
}

func (s *sortOperator) run(ctx context.Context, _ demand, out sink) error {
	var threshold *sorter.Threshold
	if s.node.Top > 0 {
		threshold = sorter.NewThreshold(s.keys, s.node.Top, s.slot)
	}
	workers := newPerWorker(s.execution, func(state *sortState) error {
		*state = sortState{sorter.NewCollector(s.keys, threshold), s.account(sortPurpose)}
		return nil
	})
	defer func() {
		for _, state := range workers.made() {
			state.account.Release()
		}
	}()
	err := s.input.run(ctx, demand{}, func(_ context.Context, worker int, batch *vector.Batch) error {
		state, _ := workers.of(worker)
		state.Add(batch)
		return state.account.Hold(state.Size())
	})
	if err != nil {
		return err
	}
	states := workers.made()
	runs := make([][]sorter.Run, len(states))
	err = s.spread(ctx, s.node, len(states), func(_ context.Context, _, i int) error {
		runs[i] = states[i].Finish()
		return nil
	})
	if err != nil {
		return err
	}
	return s.emit(ctx, sorter.NewMerge(s.keys, slices.Concat(runs...)), out)
}

// emit has the workers put slices together at once, and take turns to push them as worker 0.
func (s *sortOperator) emit(ctx context.Context, merge *sorter.Merge, out sink) error {
	wanted := int64(math.MaxInt64)
	if s.node.Top > 0 {
		wanted = s.node.Top
	}
	turns := make([]chan struct{}, merge.Slices()+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	slicers := make([]sorter.Slicer, min(merge.Slices(), s.Settings.Threads))
	return s.spread(ctx, s.node, merge.Slices(), func(ctx context.Context, worker, slice int) error {
		rows, account := slicers[worker].Slice(merge, slice), s.Budget.Account(sortPurpose)
		defer account.Release()
		if err := account.Hold(slicers[worker].Size()); err != nil {
			return err
		}
		select {
		case <-turns[slice]:
		case <-ctx.Done():
			return ctx.Err()
		}
		first := vector.Batch{Columns: rows.Columns, Len: int(min(int64(rows.Len), wanted))}
		wanted -= int64(first.Len)
		err := inPieces(ctx, &first, s.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, 0, batch) })
		if err == nil {
			close(turns[slice+1])
		}
		return err
	})
}
