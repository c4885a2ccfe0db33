package plan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

// bindFunc binds a part of an expression.
type bindFunc func(syntax.Expr) (*expr.Expr, error)

func (bind bindFunc) all(list ...syntax.Expr) ([]*expr.Expr, error) {
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		var err error
		if bound[i], err = bind(e); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

// place is where the error of a constructor, which knows no positions, is reported.
type place syntax.Position

func (p place) check(e *expr.Expr, err error) (*expr.Expr, error) {
	if err != nil {
		return nil, syntax.Position(p).Errorf("%w", err)
	}
	return e, nil
}

func (b *binder) call(at syntax.Position, name string, args ...*expr.Expr) (*expr.Expr, error) {
	return place(at).check(expr.Call(b.Env, name, args...))
}

func (b *binder) parameter(e *syntax.Parameter) (*expr.Expr, error) {
	if e.Index >= len(b.Parameters) {
		return nil, e.Errorf("no value was given for parameter %d (?)", e.Index+1)
	}
	return b.Parameters[e.Index], nil
}

// build makes any expression but a column, a subquery, an aggregate or a window function from its parts.
func (b *binder) build(e syntax.Expr, part bindFunc) (*expr.Expr, error) {
	switch e := e.(type) {
	case *syntax.Variable:
		return place(e.Position).check(b.Variable(e.Name))
	case *syntax.Parameter:
		return b.parameter(e)
	case *syntax.Tuple:
		return nil, e.Errorf("a row of values in parentheses can only be compared with another, or stand before IN")
	case *syntax.Call:
		return b.buildCall(e, part)
	case *syntax.Logical:
		return b.buildLogical(e, part)
	case *syntax.Cast:
		return b.buildCast(e, part)
	case *syntax.Case:
		return b.buildCase(e, part)
	case *syntax.In:
		return b.buildIn(e, part)
	case *syntax.Between:
		return b.buildBetween(e, part)
	default:
		return literal(e.(*syntax.Literal))
	}
}

func literal(e *syntax.Literal) (*expr.Expr, error) {
	switch e.Kind {
	case syntax.NumberLiteral:
		return place(e.Position).check(expr.Number(e.Text))
	case syntax.StringLiteral:
		return text(e.Text), nil
	case syntax.BinaryLiteral:
		return expr.Literal(types.BytesValue(e.Text), types.Of(types.Varbinary)), nil
	case syntax.BooleanLiteral:
		return boolean(e.Text == "TRUE"), nil
	default:
		return null(), nil
	}
}

func null() *expr.Expr { return expr.Literal(types.Value{}, types.Of(types.Null)) }

func (b *binder) buildCall(e *syntax.Call, part bindFunc) (*expr.Expr, error) {
	if left, ok := comparedRow(e); ok {
		return b.buildRowTest(e.Name, left, e.Args[1:], part)
	}
	args, err := part.all(e.Args...)
	if err != nil {
		return nil, err
	}
	bound, err := b.call(e.Position, e.Name, args...)
	if err != nil {
		if hint := aggregateHint(e.Name); hint != "" {
			return nil, e.Errorf("unknown function %q%s", e.Name, hint)
		}
		return nil, err
	}
	if e.Star || e.Distinct {
		return nil, e.Errorf("%s is not an aggregate function, so it takes neither * nor DISTINCT", e.Name)
	}
	if e.OrderBy != nil || e.IgnoreNulls {
		return nil, e.Errorf("%s takes neither ORDER BY nor IGNORE NULLS", e.Name)
	}
	return bound, nil
}

// aggregateHint suggests an aggregate if name is nearer to one than to any scalar function.
func aggregateHint(name string) string {
	scalars, aggregateNames := function.Names(), aggregate.Names()
	if _, isOperator := function.Infix(name); isOperator || slices.Contains(scalars, name) {
		return ""
	}
	if hint := suggest.Hint(name, aggregateNames); hint == suggest.Hint(name, slices.Concat(aggregateNames, scalars)) {
		return hint
	}
	return ""
}

func (b *binder) asCondition(e syntax.Expr, bind bindFunc) (*expr.Expr, error) {
	bound, err := bind(e)
	if err != nil {
		return nil, err
	}
	return place(e.Pos()).check(expr.Condition(b.Env, bound))
}

func (b *binder) buildLogical(e *syntax.Logical, part bindFunc) (*expr.Expr, error) {
	condition := bindFunc(func(e syntax.Expr) (*expr.Expr, error) { return b.asCondition(e, part) })
	parts, err := condition.all(appendParts(nil, e)...)
	switch {
	case err != nil:
		return nil, err
	case e.Or:
		return expr.Or(parts...), nil
	default:
		return expr.And(parts...), nil
	}
}

// appendParts flattens ((a OR b) OR c), which tools write, in one pass instead of once per level.
func appendParts(parts []syntax.Expr, e *syntax.Logical) []syntax.Expr {
	for _, part := range e.Parts {
		if inner, ok := part.(*syntax.Logical); ok && inner.Or == e.Or {
			parts = appendParts(parts, inner)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

func (b *binder) buildCast(e *syntax.Cast, part bindFunc) (*expr.Expr, error) {
	operand, err := part(e.Operand)
	if err != nil {
		return nil, err
	}
	cast, err := expr.Cast(b.Env, operand, e.Type)
	if e.Literal && (err != nil || cast.Value.IsNull()) {
		return nil, e.Errorf("%q is not a valid %s", operand.Value.Str, e.Type)
	}
	return place(e.Position).check(cast, err)
}

func (b *binder) buildCase(e *syntax.Case, part bindFunc) (*expr.Expr, error) {
	test := bindFunc(func(when syntax.Expr) (*expr.Expr, error) { return b.asCondition(when, part) })
	if e.Operand != nil {
		operand, err := part(e.Operand)
		if err != nil {
			return nil, err
		}
		if len(e.Whens) > 1 && operand.Volatile() {
			return nil, repeatsVolatile(e.Position, "CASE")
		}
		test = func(when syntax.Expr) (*expr.Expr, error) { return b.compare(operand, "=", when, part) }
	}
	var args []*expr.Expr
	for _, when := range e.Whens {
		condition, err := test(when.Test)
		if err != nil {
			return nil, err
		}
		result, err := part(when.Result)
		if err != nil {
			return nil, err
		}
		args = append(args, condition, result)
	}
	otherwise := null()
	if e.Else != nil {
		var err error
		if otherwise, err = part(e.Else); err != nil {
			return nil, err
		}
	}
	return place(e.Position).check(expr.Case(b.Env, append(args, otherwise)...))
}

func (b *binder) buildIn(e *syntax.In, part bindFunc) (*expr.Expr, error) {
	if row, ok := e.Operand.(*syntax.Tuple); ok {
		return b.buildRowTest("=", row, e.List, part)
	}
	operand, err := part(e.Operand)
	if err != nil {
		return nil, err
	}
	list, err := part.all(e.List...)
	if err != nil {
		return nil, err
	}
	in, err := place(e.Position).check(expr.In(b.Env, operand, list...))
	if err == nil && in.Op == expr.OrOp && operand.Volatile() {
		return nil, repeatsVolatile(e.Position, "IN")
	}
	return in, err
}

func (b *binder) buildBetween(e *syntax.Between, part bindFunc) (*expr.Expr, error) {
	operand, err := part(e.Operand)
	if err != nil {
		return nil, err
	}
	if operand.Volatile() {
		return nil, repeatsVolatile(e.Position, "BETWEEN")
	}
	low, err := b.compare(operand, ">=", e.Low, part)
	if err != nil {
		return nil, err
	}
	high, err := b.compare(operand, "<=", e.High, part)
	if err != nil {
		return nil, err
	}
	return expr.And(low, high), nil
}

func (b *binder) compare(left *expr.Expr, operator string, e syntax.Expr, bind bindFunc) (*expr.Expr, error) {
	right, err := bind(e)
	if err != nil {
		return nil, err
	}
	return b.call(e.Pos(), operator, left, right)
}

// repeatsVolatile refuses a construct that becomes several comparisons, each of which would draw its own value.
func repeatsVolatile(at syntax.Position, construct string) error {
	return at.Errorf("%s of a random value is not supported; compute the value in a derived table first", construct)
}
