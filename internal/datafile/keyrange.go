package datafile

import (
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// maxKeyRanges bounds the binary searches in a file. Beyond it, page statistics do nearly as well.
const maxKeyRanges = 32

// Bound is a place between keys: just before those that start with Key, or just after them.
type Bound struct {
	Key   []types.Value
	After bool
}

// Precedes reports whether b comes before a key.
func (b Bound) Precedes(key []types.Value) bool {
	return b.precedes(types.CompareKeys(key[:len(b.Key)], b.Key))
}

func (b Bound) precedes(order int) bool { return order > 0 || order == 0 && !b.After }

// KeyRange is the keys between two bounds.
type KeyRange struct{ From, To Bound }

// KeyRanges returns ranges, in order, that hold the keys of all rows that p accepts. It returns false if p has no say.
func (s *Source) KeyRanges(p predicate.Predicate) ([]KeyRange, bool) { return s.rangesIn(s.Key, p) }

func (s *Source) rangesIn(key []int, p predicate.Predicate) ([]KeyRange, bool) {
	prefixes := [][]types.Value{nil}
	for i, field := range key {
		domain := p.DomainOf(field)
		// Files tell the two zeros of a float apart, and SQL does not.
		if domain.IsEverything() || s.Schema.Fields[field].Type.IsFloat() {
			break
		}
		points, few := domain.Points(maxKeyRanges / max(len(prefixes), 1))
		// Intervals take fewer searches than the points in them, so points are listed only for the next column's sake.
		if !few || i+1 == len(key) || p.DomainOf(key[i+1]).IsEverything() {
			return rangesOf(prefixes, domain), true
		}
		if domain.Null {
			points = slices.Insert(points, 0, types.Value{})
		}
		var longer [][]types.Value
		for _, prefix := range prefixes {
			for _, point := range points {
				longer = append(longer, append(slices.Clip(prefix), point))
			}
		}
		prefixes = longer
	}
	var ranges []KeyRange
	for _, prefix := range prefixes {
		ranges = append(ranges, KeyRange{Bound{Key: prefix}, Bound{Key: prefix, After: true}})
	}
	return ranges, len(prefixes) != 1 || prefixes[0] != nil
}

// rangesOf returns the keys that start with one of prefixes and go on with a value of domain.
func rangesOf(prefixes [][]types.Value, domain predicate.Domain) []KeyRange {
	var all []KeyRange
	for _, prefix := range prefixes {
		with := func(v types.Value) []types.Value { return append(slices.Clip(prefix), v) }
		var ranges []KeyRange
		if domain.Null {
			ranges = append(ranges, KeyRange{Bound{Key: with(types.Value{})}, Bound{Key: with(types.Value{}), After: true}})
		}
		for start, end := range domain.Intervals() {
			r := KeyRange{Bound{Key: with(start), After: start.IsNull()}, Bound{Key: with(end)}}
			if end.IsNull() {
				r.To = Bound{Key: prefix, After: true}
			}
			ranges = append(ranges, r)
		}
		if len(ranges) > 1 && len(ranges)*len(prefixes) > maxKeyRanges {
			ranges = []KeyRange{{ranges[0].From, ranges[len(ranges)-1].To}}
		}
		all = append(all, ranges...)
	}
	return all
}

// Overlaps reports whether any of ranges may hold a key of f.
func (f *File) Overlaps(ranges []KeyRange) bool {
	return slices.ContainsFunc(ranges, func(r KeyRange) bool { return r.From.Precedes(f.Last) && !r.To.Precedes(f.First) })
}
