package compact

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/lsm"
)

// stepValues bounds the values of one step, so that wide rows take small steps.
const stepValues = 1 << 18

// mergeWork reads all runs of a task side by side. A piece is a range of keys.
type mergeWork struct {
	run   *run
	task  *task
	merge *lsm.Merge
	cuts  []int // The first slice of each piece, and last the number of slices.
}

func (r *run) startMerge(ctx context.Context, k *task) (work, error) {
	section, sliceRows := slices.Concat(k.section, k.deeper), rowsOf(k.section[0])/r.piecesOf(k.files)+1
	options := lsm.Options{
		Engine: r.engine, SliceRows: sliceRows, Budget: r.budget, Fields: r.storedFields(), Passive: len(k.deeper), Unpinned: true,
	}
	if !k.rewrites && !k.logs {
		options.Fields = []int{datafile.Kind}
	}
	// Records expire before levels are told apart, so the folder does both.
	options.Engine.Lookup, options.BlockRows = false, int64(max(stepValues/len(options.Fields), minPieceRows))
	w := &mergeWork{run: r, task: k, merge: lsm.NewMerge(section, options), cuts: []int{0}}
	count, err := w.merge.Slices(ctx)
	if err != nil {
		w.close()
		return nil, err
	}
	var rows int64
	for slice := range max(count-1, 0) {
		if rows += w.merge.RowsIn(slice); rows+w.merge.RowsIn(slice+1) > sliceRows+sliceRows/4 {
			w.cuts, rows = append(w.cuts, slice+1), 0
		}
	}
	w.cuts = append(w.cuts, count)
	return w, nil
}

func (w *mergeWork) pieces() int { return len(w.cuts) - 1 }

func (w *mergeWork) close() { w.merge.Close() }

func (w *mergeWork) newWorker() worker {
	return &mergeWorker{work: w, stream: w.merge.Sorted(), account: w.run.budget.Account("merging sorted runs")}
}

type mergeWorker struct {
	work    *mergeWork
	stream  *lsm.Stream
	folder  *folder
	account memory.Account
}

func (w *mergeWorker) close() {
	w.stream.Close()
	w.account.Release()
}

func (w *mergeWorker) run(ctx context.Context, piece int, out *lane) (err error) {
	if w.folder == nil {
		if w.folder, err = w.work.run.newFolder(w.work.task); err != nil {
			return err
		}
	}
	defer w.work.run.addMarks(w.folder.marks)
	for slice := w.work.cuts[piece]; slice < w.work.cuts[piece+1] && err == nil; slice++ {
		err = w.runSlice(ctx, slice, out)
	}
	return err
}

func (w *mergeWorker) runSlice(ctx context.Context, slice int, out *lane) error {
	if err := w.stream.Begin(ctx, slice); err != nil {
		return err
	}
	for {
		if more, err := w.stream.Next(ctx); !more {
			return err
		}
		if err := w.folder.fold(ctx, w.stream, &w.stream.Groups, out); err != nil {
			return err
		}
		if err := w.account.Hold(w.stream.Size()); err != nil {
			return err
		}
	}
}
