package expr

import (
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

func isComparison(name string) bool {
	switch name {
	case "=", "<>", "<", "<=", ">", ">=", "<=>":
		return true
	}
	return false
}

// unify brings the operands of a comparison to one class, scale and tick.
func unify(env *function.Env, a, b *Expr) (_, _ *Expr, err error) {
	if !a.Type.IsScalar() || !b.Type.IsScalar() {
		return toCommon(env, a, b)
	}
	if a, err = adopt(env, a, b.Type); err != nil {
		return nil, nil, err
	}
	if b, err = adopt(env, b, a.Type); err != nil {
		return nil, nil, err
	}
	if moved, ok := moveLiteral(env, b, a); ok {
		return a, moved, nil
	}
	if moved, ok := moveLiteral(env, a, b); ok {
		return moved, b, nil
	}
	switch s, t := a.Type, b.Type; {
	case s.Class() == types.BytesClass && t.Class() == types.BytesClass:
		return a, b, nil
	case function.IsExact(s) && function.IsExact(t):
		if a, err = raiseScale(env, a, t.Scale); err == nil {
			b, err = raiseScale(env, b, s.Scale)
		}
		return a, b, err
	}
	return toCommon(env, a, b)
}

func toCommon(env *function.Env, a, b *Expr) (_, _ *Expr, err error) {
	common, err := function.Common(a.Type, b.Type)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot compare %s with %s; add a CAST", a.Type, b.Type)
	}
	if a, err = convert(env, a, common); err == nil {
		b, err = convert(env, b, common)
	}
	return a, b, err
}

// adopt reads a NULL, a string or a number as the sort of value that it is compared with.
func adopt(env *function.Env, e *Expr, other types.Type) (*Expr, error) {
	isText, isDate := e.Type.Class() == types.BytesClass, function.IsTemporal(other) && other.Kind != types.Time
	switch {
	case e.Type.Kind == types.Null:
		return null(other), nil
	case other.Kind == types.Null, other.Class() == types.BytesClass:
		return e, nil
	case isDate && (isText || e.Type.IsNumber()):
		to, _ := function.AsDateTime(argOf(e))
		if other.Kind == types.TimestampLTZ {
			to.Kind = other.Kind
		}
		return Cast(env, e, to)
	case !isText:
		return e, nil
	case other.Kind == types.Time:
		return Cast(env, e, types.Type{Kind: types.Time, Precision: 3})
	case other.IsFloat() && e.Op != LiteralOp:
		return Cast(env, e, types.Of(types.Double))
	case other.IsFloat(), other.Kind == types.Boolean:
		return Cast(env, e, other)
	}
	if number, err := Number(strings.TrimSpace(e.Value.Str)); err == nil {
		return number, nil
	}
	return Cast(env, e, types.DecimalOf(types.MaxPrecision, max(other.Scale, 6)))
}

// moveLiteral gives a literal the type of the other operand, if that keeps its value and spares the other a cast.
func moveLiteral(env *function.Env, literal, other *Expr) (*Expr, bool) {
	from, to := literal.Type, other.Type
	isDate := func(t types.Type) bool { return t.Kind == types.Date || t.Kind == types.Timestamp }
	switch {
	case literal.Op != LiteralOp || other.Op == LiteralOp:
		return nil, false
	case literal.isNull():
		return null(to), true
	case function.IsExact(from) && function.IsExact(to):
		n, fits := literal.Value.Int.Shift(to.Scale-from.Scale, types.TowardZero)
		back, _ := n.Shift(from.Scale-to.Scale, types.TowardZero)
		if !fits || back != literal.Value.Int || to.Kind == types.Boolean || !to.Holds(n) {
			return nil, false
		}
		return Literal(types.WideValue(n), to.Nullable()), true
	case isDate(from) && isDate(to), from.Kind == types.TimestampLTZ && to.Kind == from.Kind:
		moment := types.MomentOf(literal.Value.Int, from)
		n := moment.As(to)
		if moment.Truncate(to.Precision) != moment || types.MomentOf(n, to) != moment {
			return nil, false
		}
		return Literal(types.WideValue(n), to.Nullable()), true
	}
	return nil, false
}

func raiseScale(env *function.Env, e *Expr, scale int) (*Expr, error) {
	precision := function.WholeDigits(e.Type) + scale
	switch {
	case scale <= e.Type.Scale:
		return e, nil
	case precision <= types.MaxPrecision:
		return Cast(env, e, types.DecimalOf(precision, scale))
	}
	return Call(env, "align_scale", e, Literal(types.IntValue(int64(scale)), types.Of(types.TinyInt)))
}

// test is a BOOLEAN that depends only on which set one operand's value is in.
type test struct {
	operand             *Expr
	whenTrue, whenFalse predicate.Domain // Where it is TRUE and FALSE; elsewhere it is NULL.
}

// asTest recognises IS NULL, IN and comparisons with a literal.
func (e *Expr) asTest() (test, bool) {
	switch {
	case e.Op == InOp:
		values := make([]types.Value, len(e.Args)-1)
		for i, item := range e.Args[1:] {
			values[i] = item.Value
		}
		members := predicate.OneOf(values...)
		if members.Null {
			members.Null = false
			return test{operand: e.Args[0], whenTrue: members}, true
		}
		return test{e.Args[0], members, members.Others()}, true
	case e.calls("is_null"):
		return test{e.Args[0], predicate.OnlyNull(), predicate.NotNull()}, true
	case e.Op != CallOp || !isComparison(e.Name) || e.Args[0].Type.IsNested():
		return test{}, false
	case e.Args[1].Op == LiteralOp:
		return comparisonTest(e.Args[0], e.Name, e.Args[1].Value), true
	case e.Args[0].Op == LiteralOp:
		return comparisonTest(e.Args[1], mirrored(e.Name), e.Args[0].Value), true
	}
	return test{}, false
}

func mirrored(operator string) string {
	switch operator {
	case "<", "<=":
		return ">" + operator[1:]
	case ">", ">=":
		return "<" + operator[1:]
	}
	return operator
}

func comparisonTest(operand *Expr, operator string, v types.Value) test {
	t := test{operand: operand}
	switch {
	case v.IsNull() && operator != "<=>":
		return t
	case operator == "<":
		t.whenTrue = predicate.Below(v)
	case operator == "<=":
		t.whenTrue = predicate.AtMost(v)
	case operator == ">":
		t.whenTrue = predicate.Above(v)
	case operator == ">=":
		t.whenTrue = predicate.AtLeast(v)
	case operator == "<>":
		t.whenTrue = predicate.OneOf(v).Others()
	default:
		t.whenTrue = predicate.OneOf(v)
	}
	t.whenFalse = t.whenTrue.Others()
	t.whenFalse.Null = operator == "<=>" && !v.IsNull()
	return t
}
