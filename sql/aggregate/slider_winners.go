package aggregate

import (
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
)

// winners finds the row of each frame whose last argument is least, or greatest, and adds only that.
type winners struct {
	stacks
	flip    int64
	rows    *vector.Batch
	ranks   []int64 // Flipped.
	absent  []bool  // Whether a row has a NULL. The row after the last has one, and stands for none.
	onwards []int32
	running int32

	targets targets
	ranker  extreme
	orderer sorter.Orderer
	feeder  feeder
}

func (w *winners) prepare(rows *vector.Batch) error {
	w.rows, w.stacks = rows, stacks{}
	w.ranks, w.absent = vector.Resize(w.ranks, rows.Len+1), vector.Resize(w.absent, rows.Len+1)
	w.onwards = vector.Resize(w.onwards, rows.Len+1)
	vector.Fill(w.absent, true)
	for _, row := range w.targets.present(rows.Columns...) {
		w.absent[row] = false
	}
	key := rows.Columns[len(rows.Columns)-1].Flat(&w.targets.filled)
	if key.Width == vector.Float64 {
		key = w.ranker.rank(key)
	}
	if key.Width <= vector.Int128 && key.Magnitude() < 64 {
		for row, rank := range vector.Values[int64](key.As(vector.Int64, &w.targets.scratch)) {
			w.ranks[row] = rank ^ w.flip
		}
		return nil
	}
	for rank, row := range orderOf(&w.orderer, key) {
		w.ranks[row] = int64(rank) ^ w.flip
	}
	return nil
}

func (w *winners) better(earlier, later int32) int32 {
	if w.absent[earlier] || !w.absent[later] && w.ranks[later] < w.ranks[earlier] {
		return later
	}
	return earlier
}

func (w *winners) addTo(states *States, first int, frames Frames) error {
	w.feeder.start(states, w.rows)
	for i, from := range frames.From {
		to := frames.To[i]
		if none := int32(w.rows.Len); w.restarts(from, to) {
			w.running, w.onwards[to] = none, none
			for row := to - 1; row >= from; row-- {
				w.onwards[row] = w.better(row, w.onwards[row+1])
			}
		}
		for ; w.high < to; w.high++ {
			w.running = w.better(w.running, w.high)
		}
		if row := w.better(w.onwards[from], w.running); !w.absent[row] {
			w.feeder.add(first+i, row)
		}
	}
	return w.feeder.finish()
}
