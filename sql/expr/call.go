package expr

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// Call returns a function or operator of args, which are cast as it needs. Like the other constructors it folds
// constants, except those that fail: their error belongs to the rows that reach them.
func Call(env *function.Env, name string, args ...*Expr) (*Expr, error) {
	if subscriptsVariant(name, args) {
		return variantPart(env, args[0], args[1])
	}
	call, err := function.Resolve(env, name, argsOf(args))
	if err != nil {
		return nil, err
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if call.Name == function.FieldName && i == 1 {
			args[i] = Literal(call.Args[i].Value, call.Args[i].Type)
		} else if args[i], err = convert(env, arg, call.Args[i].Type); err != nil {
			return nil, err
		}
	}
	e := Expr{Op: CallOp, Type: call.Result, Name: call.Name, Fallible: call.Fallible}
	switch e.Name {
	case "if":
		return choose(env, e.Type, args)
	case "coalesce", "ifnull":
		return coalesce(env, e.Type, args)
	case "nvl2":
		absent, err := Call(env, "is_null", args[0])
		if err != nil {
			return nil, err
		}
		return choose(env, e.Type, []*Expr{absent, args[2], args[1]})
	case "nullif":
		equal, err := Call(env, "=", args...)
		if err != nil {
			return nil, err
		}
		return choose(env, e.Type, []*Expr{equal, null(e.Type), args[0]})
	case "not":
		if args[0].calls("not") {
			return args[0].Args[0], nil
		}
	}
	if isComparison(e.Name) {
		if args[0], args[1], err = unify(env, args[0], args[1]); err != nil {
			return nil, err
		}
	}
	return fold(env, e.with(args...)).checked()
}

// Cast returns e as another type.
func Cast(env *function.Env, e *Expr, to types.Type) (*Expr, error) {
	if e.Type.Equal(to) {
		return e, nil
	}
	call, err := function.ResolveCast(env, argOf(e), to)
	switch {
	case err != nil:
		return nil, err
	case e.Op == LiteralOp && function.CastChangesNothing(e.Type, to):
		return Literal(e.Value, call.Result), nil
	}
	return fold(env, Expr{Op: CastOp, Type: call.Result, Name: call.Name, Fallible: call.Fallible}.with(e)), nil
}

// convert is Cast for an argument, which may keep its type if its vectors would not change.
func convert(env *function.Env, e *Expr, to types.Type) (*Expr, error) {
	if e.Op != LiteralOp && function.CastChangesNothing(e.Type, to) {
		return e, nil
	}
	return Cast(env, e, to)
}

// Condition returns e as a BOOLEAN.
func Condition(env *function.Env, e *Expr) (*Expr, error) {
	return Cast(env, e, types.Of(types.Boolean))
}

// maxFolded bounds the bytes of a constant that is computed while planning, outside any budget.
const maxFolded = 64 << 10

// fold replaces a call or cast with its value, if that is known.
func fold(env *function.Env, e *Expr) *Expr {
	if function.IsStrict(e.Name) && slices.ContainsFunc(e.Args, (*Expr).isNull) {
		return null(e.Type)
	}
	if function.IsVolatile(e.Name) || !allLiterals(e.Args) {
		return e
	}
	args := make([]*vector.Vector, len(e.Args))
	for i, arg := range e.Args {
		args[i] = vector.FromValues(arg.Type, arg.Value)
	}
	room := function.Room{Size: maxFolded}
	for _, arg := range e.Args {
		room.Size += int64(len(arg.Value.Str))
	}
	result, err := function.NewKernel(e.call(env)).Within(&room).Run(args, 1)
	if err != nil {
		return e
	}
	return Literal(result.Value(0), e.Type)
}

func allLiterals(exprs []*Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *Expr) bool { return e.Op != LiteralOp })
}

// Number returns a numeric literal: the smallest integer type that holds it, else a decimal with its digits, and a
// DOUBLE if it has an exponent or more than 38 digits.
func Number(text string) (*Expr, error) {
	numeral, ok := types.ParseNumeral([]byte(text))
	if !ok {
		return nil, fmt.Errorf("%.60q is not a number", text)
	}
	if scale := len(numeral.Fraction); !numeral.HasExponent && scale <= types.MaxPrecision {
		if n, fits := numeral.Unscaled(scale, types.HalfUp); fits {
			return Literal(types.WideValue(n), narrowestType(n, scale, numeral.HasPoint)), nil
		}
	}
	f, ok := types.ParseFloat([]byte(text), types.Of(types.Double))
	if !ok {
		return nil, fmt.Errorf("%.60s is out of range for DOUBLE", text)
	}
	return Literal(types.FloatValue(f), types.Of(types.Double)), nil
}

func narrowestType(n types.Int128, scale int, hasPoint bool) types.Type {
	for kind := types.TinyInt; kind <= types.BigInt && !hasPoint; kind++ {
		if types.Of(kind).Holds(n) {
			return types.Of(kind)
		}
	}
	precision := max(scale, 1)
	for !n.FitsPrecision(precision) {
		precision++
	}
	return types.DecimalOf(precision, scale)
}
