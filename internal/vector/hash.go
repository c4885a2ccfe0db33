package vector

import (
	"hash/maphash"
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
)

// The seeds differ between processes, so that no data can be made to collide.
var (
	bytesSeed = maphash.MakeSeed()
	wordSeed  = maphash.String(bytesSeed, "")
)

const (
	spreader = 0x9E3779B97F4A7C15
	nullWord = 0x2545F4914F6CDD1D
)

// Hasher hashes rows. Equal values hash alike, whatever their width or dictionary. It only holds scratch memory.
type Hasher struct {
	hashes, words []uint64
	entries       []uint64
	scratch       Vector
	inner         *Hasher // For children.
}

// Hash returns a hash of each of n rows, valid until the next call.
func (h *Hasher) Hash(columns []*Vector, n int) []uint64 {
	h.hashes = Resize(h.hashes, n)
	hashes := h.hashes
	Fill(hashes, wordSeed)
	for _, column := range columns {
		words := h.toWords(column)[:n]
		for i, hash := range hashes {
			word := words[i]
			if column.Nulls != nil && column.Nulls[i] {
				word = nullWord
			}
			hashes[i] = mix(hash, word)
		}
	}
	return hashes
}

func mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word, spreader)
	return (hi ^ lo) * spreader
}

// toWords reduces each value to 64 bits.
func (h *Hasher) toWords(v *Vector) []uint64 {
	if v.Width <= Int64 {
		return Cast[uint64](v.As(Int64, &h.scratch).data)
	}
	if v.Dict != nil && v.Dict.Len < v.Len {
		h.entries = append(h.entries[:0], h.toWords(v.Dict)...)
		h.words = Resize(h.words, v.Len)
		Gather(h.words, h.entries, v.Codes())
		return h.words
	}
	if v.Width >= List {
		return h.nestedWords(v)
	}
	v = v.Flat(&h.scratch)
	h.words = Resize(h.words, v.Len)
	switch v.Width {
	case Int128:
		for i, n := range Values[types.Int128](v) {
			h.words[i] = n.Lo + uint64(n.Hi^int64(n.Lo)>>63)*(wordSeed|1)
		}
	case Float64:
		for i, f := range Values[float64](v) {
			h.words[i] = uint64(types.FloatRank(f))
		}
	default:
		for i, span := range Values[Span](v) {
			h.words[i] = maphash.Bytes(bytesSeed, span.In(v.Heap))
		}
	}
	return h.words
}
