package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

func (o *optimizer) findKeys(join *plan.Join) {
	join.Keys, join.Condition = o.splitKeys(join, o.conditionsOf(join.Condition))
}

// keysOf returns a join's keys, whether or not they have been taken out of its condition yet.
func (o *optimizer) keysOf(join *plan.Join) []plan.JoinKey {
	keys, _ := o.splitKeys(join, o.conditionsOf(join.Condition))
	return keys
}

// splitKeys returns a join's keys with the equalities between its inputs added, and the other conditions.
func (o *optimizer) splitKeys(join *plan.Join, conditions []*condition) (keys []plan.JoinKey, rest *expr.Expr) {
	left, right := producedBy(join.Left), producedBy(join.Right)
	keys = slices.Clip(join.Keys)
	var others []*condition
	firstUnsafe := slices.IndexFunc(conditions, func(c *condition) bool { return !c.safe() })
	for i, c := range conditions {
		key, ok := keyOf(c, left, right)
		if ok && c.canFail {
			if ok = len(keys) == 0 && i == firstUnsafe; ok {
				key, ok = o.guardKey(key, others, left, right)
			}
		}
		if ok {
			keys = append(keys, key)
		} else {
			others = append(others, c)
		}
	}
	return keys, conjunction(others)
}

func keyOf(c *condition, left, right *columnSet) (plan.JoinKey, bool) {
	if !c.equates() {
		return plan.JoinKey{}, false
	}
	a, b := uncast(c.expr.Args[0]), uncast(c.expr.Args[1])
	if !left.hasAll(a.Columns()) {
		a, b = b, a
	}
	return plan.JoinKey{Left: a, Right: b, NullSafe: c.expr.Name == "<=>"}, left.hasAll(a.Columns()) && right.hasAll(b.Columns())
}

// guardKey prepares a key that can fail. Keys are computed for all rows of an input, so it becomes NULL where the
// conditions written before it do not hold. That takes safe conditions that each look at one input alone.
func (o *optimizer) guardKey(key plan.JoinKey, before []*condition, left, right *columnSet) (plan.JoinKey, bool) {
	var onLeft, onRight []*condition
	for _, c := range before {
		switch {
		case key.NullSafe:
			return key, false
		case left.hasAll(c.columns):
			onLeft = append(onLeft, c)
		case right.hasAll(c.columns):
			onRight = append(onRight, c)
		default:
			return key, false
		}
	}
	key.Left, key.Right = o.guard(key.Left, onLeft), o.guard(key.Right, onRight)
	return key, key.Left != nil && key.Right != nil
}

// guard returns e where the conditions hold and NULL elsewhere, or nil if that is too large an expression.
func (o *optimizer) guard(e *expr.Expr, conditions []*condition) *expr.Expr {
	if len(conditions) == 0 || !e.CanFail() {
		return e
	}
	guarded, err := expr.Case(o.env, conjunction(conditions), e, expr.Literal(types.Value{}, e.Type))
	if err != nil {
		return nil
	}
	return guarded
}
