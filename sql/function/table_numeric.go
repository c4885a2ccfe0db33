package function

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
)

func numericFunctions() []definition {
	double := returns(types.Double)
	rounding := func(names string, how types.Rounding, whole func(float64) float64, about string) definition {
		return definition{names: names, params: "number[, integer]", result: roundedType, run: rounded(how, whole), traits: rising,
			doc: "x[, digits]: " + about}
	}
	curve := func(names string, f func(float64) float64, least, most float64, about string) definition {
		return definition{names: names, params: "double", result: double, run: ofDouble(f, least, most), doc: "x: " + about}
	}
	bitwise := func(names, about string) definition {
		return definition{names: names, params: "integer, integer", result: returns(types.BigInt), run: combineBits, doc: "a, b: " + about}
	}
	inf := math.Inf(1)
	return []definition{
		{names: "abs", params: "number", result: signedType, run: changeSign, doc: "x: The magnitude"},
		{names: "negate negative", params: "number", result: signedType, run: changeSign, doc: "x: `-x`"},
		{names: "sign", params: "double", result: returns(types.TinyInt), run: sign, doc: "x: -1, 0 or 1"},
		rounding("round", types.HalfUp, math.Round, "Rounded half away from zero. Digits may be negative"),
		rounding("truncate", types.TowardZero, math.Trunc, "Rounded toward zero"),
		rounding("floor", types.Floor, math.Floor, "Rounded down"),
		rounding("ceil ceiling", types.Ceiling, math.Ceil, "Rounded up"),
		{names: "% mod", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix,
			doc: "a, b: The remainder, with the sign of `a`"},
		{names: "pmod", params: "number, number", result: positiveModulusType, run: positiveModulus,
			doc: "a, b: The remainder, with the sign of `b`"},
		{names: "pow power", params: "double, double", result: double, run: ofDoubles(math.Pow), doc: "x, y: `x` to the power `y`"},
		curve("sqrt", math.Sqrt, 0, inf, "The square root; NULL below 0"),
		curve("cbrt", math.Cbrt, -inf, inf, "The cube root"),
		curve("exp", math.Exp, -inf, inf, "e to the power `x`"),
		curve("ln", math.Log, leastPositive, inf, "The natural logarithm; NULL unless `x` is positive"),
		curve("log2", math.Log2, leastPositive, inf, "The logarithm in base 2"),
		curve("log10", log10, leastPositive, inf, "The logarithm in base 10"),
		{names: "log", params: "double[, double]", result: double, run: logarithm, doc: "[base,] x: The logarithm, by default the natural one"},
		curve("sin", math.Sin, -inf, inf, "The sine of an angle in radians"),
		curve("cos", math.Cos, -inf, inf, "The cosine"),
		curve("tan", math.Tan, -inf, inf, "The tangent"),
		curve("cot", func(x float64) float64 { return 1 / math.Tan(x) }, -inf, inf, "The cotangent"),
		curve("asin", math.Asin, -1, 1, "The arc sine; NULL outside -1 to 1"),
		curve("acos", math.Acos, -1, 1, "The arc cosine; NULL outside -1 to 1"),
		curve("atan", math.Atan, -inf, inf, "The arc tangent"),
		{names: "atan2", params: "double, double", result: double, run: ofDoubles(math.Atan2), doc: "y, x: The angle of a point"},
		curve("sinh", math.Sinh, -inf, inf, "The hyperbolic sine"),
		curve("cosh", math.Cosh, -inf, inf, "The hyperbolic cosine"),
		curve("tanh", math.Tanh, -inf, inf, "The hyperbolic tangent"),
		curve("degrees", func(x float64) float64 { return x * (180 / math.Pi) }, -inf, inf, "Radians as degrees"),
		curve("radians", func(x float64) float64 { return x * (math.Pi / 180) }, -inf, inf, "Degrees as radians"),
		{names: "pi", result: double, run: constantDouble(math.Pi), doc: ": 3.14159..."},
		{names: "e", result: double, run: constantDouble(math.E), doc: ": 2.71828..."},
		bitwise("bitand", "The bits that both have, as a BIGINT"),
		bitwise("bitor", "The bits that either has"),
		bitwise("bitxor", "The bits that just one has"),
		{names: "bitnot", params: "integer", result: returns(types.BigInt), run: combineBits, doc: "a: Every bit flipped"},
		{names: "rand random", params: "[constant]", result: randomType, prepare: newRandom, traits: volatile,
			doc: "[seed]: From 0 up to 1. Each thread starts from the seed"},
	}
}
