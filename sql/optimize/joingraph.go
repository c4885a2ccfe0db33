package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// leafSet is a set of the leaves of a join graph.
type leafSet uint64

// maxLeaves bounds a graph. What does not fit stays one leaf, and is ordered on its own.
const maxLeaves = 64

func (s leafSet) covers(t leafSet) bool { return t&^s == 0 }

// joinGraph is a tree of joins taken apart into its inputs and its conditions.
type joinGraph struct {
	*optimizer
	leaves   []leaf
	leafOf   map[expr.ColumnID]leafSet
	attached leafSet // The leaves that have an attachment.
	classes  []*class
	edges    []edge // In the order written.

	equalities [][2]*expr.Expr   // Of plain columns, until classes are formed.
	read       columnSet         // By the conditions.
	postponed  [][]plan.Computed // The projections between the joins, lowest first.
}

type leaf struct {
	node plan.Node
	*attachment
}

// attachment is a join that is not inner, of which a leaf is the right input. It treats each row on its left alone,
// so it can be applied to any tree that has the leaves that it needs.
type attachment struct {
	join  *plan.Join
	needs leafSet
	keys  []plan.JoinKey
	share float64 // How many rows it makes of one.
}

// edge is a condition that is no equality of plain columns.
type edge struct {
	*condition
	link
	share float64 // Of the rows that pass.
}

// link says when an edge applies.
type link struct {
	needs leafSet
	sides [2]leafSet // Of an equality that can be a key.
}

// part is the leaves of a subtree as written, and those of them that its conditions have looked at.
type part struct{ leaves, tested leafSet }

func (o *optimizer) newJoinGraph() *joinGraph {
	return &joinGraph{optimizer: o, leafOf: map[expr.ColumnID]leafSet{}}
}

// takeApart adds a tree to the graph, as at most room leaves.
func (g *joinGraph) takeApart(place *plan.Node, room int) part {
	if room > 1 && g.isDivisible(*place) {
		switch n := (*place).(type) {
		case *plan.Join:
			return g.takeJoinApart(n, room)
		case *plan.Filter:
			g.read.addInputsOf(n)
			return g.addConditions(n.Condition, g.takeApart(&n.Input, room))
		case *plan.Project:
			computed := g.usedComputations(n)
			below := g.takeApart(&n.Input, room)
			if len(computed) > 0 {
				g.postponed = append(g.postponed, computed)
			}
			return below
		}
	}
	g.orderJoins(place)
	return part{leaves: g.addLeaf(*place)}
}

// isDivisible reports whether a node is a join that may be reordered, or lies over one and can wait until after it.
func (g *joinGraph) isDivisible(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Join:
		return g.reorderable(n)
	case *plan.Filter:
		return g.settings.FilterPushdown && !n.Condition.Volatile() && g.isDivisible(n.Input)
	case *plan.Project:
		needed := slices.ContainsFunc(g.usedComputations(n), func(c plan.Computed) bool { return g.read.has(c.ID) || c.Expr.Volatile() })
		return !needed && g.isDivisible(n.Input)
	}
	return false
}

func (o *optimizer) usedComputations(n *plan.Project) (computed []plan.Computed) {
	for _, output := range n.Outputs {
		if computes(output) && o.used.has(output.ID) {
			computed = append(computed, output)
		}
	}
	return computed
}

func (g *joinGraph) takeJoinApart(n *plan.Join, room int) part {
	if n.Kind == plan.RightOuter || !n.Kind.ShowsLeft() {
		flip(n)
	}
	g.read.addInputsOf(n)
	left := g.takeApart(&n.Left, room-1)
	if n.Kind != plan.Inner {
		g.orderJoins(&n.Right)
		return g.attach(n, left)
	}
	right := g.takeApart(&n.Right, room-left.leaves.count())
	return g.addConditions(n.Condition, part{left.leaves | right.leaves, left.tested | right.tested})
}

func (g *joinGraph) addLeaf(node plan.Node) leafSet {
	added := leafSet(1) << len(g.leaves)
	g.leaves = append(g.leaves, leaf{node: node})
	eachProduced(node, func(c *plan.Column) { g.leafOf[c.ID] = added })
	return added
}

func (g *joinGraph) attach(n *plan.Join, left part) part {
	added := g.addLeaf(n.Right)
	a := &attachment{join: n}
	g.leaves[added.first()].attachment, g.attached = a, g.attached|added
	for _, e := range plan.Expressions(n) {
		a.needs |= g.leavesOf(e.Columns()) &^ added
	}
	if g.mayRaise(n) {
		a.needs = left.leaves
	}
	if n.Kind == plan.LeftMark {
		g.leafOf[n.Mark.ID] = added
	}
	var rest *expr.Expr
	a.keys, rest = g.splitKeys(n, g.conditionsOf(n.Condition))
	a.share = g.shareOfJoin(n, a.keys, rest)
	return part{left.leaves | added, left.tested | a.needs | added}
}

func (g *joinGraph) leavesOf(columns []expr.ColumnID) (leaves leafSet) {
	for _, column := range columns {
		leaves |= g.leafOf[column]
	}
	return leaves
}

// addConditions adds those that were written over a part.
func (g *joinGraph) addConditions(e *expr.Expr, p part) part {
	for _, c := range g.conditionsOf(e) {
		next := edge{condition: c, link: link{needs: g.leavesOf(c.columns)}, share: guessShare(c.expr)}
		p.tested |= next.needs
		if c.equates() {
			a, b := uncast(c.expr.Args[0]), uncast(c.expr.Args[1])
			if sides := [2]leafSet{g.leavesOf(a.Columns()), g.leavesOf(b.Columns())}; sides[0]&sides[1] == 0 {
				if a.Op == expr.ColumnOp && b.Op == expr.ColumnOp && c.expr.Name == "=" && next.needs&g.attached == 0 {
					g.equalities = append(g.equalities, [2]*expr.Expr{a, b})
					continue
				}
				next.sides = sides
				next.share = 1 / slices.Max(g.distinctWhenEqual(a, b))
			}
		}
		// What can fail waits for all that went before it. For a key that is only the tables that were tested, or else
		// it would have to follow a cross join.
		if c.canFail {
			if next.needs = p.leaves; next.sides[0] != 0 {
				next.needs = p.tested
			}
		}
		g.edges = append(g.edges, next)
	}
	return p
}

// rowsUnder estimates the largest of the leaves that an expression reads.
func (g *joinGraph) rowsUnder(e *expr.Expr) float64 {
	rows := 1.0
	for i := range indexesOf(g.leavesOf(e.Columns())) {
		rows = max(rows, g.rowsOf(g.leaves[i].node))
	}
	return rows
}
