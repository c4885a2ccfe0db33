package snapshot

import "github.com/tarnlake/tarn/internal/format/avro"

// maxSlab is the most elements that a slab allocates ahead.
const maxSlab = 1 << 15

// arena holds the small parts of many entries in few allocations.
type arena struct {
	bytes slab[byte]
	longs slab[int64]
}

// optionalLong returns nil for [avro.Null].
func (a *arena) optionalLong(n int64) *int64 {
	if n == avro.Null {
		return nil
	}
	return &a.longs.clone([]int64{n})[0]
}

type slab[T any] struct {
	free  []T
	total int
}

// take returns n zeroed elements, or nil if n is zero.
func (s *slab[T]) take(n int) []T {
	if n == 0 {
		return nil
	}
	if n > len(s.free) {
		s.free = make([]T, max(n, min(s.total/2, maxSlab)))
	}
	taken := s.free[:n:n]
	s.free, s.total = s.free[n:], s.total+n
	return taken
}

func (s *slab[T]) clone(values []T) []T {
	cloned := s.take(len(values))
	copy(cloned, values)
	return cloned
}
