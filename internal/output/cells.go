package output

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// style is how a text format spells values.
type style struct {
	null       string
	appendText func(dst, text []byte) []byte
	json       bool // What JSON has no literal for is quoted, and binary is base64 instead of hexadecimal.
	zone       *time.Location
}

// maxRememberedBytes bounds the text of a dictionary that a worker keeps for one column.
const maxRememberedBytes = 1 << 20

// cells is the text of one column of a batch. It belongs to one worker, and spells a dictionary's entries once
// instead of once per row.
type cells struct {
	style  *style
	typ    types.Type
	before string // Starts every cell: the separator, or JSON's key.

	text    []byte
	bounds  []int   // Entry i is text[bounds[i]:bounds[i+1]]. Entry 0 is NULL.
	entries []int32 // Of each row.
	dictID  uint64  // The frozen dictionary that text spells, if any.
	seenID  uint64  // The dictionary of the last batch,
	seen    int     // and the rows met with it: it is spelt only once they pay for that.
	scratch vector.Vector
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
	if v.Dict != nil && c.loadDictionary(v) {
		c.entries = vector.Resize(c.entries, v.Len)
		for i, code := range v.Codes() {
			c.entries[i] = code + 1
		}
	} else {
		c.dictID = 0
		c.spell(v, v.Nulls)
		c.entries = vector.Sequence(c.entries, 1, v.Len)
	}
	for i, null := range v.Nulls {
		c.entries[i] *= int32(vector.Bit(!null))
	}
}

func (c *cells) loadDictionary(v *vector.Vector) bool {
	dict := v.Dict
	if dict.ID != 0 && dict.ID == c.dictID {
		return true
	}
	if dict.ID == 0 || dict.ID != c.seenID {
		c.seenID, c.seen = dict.ID, 0
	}
	if c.seen += v.Len; c.seen < dict.Len || dict.Len > v.Len && len(dict.Heap)+8*dict.Len > maxRememberedBytes {
		return false
	}
	c.dictID = dict.ID
	c.spell(dict, nil)
	return true
}

// spell makes entry i+1 the text of row i, and leaves it empty where nulls says so.
func (c *cells) spell(v *vector.Vector, nulls []bool) {
	width := v.Width
	if width < vector.Int64 {
		width = vector.Int64
	}
	v = v.As(width, &c.scratch)
	c.text = append(append(c.text[:0], c.before...), c.style.null...)
	c.bounds = append(c.bounds[:0], 0, len(c.text))
	switch {
	case width == vector.Bytes && c.typ.IsString():
		spellEach(c, vector.Values[vector.Span](v), nulls, func(dst []byte, span vector.Span) []byte {
			return c.style.appendText(dst, span.In(v.Heap))
		})
	case width == vector.Bytes:
		spellEach(c, vector.Values[vector.Span](v), nulls, func(dst []byte, span vector.Span) []byte {
			return c.appendBinary(dst, span.In(v.Heap))
		})
	case width == vector.Float64:
		spellEach(c, vector.Values[float64](v), nulls, c.appendFloat)
	case width == vector.Int128:
		spellEach(c, vector.Values[types.Int128](v), nulls, c.appendExact)
	case c.typ.IsInteger():
		spellEach(c, vector.Values[int64](v), nulls, func(dst []byte, n int64) []byte {
			return strconv.AppendInt(dst, n, 10)
		})
	default:
		spellEach(c, vector.Values[int64](v), nulls, func(dst []byte, n int64) []byte {
			return c.appendExact(dst, types.Wide(n))
		})
	}
}

func spellEach[T any](c *cells, values []T, nulls []bool, appendValue func([]byte, T) []byte) {
	text, bounds := c.text, c.bounds
	for i, value := range values {
		if nulls == nil || !nulls[i] {
			text = appendValue(append(text, c.before...), value)
		}
		bounds = append(bounds, len(text))
	}
	c.text, c.bounds = text, bounds
}

func (c *cells) appendBinary(dst, value []byte) []byte {
	if c.style.json {
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
	}
	return hex.AppendEncode(append(dst, "0x"...), value)
}

func (c *cells) appendFloat(dst []byte, f float64) []byte {
	if c.style.json && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return append(types.AppendFloat(append(dst, '"'), f, c.typ), '"')
	}
	return types.AppendFloat(dst, f, c.typ)
}

func (c *cells) appendExact(dst []byte, n types.Int128) []byte {
	if c.style.json && c.typ.Kind != types.Boolean && !c.typ.IsInteger() {
		return append(types.AppendText(append(dst, '"'), types.WideValue(n), c.typ, c.style.zone), '"')
	}
	return types.AppendText(dst, types.WideValue(n), c.typ, c.style.zone)
}
