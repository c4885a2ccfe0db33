package hashtable

import (
	"math"
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// bitmapIndex has a bit for every integer key within the bounds of its columns. A key's number is the count of
// set bits before its own. Probing costs one load, and sorted probes walk the memory in order.
type bitmapIndex struct {
	axes  []axis
	size  uint64 // The bit at size is never set: it stands for all keys out of bounds.
	words []uint64
	ranks []int32 // The set bits before each word.
}

// axis is the values of one key column: count integers from low on.
type axis struct {
	low   int64
	count uint64
}

// fit measures the keys, and reports whether a bitmap would be small enough.
func (b *bitmapIndex) fit(keys *vector.Batch, p *Prober) bool {
	limit := 64 * uint64(min(8*keys.Len, keys.Len+1<<20)+1024)
	b.axes, b.size = b.axes[:0], 1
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
		if uint64(high-low) >= limit/b.size {
			return false
		}
		b.axes = append(b.axes, axis{low, uint64(high-low) + 1})
		b.size *= uint64(high-low) + 1
	}
	return true
}

func (b *bitmapIndex) build(keys *vector.Batch, ids []int32, p *Prober) int {
	b.words, b.ranks = vector.Resize(b.words, int(b.size/64+1)), vector.Resize(b.ranks, int(b.size/64+1))
	clear(b.words)
	eachPiece(keys, p, func(piece *vector.Batch, _ int) {
		for _, bit := range b.pack(p, piece.Columns, piece.Len) {
			b.words[bit>>6] |= 1 << (bit & 63)
		}
	})
	count := 0
	for i, word := range b.words {
		b.ranks[i] = int32(count)
		count += bits.OnesCount64(word)
	}
	eachPiece(keys, p, func(piece *vector.Batch, from int) {
		for i, bit := range b.pack(p, piece.Columns, piece.Len) {
			ids[from+i] = b.rank(bit)
		}
	})
	return count
}

func (b *bitmapIndex) rank(bit uint64) int32 {
	return b.ranks[bit>>6] + int32(bits.OnesCount64(b.words[bit>>6]&(1<<(bit&63)-1)))
}

// pack returns each row's bit.
func (b *bitmapIndex) pack(p *Prober, keys []*vector.Vector, n int) []uint64 {
	p.packed = vector.Resize(p.packed, n)
	packed := p.packed
	clear(packed)
	for c, key := range keys {
		vector.AppendDigits(packed, vector.Values[int64](key.As(vector.Int64, &p.scratch)), b.axes[c].low, b.axes[c].count, b.size)
		for i, null := range key.Nulls {
			packed[i] = max(packed[i], b.size*uint64(vector.Bit(null)))
		}
		if key.Width == vector.Int128 {
			for i, wide := range vector.Values[types.Int128](key.Flat(&p.scratch)) {
				packed[i] = max(packed[i], b.size*uint64(vector.Bit(!wide.IsInt64())))
			}
		}
	}
	return packed
}

func (b *bitmapIndex) selectPresent(p *Prober, keys []*vector.Vector, n int) []int32 {
	p.rows = vector.Resize(p.rows, n)
	rows, words, found := p.rows, b.words, 0
	for i, bit := range b.pack(p, keys, n) {
		rows[found] = int32(i)
		found += int(words[bit>>6] >> (bit & 63) & 1)
	}
	return rows[:found]
}

func (b *bitmapIndex) find(p *Prober, keys []*vector.Vector, n int) (rows, ids []int32) {
	p.rows, p.ids = vector.Resize(p.rows, n), vector.Resize(p.ids, n)
	var found int
	if key := keys[0]; len(keys) == 1 && key.Nulls == nil && key.Width <= vector.Int64 {
		found = findBits(b, p.rows, p.ids, vector.Values[int64](key.As(vector.Int64, &p.scratch)), b.axes[0].low)
	} else {
		found = findBits(b, p.rows, p.ids, b.pack(p, keys, n), 0)
	}
	return p.rows[:found], p.ids[:found]
}

// findBits lists the values whose distance from low is a set bit, and their numbers. It returns how many there are.
func findBits[T int64 | uint64](b *bitmapIndex, rows, ids []int32, values []T, low T) (found int) {
	words, size := b.words, b.size
	ranks, ids := b.ranks[:len(words)], ids[:len(rows)]
	for i, value := range values {
		bit := min(uint64(value-low), size)
		upTo := words[bit>>6] << (^bit & 63)
		rows[found], ids[found] = int32(i), ranks[bit>>6]+int32(bits.OnesCount64(upTo))-1
		found += int(upTo >> 63)
	}
	return found
}
