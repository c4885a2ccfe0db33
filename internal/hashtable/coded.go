package hashtable

import (
	"github.com/tarnlake/tarn/internal/vector"
)

// codedText spares a key column of strings the hashing and comparing of each row, while its rows are codes into a
// dictionary that lasts.
type codedText struct {
	dictionary uint64
	rows       int           // That came with the dictionary.
	entries    vector.Vector // Their hashes, once enough rows have come to pay for those.
	words      vector.Vector

	// witnesses has for each key a code whose entry is known to equal it, plus base. Those of earlier dictionaries
	// are below base.
	witnesses []int64
	base, end int64
}

// lasts reports whether the entries of the last batch's dictionary are hashed.
func (c *codedText) lasts() bool { return c.entries.Len > 0 }

// hashable returns integers that stand for strings in a hash.
func (c *codedText) hashable(key *vector.Vector, hasher *vector.Hasher) *vector.Vector {
	if key.Dict == nil || key.Dict.ID == 0 {
		c.dictionary, c.entries.Len = 0, 0
	} else if key.Dict.ID != c.dictionary {
		c.dictionary, c.entries.Len, c.rows = key.Dict.ID, 0, 0
		c.base, c.end = c.end+1, c.end+int64(key.Dict.Len)+1
	}
	if c.rows += key.Len; c.dictionary != 0 && !c.lasts() && c.rows >= key.Dict.Len/2 {
		c.entries.Reset(vector.Int64, key.Dict.Len)
		for from := 0; from < key.Dict.Len; from += buildBatch {
			c.words.View(key.Dict, from, min(from+buildBatch, key.Dict.Len))
			c.words.Nulls = nil
			copy(vector.Cast[uint64](c.entries.Data())[from:], hasher.Hash([]*vector.Vector{&c.words}, c.words.Len))
		}
	}
	if c.lasts() {
		c.words.Take(&c.entries, key.Codes())
	} else {
		c.words.Reset(vector.Int64, key.Len)
		copy(vector.Cast[uint64](c.words.Data()), hasher.Hash([]*vector.Vector{key}, key.Len))
	}
	c.words.Nulls = key.Nulls
	return &c.words
}

// markUnequal flags the rows that differ from the stored key with their id.
func (c *codedText) markUnequal(w *workspace, key, stored *vector.Vector, ids []int32) {
	if missing := stored.Len - len(c.witnesses); missing > 0 {
		c.witnesses = append(c.witnesses, make([]int64, missing)...)
	}
	// NULL has the code after the last entry's.
	w.open = vector.Resize(w.open, len(ids))
	codes, open, n := combine(&w.codes, []*vector.Vector{key}, len(ids)), w.open, 0
	for i, id := range ids {
		open[n] = int32(i)
		n += vector.Bit(c.witnesses[id] != c.base+int64(codes[i]))
	}
	if open = open[:n]; n == 0 {
		return
	}
	w.openIDs, w.openUnequal = vector.Resize(w.openIDs, n), vector.Resize(w.openUnequal, n)
	vector.Gather(w.openIDs, ids, open)
	clear(w.openUnequal)
	w.scratch.Take(key, open)
	w.stored.Take(stored, w.openIDs)
	w.matcher.MarkUnequal(w.openUnequal, &w.scratch, &w.stored)
	for i, row := range open {
		if w.openUnequal[i] {
			w.unequal[row] = true
		} else {
			c.witnesses[ids[row]] = c.base + int64(codes[row])
		}
	}
}

func (c *codedText) size() int64 { return c.entries.Size() + 8*int64(cap(c.witnesses)) }

// hash hashes the rows of keys.
func (g *Groups) hash(keys []*vector.Vector, n int) []uint64 {
	if g.texts == nil {
		g.texts = make([]codedText, len(keys))
	}
	g.hashable = append(g.hashable[:0], keys...)
	for c, key := range keys {
		if key.Width == vector.Bytes {
			g.hashable[c] = g.texts[c].hashable(key, &g.work.hasher)
		}
	}
	return g.work.hasher.Hash(g.hashable, n)
}
