package exec

import (
	"context"
	"math/bits"

	"github.com/parquet-go/parquet-go/bloom"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// memberTest makes one goroutine's test of flat vectors without NULLs.
type memberTest func() predicate.SelectFunc

// byEntry extends a test to dictionaries and NULLs.
func (f *keyFilter) byEntry(test memberTest) func() predicate.SelectFunc {
	nullsPass := f.null
	return func() predicate.SelectFunc {
		var entries vector.EntryFilter
		var values vector.Vector
		selectValues := test()
		selectFlat := func(flat *vector.Vector) []int32 {
			values.View(flat, 0, flat.Len)
			values.Nulls = nil
			return selectValues(&values)
		}
		return func(v *vector.Vector) []int32 { return entries.Select(v, nullsPass, selectFlat) }
	}
}

func (f *keyFilter) exactTest(ctx context.Context, values *vector.Vector) (memberTest, error) {
	if f.fitsBitmap() {
		return f.bitmapTest(ctx)
	}
	index := new(hashtable.Index)
	index.Build(&vector.Batch{Columns: []*vector.Vector{values}, Len: values.Len})
	f.size = index.Size()
	return func() predicate.SelectFunc {
		var prober hashtable.Prober
		return func(v *vector.Vector) []int32 { return index.Select(&prober, []*vector.Vector{v}, v.Len) }
	}, nil
}

func (f *keyFilter) fitsBitmap() bool {
	if f.null || f.low.Class != types.IntClass || !f.low.Int.IsInt64() || !f.high.Int.IsInt64() {
		return false
	}
	limit := min(maxBitsPerKey*f.rows+freeBitmapBits, 8*f.maxBytes)
	return uint64(f.high.Int64()-f.low.Int64()) < uint64(limit)
}

func (f *keyFilter) bitmapTest(ctx context.Context) (memberTest, error) {
	set := vector.NewIntegerSet(f.low.Int64(), f.high.Int64())
	f.size = (f.high.Int64()-f.low.Int64())/8 + 1
	var widened vector.Vector
	err := f.eachPiece(ctx, func(keys *vector.Batch) error {
		set.Add(vector.Values[int64](keys.Columns[0].As(vector.Int64, &widened)))
		return nil
	})
	return func() predicate.SelectFunc {
		var rows []int32
		var scratch vector.Vector
		return func(v *vector.Vector) []int32 {
			rows = vector.Resize(rows, v.Len)
			return set.Select(rows, v, &scratch)
		}
	}, err
}

// bloomSize returns a power of two, or the greatest size allowed.
func (f *keyFilter) bloomSize() int64 {
	size := f.Settings.BloomBytes
	if size == 0 {
		size = bloomBytesPerKey * f.rows
	}
	size = min(max(size, f.Settings.MinBloomBytes, 1), maxFilterBytes)
	return max(min(1<<bits.Len64(uint64(size-1)), f.maxBytes), bloom.BlockSize)
}

func (f *keyFilter) bloomTest(ctx context.Context) (memberTest, error) {
	f.size = f.bloomSize()
	filter := make(bloom.SplitBlockFilter, f.size/bloom.BlockSize)
	var builder vector.Hasher
	err := f.eachPiece(ctx, func(keys *vector.Batch) error {
		filter.InsertBulk(builder.Hash(keys.Columns, keys.Len))
		return nil
	})
	return func() predicate.SelectFunc {
		var hasher vector.Hasher
		var rows []int32
		return func(v *vector.Vector) []int32 {
			rows = vector.Resize(rows, v.Len)
			n := 0
			for i, hash := range hasher.Hash([]*vector.Vector{v}, v.Len) {
				rows[n] = int32(i)
				n += vector.Bit(filter.Check(hash))
			}
			return rows[:n]
		}
	}, err
}
