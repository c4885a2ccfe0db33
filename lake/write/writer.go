package write

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Writer takes rows from several goroutines, and commits them at once.
type Writer struct {
	*shape
	table     Table
	job       Job
	base      *snapshot.Snapshot
	committer *commit.Committer
	workers   []*worker
	router    *router
	streams   *streams // Nil if all rows are sorted.
	merge     *sorter.Merge
	rows      atomic.Int64

	amends     bool // The rows depend on those of base.
	replaced   func(partition []byte) bool
	purged     predicate.Predicate
	deleted    deletions
	handedOver bool // The files have gone to the committer, and may be live.
	ended      bool
	failed     atomic.Bool
}

// worker is the private state of one of the goroutines that write.
type worker struct {
	admitter
	routes
	spiller    *sorter.Spiller
	places     vector.Vector
	cut, taken vector.Batch
	lists      [][]int32
}

var errEnded = errors.New("the write has ended or failed; start another")

// Open starts a write, or refuses a table that cannot be written. The writer must be closed.
func (t Table) Open(ctx context.Context, job Job) (*Writer, error) {
	if t.Threads <= 0 {
		t.Threads = runtime.GOMAXPROCS(0)
	}
	now, err := t.latest(ctx)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		table: t, job: job, base: now.snapshot, committer: commit.New(snapshot.Main(t.Path), t.Commit),
		workers: make([]*worker, t.Threads), purged: predicate.False(),
	}
	if err := w.committer.Check(ctx, commit.Writing, now.schema, now.snapshot); err != nil {
		return nil, err
	}
	if w.shape, err = newShape(t.Path, now.schema, job); err != nil {
		return nil, fmt.Errorf("table %s: %w", t.Name, err)
	}
	w.router = newRouter(w.shape)
	w.router.hashFiles = sync.OnceValues(func() (hashFiles, error) { return w.listHashFiles(context.WithoutCancel(ctx), w.base) })
	if w.unordered() {
		w.streams = newStreams(w.shape, t)
	}
	return w, nil
}

// Schema returns the schema that batches must follow.
func (w *Writer) Schema() *snapshot.Schema { return w.schema }

// Default returns a vector whose only row is what a field takes if it is not given.
func (w *Writer) Default(field int) (*vector.Vector, error) { return w.defaultOf(field) }

// Write copies a batch of the schema's columns, in their types; a nil column takes its default, or NULL. A further
// column of row kinds may follow. Calls may overlap if their workers, from 0 to Threads-1, differ.
//
// Row i has the place first+i. Of two rows with one key, that with the higher place is the later. Places need not be
// dense, and a bad row's [RowError] has its place. After an error, w can only be closed.
func (w *Writer) Write(ctx context.Context, worker int, first int64, batch *vector.Batch) (err error) {
	if w.ended {
		return errEnded
	}
	defer func() {
		if err != nil {
			w.failed.Store(true)
		}
	}()
	defer fault.Recover(&err)
	if err := schedule.Yield(ctx); err != nil || batch.Len == 0 {
		return err
	}
	w.rows.Add(int64(batch.Len))
	k := w.worker(worker)
	for from := 0; from < batch.Len && err == nil; from += stepRows {
		err = w.add(ctx, worker, k.step(batch, from, first))
	}
	return err
}

// stepRows bounds the scratch memory of a worker, and how far it overshoots the budget.
const stepRows = 8192

func (w *Writer) worker(number int) *worker {
	if w.workers[number] == nil {
		w.workers[number] = &worker{
			admitter: admitter{shape: w.shape}, routes: routes{router: w.router},
			spiller: sorter.NewSpiller(w.order, w.table.Budget, len(w.workers)),
		}
	}
	return w.workers[number]
}

// step returns the next rows of a batch, with their places.
func (k *worker) step(batch *vector.Batch, from int, first int64) *given {
	to := min(from+stepRows, batch.Len)
	if len(k.cut.Columns) != len(batch.Columns) {
		k.cut.Columns = vector.NewVectors(len(batch.Columns))
	}
	columns := slices.Clone(batch.Columns)
	for i, column := range columns {
		if column != nil && batch.Len > stepRows {
			columns[i] = k.cut.Columns[i]
			columns[i].View(column, from, to)
		}
	}
	k.places.Reset(vector.Int64, to-from)
	for i, places := 0, vector.Values[int64](&k.places); i < len(places); i++ {
		places[i] = first + int64(from+i)
	}
	return &given{columns, &k.places}
}

func (w *Writer) add(ctx context.Context, number int, input *given) error {
	k := w.workers[number]
	rows, err := k.admit(input)
	if err != nil || rows.Len == 0 {
		return err
	}
	if err := k.route(ctx, rows); err != nil {
		return err
	}
	if w.streams != nil {
		if rows, err = w.streams.take(ctx, number, k, rows); err != nil || rows.Len == 0 {
			return err
		}
	}
	k.countSorted()
	return k.spiller.Add(ctx, rows)
}

// Close frees all that w holds, and removes its files unless they were committed. No other call may be running.
func (w *Writer) Close(ctx context.Context) {
	w.ended = true
	if w.streams != nil {
		w.streams.abort(ctx)
	}
	if w.freeRows(); !w.handedOver {
		w.discard(ctx, w.router.groups)
	}
}

func (w *Writer) freeRows() {
	for i, k := range w.workers {
		if w.workers[i] = nil; k != nil {
			k.spiller.Close()
		}
	}
	w.merge = nil
}

// discard removes the files of groups.
func (w *Writer) discard(ctx context.Context, groups []*group) {
	change := commit.Change{Schema: w.schema}
	for _, g := range groups {
		change.Data.Include(g.files)
		g.files = commit.Files{}
	}
	w.committer.Discard(ctx, change)
}

// inParallel runs n tasks on some goroutines, each of which has a number, and stops at the first error.
func inParallel(ctx context.Context, goroutines, n int, task func(ctx context.Context, goroutine, i int) error) error {
	var next atomic.Int64
	all, ctx := errgroup.WithContext(ctx)
	for goroutine := range min(goroutines, n) {
		all.Go(func() (err error) {
			defer fault.Recover(&err)
			for i := int(next.Add(1) - 1); i < n && err == nil; i = int(next.Add(1) - 1) {
				if err = schedule.Yield(ctx); err == nil {
					err = task(ctx, goroutine, i)
				}
			}
			return err
		})
	}
	return all.Wait()
}
