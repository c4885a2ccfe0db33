package vector

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
)

// IntegerSet has a bit for each integer of a range. Once filled, any number of goroutines may select with it.
type IntegerSet struct {
	low   int64
	count uint64 // The bit at count is never set: it stands for all integers out of range.
	words []uint64
}

// NewIntegerSet returns an empty set that can hold the integers from low to high.
func NewIntegerSet(low, high int64) *IntegerSet {
	count := uint64(high-low) + 1
	return &IntegerSet{low: low, count: count, words: make([]uint64, count/64+1)}
}

// Add adds values, which must be in range.
func (s *IntegerSet) Add(values []int64) {
	words, low := s.words, s.low
	for _, value := range values {
		bit := uint64(value - low)
		words[bit>>6] |= 1 << (bit & 63)
	}
}

// Select writes to rows, which must be as long as the flat vector v, the positions of its values that are in s.
// It ignores NULLs.
func (s *IntegerSet) Select(rows []int32, v, scratch *Vector) []int32 {
	switch v.Width {
	case Int32:
		return selectMembers(s, rows, Values[int32](v))
	case Int128:
		n, wide := 0, Values[types.Int128](v)
		for _, row := range selectMembers(s, rows, Values[int64](v.As(Int64, scratch))) {
			rows[n] = row
			n += Bit(wide[row].IsInt64())
		}
		return rows[:n]
	default:
		return selectMembers(s, rows, Values[int64](v.As(Int64, scratch)))
	}
}

func selectMembers[T Integer](s *IntegerSet, rows []int32, values []T) []int32 {
	words, low, count, n := s.words, s.low, s.count, 0
	head := forAssembly[int32](values)
	if low < math.MinInt32 || low > math.MaxInt32 || count > uint64(math.MaxInt32-low) {
		head = nil
	} else if len(head) > 0 {
		n = selectSetBits(rows[:len(head)], head, words, uint32(low), uint32(count))
	}
	for i := len(head); i < len(values); i++ {
		value := values[i]
		// The comparison is spelt as arithmetic: the compiler would branch on it, since it feeds a load.
		bit := uint64(int64(value) - low)
		bit ^= (bit ^ count) & -uint64(Bit(bit > count))
		rows[n] = int32(i)
		n += int(words[bit>>6] >> (bit & 63) & 1)
	}
	return rows[:n]
}
