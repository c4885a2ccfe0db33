package optimize

import (
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// flipRatio is how much larger the right input of an outer join must be for the two to swap. A join that keeps the
// rows of its build side has more to do.
const flipRatio = 2

// orderJoins estimates each join, and reorders those that it may.
func (o *optimizer) orderJoins(place *plan.Node) {
	join, isJoin := (*place).(*plan.Join)
	if isJoin && o.reorderable(join) {
		g := o.newJoinGraph()
		g.takeApart(place)
		*place = g.assemble(g.sizes().bestTree(), disjointSets{})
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
func (o *optimizer) reorderable(join *plan.Join) bool {
	return o.settings.JoinReorder && join.Kind == plan.Inner && join.Hint == plan.AnyStrategy && !join.Condition.Volatile()
}

// orderInputs handles a join that stays where it is.
func (o *optimizer) orderInputs(join *plan.Join) {
	g := o.newJoinGraph()
	both := g.addLeaf(join.Left) | g.addLeaf(join.Right)
	g.addConditions(join.Condition, both, 0)
	join.Estimated = g.sizes().rows(both)
	left, right := o.rowsOf(join.Left), o.rowsOf(join.Right)
	if join.Kind.KeepsLeft() {
		join.Estimated = max(join.Estimated, left)
	}
	if join.Kind.KeepsRight() {
		join.Estimated = max(join.Estimated, right)
	}
	if join.Kind == plan.LeftOuter {
		left *= flipRatio
	}
	if o.settings.JoinReorder && join.Hint == plan.AnyStrategy && left < right {
		join.Left, join.Right = join.Right, join.Left
		join.Kind = joinKind(join.Kind.KeepsRight(), join.Kind.KeepsLeft())
	}
}

// takeApart adds a tree to the graph, and returns its leaves and those of them that its conditions look at.
func (g *joinGraph) takeApart(place *plan.Node) (leaves, tested leafSet) {
	join, isJoin := (*place).(*plan.Join)
	if !isJoin || !g.reorderable(join) {
		g.orderJoins(place)
		return g.addLeaf(*place), 0
	}
	left, testedLeft := g.takeApart(&join.Left)
	right, testedRight := g.takeApart(&join.Right)
	return left | right, g.addConditions(join.Condition, left|right, testedLeft|testedRight)
}

// assemble builds the joins of a tree, each with the conditions that it is the first to be able to test.
// equal holds the columns that the joins built so far have equated.
func (g *joinGraph) assemble(tree *joinTree, equal disjointSets) plan.Node {
	if tree.probe == nil {
		return g.leaves[tree.leaves.first()]
	}
	join := &plan.Join{Left: g.assemble(tree.probe, equal), Right: g.assemble(tree.build, equal), Estimated: tree.rows}
	for _, c := range g.classes {
		join.Keys = append(join.Keys, c.keysFor(tree, equal)...)
	}
	var here []*condition
	waiting := g.edges[:0]
	for _, e := range g.edges {
		if tree.leaves.covers(e.needs) {
			here = append(here, e.condition)
		} else {
			waiting = append(waiting, e)
		}
	}
	join.Condition, g.edges = conjunction(here), waiting
	return join
}

// keysFor returns the keys that make all members under a join equal.
func (c *class) keysFor(tree *joinTree, equal disjointSets) (keys []plan.JoinKey) {
	if c.leaves&tree.probe.leaves == 0 || c.leaves&tree.build.leaves == 0 {
		return nil
	}
	equate := func(left, right *expr.Expr) {
		if equal.unite(left.Column, right.Column) {
			keys = append(keys, plan.JoinKey{Left: left, Right: right})
		}
	}
	left, right := c.spokesman(tree.probe), c.spokesman(tree.build)
	equate(left, right)
	for _, m := range c.members {
		if tree.probe.leaves.covers(m.leaf) {
			equate(m.column, right)
		} else if tree.build.leaves.covers(m.leaf) {
			equate(left, m.column)
		}
	}
	return keys
}

// spokesman prefers the member whose rows probe all the way up, since its buckets may serve the next join too.
func (c *class) spokesman(tree *joinTree) *expr.Expr {
	for tree.probe != nil && c.leaves&tree.probe.leaves != 0 {
		tree = tree.probe
	}
	return c.memberIn(tree.leaves).column
}
