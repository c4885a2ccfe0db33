package schedule

import (
	"context"

	"github.com/tarnlake/tarn/internal/memory"
)

const (
	// places is how many statements may grow freely while memory is short. They spill to keep within the limit.
	places = 4
	// A statement is large from this part of the limit.
	largePart = 64
	// Once the statements without a place hold the first part of the limit, the large and long ones wait for a place.
	// From the second part, all do.
	crowdedPart, fullPart = 4, 2
)

// Checkpoint is [Yield], and also waits for a place if memory is short. That takes until another statement ends, so the
// caller must hold nothing that one could need, such as a lock or a turn to fill the cache.
func Checkpoint(ctx context.Context) error {
	t := taskOf(ctx)
	if t == nil {
		return ctx.Err()
	}
	if t.yield(ctx); !t.placed.Load() && t.needsPlace() {
		t.awaitPlace(ctx)
	}
	if t.placed.Load() {
		t.count(0)
	}
	return ctx.Err()
}

func (t *Task) needsPlace() bool {
	held, limit := t.used()+t.unsent.Load(), t.scheduler.limit
	all := t.count(held)
	return all > limit/fullPart || all > limit/crowdedPart && (held > limit/largePart || t.slices.Load() > youth)
}

// count sets the task's part of the bytes without a place, and returns all of them.
func (t *Task) count(held int64) int64 {
	if t.counted.Load() == held {
		return t.scheduler.unplaced.Load()
	}
	return t.scheduler.unplaced.Add(held - t.counted.Swap(held))
}

func (t *Task) awaitPlace(ctx context.Context) {
	select {
	case t.asking <- struct{}{}:
		defer func() { <-t.asking }()
	case <-ctx.Done():
		return
	}
	s := t.scheduler
	if !t.placed.Load() {
		s.waiting.Add(1)
		t.placed.Store(s.places.Acquire(ctx, 1) == nil)
		s.waiting.Add(-1)
	}
}

// HoldUnsent counts that many bytes of rows on their way to the client, until the statement ends or reports more.
func HoldUnsent(ctx context.Context, bytes int64) {
	t := taskOf(ctx)
	for t != nil {
		before := t.unsent.Load()
		if bytes <= before {
			return
		} else if t.unsent.CompareAndSwap(before, bytes) {
			memory.HoldBesideQueries(bytes - before)
		}
	}
}

// TakePlace waits for a place for work that has no checkpoints, and returns the most bytes that it may hold there.
// Without a task, that is wanted.
func TakePlace(ctx context.Context, wanted int64) int64 {
	t := taskOf(ctx)
	if t == nil {
		return wanted
	}
	t.awaitPlace(ctx)
	return min(wanted, t.scheduler.limit/places)
}
