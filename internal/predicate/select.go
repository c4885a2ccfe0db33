package predicate

import (
	"math"
	"sort"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Selector finds the rows of vectors that are in a domain. It belongs to one goroutine.
type Selector struct {
	domain  Domain
	ranks   []int64            // The edges of a domain of integers or floats, as 64-bit integers.
	lowest  bool               // Whether the values below ranks are in.
	members *vector.IntegerSet // Set if ranks are many, and what they hold lies close together.
	*buffers
}

type buffers struct {
	entries vector.EntryFilter
	scratch vector.Vector
	rows    []int32
}

// NewSelector returns a selector for domain.
func NewSelector(domain Domain) *Selector { return newSelector(domain, new(buffers)) }

func newSelector(domain Domain, b *buffers) *Selector {
	s := &Selector{domain: domain, lowest: domain.Lowest, buffers: b}
	for _, edge := range domain.Edges {
		switch {
		case edge.Class == types.FloatClass:
			s.ranks = append(s.ranks, types.FloatRank(edge.Float()))
		case edge.Class == types.BytesClass:
		case edge.Int.Cmp(types.Wide(math.MinInt64)) <= 0:
			s.lowest = !s.lowest
		case edge.Int.IsInt64():
			s.ranks = append(s.ranks, edge.Int64())
		}
	}
	return s
}

// isDense reports whether a bitmap would serve, and builds it once a batch is large enough to pay for that.
func (s *Selector) isDense(rows int) bool {
	n := len(s.ranks)
	if s.members != nil || n <= 2 || n%2 == 1 || s.lowest || uint64(s.ranks[n-1]-s.ranks[0]) > uint64(16*rows) {
		return s.members != nil
	}
	s.members = vector.NewIntegerSet(s.ranks[0], s.ranks[n-1])
	for i := 0; i < n; i += 2 {
		for member := s.ranks[i]; member < s.ranks[i+1]; member++ {
			s.members.Add([]int64{member})
		}
	}
	return true
}

// Select returns the rows of v that are in the domain, in order. They are valid until the next call.
func (s *Selector) Select(v *vector.Vector) []int32 {
	return s.entries.Select(v, s.domain.Null, s.selectFlat)
}

func (s *Selector) selectFlat(v *vector.Vector) []int32 {
	s.rows = vector.Resize(s.rows, v.Len)
	if v.Width <= vector.Int64 && s.isDense(v.Len) {
		return s.members.Select(s.rows, v, &s.scratch)
	}
	switch v.Width {
	case vector.Int8:
		return selectIntegers(s, vector.Values[int8](v))
	case vector.Int16:
		return selectIntegers(s, vector.Values[int16](v))
	case vector.Int32:
		return selectIntegers(s, vector.Values[int32](v))
	case vector.Int64:
		return selectIntegers(s, vector.Values[int64](v))
	case vector.Float64:
		s.scratch.Reset(vector.Int64, v.Len)
		ranks := vector.Values[int64](&s.scratch)
		for i, f := range vector.Values[float64](v) {
			ranks[i] = types.FloatRank(f)
		}
		return selectIntegers(s, ranks)
	case vector.Bytes:
		return s.selectStrings(v)
	}
	n := 0
	for i, value := range vector.Values[types.Int128](v) {
		s.rows[n] = int32(i)
		n += vector.Bit(s.domain.Contains(types.WideValue(value)))
	}
	return s.rows[:n]
}

func selectIntegers[T vector.Integer](s *Selector, values []T) []int32 {
	if len(s.ranks) == 0 {
		return vector.Sequence(s.rows, 0, len(values)*vector.Bit(s.lowest))
	}
	if len(s.ranks) <= 2 {
		// In wrapping arithmetic, what lies outside an interval is an interval too.
		start, end := s.ranks[0], int64(math.MinInt64)
		if len(s.ranks) == 2 {
			end = s.ranks[1]
		}
		if s.lowest {
			start, end = end, start
		}
		return vector.SelectInterval(s.rows, values, start, uint64(end-start))
	}
	n, parity := 0, vector.Bit(s.lowest)
	for i, value := range values {
		passed := 0
		for span := len(s.ranks); span > 1; {
			half := span / 2
			passed += half * vector.Bit(s.ranks[passed+half-1] <= int64(value))
			span -= half
		}
		passed += vector.Bit(s.ranks[passed] <= int64(value))
		s.rows[n] = int32(i)
		n += passed&1 ^ parity
	}
	return s.rows[:n]
}

func (s *Selector) selectStrings(v *vector.Vector) []int32 {
	n, edges := 0, s.domain.Edges
	for i, span := range vector.Values[vector.Span](v) {
		text := span.In(v.Heap)
		passed := sort.Search(len(edges), func(k int) bool { return edges[k].Str > string(text) })
		s.rows[n] = int32(i)
		n += vector.Bit(s.domain.insideAfter(passed))
	}
	return s.rows[:n]
}
