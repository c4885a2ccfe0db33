package exec

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

type limitOperator struct {
	*execution
	node  *plan.Limit
	input operator
}

func (l *limitOperator) run(ctx context.Context, _ demand, out sink) error {
	if l.node.Count == 0 {
		return nil
	}
	satisfied := errors.New("the limit is reached")
	var seen atomic.Int64
	var failure firstError // Another worker's push may fail after the input has been told to stop.
	views := make([]vector.Batch, l.Settings.Threads)
	// The rows that other workers are still pushing count, so their pushes must outlive the input's context.
	err := l.input.run(ctx, demand{}, func(_ context.Context, worker int, batch *vector.Batch) error {
		end := seen.Add(int64(batch.Len)) - l.node.Offset
		start := end - int64(batch.Len)
		if from, to := max(start, 0), min(end, l.node.Count); from < to {
			views[worker].View(batch, int(from-start), int(to-start))
			if err := guarded(func() error { return out(ctx, worker, &views[worker]) }); err != nil {
				return failure.note(err)
			}
		}
		if end >= l.node.Count {
			return satisfied
		}
		return nil
	})
	if errors.Is(err, satisfied) {
		return failure.get()
	}
	return err
}
