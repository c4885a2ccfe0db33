package fileindex

import (
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// searchBitSliced reads a bsi index. It has an optional part for the values from zero up, and one for those below:
//
//	| version | rows | flag, part | flag, part |
//	part: | version | least | greatest | rows with a value | slices | each slice |
//
// A row's code is its magnitude less the least one.
func searchBitSliced(r *reader, q query) *roaring.Bitmap {
	r.ahead = r.end - r.position
	if r.integer(1) != 1 || q.t.Class() != types.IntClass || r.size() != q.rows {
		return nil
	}
	found, withValue := roaring.New(), roaring.New()
	for _, negative := range []bool{false, true} {
		if !r.flag() {
			continue
		}
		if r.integer(1) != 1 {
			return nil
		}
		least, _, rows, count := r.integer(8), r.integer(8), r.nextBitmap(), r.size()
		if !r.check(count <= maxSlices) {
			return nil
		}
		bits := make([]*roaring.Bitmap, count)
		for i := range bits {
			bits[i] = r.nextBitmap()
		}
		found.Or(magnitudes(q.domain, negative, least).rowsOf(rows, bits))
		withValue.Or(rows)
	}
	return q.addNulls(found, withValue)
}

// magnitudes returns the codes that one part gives the values of a domain.
func magnitudes(domain predicate.Domain, negative bool, least int64) codeSet {
	codes, edges := codeSet{lowest: domain.Lowest}, slices.All(domain.Edges)
	if negative {
		codes.lowest, edges = domain.Lowest != (len(domain.Edges)%2 == 1), slices.Backward(domain.Edges)
	}
	for _, edge := range edges {
		magnitude := edge.Int
		if negative { // A value is below an edge exactly if its magnitude is at least 1 - edge.
			magnitude = types.Wide(1).Sub(magnitude)
		}
		switch code := magnitude.Sub(types.Wide(least)); {
		case code.Hi < 0:
			codes.flipAt(0)
		case code.Hi > 0:
			codes.flipAt(math.MaxUint64)
		default:
			codes.flipAt(code.Lo)
		}
	}
	return codes
}
