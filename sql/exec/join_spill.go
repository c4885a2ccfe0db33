package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
)

// joinPiece is spilled rows of both inputs that can be joined apart from all others.
type joinPiece struct{ left, right []spill.Block }

// crew runs n tasks: on all workers, or on one.
type crew func(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) error

func (j *joinOperator) allWorkers(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) error {
	return j.spread(ctx, j.node, n, task)
}

func oneWorker(worker int) crew {
	return func(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				err = task(ctx, worker, i)
			}
		}
		return err
	}
}

// tableBytes returns about the memory of a table of some blocks.
func tableBytes(blocks ...spill.Block) int64 {
	rows, bytes := spill.Measure(blocks)
	return bytes + bytes/2 + indexBytesPerRow*rows
}

// spilledJoin joins inputs that are on disk.
type spilledJoin struct {
	*joinOperator
	out     sink
	source  *scanOperator // See [probeSpill].
	workers perWorker[spillWorker]
}

type spillWorker struct {
	rows, verdicts spill.Reader
	piece          vector.Batch
	table          joinPartition
	judged         vector.Vector
}

func (j *joinOperator) joinSpilled(ctx context.Context, left, right *scatter, out sink) error {
	if err := left.finish(); err != nil {
		return err
	}
	s := &spilledJoin{j, out, j.bucketSource(), newPerWorker(j.execution, func(*spillWorker) error { return nil })}
	return s.joinParts(ctx, left.parts, right.parts, 1)
}

func (s *spilledJoin) pieces(left, right [][]spill.Block) []joinPiece {
	pieces := []joinPiece{{left[vaguePart], slices.Concat(right...)}}
	for part := range fanOut {
		pieces = append(pieces, joinPiece{left[part], slices.Concat(right[part], right[vaguePart])})
	}
	if len(left[vaguePart]) == 0 {
		pieces = pieces[1:]
	}
	return slices.DeleteFunc(pieces, func(p joinPiece) bool {
		return (len(p.left) == 0 || len(p.right) == 0 && !s.node.Kind.KeepsLeft()) && (len(p.right) == 0 || !s.node.Kind.KeepsRight())
	})
}

// joinParts gives each worker small pieces of its own. A larger piece is split again, unless the last split left
// most rows in it, as happens when they have one key. Then all workers join it together.
func (s *spilledJoin) joinParts(ctx context.Context, left, right [][]spill.Block, level int) error {
	room, whole := max(s.space.Room()-s.space.Held(), s.space.Room()/2), tableBytes(slices.Concat(right...)...)
	var small []joinPiece
	for _, piece := range s.pieces(left, right) {
		var err error
		switch size := tableBytes(piece.right...); {
		case size <= room/int64(s.Settings.Threads) && len(s.rightKeys) > 0:
			small = append(small, piece)
		case size > max(room, minSplitBytes) && size < whole-whole/4 && level < routerLevels:
			err = s.split(ctx, piece, level)
		default:
			table := new(joinPartition)
			err = s.join(ctx, piece, table, room, s.allWorkers)
			s.space.Resize(&table.held, 0)
		}
		if err != nil {
			return err
		}
	}
	err := s.allWorkers(ctx, len(small), func(ctx context.Context, worker, i int) error {
		w, _ := s.workers.of(worker)
		return s.join(ctx, small[i], &w.table, room, oneWorker(worker))
	})
	for _, w := range s.workers.made() {
		s.space.Resize(&w.table.held, 0)
		w.table = joinPartition{}
	}
	return err
}

// minSplitBytes keeps a tiny budget from splitting rows into pieces that are smaller than their bookkeeping.
const minSplitBytes = 4 << 10

func (s *spilledJoin) split(ctx context.Context, piece joinPiece, level int) error {
	file := spill.NewFile(s.space.Share)
	defer file.Close()
	var parts [2][][]spill.Block
	for i, blocks := range [...][]spill.Block{piece.left, piece.right} {
		to := s.newScatter(file, [...][]int{s.leftKeys, s.rightKeys}[i], level)
		err := s.replay(ctx, s.node, blocks, func(_ context.Context, worker int, rows *vector.Batch) error { return to.add(worker, rows) })
		if err == nil {
			err = to.finish()
		}
		if parts[i] = to.parts; err != nil {
			return err
		}
	}
	return s.joinParts(ctx, parts[0], parts[1], level+1)
}

// join loads as many right rows as there is room for, passes all left rows by them, and goes on with the next.
// Between passes, the verdicts of the left rows wait on disk.
func (s *spilledJoin) join(ctx context.Context, piece joinPiece, table *joinPartition, room int64, share crew) error {
	file, verdicts := spill.NewFile(s.space.Share), make([]spill.Block, len(piece.left))
	defer file.Close()
	for rest, isLast := piece.right, false; !isLast; {
		var err error
		if rest, err = s.loadSome(ctx, table, rest, room); err != nil {
			return err
		}
		isLast = len(rest) == 0
		err = share(ctx, len(piece.left), func(ctx context.Context, worker, i int) error {
			judged, err := s.pass(ctx, table, worker, piece.left[i], verdicts[i], isLast)
			if err == nil && !isLast && s.judgesLeft() {
				verdicts[i], err = file.Write(&vector.Batch{Columns: []*vector.Vector{judged}, Len: judged.Len})
			}
			return err
		})
		if err == nil && s.emitsRight() {
			err = s.emitRightOf(ctx, table, share, s.out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loadSome fills a table with the first blocks, one at least, and returns the others.
func (s *spilledJoin) loadSome(ctx context.Context, table *joinPartition, blocks []spill.Block, room int64) ([]spill.Block, error) {
	n := 0
	for room = min(room, maxPartitionRows*indexBytesPerRow); n < len(blocks); n++ {
		if room -= tableBytes(blocks[n]); room < 0 && n > 0 {
			break
		}
	}
	table.store.Reset()
	err := eachBlock(ctx, blocks[:n], func(rows *vector.Batch) error {
		table.store.Append(rows.Columns, rows.Len)
		return nil
	})
	table.rows = table.store.Finish()
	s.index(table, 1)
	return blocks[n:], err
}

// pass probes a table with a block of left rows, and returns their verdicts. It starts from earlier ones, if any.
func (s *spilledJoin) pass(
	ctx context.Context, table *joinPartition, worker int, block, earlier spill.Block, isLast bool,
) (*vector.Vector, error) {
	w, _ := s.workers.of(worker)
	w.judged.Reset(vector.Int8, block.Rows())
	verdicts := vector.Values[verdict](&w.judged)
	if clear(verdicts); earlier.Rows() > 0 {
		stored, err := w.verdicts.Read(earlier)
		if err != nil {
			return nil, err
		}
		copy(verdicts, vector.Values[verdict](stored.Columns[0]))
	}
	rows, err := w.rows.Read(block)
	for from := 0; err == nil && from < rows.Len; from += w.piece.Len {
		w.piece.View(rows, from, s.batchEnd(worker, rows, from))
		var m matcher
		if m, err = s.newMatcher(ctx, worker, &w.piece, s.out); err != nil {
			break
		}
		copy(m.verdicts, verdicts[from:])
		if err = m.match(ctx, table, &m.keys, nil); err == nil && isLast {
			err = m.emitLeft()
		}
		copy(verdicts[from:], m.verdicts)
	}
	return &w.judged, err
}

// batchEnd returns where the batch that starts at a row ends, and makes its bucket the worker's.
func (s *spilledJoin) batchEnd(worker int, rows *vector.Batch, from int) int {
	end := min(from+s.Settings.BatchSize, rows.Len)
	if s.source == nil {
		return end
	}
	buckets := vector.Values[int32](rows.Columns[len(rows.Columns)-1])[from:end]
	s.source.buckets[worker] = int(buckets[0])
	if other := slices.IndexFunc(buckets, func(bucket int32) bool { return bucket != buckets[0] }); other >= 0 {
		return from + other
	}
	return end
}
