package exec

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/sql/plan"
)

// together runs n jobs at once, the first on the calling goroutine, and returns the first error, which cancels the
// others. A panic becomes an error.
func together(ctx context.Context, n int, job func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var group sync.WaitGroup
	var failure firstError
	work := func(i int) {
		if failure.note(guarded(func() error { return job(ctx, i) })) != nil {
			cancel()
		}
	}
	for i := 1; i < n; i++ {
		group.Go(func() { work(i) })
	}
	work(0)
	group.Wait()
	return failure.get()
}

func guarded(job func() error) (err error) {
	defer fault.Recover(&err)
	return job()
}

// firstError keeps the first error that any goroutine meets.
type firstError struct{ first atomic.Pointer[error] }

// note returns err.
func (f *firstError) note(err error) error {
	if err != nil {
		kept := err
		f.first.CompareAndSwap(nil, &kept)
	}
	return err
}

func (f *firstError) get() error {
	if err := f.first.Load(); err != nil {
		return *err
	}
	return nil
}

// spread shares n tasks among the workers, which take them in order. Their time counts as node's.
func (e *execution) spread(
	ctx context.Context, node plan.Node, n int, task func(ctx context.Context, worker, i int) error,
) error {
	var next atomic.Int64
	return together(ctx, min(n, e.Settings.Threads), func(ctx context.Context, worker int) (err error) {
		defer e.Profile.spent(node, time.Now())
		for i := int(next.Add(1) - 1); i < n && err == nil; i = int(next.Add(1) - 1) {
			if err = schedule.Yield(ctx); err == nil {
				err = task(ctx, worker, i)
			}
		}
		return err
	})
}

// perWorker is private state that is made when a worker first needs it.
type perWorker[T any] struct {
	states  []*T
	prepare func(*T) error
}

func newPerWorker[T any](e *execution, prepare func(*T) error) perWorker[T] {
	return perWorker[T]{make([]*T, e.Settings.Threads), prepare}
}

func (p perWorker[T]) of(worker int) (*T, error) {
	if p.states[worker] == nil {
		state := new(T)
		if err := p.prepare(state); err != nil {
			return nil, err
		}
		p.states[worker] = state
	}
	return p.states[worker], nil
}

// made returns the states of the workers that have had work.
func (p perWorker[T]) made() []*T {
	var states []*T
	for _, state := range p.states {
		if state != nil {
			states = append(states, state)
		}
	}
	return states
}
