package write

import (
	"context"
	"slices"
	"sort"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const (
	// partRows is the fewest rows for which a group is cut, so that several goroutines write it.
	partRows = 1 << 20
	// tasksPerThread evens out the work on many small groups.
	tasksPerThread = 8
	// remoteFiles is how many small files are sent to an object store at once.
	remoteFiles = 16
)

// flushTask is a stretch of the sorted rows: some neighbouring groups, or a part of one.
type flushTask struct {
	from, to sorter.Bound
	part     int
	files    map[*group]*commit.Files
}

func groupBound(number int32) sorter.Bound {
	return sorter.Bound{Values: []*vector.Vector{vector.FromValues(types.Of(types.Int), types.IntValue(int64(number)))}}
}

func (w *Writer) sortedRows() *sorter.Merge {
	if w.merge == nil {
		var spillers []*sorter.Spiller
		for _, k := range w.workers {
			if k != nil {
				spillers = append(spillers, k.spiller)
			}
		}
		w.merge = sorter.MergeOf(spillers...)
	}
	return w.merge
}

// flush writes the sorted rows of some groups, which are in order, and numbers each one's from a start.
func (w *Writer) flush(ctx context.Context, groups []*group, starts map[*group]int64) error {
	if len(groups) == 0 {
		return nil
	}
	var rows int64
	for _, g := range groups {
		rows += g.sorted.Load()
	}
	threads := w.table.Threads
	if w.table.Path.Remote() || rows < int64(len(groups))*stepRows {
		threads = max(threads, min(remoteFiles, len(groups))) // They mostly wait for storage.
	}
	threads, share := fileShares(w.table.Budget, threads)
	tasks, slicers := w.planFlush(groups, rows, threads), make([]sorter.Slicer, threads)
	err := inParallel(ctx, threads, len(tasks), func(ctx context.Context, goroutine, i int) error {
		f := flusher{Writer: w, task: tasks[i], starts: starts, share: share}
		defer f.abort(ctx)
		err := slicers[goroutine].Each(ctx, w.merge.Between(f.task.from, f.task.to), func(rows *vector.Batch) error {
			return f.take(ctx, rows)
		})
		if err != nil {
			return err
		}
		return f.finish(ctx)
	})
	for _, task := range tasks {
		for g, files := range task.files {
			g.files.Include(*files)
			g.flushed = true
		}
	}
	return err
}

func (w *Writer) planFlush(groups []*group, total int64, threads int) (tasks []*flushTask) {
	merge, wanted := w.sortedRows(), int64(tasksPerThread*threads)
	add := func(from, to sorter.Bound, part int) {
		tasks = append(tasks, &flushTask{from, to, part, map[*group]*commit.Files{}})
	}
	for first, i, rows := 0, 0, int64(0); i < len(groups); i++ {
		g, end := groups[i], groupBound(groups[i].number+1)
		rows += g.sorted.Load()
		if i+1 < len(groups) && groups[i+1].number == g.number+1 && rows+groups[i+1].sorted.Load() <= total/wanted {
			continue
		}
		from, part := groupBound(groups[first].number), 0
		if parts := min(rows/partRows, (rows*int64(threads)+total/2)/total); first == i && parts > 1 {
			terms := len(w.order)
			if w.keyed() {
				terms = 1 + len(w.key)
			}
			for _, bound := range merge.Between(from, end).Divide(int(parts), terms) {
				add(from, bound, part)
				from, part = bound, part+1
			}
		}
		add(from, end, part)
		first, rows = i+1, 0
	}
	return tasks
}

// flusher writes the files of a task, a group at a time.
type flusher struct {
	*Writer
	task   *flushTask
	starts map[*group]int64
	share  int64

	group           *group
	data, changelog *sharedFile
	next            int64 // A sequence number.
	folder          *keyFolder
	piece           vector.Batch
	sequence        vector.Vector
}

func (f *flusher) take(ctx context.Context, rows *vector.Batch) error {
	numbers := rows.Columns[f.groupColumn()]
	for from := 0; from < rows.Len; {
		number := numbers.IntAt(from)
		to := from + sort.Search(rows.Len-from, func(i int) bool { return numbers.IntAt(from+i) != number })
		if g := f.router.groups[number.Lo]; g != f.group {
			if err := f.finish(ctx); err != nil {
				return err
			}
			if err := f.start(g); err != nil {
				return err
			}
		}
		f.piece.View(rows, from, to)
		from = to
		if err := f.write(ctx, &f.piece); err != nil {
			return err
		}
	}
	return nil
}

func (f *flusher) start(g *group) (err error) {
	f.group, f.next = g, f.starts[g]+int64(f.task.part)*g.sorted.Load()
	var target datafile.Target
	if f.upgrades() {
		target.Level = lsm.PolicyOf(f.schema.Options, false).TopLevel
	}
	if f.keyed() && f.folder == nil {
		if f.folder, err = newKeyFolder(f.shape, f.upgrades()); err != nil {
			return err
		}
	}
	share := f.share
	if f.keyed() && f.producer() == "input" && !f.job.Overwrite {
		share = max(share/2, min(share, fileMemory))
		if f.changelog, err = f.newFile(g, datafile.Target{Changelog: true}, f.table.Budget, share); err != nil {
			return err
		}
	}
	f.data, err = f.newFile(g, target, f.table.Budget, share)
	return err
}

// upgrades reports whether new files go straight to the top level.
func (w *Writer) upgrades() bool {
	return w.keyed() && w.job.Overwrite && len(w.job.Named) == 0 && w.schema.Options.Bool("overwrite-upgrade", true)
}

func (f *flusher) write(ctx context.Context, rows *vector.Batch) error {
	records := &vector.Batch{Columns: slices.Clone(rows.Columns[:f.kindColumn()]), Len: rows.Len}
	if !f.keyed() {
		return f.data.write(ctx, records)
	}
	f.sequence.Reset(vector.Int64, rows.Len)
	for i, numbers := 0, vector.Values[int64](&f.sequence); i < len(numbers); i++ {
		numbers[i] = f.next + int64(i)
	}
	f.next, records.Columns = f.next+int64(rows.Len), append(records.Columns, &f.sequence, rows.Columns[f.kindColumn()])
	if f.changelog != nil {
		if err := f.changelog.write(ctx, records); err != nil {
			return err
		}
	}
	return f.folder.add(ctx, records, f.data)
}

// finish ends the files of the current group, if there is one.
func (f *flusher) finish(ctx context.Context) error {
	if f.group == nil {
		return nil
	}
	files := new(commit.Files)
	if f.task.files[f.group] = files; f.keyed() {
		if err := f.folder.finish(ctx, f.data); err != nil {
			return err
		}
	}
	if err := f.data.close(ctx, &files.Added); err != nil {
		return err
	}
	return f.changelog.close(ctx, &files.Changelog)
}

func (f *flusher) abort(ctx context.Context) {
	f.data.abort(ctx)
	f.changelog.abort(ctx)
}
