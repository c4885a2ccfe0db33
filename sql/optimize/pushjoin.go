package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/plan"
)

// joinSide collects the conditions for one input of a join.
type joinSide struct {
	columns    *columnSet
	conditions []*condition
}

// pushIntoJoin is pushFilters for a join.
func (o *optimizer) pushIntoJoin(n *plan.Join, above []*condition) plan.Node {
	if o.settings.JoinSimplification {
		if simpler, rest := o.simplifyJoin(n, above); simpler != nil {
			return o.pushFilters(simpler, rest)
		}
	}
	left, right := &joinSide{columns: producedBy(n.Left)}, &joinSide{columns: producedBy(n.Right)}
	on := o.conditionsOf(factorDisjunctions(n.Condition))
	if n.Kind == plan.Inner {
		on, above = slices.Concat(on, above), nil
	}
	// The join's own conditions drop the rows of a side that is not kept; later ones those of a side that is not padded.
	var droppable, unpadded []*joinSide
	if !n.Kind.KeepsLeft() {
		droppable = append(droppable, left)
	}
	if !n.Kind.KeepsRight() {
		droppable = append(droppable, right)
	}
	if n.Kind.ShowsLeft() && !n.Kind.KeepsRight() {
		unpadded = append(unpadded, left)
	}
	if n.Kind.ShowsRight() && !n.Kind.KeepsLeft() {
		unpadded = append(unpadded, right)
	}
	n.Condition = conjunction(o.handTo(on, droppable))
	stay := o.handTo(above, unpadded)
	n.Left, n.Right = o.pushFilters(n.Left, left.conditions), o.pushFilters(n.Right, right.conditions)
	return filtered(n, stay)
}

// handTo gives each side the conditions over its columns, and what the others imply about them. It returns the others.
// A condition that can fail is among those, or it would see rows that find no partner.
func (o *optimizer) handTo(conditions []*condition, sides []*joinSide) (rest []*condition) {
	for _, c := range conditions {
		taken := false
		for _, side := range sides {
			if o.movable(c) && c.testable(side.columns) {
				side.conditions, taken = append(side.conditions, c), true
			}
		}
		if taken {
			continue
		}
		rest = append(rest, c)
		for _, side := range sides {
			side.conditions = append(side.conditions, o.impliedAbout(side.columns, c)...)
		}
	}
	return rest
}
