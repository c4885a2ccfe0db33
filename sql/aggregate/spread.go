package aggregate

import (
	"math"

	"github.com/tarnlake/tarn/internal/vector"
)

// moments keeps deviations from the mean, as Welford and Chan do: sums of squares would cancel.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(x float64) {
	m.count++
	deviation := x - m.mean
	m.mean += deviation / m.count
	m.squares += deviation * (x - m.mean)
}

func (m *moments) merge(other moments) {
	if m.count == 0 {
		*m = other
	} else if other.count > 0 {
		gap, share := other.mean-m.mean, other.count/(m.count+other.count)
		*m = moments{m.count + other.count, m.mean + gap*share, m.squares + other.squares + gap*gap*m.count*share}
	}
}

// momentsOf takes two passes, which need no division. Measuring from the first value keeps equal values' mean exact.
func momentsOf(values []float64) moments {
	m := moments{count: float64(len(values))}
	for _, x := range values {
		m.mean += x - values[0]
	}
	m.mean = values[0] + m.mean/m.count
	for _, x := range values {
		m.squares += (x - m.mean) * (x - m.mean)
	}
	return m
}

func isSpread(function string) bool {
	return function == "variance" || function == "var_samp" || function == "stddev" || function == "stddev_samp"
}

// spread serves the variances and standard deviations.
type spread struct{ states []moments }

func (s *spread) reset()      { s.states = s.states[:0] }
func (s *spread) size() int64 { return int64(24 * cap(s.states)) }

func (s *spread) update(to *targets, args []*vector.Vector) error {
	s.states = extend(s.states, to.count, moments{})
	v := args[0].Flat(&to.scratch)
	values := vector.Values[float64](v)
	if to.count == 1 && v.Nulls == nil {
		s.states[0].merge(momentsOf(values))
		return nil
	}
	for i, group := range to.each(v.Len) {
		if !v.IsNull(i) {
			s.states[group].add(values[i])
		}
	}
	return nil
}

func (s *spread) partial(out *vector.Vector, groups []int32, count int) {
	s.states = extend(s.states, count, moments{})
	packStates(out, s.states, groups)
}

func (s *spread) merge(to *targets, states *vector.Vector) error {
	s.states = extend(s.states, to.count, moments{})
	for i, group := range to.each(states.Len) {
		s.states[group].merge(unpackState[moments](states, i))
	}
	return nil
}

func (s *spread) final(r *result, from, to, count int) error {
	s.states = extend(s.states, count, moments{})
	values, lost := r.floats(to-from), lostDegrees(r.Function)
	root := r.Function == "stddev" || r.Function == "stddev_samp"
	for i, m := range s.states[from:to] {
		switch {
		case m.count <= lost:
			r.out.OwnNulls()[i] = true
		case root:
			values[i] = math.Sqrt(m.squares / (m.count - lost))
		default:
			values[i] = m.squares / (m.count - lost)
		}
	}
	return nil
}

func lostDegrees(function string) float64 {
	return float64(vector.Bit(function == "var_samp" || function == "stddev_samp" || function == "covar_samp"))
}

// floats makes r.out n zeros, and returns them.
func (r *result) floats(n int) []float64 {
	r.out.Reset(vector.Float64, n)
	clear(r.out.Data())
	return vector.Values[float64](&r.out)
}

type jointMoments struct {
	x, y     moments
	products float64
}

// jointSpread serves the covariances and the correlation.
type jointSpread struct{ states []jointMoments }

func (s *jointSpread) reset()      { s.states = s.states[:0] }
func (s *jointSpread) size() int64 { return int64(56 * cap(s.states)) }

func (s *jointSpread) update(to *targets, args []*vector.Vector) error {
	s.states = extend(s.states, to.count, jointMoments{})
	xs, ys := vector.Values[float64](args[0].Flat(&to.scratch)), vector.Values[float64](args[1].Flat(&to.filled))
	groups := to.each(len(xs))
	for _, row := range to.present(args...) {
		m := &s.states[groups[row]]
		deviation := xs[row] - m.x.mean
		m.x.add(xs[row])
		m.y.add(ys[row])
		m.products += deviation * (ys[row] - m.y.mean)
	}
	return nil
}

func (s *jointSpread) partial(out *vector.Vector, groups []int32, count int) {
	s.states = extend(s.states, count, jointMoments{})
	packStates(out, s.states, groups)
}

func (s *jointSpread) merge(to *targets, states *vector.Vector) error {
	s.states = extend(s.states, to.count, jointMoments{})
	for i, group := range to.each(states.Len) {
		m, other := &s.states[group], unpackState[jointMoments](states, i)
		if m.products += other.products; m.x.count > 0 && other.x.count > 0 {
			weight := m.x.count * other.x.count / (m.x.count + other.x.count)
			m.products += (other.x.mean - m.x.mean) * (other.y.mean - m.y.mean) * weight
		}
		m.x.merge(other.x)
		m.y.merge(other.y)
	}
	return nil
}

func (s *jointSpread) final(r *result, from, to, count int) error {
	s.states = extend(s.states, count, jointMoments{})
	values, lost, correlates := r.floats(to-from), lostDegrees(r.Function), r.Function == "corr"
	for i, m := range s.states[from:to] {
		divisor := m.x.count - lost
		if correlates {
			divisor = math.Sqrt(m.x.squares) * math.Sqrt(m.y.squares)
		}
		switch {
		case divisor <= 0:
			r.out.OwnNulls()[i] = true
		case correlates:
			values[i] = min(max(m.products/divisor, -1), 1)
		default:
			values[i] = m.products / divisor
		}
	}
	return nil
}
