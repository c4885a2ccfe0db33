package schedule

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
)

const limit = 1 << 20

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func holding(ctx context.Context, s *Scheduler, bytes int64) (context.Context, *Task) {
	return s.Start(ctx, func() int64 { return bytes })
}

func TestLargeStatementsQueueInOrderAndSmallOnesPass(t *testing.T) {
	s := New(limit)
	var placed []*Task
	for range places {
		ctx, task := holding(t.Context(), s, limit/3)
		if placed = append(placed, task); Checkpoint(ctx, 2*FewRows) != nil || !task.placed.Load() {
			t.Fatal("a large statement did not take a free place")
		}
	}
	ended := make(chan int)
	doomed, cancel := context.WithCancel(t.Context())
	for i, parent := range []context.Context{t.Context(), doomed, t.Context()} {
		go func() {
			ctx, task := holding(parent, s, []int64{limit / 3, limit / 32, limit / 32}[i])
			_ = Checkpoint(ctx, 2*FewRows)
			ended <- i
			task.End()
		}()
		await(t, "a statement to queue", func() bool { return s.waiting.Load() == int64(i+1) })
		time.Sleep(20 * time.Millisecond) // It is counted just before it joins the queue.
	}
	ctx, small := holding(t.Context(), s, limit/128)
	if Checkpoint(ctx, 7) != nil || small.placed.Load() {
		t.Error("a small statement needed a place")
	}
	small.End()
	cancel()
	first := <-ended
	placed[0].End()
	if order := [...]int{first, <-ended, <-ended}; order != [...]int{1, 0, 2} {
		t.Errorf("the statements went on in the order %v", order)
	}
	for _, task := range placed[1:] {
		task.End()
	}
	await(t, "all to be given back", func() bool { return s.running.Load() == 0 && s.unplaced.Load() == 0 })
}

func TestNewScansWaitWhileMemoryIsFull(t *testing.T) {
	s := New(limit)
	var lookups []*Task
	for range 5 {
		ctx, task := holding(t.Context(), s, limit/8)
		if lookups = append(lookups, task); Checkpoint(ctx, 1) != nil || task.placed.Load() {
			t.Fatal("a lookup needed a place")
		}
	}
	long, first := holding(t.Context(), s, 0)
	defer first.End()
	if Admit(long, true) != nil || !first.placed.Load() {
		t.Error("a long scan began without a place")
	}
	short, second := holding(t.Context(), s, 0)
	defer second.End()
	admitted := make(chan error)
	go func() { admitted <- Admit(short, false) }()
	await(t, "the short scan to wait", func() bool { return s.waiting.Load() == 1 })
	if lookups[0].End(); <-admitted != nil || second.placed.Load() {
		t.Error("the short scan needed a place")
	}
}

func TestUnsentRowsCountUntilTheEnd(t *testing.T) {
	ctx, task := holding(t.Context(), New(limit), 0)
	HoldUnsent(ctx, limit/2)
	HoldUnsent(ctx, 1)
	if Checkpoint(ctx, 2*FewRows) != nil || !task.placed.Load() || memory.InUse() != limit/2+limit/marginPart {
		t.Errorf("placed: %v, in use: %d", task.placed.Load(), memory.InUse())
	}
	if task.End(); memory.InUse() != 0 {
		t.Errorf("%d bytes are left", memory.InUse())
	}
}

func TestEveryBusyStatementGetsTurns(t *testing.T) {
	s := New(limit)
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	var served atomic.Int64
	statements := 4 * runtime.GOMAXPROCS(0)
	for range statements {
		ctx, task := holding(ctx, s, 0)
		workers.Go(func() {
			defer task.End()
			for counted := false; Yield(ctx) == nil; {
				if !counted && task.slices.Load() > 2*youth {
					counted = served.Add(1) > 0
				}
			}
		})
	}
	await(t, "every statement to grow old", func() bool { return served.Load() == int64(statements) })
	stop()
	workers.Wait()
}

func TestALoneStatementNeverWaits(t *testing.T) {
	s := New(limit)
	s.line.mu.Lock() // Joining the line would block.
	defer s.line.mu.Unlock()
	for range 2 {
		ctx, task := holding(t.Context(), s, limit)
		for task.slices.Load() < 3 {
			if err := Checkpoint(ctx, 2*FewRows); err != nil {
				t.Fatal(err)
			}
		}
		task.End()
	}
}

func TestParsedStatementsCountWhileTheyLive(t *testing.T) {
	s := New(limit)
	parse := func() (*[64]byte, error) { return new([64]byte), nil }
	if _, err := Parse(t.Context(), s, limit+1, parse); !errors.Is(err, memory.ErrExceeded) {
		t.Errorf("beyond the limit: %v", err)
	}
	kept, err := Parse(t.Context(), s, limit/2, parse)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, second := Parse(ctx, s, 1, parse); err != nil || !errors.Is(second, context.DeadlineExceeded) {
		t.Errorf("the first gave %v, and the second %v", err, second)
	}
	runtime.KeepAlive(kept)
	if _, err := Parse(t.Context(), s, 1, parse); err != nil {
		t.Errorf("once the first was dropped: %v", err)
	}
	await(t, "the memory to be given back", func() bool { runtime.GC(); return memory.InUse() == 0 })
}
