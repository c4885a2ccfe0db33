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

// place is a row of a run. Rows that tie are ordered by their place, so even they can be cut apart.
type place struct{ run, at int }

// NewMerge plans a merge from a sample of each run.
func NewMerge(keys []Key, runs []Run) *Merge {
	m := &Merge{keys: keys, runs: runs}
	var samples vector.Store
	var places []place
	var taken vector.Batch
	for r, run := range runs {
		var rows []int32
		for at := sampleStep; at < run.Len; at += sampleStep {
			rows, places = append(rows, int32(at)), append(places, place{r, at})
		}
		if len(rows) > 0 {
			taken.Take(run, rows)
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
		return run.Len * min(slice, 1)
	}
	cut := m.cuts[slice-1]
	if cut.run == r {
		return cut.at
	}
	return sort.Search(run.Len, func(at int) bool {
		order := compareRows(m.keys, run, at, m.runs[cut.run], cut.at)
		return order > 0 || order == 0 && r > cut.run
	})
}

// Slicer is one goroutine's memory for putting slices together.
type Slicer struct {
	orderer    orderer
	piece, out vector.Batch
	store      vector.Store
}

// Size returns about the bytes that s holds.
func (s *Slicer) Size() int64 { return 2 * s.store.Size() }

// Slice returns the rows of a slice in order. They are valid until the next call.
func (s *Slicer) Slice(m *Merge, slice int) *vector.Batch {
	s.store.Reset()
	for r, run := range m.runs {
		if s.piece.View(run, m.start(slice, r), m.start(slice+1, r)); len(m.runs) == 1 {
			return &s.piece
		}
		s.store.Append(s.piece.Columns, s.piece.Len)
	}
	rows := s.store.Finish()
	s.out.Take(rows, s.orderer.order(m.keys, rows, math.MaxInt))
	return &s.out
}
