package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/plan"
)

// pushFilters returns node with conditions applied to it, in their order, each as far down as it may go.
// With the switch off only equalities move, because they are what makes a join of a list of tables.
func (o *optimizer) pushFilters(node plan.Node, conditions []*condition) plan.Node {
	var stay []*condition
	switch n := node.(type) {
	case *plan.Filter:
		// Conditions from above come second: they saw only what this filter let through.
		conditions = append(conditionsOf(factorDisjunctions(n.Condition)), conditions...)
		conditions, stay = divide(conditions, func(c *condition) *condition { return only(o.movable(c), c) })
		return filtered(o.pushFilters(n.Input, conditions), stay)
	case *plan.Project:
		if len(conditions) > 0 {
			conditions, stay = divide(conditions, o.substituting(n.Outputs).apply)
		}
		n.Input = o.pushFilters(n.Input, conditions)
	case *plan.Aggregate:
		conditions, stay = o.divideAtAggregate(n, conditions)
		n.Input = o.pushFilters(n.Input, conditions)
	case *plan.Sort:
		n.Input = o.pushFilters(n.Input, conditions)
	case *plan.Limit:
		n.Input, stay = o.pushFilters(n.Input, nil), conditions
	case *plan.Join:
		stay = o.pushIntoJoin(n, conditions)
	case *plan.Scan:
		if stay = conditions; o.settings.FilterPushdown {
			o.scans[n.Files].absorb(o.env, conditions)
			stay = nil
		}
	default:
		stay = conditions
	}
	return filtered(node, stay)
}

func (o *optimizer) movable(c *condition) bool {
	return !c.volatile && (o.settings.FilterPushdown || c.equates())
}

func only(allowed bool, c *condition) *condition {
	if !allowed {
		return nil
	}
	return c
}

// divide returns what move makes of the conditions, and those for which it answers nil.
// One that can fail never overtakes another, which may be its guard.
func divide(conditions []*condition, move func(*condition) *condition) (moved, stay []*condition) {
	for _, c := range conditions {
		if below := move(c); below != nil && (!c.canFail || len(stay) == 0) {
			moved = append(moved, below)
		} else {
			stay = append(stay, c)
		}
	}
	return moved, stay
}

func filtered(node plan.Node, conditions []*condition) plan.Node {
	if len(conditions) == 0 {
		return node
	}
	return &plan.Filter{Input: node, Condition: conjunction(conditions)}
}

// divideAtAggregate moves the conditions that drop whole groups.
func (o *optimizer) divideAtAggregate(n *plan.Aggregate, conditions []*condition) (moved, stay []*condition) {
	if len(n.Keys) == 0 || len(conditions) == 0 {
		return nil, conditions
	}
	var keys columnSet
	for _, key := range n.Keys {
		// The two zeros of a float share a group, but a condition can tell them apart.
		if !key.Type.IsFloat() {
			keys.add(key.ID)
		}
	}
	s := o.substituting(n.Keys)
	return divide(conditions, func(c *condition) *condition {
		if !keys.hasAll(c.columns) {
			return nil
		}
		return s.apply(c)
	})
}

// joinSide collects the conditions for one input of a join.
type joinSide struct {
	columns    *columnSet
	conditions []*condition
}

// pushIntoJoin returns the conditions that must stay above the join.
func (o *optimizer) pushIntoJoin(n *plan.Join, above []*condition) (stay []*condition) {
	left, right := &joinSide{columns: producedBy(n.Left)}, &joinSide{columns: producedBy(n.Right)}
	on := conditionsOf(factorDisjunctions(n.Condition))
	switch n.Kind {
	case plan.Inner:
		on = o.handTo(slices.Concat(on, above), left, right)
	case plan.LeftOuter:
		on, stay = o.handTo(on, right), o.handTo(above, left)
	case plan.RightOuter:
		on, stay = o.handTo(on, left), o.handTo(above, right)
	case plan.FullOuter:
		stay = above
	}
	n.Condition = conjunction(on)
	n.Left, n.Right = o.pushFilters(n.Left, left.conditions), o.pushFilters(n.Right, right.conditions)
	return stay
}

// handTo gives each side the conditions over its columns, and what the others imply about them. It returns the others.
// A condition that can fail is among those, or it would see rows that find no partner.
func (o *optimizer) handTo(conditions []*condition, sides ...*joinSide) (rest []*condition) {
	for _, c := range conditions {
		taken := false
		for _, side := range sides {
			if c.safe() && o.movable(c) && side.columns.hasAll(c.columns) {
				side.conditions, taken = append(side.conditions, c), true
			}
		}
		if taken {
			continue
		}
		rest = append(rest, c)
		for _, side := range sides {
			if o.settings.FilterPushdown && slices.ContainsFunc(c.columns, side.columns.has) {
				side.conditions = append(side.conditions, conditionsOf(implied(c.expr, side.canTest))...)
			}
		}
	}
	return rest
}

func (s *joinSide) canTest(c *condition) bool { return c.safe() && s.columns.hasAll(c.columns) }
