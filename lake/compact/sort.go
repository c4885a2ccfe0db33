package compact

import (
	"context"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
)

// sortedRows is the rows of some files in a new order, in memory or in temporary files.
type sortedRows struct {
	spillers []*sorter.Spiller
	parts    []*sorter.Merge // One for each piece.
}

// extender appends columns to a batch that has just been read. It belongs to one goroutine.
type extender func(from *spanReader, columns []*vector.Vector) []*vector.Vector

// sortRows reads files on all threads. Rows that tie on the first terms keys end up in one piece.
func (r *run) sortRows(
	ctx context.Context, files []*datafile.File, keys []sorter.Key, terms int, newExtender func() extender,
) (*sortedRows, error) {
	pieces := r.cut(files)
	s := &sortedRows{spillers: make([]*sorter.Spiller, min(r.threads, len(pieces)))}
	for i := range s.spillers {
		s.spillers[i] = sorter.NewSpiller(keys, r.sortBudget, r.threads)
	}
	var claimed atomic.Int64
	err := inParallel(ctx, len(s.spillers), r.threads, func(ctx context.Context, thread int) (err error) {
		reader, extend := r.newSpanReader(), newExtender()
		defer reader.close()
		var batch vector.Batch
		for piece := claimed.Add(1); piece <= int64(len(pieces)) && err == nil; piece = claimed.Add(1) {
			err = reader.each(ctx, pieces[piece-1], func() error {
				batch.Columns, batch.Len = extend(reader, append(batch.Columns[:0], reader.batch.Columns...)), reader.batch.Len
				return s.spillers[thread].Add(ctx, &batch)
			})
		}
		return err
	})
	if err != nil {
		s.close()
		return nil, err
	}
	all := sorter.MergeOf(s.spillers...)
	bounds := slices.Concat([]sorter.Bound{{}}, all.Divide(len(pieces), terms), []sorter.Bound{{}})
	for i, to := range bounds[1:] {
		s.parts = append(s.parts, all.Between(bounds[i], to))
	}
	return s, nil
}

func (s *sortedRows) pieces() int { return len(s.parts) }

func (s *sortedRows) close() {
	for _, spiller := range s.spillers {
		spiller.Close()
	}
	s.spillers, s.parts = nil, nil
}

// positions gives the rows that have just been read their place among all rows of some files.
type positions struct {
	files  []*datafile.File
	starts []int64
	number map[*datafile.File]int
}

func newPositions(files []*datafile.File) *positions {
	p := &positions{files: files, starts: make([]int64, len(files)+1), number: make(map[*datafile.File]int, len(files))}
	for i, file := range files {
		p.starts[i+1], p.number[file] = p.starts[i]+file.Rows, i
	}
	return p
}

func (p *positions) fill(out *vector.Vector, from *spanReader) *vector.Vector {
	out.Reset(vector.Int64, from.batch.Len)
	values, first := vector.Values[int64](out), p.starts[p.number[from.handle.File]]+from.window.From
	for i, row := range from.rows {
		values[i] = first + int64(row)
	}
	return out
}

func (p *positions) origin(position int64) (*datafile.File, int64) {
	after, _ := slices.BinarySearch(p.starts, position+1)
	return p.files[after-1], position - p.starts[after-1]
}

// sortedCopy rewrites an append table by RANGE or LIST partition, then by its key, and then in the order it had.
type sortedCopy struct {
	*sortedRows
	columns int // The schema's. The partition follows.
}

func (r *run) startSortedCopy(ctx context.Context, k *task) (work, error) {
	columns, places := len(r.schema.Fields), newPositions(k.files)
	var keys []sorter.Key
	for _, column := range slices.Concat([]int{columns}, r.sortKey, []int{columns + 1}) {
		keys = append(keys, sorter.Key{Column: column, NullsFirst: true})
	}
	rows, err := r.sortRows(ctx, k.files, keys, len(keys), func() extender {
		var ranges, order vector.Vector
		return func(from *spanReader, columns []*vector.Vector) []*vector.Vector {
			ranges.Reset(vector.Int32, from.batch.Len)
			if clear(ranges.Data()); r.locator != nil {
				r.locator.Locate(columns, vector.Values[int32](&ranges))
			}
			return append(columns, &ranges, places.fill(&order, from))
		}
	})
	return &sortedCopy{rows, columns}, err
}

func (w *sortedCopy) newWorker() worker { return &sortedCopier{work: w} }

type sortedCopier struct {
	work   *sortedCopy
	slicer sorter.Slicer
	view   vector.Batch
}

func (w *sortedCopier) close() {}

func (w *sortedCopier) run(ctx context.Context, piece int, out *lane) error {
	first := true
	return w.slicer.Each(ctx, w.work.parts[piece], func(rows *vector.Batch) error {
		stored, ranges := vector.Batch{Columns: rows.Columns[:w.work.columns]}, rows.Columns[w.work.columns]
		for from := 0; from < rows.Len; first = false {
			to := from + sort.Search(rows.Len-from, func(i int) bool { return ranges.IntAt(from+i) != ranges.IntAt(from) })
			if err := out.enter(ctx, int32(ranges.IntAt(from).Lo), first); err != nil {
				return err
			}
			w.view.View(&stored, from, to)
			if err := out.write(ctx, data, &w.view); err != nil {
				return err
			}
			from = to
		}
		return nil
	})
}
