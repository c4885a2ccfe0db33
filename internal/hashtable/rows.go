package hashtable

import (
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/vector"
)

// rowTable is a hash table of rows that are stored elsewhere. Goroutines fill it together.
//
// A slot holds the top bits of a key's hash, and below them the number plus one of a row with that key. The hash of a
// packed key loses nothing, so finding one takes a single load. Other keys are compared afterwards, a column at a time.
type rowTable struct {
	slots   []uint64
	shift   uint
	rowBits uint
	keys    []*vector.Vector
	packing *packing // Nil if the keys are not packed.
	seed    uint64
}

func rowBits(rows int) uint { return uint(bits.Len(uint(rows))) }

func (t *rowTable) reset(keys *vector.Batch) {
	size := bits.Len(uint(max(keys.Len+keys.Len/2, minSlots)))
	if cap(t.slots) < 1<<size {
		t.slots = make([]uint64, 1<<size)
	} else {
		t.slots = t.slots[:1<<size]
		clear(t.slots)
	}
	t.shift, t.rowBits, t.seed = uint(64-size), rowBits(keys.Len), rand.Uint64()
	t.keys, t.packing = append(t.keys[:0], keys.Columns...), nil
}

func (t *rowTable) rowMask() uint64 { return 1<<t.rowBits - 1 }

// tags returns the hashes of n rows, without the bits that a slot keeps for a row.
func (t *rowTable) tags(p *Prober, keys []*vector.Vector, n int) []uint64 {
	mask := ^t.rowMask()
	if t.packing == nil {
		hashes := p.hasher.Hash(keys, n)
		for i := range hashes {
			hashes[i] &= mask
		}
		return hashes
	}
	// Each step can be undone, so different keys get different tags.
	tags, seed, shift := t.packing.pack(p, keys, n), t.seed, t.rowBits&63
	for i, key := range tags {
		tag := ((key ^ seed) << shift) * 0x9E3779B97F4A7C15
		tags[i] = (tag ^ tag>>32&mask) * 0xD6E8FEB86659FD93
	}
	return tags
}

// insert adds the rows from first on, sets for each the row that stands for its key, and counts the new keys.
func (t *rowTable) insert(p *Prober, piece *vector.Batch, first int, rows []int32) (added int) {
	tags, slots, rowMask := t.tags(p, piece.Columns, piece.Len), t.slots, t.rowMask()
	var warmed uint64
	for _, tag := range tags {
		warmed |= atomic.LoadUint64(&slots[tag>>(t.shift&63)])
	}
	p.warmed = warmed
	for i, tag := range tags {
		own, at := tag|uint64(first+i+1), tag>>(t.shift&63)
		slot := claim(&slots[at], own)
		for slot^tag > rowMask {
			at = (at + 1) & uint64(len(slots)-1)
			slot = claim(&slots[at], own)
		}
		rows[i] = int32(slot&rowMask) - 1
		added += vector.Bit(slot == own)
	}
	if t.packing != nil || added == piece.Len || !p.markUnequal(piece.Columns, t.keys, rows) {
		return added
	}
	for i, unequal := range p.unequal {
		if unequal {
			rows[i] = t.seek(piece.Columns, i, tags[i], tags[i]|uint64(first+i+1))
			added += vector.Bit(int(rows[i]) == first+i)
		}
	}
	return added
}

// claim fills a slot if it is empty, and returns what it holds.
func claim(slot *uint64, own uint64) uint64 {
	if atomic.LoadUint64(slot) == 0 && own != 0 {
		atomic.CompareAndSwapUint64(slot, 0, own)
	}
	return atomic.LoadUint64(slot)
}

// seek returns the row that stands for a key, or -1. Unless own is zero, it adds a key that is missing.
func (t *rowTable) seek(keys []*vector.Vector, row int, tag, own uint64) int32 {
	for at := tag >> t.shift; ; at = (at + 1) & uint64(len(t.slots)-1) {
		slot := claim(&t.slots[at], own)
		stored := int(slot&t.rowMask()) - 1
		if slot == 0 || slot^tag <= t.rowMask() && vector.CompareRows(keys, row, t.keys, stored) == 0 {
			return int32(stored)
		}
	}
}

// find returns the rows whose keys are present, and the rows that stand for those.
func (t *rowTable) find(p *Prober, keys []*vector.Vector, n int) (rows, stored []int32) {
	tags := t.tags(p, keys, n)
	p.rows, p.ids = vector.Resize(p.rows, n), vector.Resize(p.ids, n)
	probeSlots(t.slots, t.shift, t.rowMask(), tags, p.ids, p.rows)
	rows, stored = keepFound(p.rows, p.ids)
	if t.packing != nil || len(rows) == 0 {
		return rows, stored
	}
	candidates := keys
	if len(rows) < n {
		p.candidates.Take(&vector.Batch{Columns: keys, Len: n}, rows)
		candidates = p.candidates.Columns
	}
	if !p.markUnequal(candidates, t.keys, stored) {
		return rows, stored
	}
	found := 0
	for i, row := range rows {
		if rows[found], stored[found] = row, stored[i]; p.unequal[i] {
			stored[found] = t.seek(keys, int(row), tags[row], 0)
		}
		found += vector.Bit(stored[found] >= 0)
	}
	return rows[:found], stored[:found]
}

// probeSlots sets ids to the number in the first slot that has each tag, or to -1. It takes a step for all rows at a
// time, without branches, so that many loads wait for memory at once. open is scratch memory as long as tags.
func probeSlots(slots []uint64, shift uint, idMask uint64, tags []uint64, ids, open []int32) {
	n, mask := 0, uint64(len(slots)-1)
	ids = ids[:len(tags)]
	for i, tag := range tags {
		ids[i], open[i] = peek(slots[tag>>(shift&63)], tag, idMask)
	}
	for i, more := range open[:len(tags)] {
		open[n] = int32(i)
		n += int(more)
	}
	for step := uint64(1); n > 0; step++ {
		rows := open[:n]
		n = 0
		for _, i := range rows {
			id, more := peek(slots[(tags[i]>>(shift&63)+step)&mask], tags[i], idMask)
			ids[i], open[n] = id, i
			n += int(more)
		}
	}
}

// peek returns the number in a slot, and 1 if the slot is another tag's.
func peek(slot, tag, idMask uint64) (id, more int32) {
	return int32(slot&idMask) - 1, int32(vector.Bit(slot != 0) & vector.Bit(slot^tag > idMask))
}

// keepFound lists the rows whose id is not negative, and moves those ids to the front.
func keepFound(rows, ids []int32) (_, _ []int32) {
	found := 0
	for i, id := range ids {
		rows[found], ids[found] = int32(i), id
		found += int(^uint32(id) >> 31)
	}
	return rows[:found], ids[:found]
}
