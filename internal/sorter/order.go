// Package sorter orders rows. Workers sort runs of their own, and then merge all runs a slice at a time.
package sorter

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Key is one term of an order.
type Key struct {
	Column     int
	Descending bool
	NullsFirst bool
	// SignedZeros puts -0.0 below 0.0, as a primary key does.
	SignedZeros bool
}

func (k Key) floatRank(f float64) int64 {
	if k.SignedZeros {
		return types.FloatKeyRank(f)
	}
	return types.FloatRank(f)
}

// Compare orders row i of a and row j of b, which are values of k's column.
func (k Key) Compare(a *vector.Vector, i int, b *vector.Vector, j int) int {
	eitherNull := a.IsNull(i) || b.IsNull(j)
	if a.Width == vector.Float64 && !eitherNull {
		return k.orient(cmp.Compare(k.floatRank(a.FloatAt(i)), k.floatRank(b.FloatAt(j))), false)
	}
	return k.orient(vector.Compare(a, i, b, j), eitherNull)
}

// orient turns an ascending comparison of two values, with NULL first, into k's.
func (k Key) orient(order int, eitherNull bool) int {
	if eitherNull && !k.NullsFirst || !eitherNull && k.Descending {
		return -order
	}
	return order
}

// Orderer sorts the rows of a batch without comparing scalars. Each key is read as a series of 64-bit words whose
// order is the key's; rows are sorted by their first word, and those that tie by the next. It only holds scratch memory.
type Orderer struct {
	entries, spare []entry
	pending        []tie
	rows           []int32
}

// tie is a range of entries that are equal before one word of one key.
type tie struct{ from, to, key, word int }

const (
	nullWord  = -1 // Comes before a key's value, and says whether there is one.
	signBit   = 1 << 63
	wordBytes = 7 // Of a string. The eighth says how many there are, or that more follow.
)

// Order returns the first limit rows of batch in order. Rows that tie keep their order. The result is valid
// until the next call.
func (o *Orderer) Order(keys []Key, batch *vector.Batch, limit int) []int32 {
	o.entries, o.spare = vector.Resize(o.entries, batch.Len), vector.Resize(o.spare, batch.Len)
	for i := range o.entries {
		o.entries[i].row = int32(i)
	}
	o.pending = append(o.pending[:0], tie{0, batch.Len, 0, nullWord})
	for len(o.pending) > 0 {
		t := o.pending[len(o.pending)-1]
		o.pending = o.pending[:len(o.pending)-1]
		if t.key < len(keys) && t.to-t.from > 1 {
			o.split(t, keys[t.key], batch.Columns[keys[t.key].Column], t.key == len(keys)-1, limit)
		}
	}
	o.rows = vector.Resize(o.rows, min(limit, batch.Len))
	for i := range o.rows {
		o.rows[i] = o.entries[i].row
	}
	return o.rows
}

// split sorts a tie by its word, and notes the ties that remain.
func (o *Orderer) split(t tie, key Key, v *vector.Vector, isLast bool, limit int) {
	if t.word == nullWord && v.Nulls == nil {
		t.word = 0
	}
	entries := o.entries[t.from:t.to]
	loadWords(entries, key, v, t.word)
	sortEntries(entries, o.spare, limit-t.from)
	if isLast && t.word == 0 && v.Width != vector.Bytes && v.Width != vector.Int128 {
		return
	}
	for from, to := 0, 1; from < len(entries) && t.from+from < limit; from, to = to, to+1 {
		for to < len(entries) && entries[to].word == entries[from].word {
			to++
		}
		if to-from == 1 {
			continue
		}
		next := tie{t.from + from, t.from + to, t.key + 1, nullWord}
		if hasWordAfter(v, int(entries[from].row), t.word) {
			next.key, next.word = t.key, t.word+1
		}
		o.pending = append(o.pending, next)
	}
}

func hasWordAfter(v *vector.Vector, row, word int) bool {
	switch {
	case word == nullWord:
		return !v.Nulls[row]
	case v.Width == vector.Bytes:
		return len(v.BytesAt(row)) > (word+1)*wordBytes
	default:
		return v.Width == vector.Int128 && word == 0
	}
}

// loadWords reads one word of a column, which is flat unless it holds strings.
func loadWords(entries []entry, key Key, v *vector.Vector, word int) {
	flip := -uint64(vector.Bit(key.Descending))
	switch {
	case word == nullWord:
		for i, e := range entries {
			entries[i].word = uint64(vector.Bit(v.Nulls[e.row] != key.NullsFirst))
		}
	case v.Width == vector.Int8:
		loadIntegers(entries, vector.Values[int8](v), flip)
	case v.Width == vector.Int16:
		loadIntegers(entries, vector.Values[int16](v), flip)
	case v.Width == vector.Int32:
		loadIntegers(entries, vector.Values[int32](v), flip)
	case v.Width == vector.Int64:
		loadIntegers(entries, vector.Values[int64](v), flip)
	case v.Width == vector.Int128:
		values := vector.Values[types.Int128](v)
		for i, e := range entries {
			entries[i].word = [2]uint64{uint64(values[e.row].Hi) ^ signBit, values[e.row].Lo}[word] ^ flip
		}
	case v.Width == vector.Float64:
		values := vector.Values[float64](v)
		for i, e := range entries {
			entries[i].word = uint64(key.floatRank(values[e.row])) ^ signBit ^ flip
		}
	case v.Width >= vector.List:
		loadRanks(entries, v, flip)
	default:
		for i, e := range entries {
			entries[i].word = textWord(v.BytesAt(int(e.row))[word*wordBytes:]) ^ flip
		}
	}
}

func loadIntegers[T vector.Integer](entries []entry, values []T, flip uint64) {
	for i, e := range entries {
		entries[i].word = uint64(values[e.row]) ^ signBit ^ flip
	}
}

// loadRanks is for nested values, which can only be compared.
func loadRanks(entries []entry, v *vector.Vector, flip uint64) {
	compare := func(a, b int32) int { return vector.Compare(v, int(entries[a].row), v, int(entries[b].row)) }
	order, rank := vector.Sequence(nil, 0, len(entries)), uint64(0)
	slices.SortFunc(order, compare)
	for i, at := range order {
		rank += uint64(vector.Bit(i > 0 && compare(order[i-1], at) != 0))
		entries[at].word = rank ^ flip
	}
}

func textWord(text []byte) uint64 {
	if len(text) > wordBytes {
		return binary.BigEndian.Uint64(text) | 0xFF
	}
	word := uint64(len(text))
	for i, c := range text {
		word |= uint64(c) << (56 - 8*i)
	}
	return word
}
