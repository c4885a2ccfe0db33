package compact

import (
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
)

// sortedMerge merges runs that are too many or too wide to be read side by side: it reads one file at a time, and sorts
// the records. Merging a few runs at a time would be wrong, as the engines that fold must see all of a key at once.
//
// A sorted row has a record's stored fields, its position, and a rank for each float that it is ordered by.
type sortedMerge struct {
	*sortedRows
	run    *run
	task   *task
	places *positions
	key    []int // The columns that tell keys apart.
}

func (r *run) startSortedMerge(ctx context.Context, k *task) (_ work, err error) {
	files := slices.Concat(k.files, slices.Concat(k.deeper...))
	// Names break the ties between sequence numbers, as they do for readers.
	slices.SortFunc(files, func(a, b *datafile.File) int { return strings.Compare(a.Name, b.Name) })
	w, sequence := &sortedMerge{run: r, task: k, places: newPositions(files)}, len(r.schema.Fields)
	position, descending := sequence+2, strings.EqualFold(r.schema.Options["sequence.field.sort-order"], "descending")
	var keys []sorter.Key
	var floats []int
	for i, column := range slices.Concat(r.source.Key, r.engine.Sequence) {
		if r.schema.Fields[column].Type.IsFloat() {
			floats, column = append(floats, column), position+1+len(floats)
		}
		inKey := i < len(r.source.Key)
		if keys = append(keys, sorter.Key{Column: column, NullsFirst: true, Descending: descending && !inKey}); inKey {
			w.key = append(w.key, column)
		}
	}
	keys = append(keys, sorter.Key{Column: sequence}, sorter.Key{Column: position})
	w.sortedRows, err = r.sortRows(ctx, files, keys, len(w.key), func() extender {
		extra := vector.NewVectors(1 + len(floats))
		return func(from *spanReader, columns []*vector.Vector) []*vector.Vector {
			columns = append(columns, w.places.fill(extra[0], from))
			for i, column := range floats {
				columns = append(columns, lsm.InKeyOrder(columns[column], extra[1+i]))
			}
			return columns
		}
	})
	return w, err
}

func (w *sortedMerge) newWorker() worker { return &sortedMerger{work: w} }

// sortedMerger is a [step] of rows that are all in memory.
type sortedMerger struct {
	work   *sortedMerge
	folder *folder
	slicer sorter.Slicer

	// open has the rows that are not folded yet. The last key may go on in the next batch.
	open, view vector.Batch
	groups     engine.Groups
	records    engine.Records
	scratch    vector.Vector
}

func (w *sortedMerger) close() {}

func (w *sortedMerger) run(ctx context.Context, piece int, out *lane) (err error) {
	if w.folder == nil {
		if w.folder, err = w.work.run.newFolder(w.work.task); err != nil {
			return err
		}
	}
	defer w.work.run.addMarks(w.folder.marks)
	err = w.slicer.Each(ctx, w.work.parts[piece], func(batch *vector.Batch) error {
		last := sort.Search(batch.Len, func(i int) bool { return w.sameKey(batch, i, batch, batch.Len-1) })
		if last > 0 || w.open.Len > 0 && !w.sameKey(&w.open, 0, batch, 0) {
			w.keep(batch, 0, last)
			if err := w.foldOpen(ctx, out); err != nil {
				return err
			}
		}
		w.keep(batch, last, batch.Len)
		return nil
	})
	if err != nil {
		return err
	}
	return w.foldOpen(ctx, out)
}

func (w *sortedMerger) sameKey(a *vector.Batch, i int, b *vector.Batch, j int) bool {
	for _, column := range w.work.key {
		if vector.Compare(a.Columns[column], i, b.Columns[column], j) != 0 {
			return false
		}
	}
	return true
}

func (w *sortedMerger) keep(batch *vector.Batch, from, to int) {
	if w.open.Columns == nil {
		w.open.Columns = vector.NewVectors(len(batch.Columns))
	}
	w.view.View(batch, from, to)
	for i, column := range w.open.Columns {
		if w.open.Len == 0 {
			column.Reset(vector.Int8, 0)
		}
		column.Append(w.view.Columns[i], &w.scratch)
	}
	w.open.Len += to - from
}

func (w *sortedMerger) foldOpen(ctx context.Context, out *lane) error {
	w.groups.Reset()
	for start, end := 0, 1; start < w.open.Len; start, end = end, end+1 {
		for end < w.open.Len && w.sameKey(&w.open, start, &w.open, end) {
			end++
		}
		picked := false
		for record := int32(start); record < int32(end); record++ {
			file, _ := w.Origin(record)
			w.groups.Order, picked = append(w.groups.Order, record), picked || !w.folder.isDeeper(file)
		}
		if picked {
			w.groups.Ends = append(w.groups.Ends, int32(len(w.groups.Order)))
		} else {
			w.groups.Order = w.groups.Order[:len(w.groups.Order)-(end-start)]
		}
	}
	w.open.Len = 0
	return w.folder.fold(ctx, w, &w.groups, out)
}

// Origin implements [step].
func (w *sortedMerger) Origin(record int32) (*datafile.File, int64) {
	return w.work.places.origin(int64(w.open.Columns[len(w.work.run.schema.Fields)+2].IntAt(int(record)).Lo))
}

// Read implements [step].
func (w *sortedMerger) Read(_ context.Context, groups *engine.Groups) (*engine.Records, *engine.Groups, error) {
	fields, columns := len(w.work.run.schema.Fields), w.open.Columns
	w.records = engine.Records{
		Values: columns[:fields], Sequence: columns[fields], Kinds: vector.Values[int8](columns[fields+1].As(vector.Int8, &w.scratch)),
	}
	return &w.records, groups, nil
}
