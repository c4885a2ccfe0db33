package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// findUses notes the columns that some node does more with than pass along or filter a scan by. On the way it
// simplifies the joins of which less is used than they produce.
func (o *optimizer) findUses() {
	for _, column := range o.query.Output {
		o.used.add(column.ID)
	}
	o.noteUses(&o.query.Root, false)
}

// noteUses is told by asSet whether repeated rows of the node change nothing above.
func (o *optimizer) noteUses(place *plan.Node, asSet bool) {
	if o.settings.JoinSimplification {
		*place = o.simplifyByUse(*place, asSet)
	}
	switch n := (*place).(type) {
	case *plan.Scan:
	case *plan.Shared:
		o.noteUses(&n.Body, asSet)
		o.noteUses(&n.Source, !o.shared[n.ID].countsRepeats)
	case *plan.SharedScan:
		o.used.addSourcesOf(renamings(n))
		result := o.shared[n.ID]
		result.countsRepeats = result.countsRepeats || !asSet
	case *plan.Project:
		o.used.addSourcesOf(n.Outputs)
		o.offered.addInputsOf(n)
		o.noteUses(&n.Input, asSet && !isVolatile(n))
	case *plan.Union:
		for i, branch := range n.Branches {
			o.used.addSourcesOf(takenFrom(n, branch))
			o.noteUses(&n.Branches[i].Input, asSet)
		}
	default:
		o.used.addInputsOf(n)
		for i, input := range n.Inputs() {
			o.noteUses(input, takesAsSet(n, i, asSet) && !isVolatile(n))
		}
	}
}

// takesAsSet reports whether repeated rows of a node's input change nothing above.
func takesAsSet(node plan.Node, input int, asSet bool) bool {
	switch n := node.(type) {
	case *plan.Filter:
		return asSet
	case *plan.Aggregate:
		return !slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool { return !c.Distinct && aggregate.CountsDuplicates(c.Function) })
	case *plan.Join:
		if input == 0 {
			return asSet || !n.Kind.ShowsLeft()
		}
		return asSet && n.Kind != plan.LeftSingle || !n.Kind.ShowsRight()
	}
	return false
}

func (o *optimizer) simplifyByUse(node plan.Node, asSet bool) plan.Node {
	switch n := node.(type) {
	case *plan.Filter:
		return o.outerToAnti(n)
	case *plan.Join:
		switch {
		case n.Kind == plan.LeftMark && !o.used.has(n.Mark.ID),
			n.Kind == plan.LeftOuter && o.servesOnlyUnusedOutputs(n.Right) && (asSet || o.matchesOnce(n, n.Right)):
			return o.simplifyByUse(n.Left, asSet)
		case n.Kind == plan.Inner && asSet && n.Hint == plan.AnyStrategy:
			o.innerToSemi(n)
		}
	}
	return node
}

func (o *optimizer) isUnused(node plan.Node) bool { return !producedBy(node).meets(&o.used) }

// servesOnlyUnusedOutputs recognises a table that a view or a subquery joins for columns which its reader does not ask for.
func (o *optimizer) servesOnlyUnusedOutputs(node plan.Node) bool {
	return o.isUnused(node) && producedBy(node).meets(&o.offered)
}

// outerToAnti recognises a LEFT JOIN of which only the unmatched rows are wanted.
func (o *optimizer) outerToAnti(n *plan.Filter) plan.Node {
	join, ok := n.Input.(*plan.Join)
	if !ok || join.Kind != plan.LeftOuter || !o.isUnused(join.Right) {
		return n
	}
	right, found := producedBy(join.Right), false
	var rest []*condition
	for _, c := range o.conditionsOf(n.Condition) {
		switch {
		case !slices.ContainsFunc(c.columns, right.has):
			rest = append(rest, c)
		case c.expr.Op == expr.CallOp && c.expr.Name == "is_null" && o.isSetInMatches(join, c.expr.Args[0]):
			found = true
		default:
			return n
		}
	}
	if !found {
		return n
	}
	join.Kind = plan.LeftAnti
	return filtered(join, rest)
}

func (o *optimizer) isSetInMatches(join *plan.Join, e *expr.Expr) bool {
	column := plainColumn(e)
	return column != 0 && (o.neverNull(join.Right, e) || join.Condition.RejectsNulls(func(id expr.ColumnID) bool { return id == column }))
}

// innerToSemi stops a join from repeating rows for the matches in a table that it shows nothing of. A semi join
// cannot be taken apart, so one that may be what connects other tables is left alone.
func (o *optimizer) innerToSemi(n *plan.Join) {
	for _, sides := range [][2]plan.Node{{n.Left, n.Right}, {n.Right, n.Left}} {
		shown, hidden := sides[0], sides[1]
		if isJoin(hidden) || !o.isUnused(hidden) || isVolatile(n) {
			continue
		}
		if keys := len(o.keysOf(n)); keys > 0 && (keys == 1 || !isJoin(shown)) && !o.matchesOnce(n, hidden) {
			n.Kind, n.Left, n.Right = plan.LeftSemi, shown, hidden
			return
		}
	}
}

// isJoin looks through filters and projections.
func isJoin(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Filter:
		return isJoin(n.Input)
	case *plan.Project:
		return isJoin(n.Input)
	case *plan.Join:
		return true
	}
	return false
}
