package function

import (
	"bytes"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// newComparison compares two arguments of one class, scale and tick. Every operator is = or <, perhaps with the
// operands swapped or the answer flipped.
func newComparison(c Call) routine {
	ordered := c.Name != "=" && c.Name != "<>" && c.Name != "<=>"
	left := vector.Bit(c.Name == ">" || c.Name == "<=")
	flip := int8(vector.Bit(c.Name == "<>" || c.Name == "<=" || c.Name == ">="))
	var ranks [2][]int64
	return func(k *Kernel) {
		out, right := result[int8](k, vector.Int8), 1-left
		switch width := max(k.args[0].Width, k.args[1].Width, vector.Int32); width {
		case vector.Int32:
			a, b := k.args[left].As(width, &k.scratch[left]), k.args[right].As(width, &k.scratch[right])
			compareInt32s(out, vector.Values[int32](a), vector.Values[int32](b), ordered, flip)
		case vector.Int64:
			compareIntegers(out, k.ints(left), k.ints(right), ordered, flip)
		case vector.Int128:
			compareWides(out, k.wides(left), k.wides(right), ordered, flip)
		case vector.Float64:
			for arg := range ranks {
				ranks[arg] = vector.Resize(ranks[arg], k.rows)
				for i, f := range k.floats(arg) {
					ranks[arg][i] = types.FloatRank(f)
				}
			}
			compareIntegers(out, ranks[left], ranks[right], ordered, flip)
		case vector.Bytes:
			compareTexts(out, k.texts(left), k.texts(right), ordered, flip)
		default:
			for i := range out {
				out[i] = int8(vector.Bit(vector.Compare(k.args[left], i, k.args[right], i) == -vector.Bit(ordered))) ^ flip
			}
		}
		if a, b := k.args[0], k.args[1]; !k.strict && (a.Nulls != nil || b.Nulls != nil) {
			for i := range out {
				if a.IsNull(i) || b.IsNull(i) {
					out[i] = int8(vector.Bit(a.IsNull(i) == b.IsNull(i)))
				}
			}
		}
	}
}

func compareInt32s(out []int8, a, b []int32, ordered bool, flip int8) {
	done := 0
	if useAVX2 {
		done = compareAVX2(out, a[:len(out)], b[:len(out)], ordered, flip)
	}
	compareIntegers(out[done:], a[done:], b[done:], ordered, flip)
}

func compareIntegers[T int32 | int64](out []int8, a, b []T, ordered bool, flip int8) {
	a, b = a[:len(out)], b[:len(out)]
	if ordered {
		for i := range out {
			out[i] = int8(vector.Bit(a[i] < b[i])) ^ flip
		}
		return
	}
	for i := range out {
		out[i] = int8(vector.Bit(a[i] == b[i])) ^ flip
	}
}

func compareWides(out []int8, a, b []types.Int128, ordered bool, flip int8) {
	wanted := -vector.Bit(ordered)
	for i := range out {
		out[i] = int8(vector.Bit(a[i].Cmp(b[i]) == wanted)) ^ flip
	}
}

func compareTexts(out []int8, a, b texts, ordered bool, flip int8) {
	if ordered {
		for i := range out {
			out[i] = int8(vector.Bit(bytes.Compare(a.at(i), b.at(i)) < 0)) ^ flip
		}
		return
	}
	for i := range out {
		out[i] = int8(vector.Bit(bytes.Equal(a.at(i), b.at(i)))) ^ flip
	}
}

// alignedType is the type rule of align_scale(x, scale), which brings an exact number to the scale of what it is
// compared with when a cast could overflow.
func alignedType(c *Call) error {
	scale := c.Args[1].Value.Int64()
	if t := c.Args[0].Type; t.IsFloat() || !c.Args[1].Constant || scale < int64(t.Scale) || scale > types.MaxPrecision {
		return errArguments
	}
	c.Result = types.DecimalOf(types.MaxPrecision, int(scale))
	return nil
}

// alignScale stops at ±10^38, which lies beyond every decimal and so compares as the true value would.
func alignScale(k *Kernel) {
	out, digits := result[types.Int128](k, vector.Int128), k.call.Result.Scale-k.call.Args[0].Type.Scale
	for i, n := range k.wides(0) {
		var fits bool
		if out[i], fits = n.Shift(digits, types.HalfUp); !fits {
			out[i], _ = types.WidePow10(types.MaxPrecision).Mul(types.Wide(n.Hi>>63 | 1))
		}
	}
}

func not(k *Kernel) {
	out := result[int8](k, vector.Int8)
	for i, truth := range vector.Values[int8](k.args[0].As(vector.Int8, &k.scratch[0])) {
		out[i] = truth ^ 1
	}
}

func isNull(k *Kernel) {
	out := result[int8](k, vector.Int8)
	clear(out)
	for i, null := range k.args[0].Nulls {
		out[i] = int8(vector.Bit(null))
	}
}

func xor(k *Kernel) { compareIntegers(result[int8](k, vector.Int8), k.ints(0), k.ints(1), false, 1) }

func placeType(c *Call) error {
	_, err := commonOfEvery(c, 0, 1)
	c.Result = types.Of(types.Int)
	return err
}

// placeAmong is field.
func placeAmong(k *Kernel) {
	k.fillInts(func(i int) (int64, bool) {
		for place := 1; place < len(k.args) && !k.args[0].IsNull(i); place++ {
			if vector.Compare(k.args[0], i, k.args[place], i) == 0 {
				return int64(place), true
			}
		}
		return 0, true
	})
}

// extreme is the routine of greatest and least.
func extreme(k *Kernel) {
	wanted := 2*vector.Bit(k.call.Name == "greatest") - 1
	switch k.call.Result.Class() {
	case types.BytesClass:
		k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
			return append(dst, best(k, i, wanted, (*vector.Vector).BytesAt, bytes.Compare)...), true
		})
	case types.FloatClass:
		compare := func(a, b float64) int { return types.Compare(types.FloatValue(a), types.FloatValue(b)) }
		k.fillFloats(func(i int) (float64, bool) { return best(k, i, wanted, (*vector.Vector).FloatAt, compare), true })
	default:
		extremeExact(k, wanted)
	}
}

func extremeExact(k *Kernel, wanted int) {
	if slices.ContainsFunc(k.args, func(arg *vector.Vector) bool { return arg.Width == vector.Int128 }) {
		k.fillWides(func(i int) (types.Int128, bool) {
			return best(k, i, wanted, (*vector.Vector).IntAt, types.Int128.Cmp), true
		})
		return
	}
	out, flip := result[int64](k, vector.Int64), int64(wanted>>1) // Flipping all bits reverses the order.
	copy(out, k.ints(0))
	for arg := 1; arg < len(k.args); arg++ {
		for i, n := range k.ints(arg) {
			out[i] = max(out[i]^flip, n^flip) ^ flip
		}
	}
}

func best[T any](k *Kernel, row, wanted int, at func(*vector.Vector, int) T, compare func(a, b T) int) T {
	winner := at(k.args[0], row)
	for _, arg := range k.args[1:] {
		if value := at(arg, row); compare(value, winner) == wanted {
			winner = value
		}
	}
	return winner
}
