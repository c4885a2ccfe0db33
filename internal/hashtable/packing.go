package hashtable

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// packing reads the integers of a key as the digits of one number.
type packing struct {
	axes []axis
	size uint64 // No key has this number: it stands for all that are out of bounds.
}

// axis is the values of one key column: count integers from low on.
type axis struct {
	low   int64
	count uint64
}

// fit measures the keys, and reports whether their numbers stay below limit.
func (k *packing) fit(keys *vector.Batch, p *Prober, limit uint64) bool {
	k.axes, k.size = k.axes[:0], 1
	for _, column := range keys.Columns {
		if column.Width > vector.Int64 || column.Nulls != nil || keys.Len == 0 {
			return false
		}
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		for from := 0; from < keys.Len; from += buildBatch {
			p.stored.View(column, from, min(from+buildBatch, keys.Len))
			least, most := vector.Bounds(vector.Values[int64](p.stored.As(vector.Int64, &p.scratch)))
			low, high = min(low, least), max(high, most)
		}
		if uint64(high-low) >= limit/k.size {
			return false
		}
		k.axes = append(k.axes, axis{low, uint64(high-low) + 1})
		k.size *= uint64(high-low) + 1
	}
	// A digit may be appended to the number that is out of bounds, which must not wrap.
	for _, later := range k.axes[min(1, len(k.axes)):] {
		if later.count >= math.MaxInt64/k.size {
			return false
		}
	}
	return k.size < limit
}

// pack returns each row's number.
func (k *packing) pack(p *Prober, keys []*vector.Vector, n int) []uint64 {
	p.packed = vector.Resize(p.packed, n)
	packed := p.packed
	clear(packed)
	for c, key := range keys {
		vector.AppendDigits(packed, vector.Values[int64](key.As(vector.Int64, &p.scratch)), k.axes[c].low, k.axes[c].count, k.size)
		for i, null := range key.Nulls {
			packed[i] = max(packed[i], k.size*uint64(vector.Bit(null)))
		}
		if key.Width == vector.Int128 {
			for i, wide := range vector.Values[types.Int128](key.Flat(&p.scratch)) {
				packed[i] = max(packed[i], k.size*uint64(vector.Bit(!wide.IsInt64())))
			}
		}
	}
	return packed
}
