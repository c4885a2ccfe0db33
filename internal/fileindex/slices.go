package fileindex

import (
	"sort"

	"github.com/RoaringBitmap/roaring/v2"
)

// maxSlices is the number of bits of a Java long that is not negative.
const maxSlices = 63

// codeSet is a set of unsigned numbers. As in a domain, membership starts as lowest and flips at each edge.
type codeSet struct {
	lowest bool
	edges  []uint64
}

// flipAt adds an edge that is below none of the others.
func (s *codeSet) flipAt(edge uint64) {
	switch last := len(s.edges) - 1; {
	case edge == 0:
		s.lowest = !s.lowest
	case last >= 0 && s.edges[last] == edge:
		s.edges = s.edges[:last]
	default:
		s.edges = append(s.edges, edge)
	}
}

// rowsOf returns those of rows whose code is in s. Slice b holds the rows whose code has bit b.
func (s codeSet) rowsOf(rows *roaring.Bitmap, slices []*roaring.Bitmap) *roaring.Bitmap {
	return roaring.FastOr(s.descend(nil, rows, slices, 0)...)
}

// descend splits rows, whose codes differ from base only in the bits of slices, by the highest of those bits, until
// no edge divides a part. All edges share the work on the high bits, so a long IN list costs little more than a short one.
func (s codeSet) descend(found []*roaring.Bitmap, rows *roaring.Bitmap, slices []*roaring.Bitmap, base uint64) []*roaring.Bitmap {
	if rows.IsEmpty() {
		return found
	}
	if part := s.within(base, len(slices)); len(part.edges) == 0 {
		if part.lowest {
			found = append(found, rows)
		}
		return found
	}
	bit := len(slices) - 1
	if low := s.within(base, bit); !low.isEmpty() {
		found = low.descend(found, roaring.AndNot(rows, slices[bit]), slices[:bit], base)
	}
	if high := s.within(base|1<<bit, bit); !high.isEmpty() {
		found = high.descend(found, roaring.And(rows, slices[bit]), slices[:bit], base|1<<bit)
	}
	return found
}

// within returns a set that agrees with s on the 2^bits codes from base, and has only the edges that divide them.
func (s codeSet) within(base uint64, bits int) codeSet {
	first := sort.Search(len(s.edges), func(i int) bool { return s.edges[i] > base })
	rest := s.edges[first:]
	count := sort.Search(len(rest), func(i int) bool { return (rest[i]-base)>>bits > 0 })
	return codeSet{lowest: s.lowest != (first%2 == 1), edges: rest[:count]}
}

func (s codeSet) isEmpty() bool { return !s.lowest && len(s.edges) == 0 }

// addNulls adds the rows that have no value to found, if the query wants them.
func (q query) addNulls(found, withValue *roaring.Bitmap) *roaring.Bitmap {
	if q.domain.Null {
		found.Or(roaring.Flip(withValue, 0, uint64(q.rows)))
	}
	return found
}
