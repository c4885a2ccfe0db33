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
	feed := func(in sink) error { return s.input.run(ctx, demand{}, in) }
	return s.sortAll(ctx, s.node, s.keys, threshold, space.Share, feed, func(merge *sorter.Merge) error {
		return s.emit(ctx, merge, space.Share, out)
	})
}

// emit pushes the wanted rows as worker 0.
func (s *sortOperator) emit(ctx context.Context, merge *sorter.Merge, share *memory.Share, out sink) error {
	wanted, enough := int64(math.MaxInt64), errors.New("the first rows are pushed")
	if s.node.Top > 0 {
		wanted = s.node.Top
	}
	err := s.inOrder(ctx, s.node, merge, share, func(ctx context.Context, rows *vector.Batch) error {
		first := vector.Batch{Columns: rows.Columns, Len: int(min(int64(rows.Len), wanted))}
		err := inPieces(ctx, &first, s.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, 0, batch) })
		if wanted -= int64(first.Len); err == nil && wanted == 0 {
			return enough
		}
		return err
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// sortAll sorts the rows that feed pushes, and hands their merge to use. threshold may be nil.
func (e *execution) sortAll(
	ctx context.Context, node plan.Node, keys []sorter.Key, threshold *sorter.Threshold, share *memory.Share,
	feed func(sink) error, use func(*sorter.Merge) error,
) error {
	spillers := make([]*sorter.Spiller, e.Settings.Threads)
	for i := range spillers {
		spillers[i] = sorter.NewSharingSpiller(keys, threshold, share, len(spillers))
		defer spillers[i].Close()
	}
	err := feed(func(ctx context.Context, worker int, batch *vector.Batch) error {
		return spillers[worker].Add(ctx, batch)
	})
	if err != nil {
		return err
	}
	// Once some rows are in files, the slices need the memory of the rest.
	spilled := slices.ContainsFunc(spillers, (*sorter.Spiller).Spilled)
	err = e.spread(ctx, node, len(spillers), func(ctx context.Context, _, i int) error {
		if spillers[i].Seal(); spilled {
			return spillers[i].Spill(ctx)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return use(sorter.MergeOf(spillers...))
}

// inOrder has the workers put the slices of a merge together at once, and take turns to visit them. A slice may be empty.
func (e *execution) inOrder(
	ctx context.Context, node plan.Node, merge *sorter.Merge, share *memory.Share,
	visit func(ctx context.Context, rows *vector.Batch) error,
) error {
	turns := make([]chan struct{}, merge.Slices()+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	slicers := make([]sorter.Slicer, min(merge.Slices(), e.Settings.Threads))
	held := make([]int64, len(slicers))
	return e.spread(ctx, node, merge.Slices(), func(ctx context.Context, worker, slice int) error {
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
		if err = visit(ctx, rows); err == nil {
			close(turns[slice+1])
		}
		return err
	})
}
