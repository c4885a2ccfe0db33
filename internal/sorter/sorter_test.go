package sorter

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// sorted deals values to some collectors, and returns what the merge gives.
func sorted(r *rand.Rand, t types.Type, values []types.Value, key Key, threshold *Threshold) (merged []types.Value, largest int) {
	collectors := make([]*Collector, 1+r.IntN(3))
	for i := range collectors {
		collectors[i] = NewCollector([]Key{key}, threshold)
	}
	for piece := range slices.Chunk(values, 1+len(values)/20) {
		vectortest.Pick(r, collectors...).Add(vectortest.Batch(r, []types.Type{t}, [][]types.Value{piece}))
	}
	var runs []Run
	for _, c := range collectors {
		runs = append(runs, c.Finish()...)
	}
	var slicer Slicer
	merge := NewMerge([]Key{key}, runs)
	for i := range merge.Slices() {
		if slice := slicer.Slice(merge, i); slice.Len > 0 {
			merged, largest = append(merged, vectortest.Read(slice.Columns[0])...), max(largest, slice.Len)
		}
	}
	return merged, largest
}

func model(values []types.Value, key Key) []types.Value {
	present := slices.DeleteFunc(slices.Clone(values), types.Value.IsNull)
	if slices.SortFunc(present, types.Compare); key.Descending {
		slices.Reverse(present)
	}
	nulls := make([]types.Value, len(values)-len(present))
	if key.NullsFirst {
		return append(nulls, present...)
	}
	return append(present, nulls...)
}

func same(a, b []types.Value) bool { return slices.CompareFunc(a, b, types.Compare) == 0 }

func randomKey(r *rand.Rand) Key { return Key{Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0} }

func TestEveryTypeAndThreshold(t *testing.T) {
	vectortest.Seeds(t, 300, func(r *rand.Rand) {
		valueType, key := vectortest.Type(r), randomKey(r)
		values := vectortest.Values(r, valueType, 100+r.IntN(400))
		want := model(values, key)
		if got, _ := sorted(r, valueType, values, key, nil); !same(got, want) {
			t.Fatalf("%s %+v: got %v", valueType, key, got)
		}
		top, slot := 1+r.IntN(10), predicate.NewSlot()
		if got, _ := sorted(r, valueType, values, key, NewThreshold([]Key{key}, int64(top), slot)); !same(got[:top], want[:top]) {
			t.Fatalf("%s %+v: the first %d are %v", valueType, key, top, got[:top])
		}
		for _, value := range want[:top] {
			if types.Compare(value, want[top-1]) != 0 && !slot.Load().Domain.Contains(value) {
				t.Fatalf("%s %+v: the threshold rejects %v", valueType, key, value)
			}
		}
	})
}

func TestStringsWithLongCommonPrefixes(t *testing.T) {
	vectortest.Seeds(t, 20, func(r *rand.Rand) {
		values, key := make([]types.Value, 500), randomKey(r)
		for i := range values {
			filler := vectortest.Pick(r, "\x00", "\xff", "a")
			values[i] = types.BytesValue(strings.Repeat(filler, r.IntN(30)) + vectortest.Pick(r, "", "\x00", "b"))
		}
		if got, _ := sorted(r, types.Of(types.Varbinary), values, key, nil); !same(got, model(values, key)) {
			t.Fatalf("%+v: got %v", key, got)
		}
	})
}

func TestSlicesStaySmallEvenWhenRowsTie(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, distinct := range []int64{2, 1 << 40} {
		values, key := make([]types.Value, 3*runRows), randomKey(r)
		for i := range values {
			values[i] = types.IntValue(r.Int64N(distinct))
		}
		got, largest := sorted(r, types.Of(types.BigInt), values, key, nil)
		if !same(got, model(values, key)) || largest > 3*sliceSamples*sampleStep/2 {
			t.Errorf("%d distinct values: out of order, or a slice of %d rows is too large", distinct, largest)
		}
	}
}

func BenchmarkOrder(b *testing.B) {
	var column vector.Vector
	column.Reset(vector.Int64, runRows)
	for i := range runRows {
		vector.Values[int64](&column)[i] = rand.Int64N(1 << 24)
	}
	var o Orderer
	for b.Loop() {
		o.Order([]Key{{}}, &vector.Batch{Columns: []*vector.Vector{&column}, Len: runRows}, runRows)
	}
}
