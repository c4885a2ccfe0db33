package aggregate

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// result turns the states of a call into its values.
type result struct {
	Call
	state, nulls *slot
	out, scratch vector.Vector
}

// Final returns each call's values for the groups from up to to. They are valid until the next call.
func (s *States) Final(from, to int) ([]*vector.Vector, error) {
	s.out = s.out[:0]
	for i := range s.results {
		v, err := s.valuesOf(&s.results[i], from, to)
		if err != nil {
			return nil, err
		}
		s.out = append(s.out, v)
	}
	if len(s.results) > 0 && s.results[0].GivesStates {
		s.numbers = vector.Sequence(s.numbers, from, to-from)
		for _, slot := range s.slots {
			s.out = append(s.out, slot.partial(s.numbers, s.count))
		}
	}
	return s.out, nil
}

func (s *States) valuesOf(r *result, from, to int) (*vector.Vector, error) {
	if r.state == nil {
		return r.finish(nil, s.countValues(r, from, to))
	}
	if r.state.compound != nil {
		return &r.out, r.state.compound.final(r, from, to, s.count)
	}
	counts := s.countValues(r, from, to)
	return r.finish(r.state.between(from, to, s.count), counts)
}

func (s *slot) between(from, to, count int) *vector.Vector {
	s.view(&s.all, count)
	s.taken.View(&s.all, from, to)
	return &s.taken
}

// countValues returns how many rows of each group have arguments that are not NULL.
func (s *States) countValues(r *result, from, to int) []int64 {
	counters := func(slot *slot) []int64 {
		return vector.Values[int64](slot.between(from, to, s.count).As(vector.Int64, &s.flags))
	}
	s.counts = append(s.counts[:0], counters(s.rows)...)
	if r.nulls.used {
		for i, nulls := range counters(r.nulls) {
			s.counts[i] -= nulls
		}
	}
	return s.counts
}

func (r *result) finish(states *vector.Vector, counts []int64) (_ *vector.Vector, err error) {
	switch {
	case r.Function == "count":
		r.out.Reset(vector.Int64, len(counts))
		copy(vector.Values[int64](&r.out), counts)
		return &r.out, nil
	case r.Function == "count_if":
		r.out.View(states, 0, states.Len)
		return &r.out, nil
	case r.Function == "avg" && r.Result.Kind == types.Decimal:
		err = r.averageDecimals(states, counts)
	case r.Function == "avg":
		r.averageFloats(states, counts)
	case r.Function == "sum":
		r.out.View(states, 0, states.Len)
		err = r.checkRange()
	case r.Result.IsFloat():
		r.out.Reset(vector.Float64, states.Len)
		for i, rank := range vector.Values[int64](states) {
			vector.Values[float64](&r.out)[i] = floatOfRank(rank)
		}
	default:
		r.out.View(states, 0, states.Len)
	}
	if r.out.Nulls = nil; slices.Contains(counts, 0) {
		r.blankEmptyGroups(counts)
	}
	if r.out.Width == vector.Int128 && r.out.Magnitude() < 64 {
		return r.out.As(vector.Int64, &r.scratch), err
	}
	return &r.out, err
}

// blankEmptyGroups makes the groups without values NULL, over a zero: their states may be out of the type's range.
func (r *result) blankEmptyGroups(counts []int64) {
	data, size, width, heap := slices.Clone(r.out.Data()), r.out.Width.Size(), r.out.Width, r.out.Heap
	r.out.Wrap(width, data)
	r.out.Heap = heap
	nulls := r.out.OwnNulls()
	for i, count := range counts {
		if count == 0 {
			nulls[i] = true
			clear(data[i*size:][:size])
		}
	}
}

func (r *result) overflow() error {
	return fmt.Errorf("overflow: the result of %s does not fit %s", r.Function, r.Result)
}

func (r *result) checkRange() error {
	if r.out.Width == vector.Int128 && slices.ContainsFunc(vector.Values[types.Int128](&r.out),
		func(n types.Int128) bool { return !r.Result.Holds(n) }) {
		return r.overflow()
	}
	return nil
}

func (r *result) averageFloats(sums *vector.Vector, counts []int64) {
	r.out.Reset(vector.Float64, len(counts))
	averages := vector.Values[float64](&r.out)
	for i, count := range counts {
		if sums.Width == vector.Float64 {
			averages[i] = sums.FloatAt(i) / float64(count)
		} else {
			averages[i] = types.DecimalToFloat(sums.IntAt(i), 0) / float64(count)
		}
	}
}

func (r *result) averageDecimals(sums *vector.Vector, counts []int64) error {
	r.out.Reset(vector.Int128, len(counts))
	averages, digits := vector.Values[types.Int128](&r.out), r.Result.Scale-r.Types[0].Scale
	for i, sum := range vector.Values[types.Int128](sums.As(vector.Int128, &r.scratch)) {
		count := types.Wide(max(counts[i], 1))
		if scaled, fits := sum.Shift(digits, types.HalfUp); fits {
			averages[i] = scaled.Div(count, types.HalfUp)
			continue
		}
		// The average may fit although the scaled sum does not.
		whole, fits := sum.Div(count, types.TowardZero).Shift(digits, types.HalfUp)
		if !fits {
			return r.overflow()
		}
		rest, _ := sum.Rem(count).Shift(digits, types.HalfUp)
		averages[i] = whole.Add(rest.Div(count, types.HalfUp))
	}
	return r.checkRange()
}
