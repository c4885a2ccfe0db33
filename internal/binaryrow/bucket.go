package binaryrow

import (
	"math"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Bucketer computes the buckets of keys. It belongs to one goroutine.
type Bucketer struct {
	key     []types.Type
	buckets func(b *Bucketer, key []*vector.Vector, count int, out []int32)

	scratch vector.Vector
	words   []uint64 // One word of each row.
	sizes   []uint32 // How much of each row is laid out so far.
}

// NewBucketer returns a bucketer for a value of bucket-function.type and the types of the bucket key.
// It returns false unless it knows the function, and keys that are equal in SQL are sure to share a bucket.
func NewBucketer(function string, key []types.Type) (*Bucketer, bool) {
	// The default function hashes a float's bits, which differ between the zeros and between NaNs.
	if slices.ContainsFunc(key, types.Type.IsFloat) && !strings.EqualFold(function, "hive") {
		return nil, false
	}
	return NewWritersBucketer(function, key)
}

// NewWritersBucketer is [NewBucketer] for placing rows, which asks only that the function is known for these types.
func NewWritersBucketer(function string, key []types.Type) (*Bucketer, bool) {
	has := func(test func(types.Type) bool) bool { return slices.ContainsFunc(key, test) }
	if len(key) == 0 || has(func(t types.Type) bool { return !t.IsScalar() || t.Kind == types.Null }) {
		return nil, false
	}
	b, ok := &Bucketer{key: key}, false
	switch strings.ToLower(function) {
	case "", "default":
		b.buckets, ok = (*Bucketer).murmurBuckets, true
	case "mod":
		b.buckets, ok = (*Bucketer).modBuckets, len(key) == 1 && (key[0].Kind == types.Int || key[0].Kind == types.BigInt)
	case "hive":
		// Java hashes a decimal as a BigDecimal, and refuses a timestamp.
		b.buckets, ok = (*Bucketer).hiveBuckets, !has(func(t types.Type) bool { return t.Kind == types.Decimal || t.IsTimestamp() })
	}
	if !ok {
		return nil, false
	}
	return b, true
}

// Buckets writes each row's bucket, among a positive count, to the start of out. key has a vector per key column.
// A value that its column's type cannot hold gets an arbitrary bucket.
func (b *Bucketer) Buckets(key []*vector.Vector, count int, out []int32) {
	if rows := key[0].Len; rows > 0 {
		b.buckets(b, key, count, out[:rows])
	}
}

func (b *Bucketer) integers(v *vector.Vector) []int64 {
	return vector.Values[int64](v.As(vector.Int64, &b.scratch))
}

func (b *Bucketer) modBuckets(key []*vector.Vector, count int, out []int32) {
	for i, n := range b.integers(key[0]) {
		rest := n % int64(count)
		out[i] = int32(rest + rest>>63&int64(count))
	}
	zeroNulls(out, key[0])
}

func zeroNulls[T int32 | uint64](values []T, v *vector.Vector) {
	for i, null := range v.Nulls {
		if null {
			values[i] = 0
		}
	}
}

func (b *Bucketer) hiveBuckets(key []*vector.Vector, count int, out []int32) {
	clear(out)
	b.words = vector.Resize(b.words, len(out))
	for column, v := range key {
		b.hiveHashes(v, b.key[column], b.words)
		zeroNulls(b.words, v)
		for i, hash := range b.words {
			out[i] = 31*out[i] + int32(hash)
		}
	}
	for i, hash := range out {
		out[i] = hash & math.MaxInt32 % int32(count)
	}
}

// hiveHashes leaves each value's hash in the low half of its word.
func (b *Bucketer) hiveHashes(v *vector.Vector, t types.Type, hashes []uint64) {
	fold := func(n uint64) uint64 { return n ^ n>>32 }
	switch {
	case t.Class() == types.BytesClass:
		for i := range hashes {
			hashes[i] = 0
			for _, c := range v.BytesAt(i) {
				hashes[i] = 31*hashes[i] + uint64(int8(c))
			}
		}
	case t.IsFloat():
		for i := range hashes {
			hashes[i] = 0
			if f := v.FloatAt(i); f != 0 && t.Kind == types.Float {
				hashes[i] = uint64(types.JavaFloatBits(f, t))
			} else if f != 0 {
				hashes[i] = fold(uint64(types.JavaFloatBits(f, t)))
			}
		}
	case t.Kind == types.BigInt:
		for i, n := range b.integers(v) {
			hashes[i] = fold(uint64(n))
		}
	default:
		for i, n := range b.integers(v) {
			hashes[i] = uint64(n)
		}
	}
}

// splitTimestamp returns the floored milliseconds, and the nanoseconds within the millisecond.
func splitTimestamp(ticks types.Int128, t types.Type) (millis, nanos uint64) {
	ticksPerMilli := types.Pow10(t.TickDigits() - 3)
	whole, rest := ticks.FloorDiv(ticksPerMilli)
	return whole.Lo, uint64(rest * (nanosPerMilli / ticksPerMilli))
}
