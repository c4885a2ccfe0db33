package aggregate

import (
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// totals is what sums and counts over frames have in common.
type totals struct {
	before       []int32 // How many rows before each have no NULL. Empty if none has one.
	targets      targets
	counts, sums vector.Vector
}

func (t *totals) countRows(rows *vector.Batch) {
	if t.before = t.before[:0]; len(rows.Columns) == 0 {
		return
	}
	if present := t.targets.present(rows.Columns...); len(present) < rows.Len {
		t.before = countBefore(t.before, present, rows.Len)
	}
}

// countBefore returns, for each of n rows and their end, how many of some rows come before it.
func countBefore(before, rows []int32, n int) []int32 {
	before = vector.Resize(before, n+1)
	clear(before)
	for _, row := range rows {
		before[row+1] = 1
	}
	for row := range n {
		before[row+1] += before[row]
	}
	return before
}

// deliver adds the frames' counts to states, and sums unless that is nil.
func (t *totals) deliver(states *States, first int, frames Frames, sums *vector.Vector) error {
	t.counts.Reset(vector.Int32, len(frames.From))
	counts := vector.Values[int32](&t.counts)
	for i, from := range frames.From {
		if counts[i] = frames.To[i] - from; len(t.before) > 0 {
			counts[i] = t.before[frames.To[i]] - t.before[from]
		}
	}
	return states.addTotals(first, &t.counts, sums)
}

// addTotals adds to groups of one count, sum or average, from the first on.
func (s *States) addTotals(first int, counts, sums *vector.Vector) error {
	s.numbers = vector.Sequence(s.numbers, first, counts.Len)
	s.targets.groups, s.targets.count = s.numbers, s.count
	if err := s.add(s.rows, counts); err != nil {
		return err
	}
	return s.add(s.results[0].state, sums)
}

// longSum adds the halves of 128-bit integers apart, so that it cannot overflow on the way.
type longSum struct{ high, low types.Int128 }

func longOf(n types.Int128) longSum { return longSum{types.Wide(n.Hi), types.Int128{Lo: n.Lo}} }

func (a longSum) plus(b longSum) longSum  { return longSum{a.high.Add(b.high), a.low.Add(b.low)} }
func (a longSum) minus(b longSum) longSum { return longSum{a.high.Sub(b.high), a.low.Sub(b.low)} }

func (a longSum) value() (types.Int128, error) {
	high := a.high.Add(types.Wide(a.low.Hi))
	if !high.IsInt64() {
		return types.Int128{}, errSumOverflow
	}
	return types.Int128{Lo: a.low.Lo, Hi: int64(high.Lo)}, nil
}

// exactTotals subtracts the sums of the rows before each end of a frame.
type exactTotals struct {
	totals
	adds   bool
	narrow []int64 // Empty unless 64 bits are enough.
	long   []longSum
}

func (t *exactTotals) prepare(rows *vector.Batch) error {
	if t.countRows(rows); !t.adds {
		return nil
	}
	v := rows.Columns[0]
	if t.narrow = t.narrow[:0]; v.Magnitude()+bits.Len(uint(v.Len)) < 63 {
		t.narrow = vector.Resize(t.narrow, v.Len+1)
		t.narrow[0] = 0
		for i, value := range valuesOr[int64](&t.targets, v, vector.Int64, 0) {
			t.narrow[i+1] = t.narrow[i] + value
		}
		return nil
	}
	t.long = append(t.long[:0], longSum{})
	for i, value := range valuesOr(&t.targets, v, vector.Int128, types.Int128{}) {
		t.long = append(t.long, t.long[i].plus(longOf(value)))
	}
	return nil
}

func (t *exactTotals) addTo(states *States, first int, frames Frames) (err error) {
	switch {
	case !t.adds:
		return t.deliver(states, first, frames, nil)
	case len(t.narrow) > 0:
		t.sums.Reset(vector.Int64, len(frames.From))
		sums := vector.Values[int64](&t.sums)
		for i, from := range frames.From {
			sums[i] = t.narrow[frames.To[i]] - t.narrow[from]
		}
	default:
		t.sums.Reset(vector.Int128, len(frames.From))
		sums := vector.Values[types.Int128](&t.sums)
		for i, from := range frames.From {
			if sums[i], err = t.long[frames.To[i]].minus(t.long[from]).value(); err != nil {
				return err
			}
		}
	}
	return t.deliver(states, first, frames, &t.sums)
}

// stacks cuts a moving frame in two. Each row from low up to middle knows the result from itself up to middle, and
// that of the rows from there up to high is kept running. Nothing is ever taken out, and each row is met twice.
type stacks struct{ low, middle, high int32 }

// restarts reports whether a frame needs new stacks, and if so puts all its rows into the first.
func (s *stacks) restarts(from, to int32) bool {
	if from >= s.low && from < s.middle && to >= s.high {
		return false
	}
	*s = stacks{from, to, to}
	return true
}

// floatTotals never subtracts: a large value or an infinity would spoil the frames after it.
type floatTotals struct {
	totals
	stacks
	values, onwards []float64
	running         float64
}

func (t *floatTotals) prepare(rows *vector.Batch) error {
	t.countRows(rows)
	t.values = valuesOr[float64](&t.targets, rows.Columns[0], vector.Float64, 0)
	t.onwards, t.stacks = vector.Resize(t.onwards, rows.Len+1), stacks{}
	return nil
}

func (t *floatTotals) addTo(states *States, first int, frames Frames) error {
	t.sums.Reset(vector.Float64, len(frames.From))
	sums := vector.Values[float64](&t.sums)
	for i, from := range frames.From {
		to := frames.To[i]
		if t.restarts(from, to) {
			t.running, t.onwards[to] = 0, 0
			for row := to - 1; row >= from; row-- {
				t.onwards[row] = t.values[row] + t.onwards[row+1]
			}
		}
		for ; t.high < to; t.high++ {
			t.running += t.values[t.high]
		}
		sums[i] = t.onwards[from] + t.running
	}
	return t.deliver(states, first, frames, &t.sums)
}

// movingSpread is [floatTotals] for variances.
type movingSpread struct {
	stacks
	v       *vector.Vector
	onwards []moments
	running moments
	flat    vector.Vector
}

func (m *movingSpread) prepare(rows *vector.Batch) error {
	m.v, m.onwards, m.stacks = rows.Columns[0].Flat(&m.flat), vector.Resize(m.onwards, rows.Len+1), stacks{}
	return nil
}

func (m *movingSpread) addTo(states *States, first int, frames Frames) error {
	target, values := states.results[0].state.compound.(*spread), vector.Values[float64](m.v)
	target.states = extend(target.states, states.count, moments{})
	states.results[0].state.used = true
	for i, from := range frames.From {
		to := frames.To[i]
		if m.restarts(from, to) {
			m.running, m.onwards[to] = moments{}, moments{}
			for row := to - 1; row >= from; row-- {
				if m.onwards[row] = m.onwards[row+1]; !m.v.IsNull(int(row)) {
					m.onwards[row].add(values[row])
				}
			}
		}
		for ; m.high < to; m.high++ {
			if !m.v.IsNull(int(m.high)) {
				m.running.add(values[m.high])
			}
		}
		target.states[first+i].merge(m.onwards[from])
		target.states[first+i].merge(m.running)
	}
	return nil
}
