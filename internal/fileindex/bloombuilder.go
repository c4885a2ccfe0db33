package fileindex

import (
	"github.com/cespare/xxhash/v2"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/vector"
)

// Without the option items, Java sizes every filter for a million values, which can be far more than the file itself.
// A file of few values gets a filter fitted to them instead, and a stricter one, since Java's would be nearly empty.
const (
	defaultBloomItems = 1_000_000
	minFittedItems    = 256
	maxFittedItems    = 128 << 10
	fittedStrictness  = 1000 // Divides the rate of false positives.
)

// bloomBuilder keeps the values' hashes until it knows how large the filter must be.
type bloomBuilder struct {
	spec
	filter  bloomFilter
	pending []uint64
}

func (b *bloomBuilder) add(keys, scratch *vector.Vector) {
	if keys = keys.Flat(scratch); keys.Width == vector.Bytes {
		for _, span := range vector.Values[vector.Span](keys) {
			b.pending = append(b.pending, xxhash.Sum64(span.In(keys.Heap)))
		}
	} else {
		for _, n := range vector.Values[int64](keys) {
			b.pending = append(b.pending, format.BloomHash(n))
		}
	}
	if !b.fitted || len(b.pending) > maxFittedItems {
		b.fitted = false
		b.flush()
	}
}

// flush moves the pending hashes into the filter, whose size is settled by the first call.
func (b *bloomBuilder) flush() {
	switch {
	case b.filter.Bits != nil:
	case b.fitted:
		rate := max(b.falsePositives/fittedStrictness, 1e-100)
		b.filter = newBloomFilter(max(len(b.pending), minFittedItems), rate)
	default:
		b.filter = newBloomFilter(b.items, b.falsePositives)
	}
	for _, hash := range b.pending {
		b.filter.Add(hash)
	}
	if b.pending = b.pending[:0]; cap(b.pending) > maxFittedItems {
		b.pending = nil
	}
}

func (b *bloomBuilder) size() int64 { return int64(len(b.filter.Bits) + 8*cap(b.pending)) }

func (b *bloomBuilder) encode() []byte {
	b.flush()
	return append(appendInts(nil, int(b.filter.Hashes)), b.filter.Bits...)
}
