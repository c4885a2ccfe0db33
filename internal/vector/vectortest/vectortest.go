// Package vectortest makes random values, and vectors that hold them in random layouts, for seeded tests.
package vectortest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Seeds runs test with each of n seeds, and names the seed that fails.
func Seeds(t *testing.T, n int, test func(r *rand.Rand)) {
	t.Helper()
	seed := 0
	defer func() {
		if seed < n {
			t.Logf("the seed was %d", seed)
		}
	}()
	for ; seed < n; seed++ {
		if test(rand.New(rand.NewPCG(uint64(seed), 0))); t.Failed() {
			t.FailNow()
		}
	}
}

// Pick returns one of its arguments.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Type returns a number or string type. Together they have every scalar width.
func Type(r *rand.Rand) types.Type {
	return Pick(r, types.Of(types.TinyInt), types.Of(types.SmallInt), types.Of(types.Int), types.Of(types.BigInt),
		types.DecimalOf(38, 2), types.Of(types.Double), types.Of(types.Varchar))
}

// Value returns a value that is not NULL. Small and extreme values are common.
func Value(r *rand.Rand, t types.Type) types.Value {
	switch {
	case t.IsNested():
		return nestedValue(r, t)
	case t.Class() == types.BytesClass:
		var text string
		for range Pick(r, 0, 1, 2, 3, 20) {
			text += Pick(r, "a", "a", "b", "1", "é", "%", "\x00", "\xff")
		}
		return types.BytesValue(text)
	case t.IsFloat():
		f := Pick(r, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, -5e-324,
			float64(r.IntN(9)-4), float64(r.IntN(9)-4)/2, r.NormFloat64()*1e6)
		if t.Kind == types.Float {
			f = float64(float32(f))
		}
		return types.FloatValue(f)
	case t.Kind == types.Boolean:
		return types.BoolValue(r.IntN(2) == 0)
	case t.IsNumber():
		return types.WideValue(exact(r, t))
	}
	const century = 100 * 365 * types.SecondsPerDay
	return types.WideValue(types.Moment{Seconds: r.Int64N(2*century) - century, Nanos: r.Int64N(1e9)}.Truncate(t.Precision).As(t))
}

func exact(r *rand.Rand, t types.Type) types.Int128 {
	for {
		var n types.Int128
		switch r.IntN(4) {
		case 0:
			n = types.WidePow10(Pick(r, t.Precision, r.IntN(t.Precision+1)))
		case 1:
			n = types.Int128{Lo: 1 << Pick(r, 7, 15, 31, 63)}
		case 2:
			n, _ = types.Int128{Lo: r.Uint64(), Hi: r.Int64()}.Shift(-r.IntN(types.MaxPrecision), types.Floor)
		}
		if n = n.Add(types.Wide(r.Int64N(5) - 2)); r.IntN(2) == 0 {
			n = n.Neg()
		}
		if t.Holds(n) {
			return n
		}
	}
}

// Values returns n values. From call to call they have few or many repeats, and no, some or only NULLs.
func Values(r *rand.Rand, t types.Type, n int) []types.Value {
	pool, nulls := make([]types.Value, Pick(r, 1, 3, 10, n+1)), Pick(r, 0, 0, 0, 0.1, 0.1, 0.5, 1)
	for i := range pool {
		pool[i] = Value(r, t)
	}
	values := make([]types.Value, n)
	for i := range values {
		if r.Float64() >= nulls {
			values[i] = Pick(r, pool...)
		}
	}
	return values
}

// Encode returns values as a vector of any layout and width. Other values lie under its NULLs and in unused entries.
func Encode(r *rand.Rand, t types.Type, values []types.Value) *vector.Vector {
	stored, spare := slices.Clone(values), Value(r, t)
	if len(values) > 0 && !values[0].IsNull() && r.IntN(2) == 0 {
		spare = values[0]
	}
	for i := range stored {
		if stored[i].IsNull() {
			stored[i] = spare
		}
	}
	v := Pick(r, flat, dictionary)(r, t, stored)
	for i, value := range values {
		if value.IsNull() {
			v.OwnNulls()[i] = true
		}
	}
	return v
}

func flat(r *rand.Rand, t types.Type, values []types.Value) *vector.Vector {
	if t.IsNested() {
		return flatNested(r, t, values)
	}
	v := vector.FromValues(t, values...)
	if v.Width > vector.Int128 {
		return v
	}
	narrowest := vector.Int8
	for 8*narrowest.Size() <= v.Magnitude() {
		narrowest++
	}
	v = v.As(max(narrowest, vector.Width(r.IntN(int(vector.Int128)+1))), new(vector.Vector))
	v.SetMagnitude(0)
	return v
}

func dictionary(r *rand.Rand, t types.Type, values []types.Value) *vector.Vector {
	var entries []types.Value
	for range max(Pick(r, 0, 0, 3, 40-35*vector.Bit(t.IsNested())), 1-len(values)) {
		entries = append(entries, Value(r, t))
	}
	codes, known, repeats := make([]int32, len(values)), map[types.Value]int32{}, r.IntN(4) == 0
	for i, value := range values {
		if _, ok := known[value]; !ok || repeats && r.IntN(4) == 0 {
			known[value], entries = int32(len(entries)), append(entries, value)
		}
		codes[i] = known[value]
	}
	v := new(vector.Vector)
	if v.Refer(flat(r, t, entries), codes); r.IntN(4) > 0 {
		v.Dict.Freeze()
	}
	return v
}

// Batch returns columns of equal length as a batch of any layouts.
func Batch(r *rand.Rand, columnTypes []types.Type, columns [][]types.Value) *vector.Batch {
	batch := &vector.Batch{Len: len(columns[0])}
	for i, values := range columns {
		batch.Columns = append(batch.Columns, Encode(r, columnTypes[i], values))
	}
	return batch
}

// Read returns the rows of a vector.
func Read(v *vector.Vector) []types.Value {
	values := make([]types.Value, v.Len)
	for i := range values {
		values[i] = v.Value(i)
	}
	return values
}

// Rows returns the numbers below n that pass a test.
func Rows(n int, test func(row int) bool) []int32 {
	var rows []int32
	for i := range n {
		if test(i) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
