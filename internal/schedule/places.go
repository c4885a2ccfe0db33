package schedule

import (
	"context"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
)

const (
	// places is how many statements may grow freely while memory is short. They spill to keep within the limit.
	places = 4
	// Each place sets aside this part of the limit, for the buffers that budgets do not count.
	marginPart = 16
	// A statement is large from this part of the limit.
	largePart = 64
	// FewRows is more than a lookup reads.
	FewRows   = 16 << 10
	fullPause = 5 * time.Millisecond
)

// Admit comes before a scan takes any memory. One that is known to be long queues here if it would soon have to, since
// it holds less now. The others wait only while half of the limit is held without a place, and not behind the long ones.
func Admit(ctx context.Context, long bool) error {
	t := taskOf(ctx)
	if t == nil {
		return ctx.Err()
	} else if long {
		return Checkpoint(ctx, FewRows+1)
	}
	s := t.scheduler
	// One that holds something goes on, or all could wait for each other.
	isFull := func() bool {
		return s.unplaced.Load() > s.limit/2 && t.used() == 0 && !t.placed.Load() && ctx.Err() == nil
	}
	if isFull() {
		s.waiting.Add(1)
		defer s.waiting.Add(-1)
	}
	for isFull() {
		time.Sleep(fullPause)
	}
	return ctx.Err()
}

// Checkpoint is [Yield] after a scan has read some rows, and also waits for a place if memory is short. That takes until
// another statement ends, so the caller must hold nothing that one could need, such as a lock or a turn to fill the cache.
func Checkpoint(ctx context.Context, rows int) error {
	t := taskOf(ctx)
	if t == nil {
		return ctx.Err()
	}
	if t.yield(ctx); !t.placed.Load() && t.needsPlace(rows) {
		t.awaitPlace(ctx)
	}
	if t.placed.Load() {
		t.count(0)
	}
	return ctx.Err()
}

// needsPlace stops statements the earlier, the more is held without a place, because one that waits keeps what it has.
func (t *Task) needsPlace(rows int) bool {
	held, limit, scanned := t.used()+t.unsent.Load(), t.scheduler.limit, t.rows.Add(int64(rows))
	switch all := t.count(held); {
	case scanned <= FewRows:
		return all > limit/4 && held > limit/8
	case all > limit/4:
		return true
	default:
		return all > limit/8 && (held > limit/largePart || t.slices.Load() > youth)
	}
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
		if s.places.Acquire(ctx, 1) == nil {
			t.placed.Store(true)
			memory.HoldBesideQueries(s.limit / marginPart)
		}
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
