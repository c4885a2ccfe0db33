package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/plan"
)

// narrowOuterJoins stops joins from keeping unmatched rows that are dropped further up. A row of node counts only
// where all of above hold, which may also name columns from elsewhere.
func (o *optimizer) narrowOuterJoins(node plan.Node, above []*condition) {
	switch n := node.(type) {
	case *plan.Filter:
		o.narrowOuterJoins(n.Input, slices.Concat(above, conditionsOf(n.Condition)))
	case *plan.Project:
		o.narrowOuterJoins(n.Input, o.restate(above, n.Outputs))
	case *plan.Aggregate:
		o.narrowOuterJoins(n.Input, o.restate(above, n.Keys))
	case *plan.Sort:
		o.narrowOuterJoins(n.Input, above)
	case *plan.Limit:
		o.narrowOuterJoins(n.Input, nil)
	case *plan.Join:
		keepsLeft := n.Kind.KeepsLeft() && !rejectsNullsOf(n.Right, above)
		keepsRight := n.Kind.KeepsRight() && !rejectsNullsOf(n.Left, above)
		n.Kind = joinKind(keepsLeft, keepsRight)
		on := conditionsOf(n.Condition)
		o.narrowOuterJoins(n.Left, slices.Concat(unless(keepsRight, above), unless(keepsLeft, on)))
		o.narrowOuterJoins(n.Right, slices.Concat(unless(keepsLeft, above), unless(keepsRight, on)))
	}
}

func (o *optimizer) restate(conditions []*condition, outputs []plan.Computed) (restated []*condition) {
	if len(conditions) == 0 {
		return nil
	}
	s := o.substituting(outputs)
	for _, c := range conditions {
		if c = s.apply(c); c != nil {
			restated = append(restated, c)
		}
	}
	return restated
}

func rejectsNullsOf(side plan.Node, conditions []*condition) bool {
	columns := producedBy(side)
	return slices.ContainsFunc(conditions, func(c *condition) bool {
		return slices.ContainsFunc(c.columns, columns.has) && c.expr.RejectsNulls(columns.has)
	})
}

func unless(excluded bool, conditions []*condition) []*condition {
	if excluded {
		return nil
	}
	return conditions
}

func joinKind(keepsLeft, keepsRight bool) plan.JoinKind {
	switch {
	case keepsLeft && keepsRight:
		return plan.FullOuter
	case keepsLeft:
		return plan.LeftOuter
	case keepsRight:
		return plan.RightOuter
	}
	return plan.Inner
}
