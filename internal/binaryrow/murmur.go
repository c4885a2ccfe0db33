package binaryrow

import (
	"encoding/binary"
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const murmurSeed = 42

// murmurBuckets is the default function.
func (b *Bucketer) murmurBuckets(key []*vector.Vector, count int, out []int32) {
	b.Hashes(key, out)
	for i, hash := range out {
		out[i] = int32(uint32((hash^hash>>31)-hash>>31) % uint32(count))
	}
}

// Hashes writes MurmurHash3 of each key's row, by which dynamic buckets are assigned, to the start of hashes.
// The rows are never built: their words are fed to the hashes a column at a time.
func (b *Bucketer) Hashes(key []*vector.Vector, hashes []int32) {
	if hashes = hashes[:key[0].Len]; len(hashes) == 0 {
		return
	}
	b.words, b.sizes = vector.Resize(b.words, len(hashes)), vector.Resize(b.sizes, len(hashes))
	vector.Fill(b.sizes, uint32(headerSize(len(key))+len(key)*slotSize))
	b.hashHeader(key, hashes)
	for column, v := range key {
		b.layOutSlots(v, b.key[column])
		mixWords(hashes, b.words)
	}
	for column, v := range key {
		hashVariableData(v, b.key[column], hashes)
	}
	for i, size := range b.sizes {
		hashes[i] = finish(uint32(hashes[i]), size)
	}
}

func finish(h, size uint32) int32 {
	h ^= size
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}

// mix feeds eight bytes to a hash.
func mix(hash int32, word uint64) int32 {
	return int32(mixHalf(mixHalf(uint32(hash), uint32(word)), uint32(word>>32)))
}

func mixHalf(h, k uint32) uint32 {
	return bits.RotateLeft32(h^bits.RotateLeft32(k*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
}

func mixWords(hashes []int32, words []uint64) {
	hashes = hashes[:len(words)]
	for i, word := range words {
		hashes[i] = mix(hashes[i], word)
	}
}

func (b *Bucketer) hashHeader(key []*vector.Vector, hashes []int32) {
	hasNulls := false
	for _, v := range key {
		hasNulls = hasNulls || v.Nulls != nil
	}
	// Without NULLs, all rows have one header.
	distinct := hashes[:1]
	if hasNulls {
		distinct = hashes
	}
	vector.Fill(distinct, murmurSeed)
	for word := range headerSize(len(key)) / 8 {
		words := b.words[:len(distinct)]
		clear(words)
		for column, v := range key {
			if bit := column + 8; bit/64 == word {
				for i, null := range v.Nulls {
					words[i] |= uint64(vector.Bit(null)) << (bit % 64)
				}
			}
		}
		mixWords(distinct, words)
	}
	vector.Fill(hashes[len(distinct):], hashes[0])
}

// layOutSlots sets b.words to a column's slots, and adds its variable data to b.sizes.
func (b *Bucketer) layOutSlots(v *vector.Vector, t types.Type) {
	reserve := func(i int, low uint64, size int) {
		if v.IsNull(i) {
			low = 0
		}
		b.words[i] = uint64(b.sizes[i])<<32 | low
		b.sizes[i] += uint32(size+7) &^ 7
	}
	switch {
	case t.Class() == types.BytesClass:
		for i := range b.words {
			switch text := v.BytesAt(i); {
			case v.IsNull(i):
				b.words[i] = 0
			case len(text) < slotSize:
				b.words[i] = inlineSlot(text)
			default:
				reserve(i, uint64(len(text)), len(text))
			}
		}
	case isWideDecimal(t):
		for i := range b.words {
			_, length := shortestBigEndian(v.IntAt(i))
			reserve(i, uint64(length), wideDecimalSize)
		}
	case isWideTimestamp(t):
		for i := range b.words {
			_, nanos := splitTimestamp(v.IntAt(i), t)
			reserve(i, nanos, 8)
		}
	case t.IsFloat():
		for i := range b.words {
			b.words[i] = floatSlot(v.FloatAt(i), t)
		}
		zeroNulls(b.words, v)
	default:
		mask, words := slotMask(t), b.words
		for i, n := range b.integers(v)[:len(words)] {
			words[i] = uint64(n) & mask
		}
		zeroNulls(words, v)
	}
}

// hashVariableData feeds in what lies outside the slots. A NULL decimal or timestamp keeps its space, zeroed.
func hashVariableData(v *vector.Vector, t types.Type, hashes []int32) {
	switch {
	case t.Class() == types.BytesClass:
		for i := range hashes {
			if text := v.BytesAt(i); len(text) >= slotSize && !v.IsNull(i) {
				for at := 0; at < len(text); at += 8 {
					hashes[i] = mix(hashes[i], paddedWord(text[at:]))
				}
			}
		}
	case isWideDecimal(t):
		for i := range hashes {
			var data [wideDecimalSize]byte
			if !v.IsNull(i) {
				data, _ = shortestBigEndian(v.IntAt(i))
			}
			hashes[i] = mix(mix(hashes[i], paddedWord(data[:])), paddedWord(data[8:]))
		}
	case isWideTimestamp(t):
		for i := range hashes {
			var millis uint64
			if !v.IsNull(i) {
				millis, _ = splitTimestamp(v.IntAt(i), t)
			}
			hashes[i] = mix(hashes[i], millis)
		}
	}
}

// paddedWord returns the first eight bytes of data, or all of them followed by zeros.
func paddedWord(data []byte) (word uint64) {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	for i, c := range data {
		word |= uint64(c) << (8 * i)
	}
	return word
}

// shortestBigEndian returns what Java's BigInteger.toByteArray does, followed by zeros.
func shortestBigEndian(n types.Int128) (data [wideDecimalSize]byte, length int) {
	sign := uint64(n.Hi >> 63)
	length = bits.Len64(n.Lo^sign)/8 + 1
	if high := uint64(n.Hi) ^ sign; high != 0 {
		length = 8 + bits.Len64(high)/8 + 1
	}
	var full [wideDecimalSize]byte
	binary.BigEndian.PutUint64(full[:], uint64(n.Hi))
	binary.BigEndian.PutUint64(full[8:], n.Lo)
	copy(data[:], full[wideDecimalSize-length:])
	return data, length
}
