package fileindex

import (
	"math"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cespare/xxhash/v2"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/types"
)

const (
	// maxHashes is above what the smallest false-positive rate that a double can hold calls for.
	maxHashes = 2048
	// maxRunPoints is how many values of ranges are probed one by one.
	maxRunPoints = 1024
)

// searchBloomFilter can only rule out the whole file.
//
//	| hashes per value | bits |
func searchBloomFilter(r *reader, q query) *roaring.Bitmap {
	if q.domain.Null || q.t.Kind == types.Boolean || q.t.Kind == types.Decimal {
		return nil
	}
	points, ok := q.domain.Points(len(q.domain.Edges) + maxRunPoints)
	if !ok {
		return nil
	}
	r.ahead = r.end - r.position
	filter := bloomFilter{format.Bloom{Hashes: r.size()}}
	if filter.Bits = r.bytes(r.end - r.position); !r.check(len(filter.Bits) > 0 && filter.Hashes <= maxHashes) {
		return nil
	}
	for _, v := range points {
		if filter.mayHold(v, q.t) {
			return nil
		}
	}
	return roaring.New()
}

type bloomFilter struct{ format.Bloom }

func (f bloomFilter) mayHold(v types.Value, t types.Type) bool {
	switch {
	case v.Class == types.BytesClass:
		return f.Test(xxhash.Sum64String(v.Str))
	case v.Class == types.IntClass:
		return f.Test(format.BloomHash(v.Int64()))
	case v.Float() == 0:
		return f.Test(format.BloomHash(0)) || f.Test(format.BloomHash(types.JavaFloatBits(math.Copysign(0, -1), t)))
	default:
		return f.Test(format.BloomHash(types.JavaFloatBits(v.Float(), t)))
	}
}

func bloomBits(items int, falsePositives float64) float64 {
	ln2 := math.Log(2)
	return -float64(items) * math.Log(falsePositives) / (ln2 * ln2)
}

// newBloomFilter returns an empty filter of the size that Java chooses.
func newBloomFilter(items int, falsePositives float64) bloomFilter {
	size := int(bloomBits(items, falsePositives))/8 + 1
	return bloomFilter{format.Bloom{Bits: make([]byte, size), Hashes: max(1, int64(math.Round(float64(8*size)/float64(items)*math.Ln2)))}}
}
