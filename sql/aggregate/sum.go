package aggregate

import (
	"errors"
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

var errSumOverflow = errors.New("decimal overflow: a sum has more than 38 digits")

// exactSum adds integers and decimals: in 64 bits while their magnitudes prove that safe, and from then on in 128.
type exactSum struct {
	narrow   []int64
	bound    uint64 // No narrow sum is further from zero.
	wide     []types.Int128
	isWide   bool
	overflow int64 // Negative once a wide sum has wrapped.
}

func (s *exactSum) reset()      { *s = exactSum{narrow: s.narrow[:0], wide: s.wide[:0]} }
func (s *exactSum) size() int64 { return int64(8*cap(s.narrow) + 16*cap(s.wide)) }

func (s *exactSum) view(out *vector.Vector, count int) {
	if s.grow(count); s.isWide {
		out.Wrap(vector.Int128, vector.AsBytes(s.wide))
	} else {
		out.Wrap(vector.Int64, vector.AsBytes(s.narrow))
	}
}

func (s *exactSum) grow(count int) {
	if s.isWide {
		s.wide = extend(s.wide, count, types.Int128{})
	} else {
		s.narrow = extend(s.narrow, count, 0)
	}
}

func (s *exactSum) widen() {
	if !s.isWide {
		s.wide = vector.Resize(s.wide, len(s.narrow))
		for group, sum := range s.narrow {
			s.wide[group] = types.Wide(sum)
		}
		s.narrow, s.isWide = nil, true
	}
}

func (s *exactSum) add(to *targets, v *vector.Vector) error {
	s.grow(to.count)
	magnitude := v.Magnitude()
	batchFits := magnitude+bits.Len(uint(v.Len)) <= 63
	if !s.isWide {
		if s.bound += uint64(v.Len) << magnitude; !batchFits || s.bound >= 1<<63 {
			s.widen()
		}
	}
	switch {
	case batchFits && (to.count == 1 || to.count <= laneGroups && v.Len >= minRowsPerGroup*to.count):
		s.addToFew(to, v)
	case !s.isWide:
		scatter(s.narrow, to.each(v.Len), valuesOr[int64](to, v, vector.Int64, 0))
	case magnitude <= 63:
		groups := to.each(v.Len)
		for i, value := range valuesOr[int64](to, v, vector.Int64, 0) {
			s.addWide(groups[i], types.Wide(value))
		}
	default:
		groups := to.each(v.Len)
		for i, value := range valuesOr(to, v, vector.Int128, types.Int128{}) {
			s.addWide(groups[i], value)
		}
	}
	if s.overflow < 0 {
		return errSumOverflow
	}
	return nil
}

func (s *exactSum) addWide(group int32, value types.Int128) {
	old := s.wide[group]
	sum := old.Add(value)
	s.overflow |= (old.Hi ^ sum.Hi) & (value.Hi ^ sum.Hi)
	s.wide[group] = sum
}

// addToFew sums a batch by group first, so that it costs the same whether the states are narrow or wide.
func (s *exactSum) addToFew(to *targets, v *vector.Vector) {
	entries, codes := v, []int32(nil)
	if v.Dict != nil {
		entries, codes = v.Dict, v.Codes()
	}
	switch {
	case to.count == 1:
		s.addTo(0, vector.Sum(valuesOr[int64](to, v, vector.Int64, 0)))
	case v.Nulls == nil && v.Width == vector.Int64:
		addTotals(s, to, vector.Values[int64](entries), codes)
	case v.Nulls == nil && v.Width == vector.Int32:
		addTotals(s, to, vector.Values[int32](entries), codes)
	default:
		addTotals(s, to, valuesOr[int64](to, v, vector.Int64, 0), nil)
	}
}

// addTotals adds values, or those that codes pick.
func addTotals[T int32 | int64](s *exactSum, to *targets, values []T, codes []int32) {
	if to.lanes == nil {
		to.lanes = new(lanes)
	}
	if codes == nil {
		addToLanes(to.lanes, to.groups, values)
	} else {
		addPickedToLanes(to.lanes, to.groups, values, codes)
	}
	for group := range to.count {
		s.addTo(int32(group), to.lanes.drain(group))
	}
}

func (s *exactSum) addTo(group int32, sum int64) {
	if s.isWide {
		s.addWide(group, types.Wide(sum))
	} else {
		s.narrow[group] += sum
	}
}

func scatter[T int64 | float64](sums []T, groups []int32, values []T) {
	values = values[:len(groups)]
	for i, group := range groups {
		sums[group] += values[i]
	}
}

// floatSum adds floats.
type floatSum struct{ sums []float64 }

func (s *floatSum) reset()      { s.sums = s.sums[:0] }
func (s *floatSum) size() int64 { return int64(8 * cap(s.sums)) }

func (s *floatSum) view(out *vector.Vector, count int) {
	s.sums = extend(s.sums, count, 0)
	out.Wrap(vector.Float64, vector.AsBytes(s.sums))
}

func (s *floatSum) add(to *targets, v *vector.Vector) error {
	s.sums = extend(s.sums, to.count, 0)
	values := valuesOr[float64](to, v, vector.Float64, 0)
	if to.count > 1 {
		scatter(s.sums, to.groups, values)
		return nil
	}
	sum := s.sums[0]
	for _, value := range values {
		sum += value
	}
	s.sums[0] = sum
	return nil
}
