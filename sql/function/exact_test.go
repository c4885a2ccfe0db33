package function

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

var testEnv = &Env{Zone: time.UTC}

func drawExactType(r *rand.Rand) types.Type {
	precision := vectortest.Pick(r, 38, 18, 1+r.IntN(38), 1+r.IntN(15))
	return vectortest.Pick(r, types.Of(types.TinyInt+types.Kind(r.IntN(4))), types.DecimalOf(precision, r.IntN(precision+1)),
		types.DecimalOf(precision, min(precision, 2)))
}

func ratio(v types.Value, t types.Type) *big.Rat {
	return new(big.Rat).SetFrac(v.Int.Big(), types.WidePow10(t.Scale).Big())
}

// exactly is the plain model of an operator. It reports false if the result's type cannot hold the value.
func exactly(c Call, a, b types.Value) (types.Value, bool) {
	x, y := ratio(a, c.Args[0].Type), ratio(b, c.Args[1].Type)
	if a.IsNull() || b.IsNull() || y.Sign() == 0 && (c.Name == "/" || c.Name == "%") {
		return types.Value{}, true
	}
	switch c.Name {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		x.Mul(x, y)
	case "/":
		x.Quo(x, y)
	default:
		quotient := new(big.Rat).Quo(x, y)
		x.Sub(x, y.Mul(y, quotient.SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))))
	}
	unscaled, _ := new(big.Int).SetString(strings.Replace(x.FloatString(c.Result.Scale), ".", "", 1), 10)
	n, fits := types.FromBig(unscaled)
	return types.WideValue(n), fits && c.Result.Holds(n)
}

func TestExactArithmeticAgreesWithBig(t *testing.T) {
	vectortest.Seeds(t, 6000, func(r *rand.Rand) {
		argTypes := []types.Type{drawExactType(r), drawExactType(r)}
		call, err := Resolve(testEnv, vectortest.Pick(r, "+", "-", "*", "/", "%"), []Arg{{Type: argTypes[0]}, {Type: argTypes[1]}})
		if err != nil {
			t.Fatal(err)
		}
		kernel := NewKernel(call)
		for i := 0; i < 3 && !call.Result.IsFloat(); i++ {
			n := vectortest.Pick(r, 1, 3, 20)
			columns := [][]types.Value{vectortest.Values(r, argTypes[0], n), vectortest.Values(r, argTypes[1], n)}
			out, err := kernel.Run(vectortest.Batch(r, argTypes, columns).Columns, n)
			checkExact(t, call, columns, out, err)
		}
	})
}

func checkExact(t *testing.T, call Call, columns [][]types.Value, out *vector.Vector, err error) {
	t.Helper()
	for row, a := range columns[0] {
		b := columns[1][row]
		want, fits := exactly(call, a, b)
		if !fits && err != nil && call.Fallible {
			return
		}
		if !fits || err == nil && out.Value(row) != want {
			t.Fatalf("%s %s %s %s %s as %s (fallible: %t, error: %v): want %s, which fits: %t", call.Args[0].Type, a.Int.Big(), call.Name,
				call.Args[1].Type, b.Int.Big(), call.Result, call.Fallible, err, want.Int.Big(), fits)
		}
	}
	if err != nil {
		t.Fatalf("%v, although no row overflows", err)
	}
}
