package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
)

// windowPieceRows is how many rows get their results at once.
const windowPieceRows = 4096

// windowWalker computes a window's calls for whole partitions, a piece at a time. Whatever needs other rows than the
// piece's has a cursor of its own, so a partition need not fit in memory.
type windowWalker struct {
	*windowOperator
	push      orderedSink
	functions []windowFunction
	accounts  []*memory.Account

	current           cursor
	piece, out        vector.Batch
	first             int // The piece's position.
	partitions, peers extents
}

// windowFunction computes one call.
type windowFunction interface {
	open(rows *partitionRows)
	// next returns the values for the walker's piece. They are valid until the next call.
	next(ctx context.Context) (*vector.Vector, error)
}

func newWindowWalker(operator *windowOperator, push orderedSink) *windowWalker {
	w := &windowWalker{windowOperator: operator, push: push}
	for i := range w.calls {
		var function windowFunction
		switch call := &w.calls[i]; {
		case isRanking(call.Function):
			function = &ranking{walker: w, call: call}
		case aggregate.IsWindow(call.Function):
			function = &navigation{framer: framer{walker: w, call: call}}
		default:
			function = newFrameAggregate(w, call)
		}
		w.functions = append(w.functions, function)
	}
	return w
}

func (w *windowWalker) newAccount() *memory.Account {
	account := w.Budget.Account(windowPurpose)
	w.accounts = append(w.accounts, &account)
	return &account
}

func (w *windowWalker) release() {
	for _, account := range w.accounts {
		account.Release()
	}
}

func (w *windowWalker) walk(ctx context.Context, rows *partitionRows) error {
	w.current.open(rows)
	w.partitions.open(rows)
	w.peers.open(rows)
	for _, function := range w.functions {
		function.open(rows)
	}
	if rows.batch == nil {
		w.partitions.end = rows.len() // There is no other to look for.
	}
	for w.first = 0; w.first < rows.len(); w.first += w.piece.Len {
		if err := w.loadPiece(); err != nil {
			return err
		}
		pick(&w.out, &w.piece, w.passed)
		for _, function := range w.functions {
			values, err := function.next(ctx)
			if err != nil {
				return err
			}
			w.out.Columns = append(w.out.Columns, values)
		}
		if err := inPieces(ctx, &w.out, w.Settings.BatchSize, func(batch *vector.Batch) error { return w.push(ctx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *windowWalker) loadPiece() error {
	if err := w.current.seek(w.first); err != nil {
		return err
	}
	from := w.first - w.current.from
	w.piece.View(w.current.Batch, from, min(from+windowPieceRows, w.current.Len))
	if err := w.partitions.advance(&w.piece, w.first, w.width+startsPartition); err != nil || !w.byPeers {
		return err
	}
	return w.peers.advance(&w.piece, w.first, w.width+startsPeers)
}

func isRanking(name string) bool {
	return name == "row_number" || name == "rank" || name == "dense_rank" || name == "percent_rank" ||
		name == "cume_dist" || name == "ntile"
}

// ranking computes the functions that read only positions.
type ranking struct {
	walker *windowWalker
	call   *windowCall
	dense  int64
	out    vector.Vector
}

func (*ranking) open(*partitionRows) {}

func (r *ranking) next(context.Context) (*vector.Vector, error) {
	if r.out.Reset(vector.WidthOf(r.call.Result), r.walker.piece.Len); r.out.Width == vector.Float64 {
		r.shares(vector.Values[float64](&r.out))
	} else {
		r.numbers(vector.Values[int64](&r.out))
	}
	return &r.out, nil
}

func (r *ranking) numbers(out []int64) {
	first, partitions, peers := r.walker.first, &r.walker.partitions, &r.walker.peers
	switch r.call.Function {
	case "row_number":
		for i, start := range partitions.from {
			out[i] = int64(first + i - start + 1)
		}
	case "rank":
		for i, start := range partitions.from {
			out[i] = int64(peers.from[i] - start + 1)
		}
	case "dense_rank":
		for i, start := range partitions.from {
			r.dense = r.dense*int64(vector.Bit(start != first+i)) + int64(vector.Bit(peers.from[i] == first+i))
			out[i] = r.dense
		}
	default:
		for i, start := range partitions.from {
			out[i] = tileOf(int64(first+i-start), int64(partitions.to[i]-start), r.call.Constants[0].Int64())
		}
	}
}

// tileOf gives the first tiles a row more than the others.
func tileOf(row, rows, tiles int64) int64 {
	size, larger := rows/tiles, rows%tiles
	if row < larger*(size+1) {
		return row/(size+1) + 1
	}
	return (row-larger)/size + 1
}

func (r *ranking) shares(out []float64) {
	partitions, peers := &r.walker.partitions, &r.walker.peers
	if r.call.Function == "cume_dist" {
		for i, start := range partitions.from {
			out[i] = float64(peers.to[i]-start) / float64(partitions.to[i]-start)
		}
		return
	}
	for i, start := range partitions.from {
		out[i] = float64(peers.from[i]-start) / float64(max(partitions.to[i]-start-1, 1))
	}
}
