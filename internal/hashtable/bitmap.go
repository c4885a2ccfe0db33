package hashtable

import (
	"math/bits"

	"github.com/tarnlake/tarn/internal/vector"
)

// bitmapIndex has a bit for every integer key within the bounds of its columns. A key's number is the count of
// set bits before its own. Probing costs one load, and sorted probes walk the memory in order.
type bitmapIndex struct {
	*packing
	words []uint64
	ranks []int32 // The set bits before each word.
}

func maxBitmapBits(rows int) uint64 { return 64 * uint64(min(8*rows, rows+1<<20)+1024) }

// fill sets the bits of keys, and counts them.
func (b *bitmapIndex) fill(packing *packing, keys *vector.Batch, p *Prober) (count int) {
	b.packing = packing
	b.words, b.ranks = vector.Resize(b.words, int(b.size/64+1)), vector.Resize(b.ranks, int(b.size/64+1))
	clear(b.words)
	for from := 0; from < keys.Len; from += buildBatch {
		p.candidates.View(keys, from, min(from+buildBatch, keys.Len))
		for _, bit := range b.pack(p, p.candidates.Columns, p.candidates.Len) {
			b.words[bit>>6] |= 1 << (bit & 63)
		}
	}
	for i, word := range b.words {
		b.ranks[i] = int32(count)
		count += bits.OnesCount64(word)
	}
	return count
}

// number sets ids to the numbers of keys that are all present.
func (b *bitmapIndex) number(p *Prober, keys *vector.Batch, ids []int32) {
	for i, bit := range b.pack(p, keys.Columns, keys.Len) {
		ids[i] = b.rank(bit)
	}
}

func (b *bitmapIndex) rank(bit uint64) int32 {
	return b.ranks[bit>>6] + int32(bits.OnesCount64(b.words[bit>>6]&(1<<(bit&63)-1)))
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
