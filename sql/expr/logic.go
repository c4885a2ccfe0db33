package expr

import (
	"errors"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

// And returns the conjunction of BOOLEANs, skipping nil ones. A part is evaluated only where those before it leave
// the answer open.
func And(parts ...*Expr) *Expr { return connect(AndOp, parts) }

// Or is like [And], for a disjunction.
func Or(parts ...*Expr) *Expr { return connect(OrOp, parts) }

func connect(op Op, parts []*Expr) *Expr {
	decisive := op == OrOp
	var args []*Expr
	for _, part := range parts {
		switch {
		case part == nil, part.is(!decisive):
		case part.is(decisive):
			return part
		case part.Op == op:
			args = append(args, part.Args...)
		default:
			args = append(args, part)
		}
	}
	switch {
	case len(args) == 0:
		return boolean(!decisive)
	case len(args) == 1 || allLiterals(args):
		return args[0]
	}
	return Expr{Op: op, Type: types.Of(types.Boolean)}.with(args...)
}

// Case returns a searched CASE, from pairs of condition and result, and last the ELSE result.
func Case(env *function.Env, pairsThenElse ...*Expr) (*Expr, error) {
	if len(pairsThenElse)%2 == 0 {
		return nil, errors.New("CASE needs a result for each condition, and one for ELSE")
	}
	args := slices.Clone(pairsThenElse)
	var result types.Type
	var err error
	for i, arg := range args {
		if isResult(i, args) {
			result, err = function.Common(result, arg.Type)
		} else {
			args[i], err = Condition(env, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	for i, arg := range args {
		if isResult(i, args) {
			if args[i], err = convert(env, arg, result); err != nil {
				return nil, err
			}
		}
	}
	return choose(env, result, args)
}

// isResult tells the results among the arguments of a CASE from its conditions.
func isResult[T any](i int, args []T) bool { return i%2 == 1 || i == len(args)-1 }

// choose builds a CASE whose arguments have their types, without the branches that no row can take.
func choose(env *function.Env, t types.Type, args []*Expr) (*Expr, error) {
	var kept []*Expr
	for ; len(args) > 1; args = args[2:] {
		if args[0].is(true) {
			args = args[1:]
			break
		}
		if args[0].Op != LiteralOp {
			kept = append(kept, args[:2]...)
		}
	}
	if len(kept) == 0 {
		return Cast(env, args[0], t)
	}
	return Expr{Op: CaseOp, Type: t}.with(append(kept, args[0])...).checked()
}

func coalesce(env *function.Env, t types.Type, args []*Expr) (*Expr, error) {
	args = slices.DeleteFunc(args, (*Expr).isNull)
	switch {
	case len(args) == 0:
		return null(t), nil
	case len(args) == 1 || args[0].Op == LiteralOp:
		return Cast(env, args[0], t)
	}
	return Expr{Op: CallOp, Type: t, Name: "coalesce"}.with(args...).checked()
}

// In returns whether e equals one of list, each compared as = would.
func In(env *function.Env, e *Expr, list ...*Expr) (*Expr, error) {
	// Items of different types may each need e in another form.
	type form struct {
		kind             types.Kind
		precision, scale int
	}
	groups := map[form]int{}
	var tests [][]*Expr
	var others []*Expr
	for _, item := range list {
		left, right, err := unify(env, e, item)
		if err != nil {
			return nil, err
		}
		if e.Op == LiteralOp || left.Op == LiteralOp || right.Op != LiteralOp || left.Type.IsNested() {
			others = append(others, equality(env, left, right))
			continue
		}
		key := form{left.Type.Kind, left.Type.Precision, left.Type.Scale}
		if _, known := groups[key]; !known {
			groups[key], tests = len(tests), append(tests, []*Expr{left})
		}
		tests[groups[key]] = append(tests[groups[key]], right)
	}
	var parts []*Expr
	for _, args := range tests {
		if len(args) == 2 {
			parts = append(parts, equality(env, args[0], args[1]))
		} else {
			parts = append(parts, Expr{Op: InOp, Type: types.Of(types.Boolean)}.with(args...))
		}
	}
	return Or(append(parts, others...)...).checked()
}

func equality(env *function.Env, a, b *Expr) *Expr {
	return fold(env, Expr{Op: CallOp, Type: types.Of(types.Boolean), Name: "="}.with(a, b))
}
