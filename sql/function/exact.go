package function

import (
	"math/big"
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// exactArithmetic computes + - * / or % on integers and decimals: it multiplies each operand by a power of ten,
// applies the operator, and rounds the last digits away. A batch runs in 64 bits without checks if the magnitudes of
// its operands allow, and otherwise in 128 bits with checks; only a row that passes those too needs big.Int.
type exactArithmetic struct {
	operator byte
	raise    [2]int // The digits added to each operand.
	drop     int    // The digits rounded off the result.
}

const int64Digits = 18

func newExactArithmetic(c Call) *exactArithmetic {
	x := &exactArithmetic{operator: c.Name[0]}
	a, b := c.Args[0].Type.Scale, c.Args[1].Type.Scale
	switch x.operator {
	case '*':
		x.drop = a + b - c.Result.Scale
	case '/':
		shift := c.Result.Scale - a + b
		x.raise = [2]int{max(shift, 0), max(-shift, 0)}
	default:
		scale := max(a, b)
		x.raise, x.drop = [2]int{scale - a, scale - b}, scale-c.Result.Scale
	}
	return x
}

func (x *exactArithmetic) run(k *Kernel) {
	magnitude := x.magnitude(k.args[0].Magnitude(), k.args[1].Magnitude())
	if magnitude > 63 {
		magnitude = x.magnitude(k.measure(0), k.measure(1))
	}
	if magnitude > 63 {
		x.runWide(k)
		return
	}
	out := result[int64](k, vector.Int64)
	switch x.operator {
	case '+':
		addScaled(k, out, types.Pow10(x.raise[0]), types.Pow10(x.raise[1]))
	case '-':
		addScaled(k, out, types.Pow10(x.raise[0]), -types.Pow10(x.raise[1]))
	case '*':
		multiply(k, out)
	default:
		x.divide(k, out)
	}
	if x.drop > 0 {
		divisor := types.Pow10(x.drop)
		for i, n := range out {
			out[i] = divideHalfUp(n, divisor)
		}
	}
	k.out.SetMagnitude(magnitude)
}

// magnitude bounds every intermediate value, given the bounds of the operands.
func (x *exactArithmetic) magnitude(a, b int) int {
	if max(x.raise[0], x.raise[1], x.drop) > int64Digits {
		return 127
	}
	a += bits.Len64(uint64(types.Pow10(x.raise[0]) - 1))
	b += bits.Len64(uint64(types.Pow10(x.raise[1]) - 1))
	if x.operator == '*' {
		return a + b + 1
	}
	return max(a, b) + 1
}

// measure returns the magnitude of the values that an argument has in this batch, which may be well below the bound
// that it inherited.
func (k *Kernel) measure(arg int) int {
	values := k.args[arg].As(max(k.args[arg].Width, vector.Int64), &k.scratch[arg])
	k.narrowed.Wrap(values.Width, values.Data())
	return k.narrowed.Magnitude()
}

func constantOf(v *vector.Vector) int64 { return int64(v.Dict.IntAt(0).Lo) }

func addScaled(k *Kernel, out []int64, factorA, factorB int64) {
	switch {
	case k.args[0].IsConstant():
		affine(out, k.ints(1), factorB, constantOf(k.args[0])*factorA)
	case k.args[1].IsConstant():
		affine(out, k.ints(0), factorA, constantOf(k.args[1])*factorB)
	default:
		a, b := k.ints(0)[:len(out)], k.ints(1)[:len(out)]
		for i := range out {
			out[i] = a[i]*factorA + b[i]*factorB
		}
	}
}

func affine(out, values []int64, factor, term int64) {
	if out = out[:len(values)]; useAVX2 {
		done := affineAVX2(out, values, factor, term)
		out, values = out[done:], values[done:]
	}
	for i, n := range values {
		out[i] = n*factor + term
	}
}

func multiply(k *Kernel, out []int64) {
	first, second := 0, 1
	if k.args[second].Dict == nil || k.args[first].IsConstant() {
		first, second = second, first
	}
	a := k.ints(first)[:len(out)]
	switch b := k.args[second]; {
	case b.IsConstant():
		affine(out, a, constantOf(b), 0)
	case b.Dict != nil && b.Width == vector.Int64:
		multiplyByEntries(out, a, vector.Values[int64](b.Dict), b.Codes())
	default:
		factors := k.ints(second)[:len(out)]
		if useAVX2 {
			done := multiplyAVX2(out, a, factors)
			out, a, factors = out[done:], a[done:], factors[done:]
		}
		for i := range out {
			out[i] = a[i] * factors[i]
		}
	}
}

// multiplyByEntries takes four rows a step, which halves its time.
func multiplyByEntries(out, a, entries []int64, codes []int32) {
	i := 0
	for a, codes = a[:len(out)], codes[:len(out)]; i < len(out)-3; i += 4 {
		out[i] = a[i] * entries[codes[i]]
		out[i+1] = a[i+1] * entries[codes[i+1]]
		out[i+2] = a[i+2] * entries[codes[i+2]]
		out[i+3] = a[i+3] * entries[codes[i+3]]
	}
	for ; i < len(out); i++ {
		out[i] = a[i] * entries[codes[i]]
	}
}

func (x *exactArithmetic) divide(k *Kernel, out []int64) {
	a, b := k.ints(0), k.ints(1)
	factorA, factorB := types.Pow10(x.raise[0]), types.Pow10(x.raise[1])
	for i := range out {
		dividend, divisor := a[i]*factorA, b[i]*factorB+int64(vector.Bit(b[i] == 0))
		if x.operator == '%' {
			out[i] = dividend % divisor
		} else {
			out[i] = divideHalfUp(dividend, divisor)
		}
	}
	nullWhereZero(k, b)
}

func divideHalfUp(a, b int64) int64 {
	quotient, rest := a/b, max(a%b, -(a%b))
	return quotient + int64(vector.Bit(rest >= max(b, -b)-rest))*((a^b)>>63|1)
}

func (x *exactArithmetic) runWide(k *Kernel) {
	out, a, b := result[types.Int128](k, vector.Int128), k.wides(0), k.wides(1)
	divides := x.operator == '/' || x.operator == '%'
	clear(out)
	for i := range out {
		if divides && b[i] == (types.Int128{}) {
			k.out.OwnNulls()[i] = true
		}
		if k.out.IsNull(i) {
			continue
		}
		n, fits := x.wide(a[i], b[i])
		if !fits {
			n, fits = x.huge(a[i], b[i])
		}
		if !fits || k.call.Fallible && !k.call.Result.Holds(n) {
			k.overflow(i)
			return
		}
		out[i] = n
	}
}

// wide computes one row, unless a step needs more than 128 bits.
func (x *exactArithmetic) wide(a, b types.Int128) (n types.Int128, fits bool) {
	a, fitsA := a.Shift(x.raise[0], types.HalfUp)
	b, fitsB := b.Shift(x.raise[1], types.HalfUp)
	if !fitsA || !fitsB {
		return n, false
	}
	switch x.operator {
	case '-':
		b = b.Neg()
		fallthrough
	case '+':
		n = a.Add(b)
		fits = (a.Hi^n.Hi)&(b.Hi^n.Hi) >= 0
	case '*':
		n, fits = a.Mul(b)
	case '/':
		return a.Div(b, types.HalfUp), true
	default:
		n, fits = a.Rem(b), true
	}
	if fits && x.drop > 0 {
		return n.Shift(-x.drop, types.HalfUp)
	}
	return n, fits
}

func (x *exactArithmetic) huge(left, right types.Int128) (types.Int128, bool) {
	power := func(digits int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil) }
	a, b, divisor := left.Big(), right.Big(), power(x.drop)
	a.Mul(a, power(x.raise[0]))
	b.Mul(b, power(x.raise[1]))
	switch x.operator {
	case '+':
		a.Add(a, b)
	case '-':
		a.Sub(a, b)
	case '*':
		a.Mul(a, b)
	case '/':
		divisor = b
	default:
		a.Rem(a, b)
	}
	away := big.NewInt(int64(a.Sign() * divisor.Sign()))
	if _, rest := a.QuoRem(a, divisor, new(big.Int)); rest.Lsh(rest, 1).CmpAbs(divisor) >= 0 {
		a.Add(a, away)
	}
	return types.FromBig(a)
}
