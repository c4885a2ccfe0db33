package vector_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func expect(t *testing.T, what string, v *vector.Vector, want []types.Value) {
	t.Helper()
	if got := vectortest.Read(v); !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
	if v.Width > vector.Int128 {
		return
	}
	for i := range v.Len {
		n := v.IntAt(i).Big()
		if n.Sign() < 0 {
			n.Not(n)
		}
		if n.BitLen() > v.Magnitude() {
			t.Fatalf("%s: %v is beyond the magnitude %d", what, v.IntAt(i), v.Magnitude())
		}
	}
}

func draw(r *rand.Rand, t types.Type, n int) ([]types.Value, *vector.Vector) {
	values := vectortest.Values(r, t, n)
	return values, vectortest.Encode(r, t, values)
}

// The vectors are reused from seed to seed, so that anything left over from an earlier use shows.
func TestMovingRowsKeepsTheirValues(t *testing.T) {
	var taken, view, scratch vector.Vector
	vectortest.Seeds(t, 1000, func(r *rand.Rand) {
		as := vectortest.AnyType(r)
		values, v := draw(r, as, 1+r.IntN(70))
		expect(t, "encoded", v, values)
		expect(t, "flat", v.Flat(&scratch), values)

		rows, want := make([]int32, r.IntN(100)), []types.Value(nil)
		for i := range rows {
			rows[i] = r.Int32N(int32(v.Len))
			want = append(want, values[rows[i]])
		}
		taken.Take(v, rows)
		expect(t, "taken", &taken, want)
		taken.Refer(v.Flat(&scratch), rows)
		expect(t, "referred", &taken, want)

		from := r.IntN(v.Len)
		to := from + r.IntN(v.Len-from+1)
		view.View(v, from, to)
		expect(t, "view", &view, values[from:to])
		for width := v.Width; width <= vector.Int128; width++ {
			expect(t, "widened", view.As(width, &scratch), values[from:to])
		}
		view.Repeat(vector.FromValues(as, values[0]), to)
		expect(t, "repeated", &view, slices.Repeat(values[:1], to))
	})
}

func TestNarrowingKeepsTheLowBits(t *testing.T) {
	vectortest.Seeds(t, 300, func(r *rand.Rand) {
		values, v := draw(r, types.DecimalOf(38, 0), r.IntN(40))
		width := vector.Width(r.IntN(int(vector.Int128)))
		for i, value := range values {
			if unused := 64 - 8*width.Size(); !value.IsNull() {
				values[i] = types.IntValue(value.Int64() << unused >> unused)
			}
		}
		expect(t, "narrowed", v.As(width, new(vector.Vector)), values)
	})
}

func TestAddingNullsLeavesTheSourceAlone(t *testing.T) {
	var view vector.Vector
	vectortest.Seeds(t, 300, func(r *rand.Rand) {
		values, v := draw(r, vectortest.Type(r), r.IntN(40))
		others, other := draw(r, types.Of(types.Int), v.Len)
		want := slices.Clone(values)
		for i := range want {
			if others[i].IsNull() {
				want[i] = types.Value{}
			}
		}
		view.View(v, 0, v.Len)
		view.AddNulls(other.Nulls)
		expect(t, "merged", &view, want)
		vector.Fill(view.OwnNulls(), true)
		expect(t, "source", v, values)
		expect(t, "other", other, others)
	})
}

func TestAppendAndStoreCopyWhatTheyAreGiven(t *testing.T) {
	var appended, view, scratch vector.Vector
	vectortest.Seeds(t, 600, func(r *rand.Rand) {
		as := vectortest.Pick(r, vectortest.AnyType(r), types.Of(types.Varchar))
		var store vector.Store
		var want []types.Value
		appended.Reset(appended.Width, 0)
		for range 1 + r.IntN(5) {
			values, v := draw(r, as, r.IntN(50))
			for from := 0; from < v.Len; from += view.Len {
				view.View(v, from, from+r.IntN(v.Len-from+1))
				appended.Append(&view, &scratch)
				store.Append([]*vector.Vector{&view}, view.Len)
			}
			want = append(want, values...)
			clear(v.Data())
			clear(v.Heap)
			clear(v.Nulls)
		}
		expect(t, "appended", &appended, want)
		if batch := store.Finish(); batch.Len != len(want) {
			t.Fatalf("stored %d rows of %d", batch.Len, len(want))
		} else if batch.Len > 0 {
			expect(t, "stored", batch.Columns[0], want)
		}
	})
}

func TestComparingAndHashingIgnoreTheLayout(t *testing.T) {
	var hasher vector.Hasher
	var matcher vector.Matcher
	vectortest.Seeds(t, 1000, func(r *rand.Rand) {
		as, n := vectortest.AnyType(r), r.IntN(50)
		left, a := draw(r, as, n)
		right := slices.Clone(left)
		for i, value := range vectortest.Values(r, as, n) {
			if r.IntN(4) == 0 {
				right[i] = value
			}
		}
		b, unequal := vectortest.Encode(r, as, right), make([]bool, n)
		matcher.MarkUnequal(unequal, a, b)
		hashes := slices.Clone(hasher.Hash([]*vector.Vector{a, a}, n))
		for i, hash := range hasher.Hash([]*vector.Vector{b, a}, n) {
			want := types.Compare(left[i], right[i])
			if order := vector.Compare(a, i, b, i); order != want || unequal[i] != (want != 0) || (hash == hashes[i]) != (want == 0) {
				t.Fatalf("%v and %v: order %d, unequal %t, hashes %x and %x", left[i], right[i], order, unequal[i], hashes[i], hash)
			}
		}
	})
}

func TestFieldsAreNullWhereTheirRowIs(t *testing.T) {
	var field vector.Vector
	vectortest.Seeds(t, 200, func(r *rand.Rand) {
		as := types.RowOf(types.Field{Type: vectortest.Type(r)}, types.Field{Type: vectortest.AnyType(r)})
		values, v := draw(r, as, r.IntN(20))
		for i, value := range values {
			if !value.IsNull() {
				values[i] = value.Members()[1]
			}
		}
		field.Field(v, 1)
		expect(t, "field", &field, values)
	})
}
