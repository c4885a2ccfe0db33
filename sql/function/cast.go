package function

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// CastName is the Name of a [Call] that casts its argument to its Result.
const CastName = "cast"

// ResolveCast types a cast.
func ResolveCast(env *Env, arg Arg, to types.Type) (Call, error) {
	if !canCast(arg.Type, to) {
		return Call{}, fmt.Errorf("casting %s to %s is not supported", arg.Type, to)
	}
	call := castCall(env, arg.Type, to)
	call.Args[0] = arg
	return call, nil
}

func castCall(env *Env, from, to types.Type) Call {
	fails := env.StrictCast && !CastAlwaysWorks(from, to)
	return Call{Env: env, Name: CastName, Args: []Arg{{Type: from}}, Result: to.Nullable(), Fallible: fails}
}

// CastAlwaysWorks reports whether every value of one type can be cast to another.
func CastAlwaysWorks(from, to types.Type) bool {
	switch {
	case from.Kind == types.Null, to.Class() == types.BytesClass:
		return true
	case from.Class() == types.BytesClass:
		return false
	case from.IsNested():
		return everyMember(from, to, CastAlwaysWorks)
	case to.Kind == types.Boolean, to.IsFloat():
		return true
	case from.IsFloat():
		return false
	case IsTemporal(from) || IsTemporal(to):
		return IsTemporal(from) && IsTemporal(to) && (to.Kind != types.Date || from.TickDigits() == 6 || !from.IsTimestamp())
	case from.Kind != types.Decimal && to.IsInteger():
		return from.Kind <= to.Kind
	case to.IsInteger():
		return WholeDigits(from) < min(WholeDigits(to), int64Digits+1)
	}
	return WholeDigits(from)+vector.Bit(to.Scale < from.Scale) <= WholeDigits(to)
}

// CastChangesNothing reports whether a vector of one type serves as it is for its cast to another.
func CastChangesNothing(from, to types.Type) bool {
	switch {
	case from.Class() != to.Class(), from.Kind == types.Opaque:
		return false
	case from.IsNested():
		return everyMember(from, to, CastChangesNothing)
	case from.Class() == types.BytesClass:
		return to.Length == types.Unbounded || from.IsString() == to.IsString() && from.Length <= to.Length
	case from.IsFloat():
		return from.Kind <= to.Kind
	case IsExact(from) && IsExact(to):
		return from.Scale == to.Scale && CastAlwaysWorks(from, to) && (to.Kind != types.Boolean || from.Kind == to.Kind)
	}
	return from.Kind == to.Kind && from.Precision <= to.Precision && from.TickDigits() == to.TickDigits()
}

func newCast(c Call) routine {
	convert := castRoutine(c)
	if !c.Fallible {
		return convert
	}
	return func(k *Kernel) {
		convert(k)
		for i, null := range k.out.Nulls {
			if null && !k.args[0].IsNull(i) {
				k.fail("cannot cast %s to %s (enable_strict_cast is on)", k.show(0, i), c.Result)
				return
			}
		}
	}
}

func castRoutine(c Call) routine {
	switch from, to := c.Args[0].Type, c.Result; {
	case from.Kind == types.Null:
		return (*Kernel).allNull
	case to.Class() == types.BytesClass:
		return castToText
	case from.IsNested():
		return newNestedCast(c)
	case to.IsNested():
		return newNestedParser(c)
	case from.Class() == types.BytesClass:
		return castFromText
	case IsTemporal(from) && IsTemporal(to):
		return castMoments
	case IsTemporal(from) && to.Kind == types.BigInt:
		return castMomentToDigits
	case IsTemporal(from):
		return castThrough(c, types.Of(types.BigInt))
	case IsTemporal(to):
		return castThrough(c, types.Of(types.Varchar))
	case from.IsFloat():
		return castFromFloat
	case to.IsFloat():
		return castExactToFloat
	}
	return castExact
}

// castThrough casts in two steps.
func castThrough(c Call, middle types.Type) routine {
	before := NewKernel(Call{Env: c.Env, Name: CastName, Args: c.Args, Result: middle})
	after := NewKernel(Call{Env: c.Env, Name: CastName, Args: []Arg{{Type: middle}}, Result: c.Result})
	between := make([]*vector.Vector, 1)
	return func(k *Kernel) {
		// Neither step is strict, and a number's text is short, so neither can fail.
		between[0], _ = before.Run(k.args, k.rows)
		out, _ := after.Run(between, k.rows)
		k.out.View(out, 0, k.rows)
	}
}

func castToText(k *Kernel) {
	from, to := k.call.Args[0].Type, k.call.Result
	cut := func(text []byte) []byte {
		if to.IsBinary() || len(text) <= to.Length {
			return text[:min(len(text), to.Length)]
		}
		return text[:types.CharOffset(text, int64(to.Length))]
	}
	if from.Class() == types.BytesClass {
		k.fillParts(func(text []byte, _ int) ([]byte, bool) { return cut(text), true })
		return
	}
	if from.Kind == types.Boolean {
		from = types.Of(types.TinyInt)
	}
	// The common types go without a [types.Value].
	switch whole := to.Length == types.Unbounded; {
	case whole && from.IsInteger():
		in := k.ints(0)
		k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return strconv.AppendInt(dst, in[i], 10), true })
	case whole && from.Kind == types.Decimal:
		in := k.wides(0)
		k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return types.AppendDecimal(dst, in[i], from.Scale), true })
	default:
		k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
			grown := types.AppendText(dst, k.args[0].Value(i), from, k.call.Env.Zone)
			return grown[:len(dst)+len(cut(grown[len(dst):]))], true
		})
	}
}

func trimSpace(text []byte) []byte {
	if len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return bytes.Trim(text, " \t\n\r\f\v")
}

func castFromText(k *Kernel) {
	in, to := k.texts(0), k.call.Result
	switch {
	case to.IsFloat():
		k.fillFloats(func(i int) (float64, bool) { return types.ParseFloat(trimSpace(in.at(i)), to) })
	case to.Kind == types.Boolean:
		k.fillInts(func(i int) (int64, bool) {
			truth, ok := types.ParseBoolean(trimSpace(in.at(i)))
			return int64(vector.Bit(truth)), ok
		})
	case IsTemporal(to):
		k.fillMoments(func(i int) (types.Moment, bool) { return k.parseMoment(trimSpace(in.at(i))) })
	default:
		rounding, safeDigits := roundingTo(to), min(WholeDigits(to), int64Digits-to.Scale)
		if to.IsInteger() {
			safeDigits = min(WholeDigits(to)-1, int64Digits)
		}
		k.fillWides(func(i int) (types.Int128, bool) {
			if n, ok := plainNumber(in.at(i), safeDigits, to.Scale); ok {
				return types.Wide(n), true
			}
			n, ok := types.ParseDecimal(trimSpace(in.at(i)), to.Scale, rounding)
			return n, ok && to.Holds(n)
		})
	}
}

// plainNumber reads the usual case quickly: digits, perhaps with a point, that need no rounding and cannot overflow.
func plainNumber(text []byte, wholeDigits, scale int) (n int64, ok bool) {
	whole := len(text)
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case c == '.' && whole == len(text):
			whole = i
		default:
			return 0, false
		}
	}
	missing := scale - max(len(text)-whole-1, 0)
	if whole == 0 || whole > wholeDigits || missing < 0 {
		return 0, false
	}
	return n * types.Pow10(missing), true
}

// roundingTo says how a cast drops digits: integers are cut, and decimals rounded.
func roundingTo(t types.Type) types.Rounding {
	if t.IsInteger() {
		return types.TowardZero
	}
	return types.HalfUp
}

func castFromFloat(k *Kernel) {
	in, from, to := k.floats(0), k.call.Args[0].Type, k.call.Result
	switch {
	case to.IsFloat():
		k.fillFloats(func(i int) (float64, bool) { return narrowFloat(in[i], to), true })
	case to.Kind == types.Boolean:
		k.fillBooleans(func(i int) bool { return in[i] != 0 })
	case to.IsInteger():
		limit := math.Ldexp(1, to.IntegerBits()-1)
		k.fillInts(func(i int) (int64, bool) { return int64(in[i]), math.Trunc(in[i]) >= -limit && in[i] < limit })
	default:
		k.fillWides(func(i int) (types.Int128, bool) {
			n, ok := types.FloatToDecimal(in[i], from, to.Scale)
			return n, ok && to.Holds(n)
		})
	}
}

func narrowFloat(f float64, t types.Type) float64 {
	if t.Kind == types.Float {
		return float64(float32(f))
	}
	return f
}

func castExactToFloat(k *Kernel) {
	out, scale := result[float64](k, vector.Float64), k.call.Args[0].Type.Scale
	if k.args[0].Magnitude() <= 53 && scale <= int64Digits {
		divisor := math.Pow10(scale)
		for i, n := range k.ints(0) {
			out[i] = float64(n) / divisor
		}
	} else {
		for i, n := range k.wides(0) {
			out[i] = types.DecimalToFloat(n, scale)
		}
	}
	if k.call.Result.Kind == types.Float {
		for i, f := range out {
			out[i] = float64(float32(f))
		}
	}
}

func castExact(k *Kernel) {
	from, to := k.call.Args[0].Type, k.call.Result
	digits := to.Scale - from.Scale
	raise := exactArithmetic{raise: [2]int{max(digits, 0)}}
	magnitude := raise.magnitude(k.args[0].Magnitude(), 0)
	switch {
	case to.Kind == types.Boolean:
		in := k.wides(0)
		k.fillBooleans(func(i int) bool { return in[i] != types.Int128{} })
	case digits >= 0 && magnitude < 63 && (CastAlwaysWorks(from, to) || to.Holds(types.Wide(1<<magnitude))):
		affine(result[int64](k, vector.Int64), k.ints(0), types.Pow10(digits), 0)
		k.out.SetMagnitude(magnitude)
	case digits < 0 && digits >= -int64Digits && magnitude < 63 && (CastAlwaysWorks(from, to) || to.Holds(types.Wide(1<<magnitude/types.Pow10(-digits)+1))):
		dropDigits(result[int64](k, vector.Int64), k.ints(0), -digits, roundingTo(to))
	default:
		in := k.wides(0)
		k.fillWides(func(i int) (types.Int128, bool) {
			n, ok := in[i].Shift(digits, roundingTo(to))
			return n, ok && to.Holds(n)
		})
	}
}
