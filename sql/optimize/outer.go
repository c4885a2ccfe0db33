package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// narrowOuterJoins stops joins from keeping unmatched rows that are dropped further up. A row of node counts only
// where all of above hold, which may also name columns from elsewhere.
func (o *optimizer) narrowOuterJoins(node plan.Node, above []*condition) {
	switch n := node.(type) {
	case *plan.Filter:
		o.narrowOuterJoins(n.Input, slices.Concat(above, o.conditionsOf(n.Condition)))
	case *plan.Project:
		o.narrowOuterJoins(n.Input, o.restate(above, n.Outputs))
	case *plan.Aggregate:
		o.narrowOuterJoins(n.Input, o.restate(above, n.Keys))
	case *plan.Sort:
		o.narrowOuterJoins(n.Input, above)
	case *plan.Explode:
		o.narrowOuterJoins(n.Input, above)
	case *plan.Union:
		for _, branch := range n.Branches {
			o.narrowOuterJoins(branch.Input, o.restate(above, takenFrom(n, branch)))
		}
	case *plan.Join:
		o.narrowJoin(n, above)
	default:
		for _, input := range node.Inputs() {
			o.narrowOuterJoins(*input, nil)
		}
	}
}

func (o *optimizer) narrowJoin(n *plan.Join, above []*condition) {
	if n.Kind == plan.LeftSingle && o.settings.JoinSimplification {
		o.narrowSingle(n, o.rejectsNullsOf(n.Right, above))
	}
	if n.Kind <= plan.FullOuter {
		n.Kind = joinKind(n.Kind.KeepsLeft() && !o.rejectsNullsOf(n.Right, above), n.Kind.KeepsRight() && !o.rejectsNullsOf(n.Left, above))
	}
	keepsLeft, keepsRight, on := n.Kind.KeepsLeft(), n.Kind.KeepsRight(), o.conditionsOf(n.Condition)
	o.narrowOuterJoins(n.Left, slices.Concat(unless(keepsRight || !n.Kind.ShowsLeft(), above), unless(keepsLeft, on)))
	o.narrowOuterJoins(n.Right, slices.Concat(unless(keepsLeft || !n.Kind.ShowsRight(), above), unless(keepsRight, on)))
}

func (o *optimizer) restate(conditions []*condition, outputs []plan.Computed) []*condition {
	if len(conditions) == 0 {
		return nil
	}
	return o.substituting(outputs).applyAll(conditions)
}

func (o *optimizer) rejectsNullsOf(side plan.Node, conditions []*condition) bool {
	columns := producedBy(side)
	return slices.ContainsFunc(conditions, func(c *condition) bool {
		return slices.ContainsFunc(c.columns, columns.has) && (c.expr.RejectsNulls(columns.has) || o.failsOnNulls(c, columns))
	})
}

// failsOnNulls tries a condition, such as coalesce(x, 0) > 0, that reads only columns which are NULL.
func (o *optimizer) failsOnNulls(c *condition, columns *columnSet) bool {
	if !columns.hasAll(c.columns) || c.expr.Size() > maxFolded || !o.spend(uniquenessCost*c.expr.Size()) {
		return false
	}
	outcome := o.fold(c.expr.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.ColumnOp {
			return nil
		}
		return expr.Literal(types.Value{}, part.Type.Nullable())
	}))
	return outcome.Op == expr.LiteralOp && outcome.Value != types.BoolValue(true)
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
