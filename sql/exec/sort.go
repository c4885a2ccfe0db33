package exec

import (
	"context"
	"errors"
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
	space := s.newSpillSpace(s.node, sortPurpose)
	defer space.close()
	spillers := make([]*sorter.Spiller, s.Settings.Threads)
	for i := range spillers {
		spillers[i] = sorter.NewSharingSpiller(s.keys, threshold, space.Share, len(spillers))
		defer spillers[i].Close()
	}
	err := s.input.run(ctx, demand{}, func(ctx context.Context, worker int, batch *vector.Batch) error {
		return spillers[worker].Add(ctx, batch)
	})
	if err != nil {
		return err
	}
	// Once some rows are in files, the slices need the memory of the rest.
	spilled := slices.ContainsFunc(spillers, (*sorter.Spiller).Spilled)
	err = s.spread(ctx, s.node, len(spillers), func(ctx context.Context, _, i int) error {
		if spillers[i].Seal(); spilled {
			return spillers[i].Spill(ctx)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.emit(ctx, sorter.MergeOf(spillers...), space.Share, out)
}

// emit has the workers put slices together at once, and take turns to push them as worker 0.
func (s *sortOperator) emit(ctx context.Context, merge *sorter.Merge, share *memory.Share, out sink) error {
	wanted, enough := int64(math.MaxInt64), errors.New("the first rows are pushed")
	if s.node.Top > 0 {
		wanted = s.node.Top
	}
	turns := make([]chan struct{}, merge.Slices()+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	slicers := make([]sorter.Slicer, min(merge.Slices(), s.Settings.Threads))
	held := make([]int64, len(slicers))
	err := s.spread(ctx, s.node, merge.Slices(), func(ctx context.Context, worker, slice int) error {
		rows, err := slicers[worker].Read(merge, slice)
		if err != nil {
			return err
		}
		share.Resize(&held[worker], slicers[worker].Size())
		select {
		case <-turns[slice]:
		case <-ctx.Done():
			return ctx.Err()
		}
		first := vector.Batch{Columns: rows.Columns, Len: int(min(int64(rows.Len), wanted))}
		wanted -= int64(first.Len)
		err = inPieces(ctx, &first, s.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, 0, batch) })
		if err == nil && wanted == 0 {
			return enough
		} else if err == nil {
			close(turns[slice+1])
		}
		return err
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
