package sorter

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// sliceSamples keeps the merging of a slice in the processor's cache.
	sliceSamples = 1 << 6
	// sampleStep is how many rows of a run one sample stands for, unless they are long.
	sampleStep = 1 << 9
)

// Merge cuts the order of some runs' rows into slices, which goroutines may put together at once.
type Merge struct {
	keys    []Key
	runs    []Run
	spilled []*spilledRun // They are numbered after runs.
	cuts    []cut         // Where each slice starts, and the last one ends.
}

// place is a row of a run. Rows that tie are ordered by their place, so even they can be cut apart.
type place struct{ run, at int }

// Bound is the place before the rows that start with some values, one for each of the first keys.
// An empty Bound is the start of all rows, or their end.
type Bound struct {
	Values []*vector.Vector
	Row    int
}

// cut is the place before a row, or a bound, whose run is negative.
type cut struct {
	Bound
	place
}

// NewMerge plans a merge from a sample of each run.
func NewMerge(keys []Key, runs []Run) *Merge { return newMerge(keys, runs, nil, sampleStep) }

func newMerge(keys []Key, runs []Run, spilled []*spilledRun, step int) *Merge {
	m := &Merge{keys: keys, runs: runs, spilled: spilled, cuts: []cut{{}}}
	var store vector.Store
	var places []place
	var taken vector.Batch
	for r, run := range runs {
		var rows []int32
		for at := step; at < run.Len; at += step {
			rows, places = append(rows, int32(at)), append(places, place{r, at})
		}
		if len(rows) > 0 {
			taken.Take(keyColumns(keys, run), rows)
			store.Append(taken.Columns, taken.Len)
		}
	}
	for r, run := range spilled {
		for _, block := range run.blocks {
			places = append(places, place{len(runs) + r, block.first})
		}
		store.Append(run.firstKeys.Columns, run.firstKeys.Len)
	}
	samples, packed := store.Finish(), slices.Clone(keys)
	for i := range packed {
		packed[i].Column = i
	}
	order := new(Orderer).Order(packed, samples, math.MaxInt)
	for i := sliceSamples; i < len(order); i += sliceSamples {
		m.cuts = append(m.cuts, cut{Bound{samples.Columns, int(order[i])}, places[order[i]]})
	}
	m.cuts = append(m.cuts, cut{})
	return m
}

func keyColumns(keys []Key, batch *vector.Batch) *vector.Batch {
	columns := make([]*vector.Vector, len(keys))
	for i, key := range keys {
		columns[i] = batch.Columns[key.Column]
	}
	return &vector.Batch{Columns: columns, Len: batch.Len}
}

// Slices returns the number of slices.
func (m *Merge) Slices() int { return len(m.cuts) - 1 }

// compare orders a row of the key columns and a bound. A row that starts with the bound's values ties with it.
func (m *Merge) compare(columns []*vector.Vector, row int, b Bound) int {
	for i, values := range b.Values {
		if order := m.keys[i].Compare(columns[i], row, values, b.Row); order != 0 {
			return order
		}
	}
	return 0
}

// before reports whether a row of the key columns, which is at a place, comes before a cut.
func (m *Merge) before(columns []*vector.Vector, row int, p place, c cut) bool {
	order := m.compare(columns, row, c.Bound)
	return order < 0 || order == 0 && (p.run < c.run || p.run == c.run && p.at < c.at)
}

// within returns which of some rows, the first of which is at a place, belong to a slice.
func (m *Merge) within(slice int, rows *vector.Batch, first place) (from, to int) {
	columns := keyColumns(m.keys, rows).Columns
	count := func(c cut, unbounded int) int {
		if c.Values == nil {
			return unbounded
		}
		return sort.Search(rows.Len, func(i int) bool { return !m.before(columns, i, place{first.run, first.at + i}, c) })
	}
	return count(m.cuts[slice], 0), count(m.cuts[slice+1], rows.Len)
}

// Between returns the merge of the rows from one bound up to another. m must be a whole merge.
func (m *Merge) Between(from, to Bound) *Merge {
	part, inner := *m, m.cuts[1:len(m.cuts)-1]
	reach := func(b Bound) int {
		return sort.Search(len(inner), func(i int) bool { return m.compare(inner[i].Values, inner[i].Row, b) >= 0 })
	}
	if inner = inner[reach(from):]; to.Values != nil {
		inner = inner[:reach(to)]
	}
	part.cuts = slices.Concat([]cut{{from, place{run: -1}}}, inner, []cut{{to, place{run: -1}}})
	return &part
}

// Divide returns bounds on the first terms keys that cut the rows into at most n parts of about the same size.
func (m *Merge) Divide(n, terms int) (bounds []Bound) {
	for i := 1; i < n; i++ {
		if at := i * m.Slices() / n; at > 0 {
			bounds = append(bounds, Bound{m.cuts[at].Values[:terms], m.cuts[at].Row})
		}
	}
	return bounds
}

// Slicer is one goroutine's memory for putting slices together.
type Slicer struct {
	orderer    Orderer
	piece, out vector.Batch
	store      vector.Store
	blocks     spill.Reader
}

// Size returns about the bytes that s holds.
func (s *Slicer) Size() int64 { return 2*s.store.Size() + s.blocks.Size() }

// Slice returns the rows of a slice of a merge from [NewMerge], in order. They are valid until the next call.
func (s *Slicer) Slice(m *Merge, slice int) *vector.Batch {
	s.store.Reset()
	return s.finish(m, slice)
}

// Read is [Slicer.Slice] for any merge.
func (s *Slicer) Read(m *Merge, slice int) (*vector.Batch, error) {
	s.store.Reset()
	for r := range m.spilled {
		if err := s.addSpilled(m, slice, r); err != nil {
			return nil, err
		}
	}
	return s.finish(m, slice), nil
}

// Each yields all rows of a merge in order, some at a time. They are valid during the call.
func (s *Slicer) Each(ctx context.Context, m *Merge, yield func(*vector.Batch) error) error {
	for slice := range m.Slices() {
		if err := schedule.Yield(ctx); err != nil {
			return err
		}
		rows, err := s.Read(m, slice)
		if err == nil && rows.Len > 0 {
			err = yield(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Slicer) addSpilled(m *Merge, slice, r int) error {
	run, number := m.spilled[r], len(m.runs)+r
	blocksBefore := func(c cut, unbounded int) int {
		if c.Values == nil {
			return unbounded
		}
		return sort.Search(len(run.blocks), func(b int) bool {
			return !m.before(run.firstKeys.Columns, b, place{number, run.blocks[b].first}, c)
		})
	}
	end := blocksBefore(m.cuts[slice+1], len(run.blocks))
	for b := max(blocksBefore(m.cuts[slice], 0)-1, 0); b < end; b++ {
		rows, err := s.blocks.Read(run.blocks[b].Block)
		if err != nil {
			return err
		}
		from, to := m.within(slice, rows, place{number, run.blocks[b].first})
		s.piece.View(rows, from, to)
		s.store.Append(s.piece.Columns, s.piece.Len)
	}
	return nil
}

// finish adds the slice's rows from the runs in memory, and sorts.
func (s *Slicer) finish(m *Merge, slice int) *vector.Batch {
	for r, run := range m.runs {
		from, to := m.within(slice, run, place{run: r})
		if s.piece.View(run, from, to); len(m.runs) == 1 && len(m.spilled) == 0 {
			return &s.piece
		}
		s.store.Append(s.piece.Columns, s.piece.Len)
	}
	rows := s.store.Finish()
	s.out.Take(rows, s.orderer.Order(m.keys, rows, math.MaxInt))
	return &s.out
}
