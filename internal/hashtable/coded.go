package hashtable

import (
	"github.com/tarnlake/tarn/internal/vector"
)

// codedText spares a key column of strings the hashing of each row, while its rows are codes into a
// dictionary that lasts.
type codedText struct {
	dictionary uint64
	rows       int           // That came with the dictionary.
	entries    vector.Vector // Their hashes, once enough rows have come to pay for those.
	words      vector.Vector
}

// lasts reports whether the entries of the last batch's dictionary are hashed.
func (c *codedText) lasts() bool { return c.entries.Len > 0 }

// hashable returns integers that stand for strings in a hash.
func (c *codedText) hashable(key *vector.Vector, hasher *vector.Hasher) *vector.Vector {
	if key.Dict == nil || key.Dict.ID == 0 {
		c.dictionary, c.entries.Len = 0, 0
	} else if key.Dict.ID != c.dictionary {
		c.dictionary, c.entries.Len, c.rows = key.Dict.ID, 0, 0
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
