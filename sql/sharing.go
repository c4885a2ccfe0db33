package sql

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/vector"
)

// sharing is what the statements of a server have in common.
type sharing struct {
	scheduler *schedule.Scheduler
	threads   int

	mu     sync.Mutex
	totals Totals
}

// WithSharing returns the same warehouse for a server. Its new sessions' statements take turns on the cores, queue for
// bytes of memory, and are counted in [Warehouse.Totals]. Each has threads workers by default; zero is one per core.
func (w *Warehouse) WithSharing(bytes int64, threads int) *Warehouse {
	changed := w.WithMemoryLimit(bytes)
	changed.sharing = &sharing{scheduler: schedule.New(bytes), threads: min(threads, maxThreads)}
	return changed
}

// Prepare is [Prepare] for a server, which counts the statement as memory for as long as it is kept.
func (w *Warehouse) Prepare(ctx context.Context, text string) (*Statement, error) {
	// A syntax tree takes up to about bytesPerByte of its text. Short ones are bounded by the limits on their number.
	const bytesPerByte, short = 48, 256
	if w.sharing == nil || len(text) < short {
		return Prepare(text)
	}
	return schedule.Parse(ctx, w.sharing.scheduler, int64(len(text))*bytesPerByte, func() (*Statement, error) { return Prepare(text) })
}

// scheduled runs a phase of a statement among the others of a server.
func (r *Result) scheduled(ctx context.Context, phase func(context.Context) error) error {
	if r.sharing == nil {
		return phase(ctx)
	}
	ctx, task := r.sharing.scheduler.Start(ctx, func() int64 { return r.meter.budget.Used() })
	defer task.End()
	return phase(ctx)
}

// holdUnsent counts what a server keeps of a batch: the encoded rows of each worker, and two more in its socket's queue.
func (r *Result) holdUnsent(ctx context.Context, batch *vector.Batch) {
	const bytesPerValue = 16
	if r.sharing == nil {
		return
	}
	bytes := int64(batch.Len * len(batch.Columns) * bytesPerValue)
	for _, column := range batch.Columns {
		bytes += column.Size()
	}
	schedule.HoldUnsent(ctx, bytes*int64(r.variables.Threads+2))
}

// DurationBounds are the seconds by which [Totals] groups statements.
var DurationBounds = [...]float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}

// Totals is what a server's statements have done since it started, and are doing now.
type Totals struct {
	Succeeded, Failed, Cancelled  int64
	Rows, BytesRead, SpilledBytes int64
	Seconds                       float64
	Durations                     [len(DurationBounds) + 1]int64 // Statements by the first bound that they keep to.

	Sessions, Running, Waiting int64 // Waiting is those that queue for memory.
	Memory, MemoryLimit        int64
}

// Totals reports on a warehouse from [Warehouse.WithSharing].
func (w *Warehouse) Totals() (totals Totals) {
	if s := w.sharing; s != nil {
		s.mu.Lock()
		totals = s.totals
		s.mu.Unlock()
		totals.Running, totals.Waiting = s.scheduler.Load()
	}
	w.sessions.mu.Lock()
	defer w.sessions.mu.Unlock()
	totals.Sessions, totals.Memory, totals.MemoryLimit = int64(len(w.sessions.byID)), memory.InUse(), w.mostMemory
	return totals
}

// tally adds a statement that has ended to the totals.
func (r *Result) tally(err error) {
	if r.sharing == nil {
		return
	}
	stats := r.Stats()
	seconds := stats.ElapsedMillis / 1000
	group, _ := slices.BinarySearch(DurationBounds[:], seconds)
	r.sharing.mu.Lock()
	defer r.sharing.mu.Unlock()
	t := &r.sharing.totals
	switch {
	case err == nil:
		t.Succeeded++
	case errors.Is(err, context.Canceled), errors.Is(err, ErrKilled), errors.Is(err, ErrTimeout):
		t.Cancelled++
	default:
		t.Failed++
	}
	t.Rows, t.BytesRead, t.SpilledBytes = t.Rows+stats.Rows, t.BytesRead+stats.BytesRead, t.SpilledBytes+stats.SpilledBytes
	t.Seconds += seconds
	t.Durations[group]++
}
