package vector_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func TestIntegerKernels(t *testing.T) {
	vectortest.Seeds(t, 500, func(r *rand.Rand) {
		checkIntegerKernels[int8](t, r, types.TinyInt)
		checkIntegerKernels[int16](t, r, types.SmallInt)
		checkIntegerKernels[int32](t, r, types.Int)
		checkIntegerKernels[int64](t, r, types.BigInt)
	})
}

func checkIntegerKernels[T vector.Integer](t *testing.T, r *rand.Rand, kind types.Kind) {
	values := make([]T, 1+r.IntN(100))
	for i := range values {
		values[i] = T(vectortest.Value(r, types.Of(kind)).Int64())
	}
	if least, most := vector.Bounds(values); least != slices.Min(values) || most != slices.Max(values) {
		t.Fatalf("the bounds of %v are not %d and %d", values, least, most)
	}
	edge := func() int64 {
		return vectortest.Value(r, types.Of(vectortest.Pick(r, kind, kind, types.BigInt))).Int64()
	}
	start, end := edge(), vectortest.Pick(r, edge(), edge(), math.MinInt64)
	want := vectortest.Rows(len(values), func(row int) bool {
		n := int64(values[row])
		return start <= n && n < end || end < start && (start <= n || n < end)
	})
	if got := vector.SelectInterval(make([]int32, len(values)), values, start, uint64(end-start)); !slices.Equal(got, want) {
		t.Fatalf("from %d up to %d in %v: got %v, want %v", start, end, values, got, want)
	}
}

func TestSelectMarkedAndBits(t *testing.T) {
	vectortest.Seeds(t, 300, func(r *rand.Rand) {
		word, marks, codes := r.Uint64()&vectortest.Pick(r, 0, r.Uint64(), math.MaxUint64), make([]int32, 1+r.IntN(400)), make([]int32, r.IntN(600))
		isSet := func(bit int) bool { return word>>((bit+bit/64)%64)&1 == 1 }
		rows := make([]int32, 64)
		if got := rows[:vector.SelectBits(rows, word, 0)]; !slices.Equal(got, vectortest.Rows(64, isSet)) {
			t.Fatalf("the bits of %b are not %v", word, got)
		}
		for i := range marks {
			marks[i] = int32(vector.Bit(isSet(i)))
		}
		for i := range codes {
			codes[i] = r.Int32N(int32(len(marks)))
		}
		want := vectortest.Rows(len(codes), func(row int) bool { return isSet(int(codes[row])) })
		if got := vector.SelectMarked(make([]int32, len(codes)), codes, marks); !slices.Equal(got, want) {
			t.Fatalf("%v marked by %b: got %v, want %v", codes, word, got, want)
		}
	})
}

func TestEntryFilterTestsAFrozenDictionaryOnce(t *testing.T) {
	var v vector.Vector
	v.Refer(vector.FromValues(types.Of(types.Int), types.IntValue(5), types.IntValue(6)).Freeze(), []int32{1, 0, 1})
	var filter vector.EntryFilter
	calls := 0
	second := func(*vector.Vector) []int32 { calls++; return []int32{1} }
	for range 3 {
		if got := filter.Select(&v, false, second); !slices.Equal(got, []int32{0, 2}) || calls != 1 {
			t.Fatalf("got %v after %d calls", got, calls)
		}
	}
}

func TestRunsHoldEqualRows(t *testing.T) {
	var finder vector.RunFinder
	merged := 0
	vectortest.Seeds(t, 500, func(r *rand.Rand) {
		_, a := draw(r, vectortest.Type(r), 1+r.IntN(40))
		_, b := draw(r, vectortest.Type(r), a.Len)
		columns := []*vector.Vector{a, b}
		starts, runs := finder.Find(columns, a.Len)
		for row, run := range runs {
			if first := int(starts[run]); first > row || vector.CompareRows(columns, first, columns, row) != 0 {
				t.Fatalf("row %d is not like row %d, which starts its run", row, first)
			}
		}
		merged += a.Len - len(starts)
	})
	if merged == 0 {
		t.Error("every run had one row")
	}
}
