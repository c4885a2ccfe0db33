// Package rowset describes which rows of a file are still wanted. Rows are counted from 0 through the whole file.
package rowset

import (
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"
)

// Range is the rows from From up to To.
type Range struct{ From, To int64 }

// Len returns the number of rows in r.
func (r Range) Len() int64 { return r.To - r.From }

// Set is ranges in order, none empty and no two touching. Every step of pruning narrows one.
type Set []Range

// Of returns the rows from up to to.
func Of(from, to int64) Set { return Set{}.Add(Range{from, to}) }

// FromBitmap returns a set that holds the bitmap's rows, and any gap between them of at most maxGap rows.
func FromBitmap(bitmap *roaring.Bitmap, maxGap int64) Set {
	var set Set
	bitmap.Iterate(func(position uint32) bool {
		row := int64(position)
		if last := len(set) - 1; last >= 0 && row-set[last].To <= maxGap {
			set[last].To = row + 1
		} else {
			set = append(set, Range{row, row + 1})
		}
		return true
	})
	return set
}

// Add appends a range that starts no earlier than the last one. It may change s's memory.
func (s Set) Add(r Range) Set {
	last := len(s) - 1
	switch {
	case r.Len() <= 0:
	case last >= 0 && r.From <= s[last].To:
		s[last].To = max(s[last].To, r.To)
	default:
		s = append(s, r)
	}
	return s
}

// Len returns the number of rows in s.
func (s Set) Len() int64 {
	var n int64
	for _, r := range s {
		n += r.Len()
	}
	return n
}

// Span returns the rows from the first of s, which must not be empty, to its last.
func (s Set) Span() Range { return Range{s[0].From, s[len(s)-1].To} }

// Covers reports whether s has all rows of r.
func (s Set) Covers(r Range) bool {
	rest := s.From(r.From)
	return len(rest) > 0 && rest[0].From <= r.From && r.To <= rest[0].To
}

// From returns the ranges of s that end after row.
func (s Set) From(row int64) Set {
	return s[sort.Search(len(s), func(i int) bool { return s[i].To > row }):]
}

// Overlaps reports whether s has a row in r.
func (s Set) Overlaps(r Range) bool {
	rest := s.From(r.From)
	return len(rest) > 0 && rest[0].From < r.To
}

// Clip returns the rows of s that are in r.
func (s Set) Clip(r Range) Set { return s.From(r.From).Intersect(Set{r}) }

// Intersect returns the rows in both sets.
func (s Set) Intersect(t Set) Set {
	var both Set
	for len(s) > 0 && len(t) > 0 {
		both = both.Add(Range{max(s[0].From, t[0].From), min(s[0].To, t[0].To)})
		if s[0].To < t[0].To {
			s = s[1:]
		} else {
			t = t[1:]
		}
	}
	return both
}

// Union returns the rows in either set.
func (s Set) Union(t Set) Set {
	var either Set
	for len(s) > 0 || len(t) > 0 {
		if len(s) == 0 || len(t) > 0 && t[0].From < s[0].From {
			s, t = t, s
		}
		either, s = either.Add(s[0]), s[1:]
	}
	return either
}

// Offsets appends the rows of s that are in window, counted from its start.
func (s Set) Offsets(rows []int32, window Range) []int32 {
	rows = slices.Grow(rows, int(window.Len()))
	for _, r := range s.From(window.From) {
		if r.From >= window.To {
			break
		}
		for row := max(r.From, window.From); row < min(r.To, window.To); row++ {
			rows = append(rows, int32(row-window.From))
		}
	}
	return rows
}
