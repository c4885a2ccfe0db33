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
		conditions = append(o.conditionsOf(factorDisjunctions(n.Condition)), conditions...)
		conditions, stay = divide(conditions, func(c *condition) *condition { return only(o.movable(c), c) })
		return filtered(o.pushFilters(n.Input, conditions), stay)
	case *plan.Join:
		return o.pushIntoJoin(n, conditions)
	case *plan.Shared:
		n.Body = o.pushFilters(n.Body, conditions)
		n.Source = o.pushFilters(n.Source, o.wantedByReaders(n))
	case *plan.SharedScan:
		o.noteReader(n, conditions)
		stay = conditions
	case *plan.Union:
		stay = o.pushIntoUnion(n, conditions)
	case *plan.Scan:
		if stay = conditions; o.settings.FilterPushdown {
			o.absorb(o.scans[n.Files], conditions)
			stay = nil
		}
	default:
		if len(conditions) > 0 {
			conditions, stay = o.divideAt(node, conditions)
		}
		for _, input := range node.Inputs() {
			*input = o.pushFilters(*input, conditions)
		}
	}
	return filtered(node, stay)
}

// divideAt returns the conditions for a node's only input, and those that must stay above it.
func (o *optimizer) divideAt(node plan.Node, conditions []*condition) (moved, stay []*condition) {
	switch n := node.(type) {
	case *plan.Sort:
		return conditions, nil
	case *plan.Project:
		return divide(conditions, o.substituting(n.Outputs).apply)
	case *plan.Aggregate:
		return o.divideAtGroups(n.Keys, conditions)
	case *plan.GroupingSets:
		return o.divideAtSets(n, conditions)
	case *plan.Window:
		return o.divideAtGroups(passingAll(n.Partition), conditions)
	case *plan.Explode:
		columns := producedBy(n.Input)
		return divide(conditions, func(c *condition) *condition { return only(c.testable(columns), c) })
	}
	return nil, conditions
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

// exactKeys leaves out floats, whose two zeros share a group although a condition can tell them apart.
func exactKeys(keys []plan.Computed) *columnSet {
	columns := &columnSet{}
	for _, key := range keys {
		if comparesExactly(key.Type) {
			columns.add(key.ID)
		}
	}
	return columns
}

// divideAtGroups moves the conditions that drop whole groups, and what the others imply about the keys.
func (o *optimizer) divideAtGroups(keys []plan.Computed, conditions []*condition) (moved, stay []*condition) {
	if len(keys) == 0 {
		return nil, conditions
	}
	columns, s := exactKeys(keys), o.substituting(keys)
	moved, stay = divide(conditions, func(c *condition) *condition {
		if !columns.hasAll(c.columns) {
			return nil
		}
		return s.apply(c)
	})
	for _, c := range stay {
		moved = append(moved, s.applyAll(o.impliedAbout(columns, c))...)
	}
	return moved, stay
}

// divideAtSets keeps every condition, and repeats below those that each set either has the keys for or fails as a
// whole. The groups of the latter change, so no condition that can fail may see them first.
func (o *optimizer) divideAtSets(n *plan.GroupingSets, conditions []*condition) (moved, stay []*condition) {
	columns, s := exactKeys(n.Keys), o.substituting(n.Keys)
	for _, whole := range conditions {
		if whole.canFail {
			break
		}
		for _, c := range o.impliedAbout(columns, whole) {
			if o.spend(len(n.Sets)*c.expr.Size()) && !slices.ContainsFunc(n.Sets, func(set []int) bool { return !c.decides(n.Keys, set) }) {
				moved = append(moved, c)
			}
		}
	}
	return s.applyAll(moved), conditions
}

func (c *condition) decides(keys []plan.Computed, set []int) bool {
	var missing columnSet
	missing.add(c.columns...)
	for _, key := range set {
		missing.remove(keys[key].ID)
	}
	return missing.isEmpty() || c.expr.RejectsNulls(missing.has)
}

func (o *optimizer) pushIntoUnion(n *plan.Union, conditions []*condition) (stay []*condition) {
	conditions, stay = divide(conditions, func(c *condition) *condition { return only(o.spend(len(n.Branches)*c.expr.Size()), c) })
	for i := range n.Branches {
		branch := &n.Branches[i]
		var restated []*condition
		if len(conditions) > 0 {
			s := o.substituting(takenFrom(n, *branch))
			for _, c := range conditions {
				restated = append(restated, s.rename(c))
			}
		}
		branch.Input = o.pushFilters(branch.Input, restated)
	}
	return stay
}
