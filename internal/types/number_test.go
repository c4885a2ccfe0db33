package types_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func drawWide(r *rand.Rand) types.Int128 { return vectortest.Value(r, types.DecimalOf(38, 0)).Int }

func power(n int) *big.Rat {
	p, _ := new(big.Rat).SetString("1e" + strconv.Itoa(n))
	return p
}

// rounded is the plain model of the roundings.
func rounded(x *big.Rat, rounding types.Rounding) *big.Int {
	switch rounding {
	case types.HalfUp:
		n, _ := new(big.Int).SetString(x.FloatString(0), 10)
		return n
	case types.TowardZero:
		return new(big.Int).Quo(x.Num(), x.Denom())
	case types.Floor:
		return new(big.Int).Div(x.Num(), x.Denom())
	}
	n := rounded(new(big.Rat).Neg(x), types.Floor)
	return n.Neg(n)
}

func TestInt128AgreesWithBig(t *testing.T) {
	vectortest.Seeds(t, 20000, func(r *rand.Rand) {
		a, b, rounding := drawWide(r), drawWide(r), types.Rounding(r.IntN(4))
		x, y := a.Big(), b.Big()
		check := func(what string, got types.Int128, want *big.Int) {
			if got.Big().Cmp(want) != 0 {
				t.Fatalf("%s of %s and %s, rounding %d: got %s, want %s", what, x, y, rounding, got.Big(), want)
			}
		}
		back, _ := types.FromBig(x)
		check("identity", back, x)
		check("order", types.Wide(int64(a.Cmp(b))), big.NewInt(int64(x.Cmp(y))))
		check("sum and difference", a.Add(b).Sub(b), x)
		if sum := new(big.Int).Add(x, y); sum.BitLen() < 128 {
			check("sum", a.Add(b), sum)
		}
		want := new(big.Int).Mul(x, y)
		if product, fits := a.Mul(b); fits || want.BitLen() < 128 {
			check("product", product, want)
		}
		if y.Sign() != 0 {
			check("quotient", a.Div(b, rounding), rounded(new(big.Rat).SetFrac(x, y), rounding))
			check("remainder", a.Rem(b), new(big.Int).Rem(x, y))
		}
		if y.Sign() > 0 && y.IsInt64() {
			quotient, rest := a.FloorDiv(y.Int64())
			check("floor", quotient, new(big.Int).Div(x, y))
			check("modulus", types.Wide(rest), new(big.Int).Mod(x, y))
		}
	})
}

func TestDecimalsAgreeWithBig(t *testing.T) {
	vectortest.Seeds(t, 10000, func(r *rand.Rand) {
		n, scale, to := drawWide(r), r.IntN(39), r.IntN(39)
		value := new(big.Rat).Quo(new(big.Rat).SetInt(n.Big()), power(scale))
		text := string(types.AppendDecimal(nil, n, scale))
		if want, _ := value.Float64(); text != value.FloatString(scale) || types.DecimalToFloat(n, scale) != want {
			t.Fatalf("%s is shown as %s and is %g", value.FloatString(scale), text, types.DecimalToFloat(n, scale))
		}
		exponent := vectortest.Pick(r, 0, r.IntN(90)-45)
		value.Mul(value, power(to+exponent))
		check := func(what string, got types.Int128, fits bool, rounding types.Rounding) {
			want := rounded(value, rounding)
			if fits != (want.CmpAbs(power(38).Num()) < 0) || fits && got.Big().Cmp(want) != 0 {
				t.Fatalf("%s %se%d at scale %d, rounding %d: got %s (%t), want %s", what, text, exponent, to, rounding, got.Big(), fits, want)
			}
		}
		for rounding := range types.Ceiling + 1 {
			got, fits := n.Shift(to+exponent-scale, rounding)
			check("shifting", got, fits, rounding)
		}
		for _, rounding := range []types.Rounding{types.HalfUp, types.TowardZero} {
			got, fits := types.ParseDecimal([]byte(text+"e"+strconv.Itoa(exponent)), to, rounding)
			check("reading", got, fits, rounding)
		}
	})
}

func TestTextThatIsNoNumber(t *testing.T) {
	for _, text := range []string{"", "-", ".", "1e", "e1", "1e+", "1.2.3", "1 ", "--1", "0x10", "1_0", "١", "1e99999999999999999999"} {
		_, isDecimal := types.ParseDecimal([]byte(text), 0, types.HalfUp)
		if _, isFloat := types.ParseFloat([]byte(text), types.Of(types.Double)); isDecimal || isFloat {
			t.Errorf("%q was read", text)
		}
	}
}

func TestFloatText(t *testing.T) {
	for _, c := range []struct {
		value      float64
		kind       types.Kind
		plain, jvm string
	}{
		{100, types.Double, "100", "100.0"},
		{math.Copysign(0, -1), types.Double, "-0", "-0.0"},
		{float64(float32(0.1)), types.Float, "0.1", "0.1"},
		{0.0001, types.Double, "0.0001", "1.0E-4"},
		{12345678, types.Double, "12345678", "1.2345678E7"},
		{1e100, types.Double, "1e+100", "1.0E100"},
		{5e-324, types.Double, "5e-324", "4.9E-324"},
		{math.Inf(-1), types.Float, "-Infinity", "-Infinity"},
		{math.NaN(), types.Double, "NaN", "NaN"},
	} {
		plain, jvm := types.AppendFloat(nil, c.value, types.Of(c.kind)), types.AppendJavaFloat(nil, c.value, types.Of(c.kind))
		if string(plain) != c.plain || string(jvm) != c.jvm {
			t.Errorf("got %s and %s, want %s and %s", plain, jvm, c.plain, c.jvm)
		}
	}
}

func TestFloatsSortAsInSQLAndKeysAsInJava(t *testing.T) {
	rising := []float64{math.Inf(-1), -1, -5e-324, math.Copysign(0, -1), 0, 5e-324, math.Inf(1), -math.NaN()}
	for i := 1; i < len(rising); i++ {
		a, b := types.FloatValue(rising[i-1]), types.FloatValue(rising[i])
		if (types.Compare(a, b) == 0) != (rising[i-1] == rising[i]) || types.Compare(a, b) > 0 ||
			types.CompareKeys([]types.Value{a}, []types.Value{b}) >= 0 || types.Compare(types.Value{}, a) >= 0 {
			t.Errorf("%g and %g are out of order", rising[i-1], rising[i])
		}
	}
}

func TestTextNeedsNoAllocation(t *testing.T) {
	text := make([]byte, 0, 100)
	for _, as := range []types.Type{types.DecimalOf(38, 2), types.Of(types.Date), types.TimestampOf(6), types.Of(types.Double)} {
		v := vectortest.Value(rand.New(rand.NewPCG(1, 1)), as)
		if allocations := testing.AllocsPerRun(10, func() { text = types.AppendText(text[:0], v, as, nil) }); allocations > 0 {
			t.Errorf("%s takes %g allocations", as, allocations)
		}
	}
}
