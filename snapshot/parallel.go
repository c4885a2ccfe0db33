package snapshot

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/fault"
)

// together runs small reads: at once if each costs a round trip, and else in turn, which is faster than waking a
// thread.
func (b *Branch) together(ctx context.Context, reads ...func(context.Context) error) error {
	workers := 1
	if b.table.Remote() {
		workers = len(reads)
	}
	return each(ctx, len(reads), workers, func(ctx context.Context, i int) error { return reads[i](ctx) })
}

// each runs n jobs on some workers, until one fails. A panic in a job becomes an error.
func each(ctx context.Context, n, workers int, job func(ctx context.Context, i int) error) error {
	var next atomic.Int64
	work := func(ctx context.Context) (err error) {
		defer fault.Recover(&err)
		for i := int(next.Add(1) - 1); i < n && err == nil; i = int(next.Add(1) - 1) {
			if err = ctx.Err(); err == nil {
				err = job(ctx, i)
			}
		}
		return err
	}
	if min(n, workers) <= 1 {
		return work(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range min(n, workers) {
		group.Go(func() error { return work(ctx) })
	}
	return group.Wait()
}
