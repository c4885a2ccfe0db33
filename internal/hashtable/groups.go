// Package hashtable numbers distinct keys, a batch at a time. Grouping, joins and the merge all build on it.
// NULL is a key like any other.
package hashtable

import (
	"math/bits"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// Groups numbers keys from 0 in the order that it first meets them.
//
// A slot holds the upper half of a key's hash and its number plus one. A key's home is the top bits of its hash,
// so the table grows without looking at the keys. A batch first takes equal hashes for equal keys, and then checks
// that a column at a time; the rare row that was wrong is settled alone.
type Groups struct {
	slots     []uint64
	shift     uint
	keys      []*vector.Vector
	count     int
	mostlyNew bool // Of the last batch.
	memo      codeMemo
	texts     []codedText // By column.
	witnesses witnesses
	hashable  []*vector.Vector
	work      workspace
}

// workspace is one goroutine's scratch memory for a batch.
type workspace struct {
	hasher          vector.Hasher
	matcher         vector.Matcher
	ids, rows, open []int32
	unequal         []bool
	warmed          uint64
	stored, scratch vector.Vector
}

const (
	tagMask     = 0xFFFFFFFF << 32
	minSlots    = 64
	cachedSlots = 1 << 16
)

// Len returns the number of keys.
func (g *Groups) Len() int { return g.count }

// Keys returns the keys by number. They are valid until the next change.
func (g *Groups) Keys() []*vector.Vector { return g.keys }

// Size returns the bytes that g holds.
func (g *Groups) Size() int64 {
	size := int64(8*cap(g.slots) + 4*cap(g.memo.ids) + 8*cap(g.witnesses.words))
	for i := range g.texts {
		size += g.texts[i].entries.Size()
	}
	for _, key := range g.keys {
		size += key.Size()
	}
	return size
}

// Reset forgets all keys and keeps the memory.
func (g *Groups) Reset() {
	clear(g.slots)
	g.witnesses.words = g.witnesses.words[:0]
	for _, key := range g.keys {
		key.Reset(key.Width, 0)
	}
	g.count, g.memo.dictionaries = 0, g.memo.dictionaries[:0]
}

// Intern returns the number of each of n rows' keys, adding those that are new. It is valid until the next call.
func (g *Groups) Intern(keys []*vector.Vector, n int) []int32 {
	if ids, ok := g.memo.intern(g, keys, n); ok {
		return ids
	}
	return g.internByHash(keys, n)
}

// Append gives each of n rows a new number, without looking for equal keys, and returns the first.
// Until the next Reset, only Append may add keys.
func (g *Groups) Append(keys []*vector.Vector, n int) (first int) {
	if g.keys == nil {
		g.keys = vector.NewVectors(len(keys))
	}
	for c, key := range keys {
		g.keys[c].Append(key, &g.work.scratch)
	}
	g.count += n
	return g.count - n
}

func (g *Groups) internByHash(keys []*vector.Vector, n int) []int32 {
	if g.keys == nil {
		g.keys = vector.NewVectors(len(keys))
	}
	g.reserve(g.count + n)
	w := &g.work
	hashes := g.hash(keys, n)
	slots, mask, unsettled := g.slots, uint64(len(g.slots)-1), g.lookAhead(hashes)
	w.rows = w.rows[:0]
	for _, i := range unsettled {
		hash := hashes[i]
		at := hash >> (g.shift & 63)
		for slots[at] != 0 && (slots[at]^hash)&tagMask != 0 {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			g.count++
			slots[at] = hash&tagMask | uint64(g.count)
			w.rows = append(w.rows, i)
		}
		w.ids[i] = int32(uint32(slots[at]) - 1)
	}
	g.store(keys, w.rows)
	g.mostlyNew = 2*len(w.rows) > n
	if len(w.rows) == n || !g.markUnequal(keys) {
		return w.ids
	}
	for i, unequal := range w.unequal {
		if !unequal {
			continue
		}
		at := g.seek(keys, i, hashes[i])
		if slots[at] == 0 {
			g.count++
			slots[at] = hashes[i]&tagMask | uint64(g.count)
			g.store(keys, []int32{int32(i)})
		}
		w.ids[i] = int32(uint32(slots[at]) - 1)
	}
	return w.ids
}

// lookAhead numbers the rows whose hashes are in the table, if it expects many, and returns the others.
func (g *Groups) lookAhead(hashes []uint64) []int32 {
	w := &g.work
	if w.ids, w.open = vector.Resize(w.ids, len(hashes)), vector.Resize(w.open, len(hashes)); g.mostlyNew {
		g.warm(w, hashes)
		return vector.Sequence(w.open, 0, len(hashes))
	}
	probeSlots(g.slots, g.shift, 1<<32-1, hashes, w.ids, w.open)
	return vector.SelectInterval(w.open, w.ids, -1, 1)
}

// warm loads the home slots of a large table. Without branches between them, many loads wait for memory at once.
func (g *Groups) warm(w *workspace, hashes []uint64) {
	if len(g.slots) <= cachedSlots {
		return
	}
	slots, shift, all := g.slots, g.shift&63, uint64(0)
	for _, hash := range hashes {
		all |= slots[hash>>shift]
	}
	w.warmed = all
}

func (g *Groups) store(keys []*vector.Vector, rows []int32) {
	if len(rows) == 0 {
		return
	}
	for c, key := range keys {
		if len(rows) < key.Len {
			g.work.stored.Take(key, rows)
			key = &g.work.stored
		}
		g.keys[c].Append(key, &g.work.scratch)
	}
}

// seek returns the slot that holds a row's key, or the empty one where it belongs.
func (g *Groups) seek(keys []*vector.Vector, row int, hash uint64) uint64 {
	for at := hash >> g.shift; ; at = (at + 1) & uint64(len(g.slots)-1) {
		slot := g.slots[at]
		if slot == 0 || (slot^hash)&tagMask == 0 && vector.CompareRows(keys, row, g.keys, int(uint32(slot)-1)) == 0 {
			return at
		}
	}
}

func (g *Groups) markUnequal(keys []*vector.Vector) bool {
	w := &g.work
	if g.mostlyNew || !g.witnesses.arrange(keys) {
		return w.markUnequal(keys, g.keys, w.ids)
	}
	w.unequal = vector.Resize(w.unequal, len(w.ids))
	clear(w.unequal)
	g.witnesses.markUnequal(w, keys, g.keys, w.ids, w.rows)
	return slices.Contains(w.unequal, true)
}

// markUnequal flags the rows that differ from the stored key with their id, and reports whether there are any.
func (w *workspace) markUnequal(keys, stored []*vector.Vector, ids []int32) bool {
	w.unequal = vector.Resize(w.unequal, len(ids))
	clear(w.unequal)
	for c, key := range keys {
		w.markColumn(w.unequal, key, stored[c], ids)
	}
	return slices.Contains(w.unequal, true)
}

func (w *workspace) markColumn(unequal []bool, key, stored *vector.Vector, ids []int32) {
	w.stored.Take(stored, ids)
	w.matcher.MarkUnequal(unequal, key, &w.stored)
}

// reserve keeps the table at most half full.
func (g *Groups) reserve(keys int) {
	if len(g.slots) > 2*keys {
		return
	}
	old, size := g.slots, bits.Len(uint(max(2*keys, minSlots)))
	g.slots, g.shift = make([]uint64, 1<<size), uint(64-size)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> g.shift
		for g.slots[at] != 0 {
			at = (at + 1) & (1<<size - 1)
		}
		g.slots[at] = slot
	}
}
