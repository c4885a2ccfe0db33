package storage

import (
	"context"
	"fmt"
)

// Op is a kind of storage call.
type Op string

// The kinds of call. OpCreate, OpWrite and OpClose are the life of a [Writer].
const (
	OpRead            Op = "read"
	OpList            Op = "list"
	OpCreate          Op = "create"
	OpWrite           Op = "write"
	OpClose           Op = "close"
	OpReplace         Op = "replace"
	OpCreateExclusive Op = "create exclusively"
	OpMakeFolder      Op = "make folder"
	OpRemove          Op = "remove"
)

// Call is a storage call, as a hook sees it.
type Call struct {
	Op   Op
	Path Path
	// Done is set when the hook sees a change for the second time, after it took effect. An error is then a lost reply.
	Done bool
}

type hookKey struct{}

// WithHook returns a context whose storage calls first go to hook, from any goroutine. An error fails the call.
// Tests use it to inject faults.
func WithHook(ctx context.Context, hook func(Call) error) context.Context {
	return context.WithValue(ctx, hookKey{}, hook)
}

func announce(ctx context.Context, call Call) error {
	if hook, _ := ctx.Value(hookKey{}).(func(Call) error); hook != nil {
		return hook(call)
	}
	return nil
}

// change makes a call that alters storage.
func (p Path) change(ctx context.Context, op Op, apply func() error) error {
	err := ctx.Err()
	if err == nil {
		err = announce(ctx, Call{Op: op, Path: p})
	}
	if err == nil {
		err = apply()
	}
	if err == nil {
		err = uncertain(announce(ctx, Call{Op: op, Path: p, Done: true}))
	}
	return p.describe(err)
}

func uncertain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; %w", err, ErrUncertain)
}
