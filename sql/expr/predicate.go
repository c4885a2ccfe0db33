package expr

import (
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

// ToPredicate returns a predicate that accepts at least the rows where e is TRUE, and whether it accepts exactly those.
// column gives each column's number in the predicate, or a negative one if the predicate cannot use it.
func ToPredicate(env *function.Env, e *Expr, column func(ColumnID) int) (p predicate.Predicate, exact bool) {
	if e == nil {
		return predicate.True(), true
	}
	t := translator{env: env, column: column, exact: true}
	p = t.within(e, isTrue.domain())
	return p, t.exact
}

// translator pushes a set of wanted values down an expression until it reaches columns. Predicates are never negated,
// so accepting too much anywhere only makes the whole accept too much.
type translator struct {
	env    *function.Env
	column func(ColumnID) int
	exact  bool
}

func (t *translator) decline() predicate.Predicate {
	t.exact = false
	return predicate.True()
}

func (o outcomes) domain() predicate.Domain {
	return test{whenTrue: predicate.OneOf(types.BoolValue(true)), whenFalse: predicate.OneOf(types.BoolValue(false))}.giving(o)
}

func outcomesIn(d predicate.Domain) outcomes {
	var o outcomes
	for i, v := range [...]types.Value{types.BoolValue(true), types.BoolValue(false), {}} {
		if d.Contains(v) {
			o |= 1 << i
		}
	}
	return o
}

// giving returns the operand's values for which the test has one of the outcomes.
func (t test) giving(o outcomes) predicate.Domain {
	var domain predicate.Domain
	if o&isUnknown != 0 {
		others := t.giving(anyOutcome &^ o)
		domain = others.Others()
		domain.Null = !others.Null
		return domain
	}
	if o&isTrue != 0 {
		domain = t.whenTrue
	}
	if o&isFalse != 0 {
		domain = domain.Union(t.whenFalse)
	}
	return domain
}

// within accepts the rows where e's value is in wanted.
func (t *translator) within(e *Expr, wanted predicate.Domain) predicate.Predicate {
	if test, ok := e.asTest(); ok {
		return t.within(test.operand, test.giving(outcomesIn(wanted)))
	}
	switch {
	case e.Op == LiteralOp && !wanted.Contains(e.Value), wanted.IsEmpty():
		return predicate.False()
	case e.Op == LiteralOp, wanted.IsEverything():
		return predicate.True()
	case e.Op == ColumnOp:
		if column := t.column(e.Column); column >= 0 && e.Type.IsScalar() {
			return predicate.In(column, wanted)
		}
	case e.Op == AndOp, e.Op == OrOp:
		return t.connective(e, outcomesIn(wanted))
	case e.calls("not"):
		return t.within(e.Args[0], outcomesIn(wanted).negated().domain())
	case e.calls("like"), e.calls("starts_with"):
		return t.prefix(e, outcomesIn(wanted))
	case e.changesNothing():
		return t.within(e.Args[0], wanted)
	case e.Op != CaseOp:
		if operand, domain, ok := unwrap(t.env, e, wanted); ok {
			return t.within(operand, domain)
		}
	}
	return t.decline()
}

func (e *Expr) changesNothing() bool {
	return e.Op == CastOp && function.CastChangesNothing(e.Args[0].Type, e.Type)
}

// connective relies on AND being the least of its operands and OR the greatest, with NULL between FALSE and TRUE.
func (t *translator) connective(e *Expr, wanted outcomes) predicate.Predicate {
	known := wanted &^ isUnknown
	if known != isTrue && known != isFalse {
		return t.decline()
	}
	parts, domain := make([]predicate.Predicate, len(e.Args)), wanted.domain()
	for i, arg := range e.Args {
		parts[i] = t.within(arg, domain)
	}
	if (e.Op == AndOp) == (known == isTrue) {
		return predicate.And(parts...)
	}
	return predicate.Or(parts...)
}

func (t *translator) prefix(e *Expr, wanted outcomes) predicate.Predicate {
	pattern := e.Args[1]
	if pattern.Op != LiteralOp || pattern.isNull() {
		return t.decline()
	}
	prefix, shape := pattern.Value.Str, function.LikePrefix
	if e.Name == "like" {
		prefix, shape = function.SplitLike(e.call(t.env))
	}
	matches := predicate.Prefix(prefix)
	others := matches.Others()
	switch shape {
	case function.LikeWhole:
		matches = predicate.OneOf(types.BytesValue(prefix))
		others = matches.Others()
	case function.LikeOther:
		t.exact, others = false, predicate.NotNull()
	}
	// The two sets may overlap, so NULL is added by hand and not as what is left.
	domain := test{whenTrue: matches, whenFalse: others}.giving(wanted &^ isUnknown)
	domain.Null = wanted&isUnknown != 0
	return t.within(e.Args[0], domain)
}
