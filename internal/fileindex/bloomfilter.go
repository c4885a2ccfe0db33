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

// bit returns the position of a hash's i-th bit, counted from one.
func (f bloomFilter) bit(hash uint64, i int64) uint32 {
	combined := int32(hash) + int32(i)*int32(hash>>32)
	return uint32(max(combined, ^combined)) % uint32(min(8*len(f.bits), 1<<31))
}

func (f bloomFilter) test(hash uint64) bool {
	for i := range f.hashes {
		if bit := f.bit(hash, i+1); f.bits[bit/8]>>(bit%8)&1 == 0 {
			return false
		}
	}
	return true
}

func bloomBits(items int, falsePositives float64) float64 {
	ln2 := math.Log(2)
	return -float64(items) * math.Log(falsePositives) / (ln2 * ln2)
}

// newBloomFilter returns an empty filter of the size that Java chooses.
func newBloomFilter(items int, falsePositives float64) bloomFilter {
	size := int(bloomBits(items, falsePositives))/8 + 1
	return bloomFilter{bits: make([]byte, size), hashes: max(1, int64(math.Round(float64(8*size)/float64(items)*math.Ln2)))}
}

func (f bloomFilter) add(hash uint64) {
	for i := range f.hashes {
		bit := f.bit(hash, i+1)
		f.bits[bit/8] |= 1 << (bit % 8)
	}
}

// mix is Thomas Wang's hash, with the signed shifts that Paimon gives it.
func mix(n int64) uint64 {
	n = n<<21 - n - 1
	n = (n ^ n>>24) * 265
	n = (n ^ n>>14) * 21
	n ^= n >> 28
	return uint64(n + n<<31)
}
