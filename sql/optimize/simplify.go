package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// simplifyJoin returns a cheaper node that stands for a join under some conditions, and the conditions that remain.
// It returns nil if there is none.
func (o *optimizer) simplifyJoin(n *plan.Join, above []*condition) (plan.Node, []*condition) {
	switch n.Kind {
	case plan.LeftMark:
		return o.markToFilter(n, above)
	case plan.NullAwareAnti:
		if o.neverNull(n.Left, n.In.Left) && o.neverNull(n.Right, n.In.Right) && o.matchByIn(n) {
			n.Kind = plan.LeftAnti
			return n, above
		}
	}
	return nil, nil
}

// markToFilter makes a semi or anti join of one whose mark must be TRUE, or FALSE.
func (o *optimizer) markToFilter(n *plan.Join, above []*condition) (plan.Node, []*condition) {
	for i, c := range above {
		e, wanted := c.expr, true
		if e.Op == expr.CallOp && e.Name == "not" {
			e, wanted = e.Args[0], false
		}
		switch {
		case plainColumn(e) != n.Mark.ID:
			continue
		case wanted && (n.In == nil || o.matchByIn(n)):
			n.Kind = plan.LeftSemi
		case wanted:
			continue
		case n.In == nil:
			n.Kind = plan.LeftAnti
		default:
			n.Kind = plan.NullAwareAnti
		}
		mark := plan.Computed{Column: n.Mark, Expr: expr.Literal(types.BoolValue(wanted), n.Mark.Type)}
		n.Mark = plan.Column{}
		return extended(n, mark), slices.Delete(slices.Clone(above), i, i+1)
	}
	return nil, nil
}

// matchByIn makes the comparison of an IN one of the join's conditions, and reports whether it could.
func (o *optimizer) matchByIn(n *plan.Join) bool {
	equal, err := expr.Call(o.env, "=", n.In.Left, n.In.Right)
	if err != nil || equal.Volatile() {
		return false
	}
	n.Condition, n.In = expr.And(n.Condition, equal), nil
	return true
}

// narrowSingle replaces the join of a scalar subquery by one that can be reordered. required says that a row without
// a value does not count.
func (o *optimizer) narrowSingle(n *plan.Join, required bool) {
	switch _, alone := n.Left.(*plan.Single); {
	case o.matchesOnce(n, n.Right):
		n.Kind = plan.LeftOuter
	case required && !alone && len(n.Condition.Conjuncts()) == 0:
		n.Kind, n.Right = plan.Inner, &plan.Join{Kind: plan.LeftSingle, Left: &plan.Single{}, Right: n.Right}
	}
}

// flipMark lets the outer side of an EXISTS build if it is much the smaller, as an outer join to the other side's
// distinct keys. Its own keys then filter that side.
func (o *optimizer) flipMark(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.Kind != plan.LeftMark || n.In != nil || n.Condition != nil || len(n.Keys) == 0 || !o.reorderable(n) ||
		o.rowsOf(n.Right) <= flipRatio*o.rowsOf(n.Left) {
		return node
	}
	constant := func(truth bool) *expr.Expr { return expr.Literal(types.BoolValue(truth), n.Mark.Type) }
	found := plan.Computed{Column: o.newColumn("found", n.Mark.Type.Nullable()), Expr: constant(true)}
	mark, err := expr.Call(o.env, "coalesce", found.Ref(), constant(false))
	if err != nil {
		return node
	}
	distinct, join := &plan.Aggregate{Input: n.Right}, &plan.Join{Kind: plan.RightOuter, Right: n.Left, Estimated: n.Estimated}
	for _, key := range n.Keys {
		column := o.newColumn(key.Right.String(), key.Right.Type)
		distinct.Keys = append(distinct.Keys, plan.Computed{Column: column, Expr: key.Right})
		join.Keys = append(join.Keys, plan.JoinKey{Left: column.Ref(), Right: key.Left, NullSafe: key.NullSafe})
	}
	o.define(distinct)
	join.Left = extended(distinct, found)
	return extended(join, plan.Computed{Column: n.Mark, Expr: mark})
}
