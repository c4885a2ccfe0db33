package commit

import (
	"context"

	"github.com/tarnlake/tarn/internal/storage"
)

// Registry is a [Lock] that other engines take only for the tables that it lists.
type Registry interface {
	Lock
	// Admit refuses any other table, with an [UnsafeStoreError].
	Admit(ctx context.Context, table storage.Path) error
}

type leaseKey struct{}

// WithLease is for a [Lock] that can be lost while it is held. Under the context that it returns, confirm is asked
// just before a file is published, and again afterwards.
func WithLease(ctx context.Context, confirm func(context.Context) error) context.Context {
	return context.WithValue(ctx, leaseKey{}, confirm)
}

func confirmLease(ctx context.Context) error {
	if confirm, ok := ctx.Value(leaseKey{}).(func(context.Context) error); ok {
		return confirm(ctx)
	}
	return nil
}

// confirmUnderLock reads back a file during whose creation the lock was lost. Once the lock is ours again, whoever
// had it meanwhile has finished replacing the file, or never will.
func (c *Committer) confirmUnderLock(ctx context.Context, f creation) error {
	var outcome *error
	err := c.Exclusively(ctx, func(ctx context.Context) error {
		if err := confirmLease(ctx); err != nil {
			return err
		}
		outcome = new(f.confirm(ctx))
		return nil
	})
	if outcome == nil {
		return unknownOutcome(err)
	}
	return *outcome
}
