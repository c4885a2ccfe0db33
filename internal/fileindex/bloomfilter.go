package fileindex

import (
	"math"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cespare/xxhash/v2"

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
	filter := bloomFilter{hashes: r.size()}
	if filter.bits = r.bytes(r.end - r.position); !r.check(len(filter.bits) > 0 && filter.hashes <= maxHashes) {
		return nil
	}
	for _, v := range points {
		if filter.mayHold(v, q.t) {
			return nil
		}
	}
	return roaring.New()
}

type bloomFilter struct {
	hashes int64
	bits   []byte
}

func (f bloomFilter) mayHold(v types.Value, t types.Type) bool {
	switch {
	case v.Class == types.BytesClass:
		return f.test(xxhash.Sum64String(v.Str))
	case v.Class == types.IntClass:
		return f.test(mix(v.Int64()))
	case v.Float() == 0:
		return f.test(mix(0)) || f.test(mix(types.JavaFloatBits(math.Copysign(0, -1), t)))
	default:
		return f.test(mix(types.JavaFloatBits(v.Float(), t)))
	}
}

func (f bloomFilter) test(hash uint64) bool {
	combined := int32(hash)
	for range f.hashes {
		combined += int32(hash >> 32)
		bit := int(max(combined, ^combined)) % (8 * len(f.bits))
		if f.bits[bit/8]>>(bit%8)&1 == 0 {
			return false
		}
	}
	return true
}

// mix is Thomas Wang's hash, with the signed shifts that Paimon gives it.
func mix(n int64) uint64 {
	n = n<<21 - n - 1
	n = (n ^ n>>24) * 265
	n = (n ^ n>>14) * 21
	n ^= n >> 28
	return uint64(n + n<<31)
}
