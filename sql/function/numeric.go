package function

import (
	"math"
	"math/rand/v2"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// ofDouble is the routine of a function of one DOUBLE that is NULL outside some range.
func ofDouble(f func(float64) float64, least, most float64) routine {
	return func(k *Kernel) {
		in := k.floats(0)
		k.fillFloats(func(i int) (float64, bool) { return f(in[i]), !(in[i] < least || in[i] > most) })
	}
}

const leastPositive = math.SmallestNonzeroFloat64

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func logarithm(k *Kernel) {
	if len(k.args) == 1 {
		ofDouble(math.Log, leastPositive, math.Inf(1))(k)
		return
	}
	bases, in := k.floats(0), k.floats(1)
	k.fillFloats(func(i int) (float64, bool) {
		undefined := bases[i] <= 0 || bases[i] == 1 || in[i] <= 0
		return log10(in[i]) / log10(bases[i]), !undefined
	})
}

func ofDoubles(f func(a, b float64) float64) routine {
	return func(k *Kernel) {
		a, b := k.floats(0), k.floats(1)
		k.fillFloats(func(i int) (float64, bool) { return f(a[i], b[i]), true })
	}
}

// combineBits is the routine of bitand, bitor, bitxor and bitnot.
func combineBits(k *Kernel) {
	out, a, b := result[int64](k, vector.Int64), k.ints(0), k.intsOr(1, -1)
	both := -int64(vector.Bit(k.call.Name == "bitand" || k.call.Name == "bitor"))
	one := -int64(vector.Bit(k.call.Name != "bitand"))
	for i := range out {
		out[i] = a[i]&b[i]&both | (a[i]^b[i])&one
	}
}

func sign(k *Kernel) {
	in := k.floats(0)
	k.fillInts(func(i int) (int64, bool) { return int64(vector.Bit(in[i] > 0) - vector.Bit(in[i] < 0)), true })
}

func constantDouble(f float64) routine {
	return func(k *Kernel) { vector.Fill(result[float64](k, vector.Float64), f) }
}

func positiveModulusType(c *Call) error {
	c.Result = types.Of(types.Double)
	if c.Args[0].Type.IsInteger() && c.Args[1].Type.IsInteger() {
		c.Result = types.Of(types.BigInt)
	}
	c.Args[0].Type, c.Args[1].Type = c.Result, c.Result
	return nil
}

// positiveModulus gives the remainder that has the divisor's sign.
func positiveModulus(k *Kernel) {
	if k.call.Result.IsFloat() {
		a, b := k.floats(0), k.floats(1)
		k.fillFloats(func(i int) (float64, bool) { return withSignOf(math.Mod(a[i], b[i]), b[i]), b[i] != 0 })
		return
	}
	a, b := k.ints(0), k.ints(1)
	k.fillInts(func(i int) (int64, bool) {
		if b[i] == 0 {
			return 0, false
		}
		return withSignOf(a[i]%b[i], b[i]), true
	})
}

func withSignOf[T int64 | float64](remainder, divisor T) T {
	if remainder != 0 && (remainder < 0) != (divisor < 0) {
		return remainder + divisor
	}
	return remainder
}

func randomType(c *Call) error {
	if c.Result = types.Of(types.Double); len(c.Args) > 0 && !c.Args[0].Constant {
		return errArguments
	}
	return nil
}

func newRandom(c Call) routine {
	next := rand.Float64
	if len(c.Args) > 0 {
		next = rand.New(rand.NewPCG(c.Args[0].Value.Int.Lo, 0)).Float64
	}
	return func(k *Kernel) { k.fillFloats(func(int) (float64, bool) { return next(), true }) }
}

// roundedType is the type rule of round, truncate, floor and ceil. Constant digits set a decimal's scale.
func roundedType(c *Call) error {
	t := c.Args[0].Type.Nullable()
	var digits int64
	known := len(c.Args) == 1 || c.Args[1].Value.Class == types.IntClass
	if len(c.Args) > 1 {
		digits = c.Args[1].Value.Int64()
	}
	switch {
	case t.IsFloat(), known && digits >= int64(t.Scale):
		c.Result = t
	case t.IsInteger():
		c.Result, c.Fallible = types.Of(types.BigInt), true
	default:
		scale := t.Scale
		if known {
			scale = int(max(digits, 0))
		}
		c.Result = types.DecimalOf(min(WholeDigits(t)+1+scale, types.MaxPrecision), scale)
		c.Fallible = !known || digits < 0
	}
	return nil
}

func rounded(rounding types.Rounding, whole func(float64) float64) routine {
	return func(k *Kernel) {
		places, to := k.intsOr(1, 0), k.call.Result
		digitsAt := func(i int) int { return int(min(max(places[i], -400), 400)) }
		if to.IsFloat() {
			in := k.floats(0)
			k.fillFloats(func(i int) (float64, bool) { return roundFloat(in[i], digitsAt(i), whole), true })
			return
		}
		scale := k.call.Args[0].Type.Scale
		if drop := scale - to.Scale; !k.call.Fallible && drop <= int64Digits && k.args[0].Magnitude() < 62 {
			dropDigits(result[int64](k, vector.Int64), k.ints(0), drop, rounding)
			return
		}
		in := k.wides(0)
		k.fillWides(func(i int) (types.Int128, bool) {
			digits := min(digitsAt(i), to.Scale)
			n, _ := in[i].Shift(digits-scale, rounding)
			n, fits := n.Shift(to.Scale-digits, rounding)
			if !fits || !to.Holds(n) {
				k.overflow(i)
			}
			return n, true
		})
	}
}

// dropDigits divides numbers of less than 62 bits by a power of ten.
func dropDigits(out, in []int64, digits int, rounding types.Rounding) {
	unit := types.Pow10(digits)
	up, down := unit/2, unit/2 // What is added to the magnitude of a positive and a negative number before it is cut.
	if rounding != types.HalfUp {
		up, down = (unit-1)*int64(vector.Bit(rounding == types.Ceiling)), (unit-1)*int64(vector.Bit(rounding == types.Floor))
	}
	for i, n := range in {
		negative := n >> 63
		out[i] = (n + up&^negative - down&negative) / unit
	}
}

func roundFloat(f float64, digits int, whole func(float64) float64) float64 {
	if digits < 0 {
		unit := math.Pow10(min(-digits, 308))
		return whole(f/unit) * unit
	}
	// A DOUBLE this large has no fraction left to round.
	if unit := math.Pow10(digits); math.Abs(f*unit) < 1<<53 {
		return whole(f*unit) / unit
	}
	return f
}
