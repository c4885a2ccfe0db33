package optimize

import (
	"github.com/tarnlake/tarn/sql/plan"
)

// flipRatio is how much larger the right input of a join that is not inner must be for the two to swap. A join that
// tracks the rows of its build side has more to do.
const flipRatio = 2

// orderJoins estimates each join, and reorders those that it may.
func (o *optimizer) orderJoins(place *plan.Node) {
	join, isJoin := (*place).(*plan.Join)
	top := join
	if filter, ok := (*place).(*plan.Filter); ok && o.settings.FilterPushdown && !filter.Condition.Volatile() {
		top, _ = filter.Input.(*plan.Join)
	}
	if top != nil && o.reorderable(top) {
		g := o.newJoinGraph()
		g.takeApart(place, maxLeaves)
		*place = g.assemble(g.sizes().bestTree(), disjointSets{})
		for _, computed := range g.postponed {
			*place = extended(*place, computed...)
			o.define(*place)
		}
		return
	}
	for _, input := range (*place).Inputs() {
		o.orderJoins(input)
	}
	if isJoin {
		o.orderInputs(join)
	}
}

// reorderable leaves a join with a hint as it is, because the hint is about the inputs that were written.
// One that only makes sure of a single row stays whole too.
func (o *optimizer) reorderable(join *plan.Join) bool {
	if _, alone := join.Left.(*plan.Single); alone && join.Kind != plan.Inner {
		return false
	}
	return o.settings.JoinReorder && join.Kind != plan.FullOuter && join.Hint == plan.AnyStrategy && !isVolatile(join)
}

// orderInputs handles a join that stays where it is.
func (o *optimizer) orderInputs(join *plan.Join) {
	mirror := *join
	if !join.Kind.ShowsLeft() {
		flip(&mirror)
	}
	g := o.newJoinGraph()
	g.attach(&mirror, part{leaves: g.addLeaf(mirror.Left)})
	join.Estimated = min(o.rowsOf(mirror.Left)*g.leaves[1].share, maxRows)
	left, right := o.rowsOf(join.Left), o.rowsOf(join.Right)
	if join.Kind.KeepsRight() && join.Kind.ShowsLeft() {
		join.Estimated = max(join.Estimated, right)
	}
	if o.settings.JoinReorder && join.Hint == plan.AnyStrategy && left < right && canFlip(join) {
		flip(join)
	}
}

// mirrored pairs the kinds that swap when the inputs do.
var mirrored = [...]plan.JoinKind{
	plan.Inner: plan.Inner, plan.FullOuter: plan.FullOuter,
	plan.LeftOuter: plan.RightOuter, plan.RightOuter: plan.LeftOuter,
	plan.LeftSemi: plan.RightSemi, plan.RightSemi: plan.LeftSemi,
	plan.LeftAnti: plan.RightAnti, plan.RightAnti: plan.LeftAnti,
}

func canFlip(join *plan.Join) bool { return int(join.Kind) < len(mirrored) }

// flip swaps the inputs of a join that has no keys yet.
func flip(join *plan.Join) {
	join.Kind, join.Left, join.Right = mirrored[join.Kind], join.Right, join.Left
}

// assemble builds the joins of a tree, each with the conditions that it is the first to be able to test.
// equal holds the columns that the joins built so far have equated.
func (g *joinGraph) assemble(tree *joinTree, equal disjointSets) plan.Node {
	if tree.probe == nil {
		return g.leaves[tree.leaves.first()].node
	}
	probe, build := g.assemble(tree.probe, equal), g.assemble(tree.build, equal)
	var here []*condition
	waiting, share := g.edges[:0], 1.0
	for _, e := range g.edges {
		if tree.leaves.covers(e.needs) {
			here, share = append(here, e.condition), share*e.share
		} else {
			waiting = append(waiting, e)
		}
	}
	g.edges = waiting
	if tree.attachment == nil {
		join := &plan.Join{Left: probe, Right: build, Condition: conjunction(here), Estimated: tree.rows}
		for _, c := range g.classes {
			join.Keys = append(join.Keys, c.keysFor(tree, equal)...)
		}
		return join
	}
	join := tree.attachment.join
	if tree.probe.isAttached() {
		flip(join)
	}
	join.Left, join.Right, join.Estimated = probe, build, min(tree.rows/max(share, 1/maxRows), maxRows)
	node := filtered(join, here)
	g.rows[node] = tree.rows
	return node
}
