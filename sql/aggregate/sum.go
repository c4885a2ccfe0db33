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
	case batchFits && (to.count == 1 || len(to.lanes) > 0):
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

func (s *exactSum) addToFew(to *targets, v *vector.Vector) {
	var lanes [laneCount]int64
	entries, codes := v, []int32(nil)
	if v.Dict != nil {
		entries, codes = v.Dict, v.Codes()
	}
	switch {
	case v.Nulls == nil && v.Width == vector.Int64:
		sumLanes(&lanes, to.lanes, vector.Values[int64](entries), codes)
	case v.Nulls == nil && v.Width == vector.Int32:
		sumLanes(&lanes, to.lanes, vector.Values[int32](entries), codes)
	default:
		sumLanes(&lanes, to.lanes, valuesOr[int64](to, v, vector.Int64, 0), nil)
	}
	for group := range to.count {
		sum := total(lanes[group*lanesPerGroup:][:lanesPerGroup])
		if s.isWide {
			s.addWide(int32(group), types.Wide(sum))
		} else {
			s.narrow[group] += sum
		}
	}
}

// sumLanes adds values, or those that codes pick, each to its lane. Without lanes all go to the first.
func sumLanes[T int32 | int64](sums *[laneCount]int64, lanes []uint8, values []T, codes []int32) {
	switch {
	case len(lanes) == 0 && codes == nil:
		sums[0] = total(values)
	case len(lanes) == 0:
		sums[0] = totalPicked(values, codes)
	case codes == nil:
		scatterToLanes(sums, lanes, values)
	default:
		scatterPickedToLanes(sums, lanes, values, codes)
	}
}

func total[T int32 | int64](values []T) int64 {
	var even, odd int64
	for ; len(values) >= 4; values = values[4:] {
		even += int64(values[0]) + int64(values[2])
		odd += int64(values[1]) + int64(values[3])
	}
	for _, value := range values {
		even += int64(value)
	}
	return even + odd
}

func totalPicked[T int32 | int64](values []T, codes []int32) (sum int64) {
	for _, code := range codes {
		sum += int64(values[code])
	}
	return sum
}

func scatterToLanes[T int32 | int64](sums *[laneCount]int64, lanes []uint8, values []T) {
	_, values = sums[0], values[:len(lanes)]
	for i, lane := range lanes {
		sums[lane] += int64(values[i])
	}
}

func scatterPickedToLanes[T int32 | int64](sums *[laneCount]int64, lanes []uint8, values []T, codes []int32) {
	_, codes = sums[0], codes[:len(lanes)]
	for i, lane := range lanes {
		sums[lane] += int64(values[codes[i]])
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
