package exec

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// sharedResult is the rows of a WITH query that several nodes read. The first reader starts it. It then runs to its
// end without waiting for any reader, so readers may wait for each other in any way.
type sharedResult struct {
	*execution
	source  operator
	layout  layout
	space   *spillSpace
	readers atomic.Int64 // Those that may still read.

	start  sync.Once
	done   chan struct{}
	blocks []spill.Block
	err    error
}

func (e *execution) newShared(node *plan.Shared) operator {
	r := &sharedResult{
		execution: e, source: e.compile(node.Source, node), layout: layoutOf(node.Source),
		space: e.newSpillSpace(node, "WITH "+node.Name), done: make(chan struct{}),
	}
	e.atEnd(r.space.close)
	e.shared[node.ID] = r
	return e.compile(node.Body, node)
}

func (r *sharedResult) compute() {
	defer close(r.done)
	store, narrowers := r.space.newStore(), make([]vector.Narrower, r.Settings.Threads)
	r.err = guarded(func() error {
		return r.source.run(r.lifetime, demand{}, func(_ context.Context, worker int, batch *vector.Batch) error {
			return store.Add(narrowers[worker].Narrow(batch))
		})
	})
	r.blocks = store.Blocks()
}

// await outlives the reader that calls it first, which may be cancelled while others still need the rows.
func (r *sharedResult) await(ctx context.Context) error {
	r.start.Do(func() { r.background.Go(r.compute) })
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

type sharedScanOperator struct {
	*sharedResult
	node      *plan.SharedScan
	positions []int
}

func (e *execution) newSharedScan(node *plan.SharedScan) operator {
	s := &sharedScanOperator{sharedResult: e.shared[node.ID], node: node}
	s.readers.Add(1)
	for _, column := range node.Read {
		s.positions = append(s.positions, s.layout.position(column.From))
	}
	return s
}

func (s *sharedScanOperator) run(ctx context.Context, d demand, out sink) error {
	if err := s.await(ctx); err != nil {
		return err
	}
	err := s.replay(ctx, s.node, s.blocks, s.picking(s.positions, out))
	if !d.repeats && s.readers.Add(-1) == 0 {
		s.blocks = nil
		s.space.close()
	}
	return err
}
