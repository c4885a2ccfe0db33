package fileindex

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// Going through an entry costs about as much as filtering rowsPerEntry rows. So an index is left alone if more than
// freeEntries are wanted and the rows would be quicker.
const (
	rowsPerEntry = 8
	freeEntries  = 1 << 16
)

// searchBitmap reads an index that has a bitmap for each value.
//
//	| version | rows | values | has NULL, where its rows are | entries | bitmaps |
//
// An entry is a value and where its rows are. Version 1 lists entries in no order. Version 2 sorts them into blocks:
//
//	| blocks | first value and offset of each | size of all | per block: entries, each entry |
func searchBitmap(r *reader, q query) *roaring.Bitmap {
	s := bitmapSearch{reader: r, query: q, version: r.integer(1)}
	if s.version != 1 && s.version != 2 || !hasValues(q.t) || r.size() != q.rows {
		return nil
	}
	// A domain that is open at both ends, such as that of <>, lacks few values.
	inverted := q.domain.Lowest && len(q.domain.Edges)%2 == 0
	if inverted {
		s.domain = q.domain.Others()
		s.domain.Null = !q.domain.Null
	}
	values := r.count(1 + 4)
	if r.flag() {
		s.entry(types.Value{})
	}
	switch {
	case s.version == 2 && s.readBlocks(values):
	case s.version == 1 && s.worthReading(values):
		s.readEntries(values)
	default:
		return nil
	}
	found := s.union()
	if inverted {
		found.Flip(0, uint64(q.rows))
	}
	return found
}

type bitmapSearch struct {
	*reader
	query
	version  int64
	loneRows []uint32
	bitmaps  []extent // From the first bitmap. A negative size is unknown.
}

func (s *bitmapSearch) worthReading(entries int64) bool {
	return entries <= max(freeEntries, s.rows/rowsPerEntry)
}

// entry reads where the rows of v are, and notes that if they are wanted.
func (s *bitmapSearch) entry(v types.Value) {
	e := extent{start: s.integer(4), size: -1}
	if s.version == 2 {
		e.size = s.integer(4)
	}
	switch {
	case !s.domain.Contains(v):
	case e.start < 0:
		s.loneRows = append(s.loneRows, uint32(-1-e.start))
	default:
		s.bitmaps = append(s.bitmaps, e)
	}
}

func (s *bitmapSearch) readEntries(n int64) {
	for ; n > 0 && s.err == nil; n-- {
		s.entry(s.value(s.t))
	}
}

// readBlocks reads the blocks that can hold a wanted value, unless they are too many, and moves on to the bitmaps.
func (s *bitmapSearch) readBlocks(values int64) bool {
	blocks := s.count(1 + 4)
	var wanted []int64
	var first types.Value
	var offset int64
	for i := int64(0); i <= blocks && s.err == nil; i++ {
		var next types.Value
		if i < blocks {
			next = s.value(s.t)
		}
		if i > 0 && s.domain.Test(predicate.Stats{Min: first, Max: next, NoNulls: true}) != predicate.None {
			wanted = append(wanted, offset)
		}
		first, offset = next, s.size() // The last is the size of all blocks.
	}
	if !s.worthReading(values * int64(len(wanted)) / max(blocks, 1)) {
		return false
	}
	start := s.position
	for _, block := range wanted {
		s.check(start+block >= s.position)
		s.position = start + block
		s.readEntries(s.count(1 + 4 + 4))
	}
	s.position = start + offset
	return true
}

// union reads the noted bitmaps in the order of the file, so that neighbours share a read.
func (s *bitmapSearch) union() *roaring.Bitmap {
	slices.SortFunc(s.bitmaps, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	slices.Sort(s.loneRows)
	parts, start := []*roaring.Bitmap{roaring.BitmapOf(s.loneRows...)}, s.position
	for _, e := range s.bitmaps {
		if !s.check(start+e.start >= s.position) {
			break
		}
		if s.position = start + e.start; e.size < 0 {
			e.size = s.end - s.position
		}
		parts = append(parts, s.bitmap(e.size))
	}
	return roaring.FastOr(parts...)
}
