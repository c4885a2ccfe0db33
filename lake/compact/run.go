package compact

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const (
	// Without a budget, a compaction still plans for so much memory for each thread, and for one more.
	bytesPerThread = 256 << 20
	// parallelRequests is how many small files are waited for at once.
	parallelRequests = 16
)

// run is one attempt to carry out some plans.
type run struct {
	*table
	threads    int
	budget     *memory.Budget
	sortBudget *memory.Budget // Never nil.
	// Threads wait for room, so that the estimates of their memory stay within allowance.
	allowance int64
	room      *semaphore.Weighted
	progress  func(rows int64)

	mu      sync.Mutex
	jobs    []*job
	waiting []*job // Those that have not begun, the largest first.
	marks   marks
}

// carryOut writes what some plans ask for. After an error, it leaves no file.
func (t *table) carryOut(ctx context.Context, plans []*Plan, resources Resources, progress func(int64)) (commit.Files, error) {
	r := t.newRun(resources, progress)
	files, err := r.all(ctx, plans)
	if errors.Is(err, memory.ErrExceeded) {
		// Memory was estimated from metadata, and wrongly. Sorting on one thread takes the least.
		r = t.newRun(Resources{Threads: 1, Budget: resources.Budget}, progress)
		r.allowance = 0
		files, err = r.all(ctx, plans)
	}
	return files, err
}

func (t *table) newRun(resources Resources, progress func(int64)) *run {
	r := &run{table: t, threads: resources.Threads, budget: resources.Budget, progress: progress, marks: marks{}}
	if r.threads <= 0 {
		r.threads = runtime.GOMAXPROCS(0)
	}
	if r.sortBudget = r.budget; r.budget.Limit() == (*memory.Budget)(nil).Limit() {
		r.sortBudget = memory.NewBudget(2 * bytesPerThread * int64(r.threads+1))
	}
	r.allowance = max(r.sortBudget.Limit()-r.sortBudget.Used(), 0) / 2
	r.room = semaphore.NewWeighted(r.allowance)
	return r
}

func (r *run) all(ctx context.Context, plans []*Plan) (files commit.Files, err error) {
	defer func() {
		for _, j := range r.jobs {
			j.end(ctx, err != nil)
		}
	}()
	for _, p := range plans {
		for _, k := range p.tasks {
			j, err := r.newJob(k)
			if err != nil {
				return files, r.describe(err)
			}
			r.jobs = append(r.jobs, j)
		}
	}
	r.waiting = slices.SortedStableFunc(slices.Values(r.jobs), func(a, b *job) int { return cmp.Compare(b.size, a.size) })
	if err := inParallel(ctx, r.threads, r.threads, func(ctx context.Context, _ int) error { return r.work(ctx) }); err != nil {
		return files, err
	}
	if files.AddedIndexes, files.RemovedIndexes, err = r.writeVectors(ctx, plans); err != nil {
		return files, err
	}
	for _, p := range plans {
		files.Removed = append(append(files.Removed, p.Rewrite...), p.Upgrade...)
		for _, e := range p.Upgrade {
			moved := *e
			moved.File.Level = p.Level
			files.Added = append(files.Added, &moved)
		}
	}
	for _, j := range r.jobs {
		files.Added, files.Changelog = append(files.Added, j.outputs[data].files...), append(files.Changelog, j.outputs[changelog].files...)
	}
	return files, nil
}

// work is the life of a thread.
func (r *run) work(ctx context.Context) error {
	for j := r.next(); j != nil; j = r.next() {
		cost := min(j.cost, r.allowance)
		if err := r.room.Acquire(ctx, cost); err != nil {
			return err
		}
		err := j.help(ctx)
		if r.room.Release(cost); err != nil {
			return err
		}
	}
	return nil
}

// next returns a job that has not begun, or else the one that most needs help.
func (r *run) next() (next *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) > 0 {
		next, r.waiting = r.waiting[0], r.waiting[1:]
		return next
	}
	var most int64
	for _, j := range r.jobs {
		if left := j.unclaimed(); left > most {
			next, most = j, left
		}
	}
	return next
}

// inParallel calls do for each number below n, on up to limit goroutines, until one fails.
func inParallel(ctx context.Context, n, limit int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			if err := schedule.Yield(ctx); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}

// reindex rebuilds the file indexes of some plans' files. After an error, the result has those that were written.
func (r *run) reindex(ctx context.Context, plans []*Plan) (files commit.Files, err error) {
	var entries []*snapshot.Entry
	for _, p := range plans {
		entries = append(entries, p.Rewrite...)
	}
	fresh := make([]*snapshot.Entry, len(entries))
	err = inParallel(ctx, len(entries), r.threads, func(ctx context.Context, i int) error {
		opened, err := r.open(entries[i : i+1])
		if err != nil {
			return err
		}
		h := opened[0].Open()
		defer h.Close()
		fresh[i], err = h.Reindex(ctx, r.budget)
		r.progress(h.Rows)
		return err
	})
	for i, e := range fresh {
		if e != nil {
			files.Added, files.Removed = append(files.Added, e), append(files.Removed, entries[i])
		}
	}
	return files, err
}
