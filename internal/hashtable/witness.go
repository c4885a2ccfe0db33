package hashtable

import (
	"math/bits"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// witnessBits of a word hold columns. The others say in which layout.
const witnessBits = 56

// witnesses check many columns of a key with one load. A row's word packs its small integers and its dictionary
// codes, and each key remembers the word of a row that had it. A row with the same word is equal in those columns;
// any other must be compared.
type witnesses struct {
	words  []uint64 // By key. Zero is none.
	layout []field  // By column.
	epoch  uint8

	next    []field
	batch   []uint64
	ids     []int32
	unequal []bool
	widened vector.Vector
}

// field is a column's place in a word. It has no bits if the column is left out.
type field struct {
	dictionary uint64
	bits       int
}

// arrange fits the layout to a batch, and reports whether the words are worth having.
func (s *witnesses) arrange(keys []*vector.Vector) bool {
	if s.layout == nil {
		s.layout = make([]field, len(keys))
	}
	s.next = s.next[:0]
	free, loadsSpared := witnessBits, -1
	for c, key := range keys {
		var f field
		if key.Width <= vector.Int64 {
			f.bits = max(key.Magnitude()+2, s.layout[c].bits) // With a sign and a bit for NULL.
		} else if key.Width == vector.Bytes && key.Dict != nil && key.Dict.ID != 0 {
			f = field{key.Dict.ID, bits.Len(uint(key.Dict.Len)) + 1}
		}
		if f.bits > free || f.bits == 0 {
			f = field{}
		} else {
			free, loadsSpared = free-f.bits, loadsSpared+1+vector.Bit(f.dictionary != 0)
		}
		s.next = append(s.next, f)
	}
	if loadsSpared <= 0 {
		return false
	}
	if !slices.Equal(s.next, s.layout) {
		copy(s.layout, s.next)
		if s.epoch++; s.epoch == 0 {
			s.epoch, s.words = 1, s.words[:0]
		}
	}
	return true
}

func (s *witnesses) pack(keys []*vector.Vector, n int) []uint64 {
	s.batch = vector.Resize(s.batch, n)
	words, shift := s.batch, 0
	vector.Fill(words, uint64(s.epoch)<<witnessBits)
	for c, key := range keys {
		switch f := s.layout[c]; {
		case f.dictionary != 0:
			addField(words, key.Codes(), key.Nulls, shift, f.bits)
		case f.bits == 0:
		case key.Width == vector.Int32 && key.Dict == nil:
			addField(words, vector.Values[int32](key), key.Nulls, shift, f.bits)
		default:
			addField(words, vector.Values[int64](key.As(vector.Int64, &s.widened)), key.Nulls, shift, f.bits)
		}
		shift += s.layout[c].bits
	}
	return words
}

func addField[T int32 | int64](words []uint64, values []T, nulls []bool, shift, bits int) {
	mask := uint64(1)<<(bits-1) - 1
	for i, value := range values[:len(words)] {
		words[i] |= uint64(value) & mask << (shift & 63)
	}
	for i, null := range nulls {
		words[i] |= -uint64(vector.Bit(null)) & (2*mask + 1) << (shift & 63)
	}
}

// markUnequal is [workspace.markUnequal] for the keys of the last arrange. The rows in fresh have just been stored.
func (s *witnesses) markUnequal(w *workspace, keys, stored []*vector.Vector, ids, fresh []int32) {
	s.words = append(s.words, make([]uint64, stored[0].Len-len(s.words))...)
	words, known := s.pack(keys, len(ids)), s.words
	for _, row := range fresh {
		known[ids[row]] = words[row]
	}
	w.open = vector.Resize(w.open, len(ids))
	open := w.open
	for i, id := range ids {
		open[i] = int32(vector.Bit(known[id] != words[i]))
	}
	open = vector.SelectInterval(open, open, 1, 1)
	n := len(open)
	s.ids, s.unequal = vector.Resize(s.ids, n), vector.Resize(s.unequal, n)
	vector.Gather(s.ids, ids, open)
	clear(s.unequal)
	for c, key := range keys {
		if s.layout[c].bits == 0 {
			w.markColumn(w.unequal, key, stored[c], ids)
		} else if n > 0 {
			w.scratch.Take(key, open)
			w.markColumn(s.unequal, &w.scratch, stored[c], s.ids)
		}
	}
	for i, row := range open {
		if s.unequal[i] {
			w.unequal[row] = true
		} else {
			known[ids[row]] = words[row]
		}
	}
}
