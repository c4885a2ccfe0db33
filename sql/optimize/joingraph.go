package optimize

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// leafSet is a set of the leaves of a join graph. A statement has at most 64 tables.
type leafSet uint64

func (s leafSet) covers(t leafSet) bool { return t&^s == 0 }

// joinGraph is a tree of inner joins taken apart into its inputs and its conditions.
type joinGraph struct {
	*optimizer
	leaves  []plan.Node
	leafOf  map[expr.ColumnID]leafSet
	classes []*class
	edges   []edge // In the order written.

	equalities [][2]*expr.Expr // Of plain columns, until classes are formed.
}

// class is columns that are all equal. Any two of them can join their leaves, whichever pairs were written.
type class struct {
	members []member // Those with the fewest distinct values first.
	leaves  leafSet
}

type member struct {
	column   *expr.Expr
	leaf     leafSet
	distinct float64
	rows     float64 // Of its table.
}

// edge is any other condition.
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

func (o *optimizer) newJoinGraph() *joinGraph {
	return &joinGraph{optimizer: o, leafOf: map[expr.ColumnID]leafSet{}}
}

func (g *joinGraph) addLeaf(node plan.Node) leafSet {
	leaf := leafSet(1) << len(g.leaves)
	g.leaves = append(g.leaves, node)
	eachProduced(node, func(c *plan.Column) { g.leafOf[c.ID] = leaf })
	return leaf
}

func (g *joinGraph) leavesOf(columns []expr.ColumnID) (leaves leafSet) {
	for _, column := range columns {
		leaves |= g.leafOf[column]
	}
	return leaves
}

// addConditions adds those of a join of the leaves in scope. tested is the leaves that conditions further down have
// looked at, and is returned with these added.
func (g *joinGraph) addConditions(e *expr.Expr, scope, tested leafSet) leafSet {
	for _, c := range g.joinConditions(e) {
		next := edge{condition: c, link: link{needs: g.leavesOf(c.columns)}, share: guessShare(c.expr)}
		tested |= next.needs
		if c.equates() {
			a, b := uncast(c.expr.Args[0]), uncast(c.expr.Args[1])
			if sides := [2]leafSet{g.leavesOf(a.Columns()), g.leavesOf(b.Columns())}; sides[0]&sides[1] == 0 {
				if a.Op == expr.ColumnOp && b.Op == expr.ColumnOp && c.expr.Name == "=" {
					g.equalities = append(g.equalities, [2]*expr.Expr{a, b})
					continue
				}
				next.sides = sides
				next.share = 1 / slices.Max(distinctWhenJoined([]spread{g.spreadOver(a), g.spreadOver(b)}))
			}
		}
		// What can fail waits for all that went before it. For a key that is only the tables that were tested, or else
		// it would have to follow a cross join.
		if c.canFail {
			if next.needs = scope; next.sides[0] != 0 {
				next.needs = tested
			}
		}
		g.edges = append(g.edges, next)
	}
	return tested
}

func (g *joinGraph) spreadOver(e *expr.Expr) spread {
	rows := 1.0
	for i := range indexesOf(g.leavesOf(e.Columns())) {
		rows = max(rows, g.rowsOf(g.leaves[i]))
	}
	return g.spreadOf(e, rows)
}

func (g *joinGraph) formClasses() {
	sets, columns := disjointSets{}, map[expr.ColumnID]*expr.Expr{}
	for _, pair := range g.equalities {
		sets.unite(pair[0].Column, pair[1].Column)
		columns[pair[0].Column], columns[pair[1].Column] = pair[0], pair[1]
	}
	byRoot := map[expr.ColumnID]*class{}
	for _, id := range slices.Sorted(maps.Keys(columns)) {
		root := sets.find(id)
		if byRoot[root] == nil {
			byRoot[root] = &class{}
			g.classes = append(g.classes, byRoot[root])
		}
		c := byRoot[root]
		c.members, c.leaves = append(c.members, member{column: columns[id], leaf: g.leafOf[id]}), c.leaves|g.leafOf[id]
	}
	for _, c := range g.classes {
		spreads := make([]spread, len(c.members))
		for i, m := range c.members {
			spreads[i] = g.spreadOver(m.column)
		}
		for i, distinct := range distinctWhenJoined(spreads) {
			c.members[i].distinct, c.members[i].rows = distinct, spreads[i].rows
		}
		slices.SortStableFunc(c.members, func(a, b member) int { return cmp.Compare(a.distinct, b.distinct) })
	}
}

// disjointSets maps a column to another of its set, except for the one that stands for the set.
type disjointSets map[expr.ColumnID]expr.ColumnID

func (s disjointSets) find(id expr.ColumnID) expr.ColumnID {
	parent, ok := s[id]
	if !ok {
		return id
	}
	s[id] = s.find(parent)
	return s[id]
}

// unite reports whether a and b were apart.
func (s disjointSets) unite(a, b expr.ColumnID) bool {
	if a, b = s.find(a), s.find(b); a == b {
		return false
	}
	s[b] = a
	return true
}
