package sorter

import (
	"math"
	"sort"

	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// sliceRows keeps the merging of a slice in the processor's cache.
	sliceRows = 1 << 15
	// sampleStep is how many rows of a run one sample stands for.
	sampleStep = 1 << 9
)

// Merge cuts the order of some runs' rows into slices, which goroutines may put together at once.
type Merge struct {
	keys []Key
	runs []Run
	cuts []place // Where each slice but the first starts.
}

// place is a position in a run's order. Rows that tie are ordered by their place, so even they can be cut apart.
type place struct{ run, at int }

// NewMerge plans a merge from a sample of each run.
func NewMerge(keys []Key, runs []Run) *Merge {
	m := &Merge{keys: keys, runs: runs}
	var samples vector.Store
	var places []place
	var taken vector.Batch
	for r, run := range runs {
		var rows []int32
		for at := sampleStep; at < len(run.order); at += sampleStep {
			rows, places = append(rows, run.order[at]), append(places, place{r, at})
		}
		if len(rows) > 0 {
			taken.Take(run.rows, rows)
			samples.Append(taken.Columns, taken.Len)
		}
	}
	order := new(orderer).order(keys, samples.Finish(), math.MaxInt)
	for i := sliceRows / sampleStep; i < len(order); i += sliceRows / sampleStep {
		m.cuts = append(m.cuts, places[order[i]])
	}
	return m
}

// Slices returns the number of slices.
func (m *Merge) Slices() int { return len(m.cuts) + 1 }

// start returns how many rows of a run come before a slice.
func (m *Merge) start(slice, r int) int {
	run := m.runs[r]
	if slice == 0 || slice == m.Slices() {
		return len(run.order) * min(slice, 1)
	}
	cut := m.cuts[slice-1]
	if cut.run == r {
		return cut.at
	}
	other := m.runs[cut.run]
	return sort.Search(len(run.order), func(at int) bool {
		order := compareRows(m.keys, run.rows, int(run.order[at]), other.rows, int(other.order[cut.at]))
		return order > 0 || order == 0 && r > cut.run
	})
}

// Slicer is one goroutine's memory for putting slices together.
type Slicer struct {
	orderer    orderer
	piece, out vector.Batch
	size       int64
}

// Size returns about the bytes that s holds.
func (s *Slicer) Size() int64 { return s.size }

// Slice returns the rows of a slice in order. They are valid until the next call.
func (s *Slicer) Slice(m *Merge, slice int) *vector.Batch {
	var store vector.Store
	for r, run := range m.runs {
		rows := run.order[m.start(slice, r):m.start(slice+1, r)]
		if s.piece.Take(run.rows, rows); len(m.runs) == 1 {
			return &s.piece
		}
		store.Append(s.piece.Columns, s.piece.Len)
	}
	s.size = 2 * store.Size()
	rows := store.Finish()
	s.out.Take(rows, s.orderer.order(m.keys, rows, math.MaxInt))
	return &s.out
}
