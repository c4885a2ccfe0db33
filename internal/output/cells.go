package output

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// cells is the text of one column of a batch. It belongs to one worker, and spells a dictionary's entries once
// instead of once per row.
type cells struct {
	style  *style
	typ    types.Type
	before string // Starts every cell: the separator, or JSON's key.

	text    []byte
	bounds  []int          // Entry i is text[bounds[i]:bounds[i+1]]. Entry 0 is NULL.
	entries []int32        // Of each row.
	ascii   bool           // In a table: each entry is as wide as it is long.
	memo    dictionaryMemo // Of the dictionary that text spells.
	scratch vector.Vector

	members []cells // Of a nested type.
	field   vector.Vector
	json    []byte
}

func newCells(s *style, columns []types.Field, before func(column int) string) []cells {
	all := make([]cells, len(columns))
	for i, column := range columns {
		all[i] = cells{style: s, typ: column.Type, before: before(i)}
	}
	return all
}

// at returns the text of a row of the vector last loaded.
func (c *cells) at(row int) []byte {
	entry := c.entries[row]
	return c.text[c.bounds[entry]:c.bounds[entry+1]]
}

func (c *cells) load(v *vector.Vector) {
	if use, known := c.memo.meet(v); use {
		if !known {
			c.spell(v.Dict, nil)
		}
		c.entries = vector.Resize(c.entries, v.Len)
		for i, code := range v.Codes() {
			c.entries[i] = code + 1
		}
	} else {
		c.spell(v, v.Nulls)
		c.entries = vector.Sequence(c.entries, 1, v.Len)
	}
	for i, null := range v.Nulls {
		c.entries[i] *= int32(vector.Bit(!null))
	}
}

// shortBytes is the length up to which [appendShort] is faster than append.
const shortBytes = 32

// appendShort is append, but may overwrite dst's spare capacity. Copying a fixed length takes no call and no branch
// on the length.
func appendShort(dst, src []byte) []byte {
	n := len(dst)
	if len(src) > shortBytes || cap(src) < shortBytes || cap(dst)-n < shortBytes {
		return append(dst, src...)
	}
	to, from := (*[shortBytes]byte)(dst[n:n+shortBytes]), (*[shortBytes]byte)(src[:shortBytes])
	*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(from[:]), [16]byte(from[16:])
	return dst[:n+len(src)]
}
