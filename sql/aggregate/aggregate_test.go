package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		name string
		arg  types.Type
		want string
	}{
		{"sum", types.Of(types.TinyInt), "BIGINT"},
		{"sum", types.Of(types.Boolean), "BIGINT"},
		{"sum", types.Of(types.Float), "DOUBLE"},
		{"sum", types.Of(types.Varchar), "DOUBLE"},
		{"sum", types.DecimalOf(15, 2), "DECIMAL(38, 2)"},
		{"avg", types.DecimalOf(15, 2), "DECIMAL(38, 4)"},
		{"avg", types.DecimalOf(15, 7), "DECIMAL(38, 7)"},
		{"avg", types.Of(types.Int), "DOUBLE"},
		{"max", types.Of(types.Date), "DATE"},
		{"sum", types.Of(types.Date), "sum cannot take a value of type DATE"},
	} {
		result, _, err := Resolve(c.name, []types.Type{c.arg})
		got := result.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s(%s): got %s, want %s", c.name, c.arg, got, c.want)
		}
	}
}

func callOf(name string, arg types.Type) Call {
	result, _, _ := Resolve(name, []types.Type{arg})
	return Call{Function: name, Args: []int{0}, Types: []types.Type{arg}, Result: result}
}

func exact(text string) types.Value {
	n, _ := types.ParseDecimal([]byte(text), 0, types.HalfUp)
	return types.WideValue(n)
}

func TestEdges(t *testing.T) {
	const most, least = "9223372036854775807", "-9223372036854775808"
	bigint, wide, nines := types.Of(types.BigInt), types.DecimalOf(38, 0), strings.Repeat("9", 38)
	for _, c := range []struct {
		name   string
		arg    types.Type
		values []string
		want   string // Unscaled, or empty for an overflow.
	}{
		{"sum", bigint, []string{most, "1"}, ""},
		{"sum", bigint, []string{least, "-1"}, ""},
		{"sum", bigint, []string{most, most, least, "-1"}, "9223372036854775805"},
		{"sum", wide, []string{nines, "1"}, ""},
		{"sum", wide, []string{nines, nines, nines, nines}, ""},
		{"sum", wide, []string{nines, "1", "-1"}, nines},
		{"avg", types.DecimalOf(9, 4), []string{"1", "2"}, "2"},
		{"avg", types.DecimalOf(9, 4), []string{"-1", "-2"}, "-2"},
		{"avg", types.DecimalOf(9, 2), []string{"1", "1", "0"}, "67"},
		{"avg", wide, []string{nines[4:], nines[4:], nines[5:] + "8"}, nines[5:] + "86667"},
		{"avg", wide, []string{nines[3:]}, ""},
		{"min", bigint, []string{most}, most},
		{"max", bigint, []string{least}, least},
	} {
		states := New([]Call{callOf(c.name, c.arg)})
		states.Grow(1)
		var err error
		for i := 0; i < len(c.values) && err == nil; i++ {
			err = states.Update(nil, []*vector.Vector{vector.FromValues(c.arg, exact(c.values[i]))}, 1)
		}
		var got []*vector.Vector
		if err == nil {
			got, err = states.Final(0, 1)
		}
		if err != nil && (c.want != "" || !strings.Contains(err.Error(), "overflow")) {
			t.Errorf("%+v: %v", c, err)
		} else if err == nil && got[0].IntAt(0).Big().String() != c.want {
			t.Errorf("%+v: got %s", c, got[0].IntAt(0).Big())
		}
	}
}

// fold is the plain model. values holds no NULL.
func fold(call Call, values []types.Value) types.Value {
	switch {
	case call.Function == "count":
		return types.IntValue(int64(len(values)))
	case len(values) == 0:
		return types.Value{}
	case call.Function == "min":
		return slices.MinFunc(values, types.Compare)
	case call.Function == "max":
		return slices.MaxFunc(values, types.Compare)
	}
	sum, floats := new(big.Int), 0.0
	for _, v := range values {
		sum, floats = sum.Add(sum, v.Int.Big()), floats+v.Float()
	}
	divisor := int64(1)
	if call.Function == "avg" {
		divisor = int64(len(values))
	}
	quotient := new(big.Rat).SetFrac(sum, big.NewInt(divisor))
	if rounded, _ := quotient.Float64(); call.Types[0].IsFloat() {
		return types.FloatValue(floats / float64(divisor))
	} else if call.Result.IsFloat() {
		return types.FloatValue(rounded)
	}
	return exact(strings.Replace(quotient.FloatString(call.Result.Scale-call.Types[0].Scale), ".", "", 1))
}

func TestStatesMatchTheModel(t *testing.T) {
	vectortest.Seeds(t, 300, func(r *rand.Rand) {
		arg, names := vectortest.Type(r), []string{"any_value", "count", "min", "max"}
		if r.IntN(2) == 0 {
			arg = vectortest.Pick(r, types.Of(types.SmallInt), types.Of(types.Int), types.DecimalOf(15, 2), types.DecimalOf(18, 5),
				types.DecimalOf(30, 1), types.Of(types.Double))
			names = append(names, "sum", "avg")
		}
		var calls []Call
		for _, name := range names {
			calls = append(calls, callOf(name, arg))
		}
		groups := make([][]types.Value, vectortest.Pick(r, 1, 4, 64, 65, 500))
		whole, part := New(calls), New(calls)
		whole.Grow(len(groups))
		for range 1 + r.IntN(3) {
			part.Reset()
			for range r.IntN(4) {
				addRandomBatch(t, r, part, arg, groups, len(names) > 4)
			}
			all := vector.Sequence(nil, 0, len(groups))
			part.Grow(len(groups))
			if err := whole.Merge(all, part.Partial(all)); err != nil {
				t.Fatal(err)
			}
		}
		from := r.IntN(len(groups))
		results, err := whole.Final(from, len(groups))
		if err != nil {
			t.Fatal(err)
		}
		for i, call := range calls {
			for row, values := range groups[from:] {
				if got := results[i].Value(row); !agrees(call, got, values) {
					t.Fatalf("%s of %s: got %v for %v", call.Function, arg, got, values)
				}
			}
		}
	})
}

func addRandomBatch(t *testing.T, r *rand.Rand, states *States, arg types.Type, groups [][]types.Value, summed bool) {
	values := vectortest.Values(r, arg, vectortest.Pick(r, 1, 9, 300))
	ids := make([]int32, len(values))
	for i := range values {
		if summed && values[i].Class == types.FloatClass {
			values[i] = types.FloatValue(float64(r.IntN(99)) / 4) // Their sum is the same in any order.
		}
		if ids[i] = r.Int32N(int32(len(groups))); !values[i].IsNull() {
			groups[ids[i]] = append(groups[ids[i]], values[i])
		}
	}
	states.Grow(len(groups))
	if err := states.Update(ids, []*vector.Vector{vectortest.Encode(r, arg, values)}, len(values)); err != nil {
		t.Fatal(err)
	}
}

func agrees(call Call, got types.Value, values []types.Value) bool {
	if call.Function == "any_value" && len(values) > 0 {
		return slices.ContainsFunc(values, func(v types.Value) bool { return types.Compare(v, got) == 0 })
	}
	want := fold(call, values)
	if call.Function == "avg" && got.Class == types.FloatClass {
		return math.Abs(got.Float()-want.Float()) <= 1e-14*math.Abs(want.Float())
	}
	return types.Compare(got, want) == 0
}
