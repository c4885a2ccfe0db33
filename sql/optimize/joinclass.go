package optimize

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// class is columns that are all equal. Any two of them can join their leaves, whichever pairs were written.
type class struct {
	members []member // Those with the fewest distinct values first.
	leaves  leafSet
}

type member struct {
	column   *expr.Expr
	leaf     leafSet
	distinct float64
}

// classesOf groups the columns of some equalities.
func (g *joinGraph) classesOf(equalities [][2]*expr.Expr) (classes []*class) {
	sets, columns := disjointSets{}, map[expr.ColumnID]*expr.Expr{}
	for _, pair := range equalities {
		sets.unite(pair[0].Column, pair[1].Column)
		columns[pair[0].Column], columns[pair[1].Column] = pair[0], pair[1]
	}
	var grouped [][]*expr.Expr
	places := map[expr.ColumnID]int{}
	for _, id := range slices.Sorted(maps.Keys(columns)) {
		root := sets.find(id)
		if _, known := places[root]; !known {
			places[root], grouped = len(grouped), append(grouped, nil)
		}
		grouped[places[root]] = append(grouped[places[root]], columns[id])
	}
	for _, equal := range grouped {
		c := &class{}
		for i, distinct := range g.distinctWhenEqual(equal...) {
			m := member{equal[i], g.leafOf[equal[i].Column], distinct}
			c.members, c.leaves = append(c.members, m), c.leaves|m.leaf
		}
		slices.SortStableFunc(c.members, func(a, b member) int { return cmp.Compare(a.distinct, b.distinct) })
		classes = append(classes, c)
	}
	return classes
}

// distinctWhenEqual returns the distinct values to reckon with for expressions that a join equates.
func (g *joinGraph) distinctWhenEqual(equal ...*expr.Expr) []float64 {
	spreads, narrowest := make([]spread, len(equal)), math.Inf(1)
	for i, e := range equal {
		spreads[i] = g.spreadOf(e, g.rowsUnder(e))
		narrowest = min(narrowest, spreads[i].span)
	}
	counts := distinctWhenJoined(spreads)
	for i, e := range equal {
		counts[i] = spreads[i].focused(counts[i], g.rowsUnder(e), narrowest)
	}
	return counts
}

// memberIn returns the first member in some leaves, which must have one.
func (c *class) memberIn(leaves leafSet) member {
	return c.members[slices.IndexFunc(c.members, func(m member) bool { return leaves.covers(m.leaf) })]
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
