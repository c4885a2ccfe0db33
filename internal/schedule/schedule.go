// Package schedule shares the cores and the memory of a server among its statements.
//
// Every statement starts at once. Its workers find its [Task] in their context, and call [Yield] or [Checkpoint] between
// batches. Without a task those only report the context's error.
package schedule

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tarnlake/tarn/internal/memory"
)

const (
	// slice is how long a worker runs before it lets others.
	slice = time.Millisecond
	// youth is the slices for which a statement counts as short. Slices measure its work, which its age does not.
	youth = 20
	// company is how long after another statement's end its client is expected to send the next.
	company = time.Second
)

// Scheduler is safe for concurrent use.
type Scheduler struct {
	limit  int64
	places *semaphore.Weighted
	line   line
	epoch  time.Time

	running, waiting atomic.Int64
	unplaced         atomic.Int64 // The bytes of the statements that have no place.
	lastEnd          atomic.Int64
	parsed           parsed
}

// New returns a scheduler of limit bytes.
func New(limit int64) *Scheduler {
	return &Scheduler{limit: limit, places: semaphore.NewWeighted(places), epoch: time.Now(), line: line{cores: runtime.GOMAXPROCS(0)}}
}

// Load returns how many statements have started and not ended, and how many of those wait for memory.
func (s *Scheduler) Load() (running, waiting int64) { return s.running.Load(), s.waiting.Load() }

func (s *Scheduler) now() int64 { return int64(time.Since(s.epoch)) }

// Task is one running statement.
type Task struct {
	scheduler *Scheduler
	start     int64
	due       atomic.Int64 // When its slice ends.
	slices    atomic.Int64

	rows    atomic.Int64 // That its scans have given.
	used    func() int64
	unsent  atomic.Int64
	counted atomic.Int64 // Its part of the scheduler's unplaced.
	placed  atomic.Bool
	asking  chan struct{} // Held by the one worker that waits for a place.
}

type taskKey struct{}

// Start begins a task, which must be ended once its workers have. used returns the bytes that it holds.
func (s *Scheduler) Start(ctx context.Context, used func() int64) (context.Context, *Task) {
	t := &Task{scheduler: s, start: s.now(), used: used, asking: make(chan struct{}, 1)}
	t.due.Store(t.start + int64(slice))
	s.running.Add(1)
	return context.WithValue(ctx, taskKey{}, t), t
}

// End gives back what the task holds.
func (t *Task) End() {
	s := t.scheduler
	if t.count(0); t.placed.Load() {
		memory.HoldBesideQueries(-s.limit / marginPart)
		s.places.Release(1)
	}
	memory.HoldBesideQueries(-t.unsent.Load())
	s.lastEnd.Store(s.now())
	s.running.Add(-1)
}

func taskOf(ctx context.Context) *Task {
	t, _ := ctx.Value(taskKey{}).(*Task)
	return t
}

// Yield lets other statements run if this one has had its slice, and returns the context's error. The wait is short
// and depends on no other statement's progress, so the caller may hold locks.
func Yield(ctx context.Context) error {
	if t := taskOf(ctx); t != nil {
		t.yield(ctx)
	}
	return ctx.Err()
}

func (t *Task) yield(ctx context.Context) {
	s := t.scheduler
	now := s.now()
	if now < t.due.Load() {
		return
	}
	young := t.slices.Add(1) <= youth
	if ended := s.lastEnd.Load(); s.running.Load() > 1 || ended > t.start && now-ended < int64(company) {
		s.line.wait(ctx, young)
		now = s.now()
	}
	t.due.Store(now + int64(slice))
}
