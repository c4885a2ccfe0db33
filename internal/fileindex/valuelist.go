package fileindex

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/bitmap"
	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const noValue = -1

// valueList holds a column as the number of each row's value.
type valueList struct {
	t        types.Type
	distinct hashtable.Groups
	ids      []int32       // noValue for NULL.
	sorted   vector.Vector // The values by rank, once ids are ranks.
}

// add appends n rows, of which the present ones have keys.
func (l *valueList) add(keys *vector.Vector, present []int32, n int) {
	start := len(l.ids)
	l.ids = append(l.ids, make([]int32, n)...)
	vector.Fill(l.ids[start:], noValue)
	if keys.Len > 0 {
		for i, id := range l.distinct.Intern([]*vector.Vector{keys}, keys.Len) {
			l.ids[start+int(present[i])] = id
		}
	}
}

// rank renumbers the values in Java's order, and counts them.
func (l *valueList) rank() int {
	count := l.distinct.Len()
	if l.sorted.Len == count {
		return count
	}
	keys, order := l.distinct.Keys()[0], vector.Sequence(nil, 0, count)
	if keys.Width == vector.Bytes {
		spans := vector.Values[vector.Span](keys)
		slices.SortFunc(order, func(a, b int32) int { return bytes.Compare(spans[a].In(keys.Heap), spans[b].In(keys.Heap)) })
	} else {
		// The bits of negative floats count the wrong way.
		numbers, flip := vector.Values[int64](keys), int64(vector.Bit(l.t.IsFloat()))*math.MaxInt64
		slices.SortFunc(order, func(a, b int32) int {
			return cmp.Compare(numbers[a]^numbers[a]>>63&flip, numbers[b]^numbers[b]>>63&flip)
		})
	}
	l.sorted.Take(keys, order)
	ranks := make([]int32, count)
	for rank, id := range order {
		ranks[id] = int32(rank)
	}
	for row, id := range l.ids {
		if id != noValue {
			l.ids[row] = ranks[id]
		}
	}
	return count
}

// valueSize returns the bytes of the value with a rank.
func (l *valueList) valueSize(rank int) int {
	if l.t.IsString() {
		return 4 + len(l.sorted.BytesAt(rank))
	}
	return valueWidth(l.t)
}

// appendValue is the reverse of [reader.value].
func (l *valueList) appendValue(dst []byte, rank int) []byte {
	if l.t.IsString() {
		text := l.sorted.BytesAt(rank)
		return append(appendInts(dst, len(text)), text...)
	}
	width := valueWidth(l.t)
	return binary.BigEndian.AppendUint64(dst, uint64(vector.Values[int64](&l.sorted)[rank])<<(64-8*width))[:len(dst)+width]
}

// appendRows appends a bitmap of the rows whose rank is marked with a one.
func (l *valueList) appendRows(dst []byte, marks []uint8) []byte {
	words := make([]uint64, (len(l.ids)+63)/64)
	for row, rank := range l.ids {
		if rank != noValue {
			words[row/64] |= uint64(marks[rank]) << (row % 64)
		}
	}
	return bitmap.Append(dst, roaring.FromDense(words, false))
}

// mark returns a one for each rank that passes a test.
func (l *valueList) mark(test func(rank int) bool) []uint8 {
	marks := make([]uint8, l.sorted.Len)
	for rank := range marks {
		marks[rank] = uint8(vector.Bit(test(rank)))
	}
	return marks
}
