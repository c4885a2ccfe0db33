package lsm

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// searchRatio is how many times larger a block must be for searching it to beat probing with all its keys.
const searchRatio = 4

// searcher cuts a large block down to the records that a few others may meet. It only holds scratch memory.
type searcher struct {
	wanted  []int64
	rows    []int32
	scratch vector.Vector
}

func hasPlainIntegers(b *block) bool {
	first := b.keys.Columns[0]
	return first.Width <= vector.Int64 && first.Nulls == nil
}

// aim takes the first key column of some blocks, or nothing unless that is integers.
func (s *searcher) aim(blocks []*block) {
	s.wanted = s.wanted[:0]
	for _, b := range blocks {
		if !hasPlainIntegers(b) {
			s.wanted = s.wanted[:0]
			return
		}
		s.wanted = append(s.wanted, vector.Values[int64](b.keys.Columns[0].As(vector.Int64, &s.scratch))...)
	}
	if len(blocks) > 1 {
		slices.Sort(s.wanted)
	}
}

// narrow leaves in b the records whose first key column is wanted, if that pays, and reports whether any are left.
func (s *searcher) narrow(ctx context.Context, b *block) (bool, error) {
	if len(s.wanted) == 0 || b.keys.Len < searchRatio*len(s.wanted) || !hasPlainIntegers(b) {
		return true, nil
	}
	keys, at := vector.Values[int64](b.keys.Columns[0].As(vector.Int64, &s.scratch)), 0
	s.rows = s.rows[:0]
	for _, key := range s.wanted {
		reach := 16
		for at+reach < len(keys) && keys[at+reach] < key {
			at, reach = at+reach, 2*reach
		}
		skipped, _ := slices.BinarySearch(keys[at:min(at+reach, len(keys))], key)
		for at += skipped; at < len(keys) && keys[at] == key; at++ {
			s.rows = append(s.rows, int32(at))
		}
	}
	if len(s.rows) == 0 {
		return false, nil
	}
	return true, b.loadKeys(ctx, b.window, s.rows)
}
