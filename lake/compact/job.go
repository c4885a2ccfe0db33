package compact

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/snapshot"
)

// The outputs of a job.
const (
	data = iota
	changelog
)

// maxRuns is the most runs that are read at once, each with a file open.
const maxRuns = 256

// job is a task that threads are carrying out.
type job struct {
	*task
	run        *run
	size, cost int64 // Of its files, and the memory of each thread.
	sorts      bool

	begin    sync.Once
	beginErr error
	work     work
	turns    []chan struct{} // Each is closed once the pieces before it are written.
	count    atomic.Int64    // Of the pieces. Until the job has begun, it is a guess.
	claimed  atomic.Int64

	// The rest belongs to the thread whose turn it is.
	outputs [2]output
	ranges  int32 // The RANGE or LIST partition of the open file.
}

type output struct {
	writer *datafile.Writer // Nil if there is no such output.
	files  []*snapshot.Entry
}

func (r *run) newJob(k *task) (j *job, err error) {
	j = &job{task: k, run: r, size: sizeOf(k.files), cost: r.mergingCost(k), sorts: r.sorts()}
	if r.keyed() {
		runs := len(k.section) + len(k.deeper)
		// Sorting takes twice as long, so a thread that works alone may take more than the allowance.
		j.sorts = runs > 1 && (j.cost > r.allowance+r.allowance/2 || runs > maxRuns)
	}
	if j.sorts || !r.keyed() {
		j.cost = r.writingCost(k) + r.readingCost(k.files)
	}
	j.count.Store(r.piecesOf(k.files))
	target := datafile.Target{
		Place: r.place(k.plan), Schema: r.schema, Level: k.plan.Level, Source: snapshot.CompactSource, SortedBy: r.sortKey, Budget: r.budget,
	}
	target.FirstSequence = k.files[0].MinSequence
	if k.rewrites {
		j.outputs[data].writer, err = datafile.NewWriter(target)
	}
	if target.Changelog, target.Source = true, snapshot.AppendSource; k.logs && err == nil {
		j.outputs[changelog].writer, err = datafile.NewWriter(target)
	}
	return j, err
}

func (j *job) unclaimed() int64 { return j.count.Load() - j.claimed.Load() }

func (j *job) start(ctx context.Context) (err error) {
	switch r := j.run; {
	case r.keyed() && j.sorts:
		j.work, err = r.startSortedMerge(ctx, j.task)
	case r.keyed():
		j.work, err = r.startMerge(ctx, j.task)
	case j.sorts:
		j.work, err = r.startSortedCopy(ctx, j.task)
	default:
		j.work = r.startCopy(j.task)
	}
	if err != nil {
		j.work = nil
		return err
	}
	j.turns = make([]chan struct{}, j.work.pieces()+1)
	for i := range j.turns {
		j.turns[i] = make(chan struct{})
	}
	close(j.turns[0])
	j.count.Store(int64(j.work.pieces()))
	return nil
}

// help does pieces until none is left.
func (j *job) help(ctx context.Context) error {
	j.begin.Do(func() {
		j.beginErr = context.Canceled // What the other threads see if this one panics.
		j.beginErr = j.start(ctx)
	})
	if j.beginErr != nil {
		return j.beginErr
	}
	claim := func() int { return int(j.claimed.Add(1) - 1) }
	count, piece := len(j.turns)-1, claim()
	if piece >= count {
		return nil
	}
	w, out := j.work.newWorker(), &lane{job: j}
	defer out.release()
	defer w.close()
	for ; piece < count; piece = claim() {
		out.turn, out.direct = j.turns[piece], false
		if err := w.run(ctx, piece, out); err != nil {
			return err
		}
		if err := out.takeTurn(ctx); err != nil {
			return err
		}
		rows := rowsOf(j.files)
		j.run.progress(rows*int64(piece+1)/int64(count) - rows*int64(piece)/int64(count))
		if piece == count-1 {
			return j.finish(ctx)
		}
		close(j.turns[piece+1])
	}
	return nil
}

func (j *job) finish(ctx context.Context) (err error) {
	for i := range j.outputs {
		if o := &j.outputs[i]; o.writer != nil && err == nil {
			o.files, err = o.writer.Close(ctx)
		}
	}
	j.work.close()
	return err
}

// end frees all that a job holds once no thread is at work, and removes its files if the run has failed.
func (j *job) end(ctx context.Context, failed bool) {
	if j.work != nil {
		j.work.close()
	}
	for _, o := range j.outputs {
		if o.writer != nil {
			o.writer.Abort(ctx)
		}
	}
	if failed {
		// What stays behind is an orphan, which harms no reader.
		_ = datafile.Remove(ctx, j.run.layout, slices.Concat(j.outputs[data].files, j.outputs[changelog].files))
	}
}
