package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
)

// factorDisjunctions rewrites each conjunct (a AND b) OR (a AND c) as a AND (b OR c).
func factorDisjunctions(e *expr.Expr) *expr.Expr {
	conjuncts := e.Conjuncts()
	for i, conjunct := range conjuncts {
		if conjunct.Op == expr.OrOp {
			conjuncts[i] = factor(conjunct)
		}
	}
	return expr.And(conjuncts...)
}

func factor(or *expr.Expr) *expr.Expr {
	// For each conjunct of the first arm, how many arms in a row have it.
	arms := map[string]int{}
	for i, arm := range or.Args {
		found := false
		for _, part := range arm.Conjuncts() {
			if key := conjunctKey(part); arms[key] == i && !part.CanFail() && !part.Volatile() {
				arms[key], found = i+1, true
			}
		}
		if !found {
			return or
		}
	}
	isCommon := func(part *expr.Expr) bool { return arms[conjunctKey(part)] == len(or.Args) }
	common := slices.DeleteFunc(or.Args[0].Conjuncts(), func(part *expr.Expr) bool { return !isCommon(part) })
	rest := make([]*expr.Expr, len(or.Args))
	for i, arm := range or.Args {
		rest[i] = expr.And(slices.DeleteFunc(arm.Conjuncts(), isCommon)...)
	}
	return expr.And(append(common, expr.Or(rest...))...)
}

// conjunctKey is the same for a = b and b = a.
func conjunctKey(e *expr.Expr) string {
	if e.Op != expr.CallOp || e.Name != "=" {
		return e.Key()
	}
	a, b := e.Args[0].Key(), e.Args[1].Key()
	return "=" + min(a, b) + max(a, b)
}

// impliedAbout returns what c implies that can be tested on any rows with these columns.
func (o *optimizer) impliedAbout(columns *columnSet, c *condition) []*condition {
	if !o.settings.FilterPushdown || !slices.ContainsFunc(c.columns, columns.has) {
		return nil
	}
	return o.conditionsOf(o.implied(c.expr, func(part *condition) bool { return part.testable(columns) }))
}

// implied returns a condition that holds wherever e does, made of the parts of e that are usable, or nil.
func (o *optimizer) implied(e *expr.Expr, usable func(*condition) bool) *expr.Expr {
	if e.Op != expr.AndOp && e.Op != expr.OrOp {
		if !usable(o.newCondition(e)) {
			return nil
		}
		return e
	}
	var parts []*expr.Expr
	for _, arg := range e.Args {
		if part := o.implied(arg, usable); part != nil {
			parts = append(parts, part)
		} else if e.Op == expr.OrOp {
			return nil
		}
	}
	switch {
	case len(parts) == 0:
		return nil
	case e.Op == expr.OrOp:
		return expr.Or(parts...)
	}
	return expr.And(parts...)
}
