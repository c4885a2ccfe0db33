package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/lake/catalog"
)

// within runs a phase of a statement, planning or reading, under its counters, its cache, its timeout and KILL.
func (r *Result) within(ctx context.Context, phase func(context.Context) error) (err error) {
	defer fault.Recover(&err)
	ctx, cancel := context.WithCancelCause(catalog.ForStatement(r.meter.counted(ctx)))
	defer cancel(nil)
	defer context.AfterFunc(r.killed, func() { cancel(ErrKilled) })()
	if r.killed.Err() != nil {
		return ErrKilled
	}
	if limit := r.timeout(); limit > 0 {
		var stop func()
		ctx, stop = context.WithDeadlineCause(ctx, r.meter.start.Add(limit), fmt.Errorf("%w (%g s)", ErrTimeout, limit.Seconds()))
		defer stop()
	}
	if r.cache != nil && r.variables.cached {
		ctx = cache.With(ctx, r.cache)
	}
	if err = ctx.Err(); err == nil {
		err = r.scheduled(ctx, phase)
	}
	cause := context.Cause(ctx)
	if errors.Is(err, ctx.Err()) && (errors.Is(cause, ErrKilled) || errors.Is(cause, ErrTimeout)) && err != nil {
		return cause
	}
	return err
}

// timeout is the shorter of query_timeout and, unless the statement writes, MySQL's max_execution_time.
func (r *Result) timeout() time.Duration {
	limit := time.Duration(r.variables.timeoutSeconds) * time.Second
	if r.variables.client == nil || r.writes {
		return limit
	}
	if other := time.Duration(min(r.variables.clientNumber("max_execution_time"), math.MaxInt32)) * time.Millisecond; other > 0 {
		return min(cmp.Or(limit, other), other)
	}
	return limit
}

// budget returns the statement's memory, which is at most the warehouse's.
func (r *Result) budget() *memory.Budget {
	if r.meter.budget == nil {
		r.meter.budget = memory.NewBudget(min(r.variables.memoryLimit, r.mostMemory))
	}
	return r.meter.budget
}
