package optimize

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// maxRows keeps the estimates of huge cross joins finite.
const maxRows = 1e100

func indexesOf(s leafSet) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(s); rest != 0 && yield(bits.TrailingZeros64(rest)); {
			rest &= rest - 1
		}
	}
}

func (s leafSet) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s leafSet) count() int { return bits.OnesCount64(uint64(s)) }

// joinSizes estimates the join of any of a graph's leaves, in whatever order. It works with logarithms.
type joinSizes struct {
	*joinGraph
	factors    []float64      // By leaf: its rows, or the share of its attachment.
	lone       leafSet        // The leaves that have one row at most.
	links      []weightedLink // Each once.
	neighbours []leafSet      // By leaf, those that share a class with it.
	// related[i][j], for j below i, is how many more rows than independent keys would give join the two leaves.
	related [][]float64
}

type weightedLink struct {
	link
	share float64
}

func (g *joinGraph) sizes() *joinSizes {
	g.classes = g.classesOf(g.equalities)
	s := &joinSizes{joinGraph: g, neighbours: make([]leafSet, len(g.leaves))}
	for i, leaf := range g.leaves {
		factor := max(1, g.rowsOf(leaf.node))
		if leaf.attachment != nil {
			factor = max(leaf.share, 1/maxRows)
		} else if factor == 1 && g.hasOneRowAtMost(leaf.node) {
			s.lone |= 1 << i
		}
		s.factors = append(s.factors, math.Log(factor))
	}
	for _, c := range g.classes {
		for i := range indexesOf(c.leaves) {
			s.neighbours[i] |= c.leaves
		}
	}
	s.weighLinks()
	s.related = make([][]float64, len(g.leaves))
	for i := range s.related {
		s.related[i] = make([]float64, i)
		for j := range indexesOf(s.neighbours[i] & (1<<i - 1)) {
			s.related[i][j] = s.relatedness(1<<i, 1<<j)
		}
	}
	return s
}

// weighLinks allows for conditions between the same leaves being related: each further one counts for half as much,
// and a further key for no more than any condition.
func (s *joinSizes) weighLinks() {
	places, weights, keyed := map[link]int{}, map[leafSet]float64{}, map[leafSet]bool{}
	for _, e := range s.edges {
		if _, known := places[e.link]; !known {
			places[e.link], s.links = len(s.links), append(s.links, weightedLink{link: e.link})
		}
		share := max(e.share, 1/maxRows)
		if both := e.sides[0] | e.sides[1]; both != 0 && !keyed[both] && !s.neighbours[both.first()].covers(both) {
			keyed[both] = true
		} else {
			if both != 0 {
				share = max(share, pointShare)
			}
			weights[e.needs] = cmp.Or(weights[e.needs]/2, 1)
			share = math.Pow(share, weights[e.needs])
		}
		s.links[places[e.link]].share += math.Log(share)
	}
}

// relatedness takes several keys between two leaves for one composite key.
func (s *joinSizes) relatedness(a, b leafSet) float64 {
	var key compositeKey
	for _, c := range s.classes {
		if c.leaves.covers(a | b) {
			x, y := c.memberIn(a), c.memberIn(b)
			key.add(x.column, y.column, max(x.distinct, y.distinct))
		}
	}
	return key.logProduct - math.Log(s.valuesOf(key))
}

// compositeKey is the equalities between two inputs.
type compositeKey struct {
	sides               [2][]*expr.Expr
	logProduct, largest float64 // Of the distinct values of each.
}

func (k *compositeKey) add(left, right *expr.Expr, distinct float64) {
	k.sides[0], k.sides[1] = append(k.sides[0], left), append(k.sides[1], right)
	k.logProduct, k.largest = k.logProduct+math.Log(distinct), max(k.largest, distinct)
}

// valuesOf estimates the values of a key. It is probably the key of one of the two tables, and so has as many values as
// that has rows. If neither declares it, the estimate lies between them.
func (g *joinGraph) valuesOf(key compositeKey) float64 {
	if len(key.sides[0]) < 2 {
		return max(1, key.largest)
	}
	var rows [2]float64
	declared := math.Inf(1)
	for i, side := range key.sides {
		var columns columnSet
		var origin *tableScan
		for _, e := range side {
			values := g.spreadOf(e, g.rowsUnder(e))
			rows[i], origin = max(rows[i], values.rows), values.origin
			columns.add(plainColumn(e))
		}
		if origin != nil && g.isUnique(origin.node, &columns) {
			declared = min(declared, rows[i])
		}
	}
	if math.IsInf(declared, 1) {
		declared = math.Sqrt(rows[0] * rows[1])
	}
	return min(math.Exp(key.logProduct), max(key.largest, declared))
}

func (s *joinSizes) rows(set leafSet) float64 {
	size := 0.0
	for i := range indexesOf(set) {
		related := 0.0
		for j := range indexesOf(set & s.neighbours[i] & (1<<i - 1)) {
			related = max(related, s.related[i][j])
		}
		size += s.factors[i] + related
	}
	for _, c := range s.classes {
		size += c.share(set)
	}
	for _, l := range s.links {
		if set.covers(l.needs) {
			size += l.share
		}
	}
	return max(1, min(math.Exp(size), maxRows))
}

// share assumes that the values of the member with the fewest occur in all the others.
func (c *class) share(set leafSet) (share float64) {
	if inside := c.leaves & set; inside&(inside-1) == 0 {
		return 0
	}
	first := true
	for _, m := range c.members {
		if set.covers(m.leaf) {
			if !first {
				share -= math.Log(m.distinct)
			}
			first = false
		}
	}
	return share
}

// leastUnmatched is the share of rows that an anti join is taken to keep even if all seem to have a match.
const leastUnmatched = 0.2

// shareOfJoin estimates how many rows a join makes of each on its left. Both inputs must be in the graph.
func (g *joinGraph) shareOfJoin(join *plan.Join, keys []plan.JoinKey, rest *expr.Expr) float64 {
	if join.In != nil {
		keys = append(slices.Clip(keys), *join.In)
	}
	var all compositeKey
	for _, key := range traced(keys) {
		all.add(key.Left, key.Right, slices.Max(g.distinctWhenEqual(key.Left, key.Right)))
	}
	matches := max(1, g.rowsOf(join.Right)) / g.valuesOf(all)
	if rest != nil {
		matches *= guessShare(rest)
	}
	switch join.Kind {
	case plan.Inner, plan.RightOuter:
		return matches
	case plan.LeftOuter, plan.FullOuter:
		return max(1, matches)
	case plan.LeftSemi:
		return min(1, matches)
	case plan.LeftAnti, plan.NullAwareAnti:
		return max(1-matches, leastUnmatched)
	}
	return 1
}

// The penalties of a join without keys. No saving in cost makes up for one.
const (
	nestedLoop = 1
	crossJoin  = 64 * nestedLoop
)

func (s *joinSizes) penalty(a, b leafSet) int {
	for i := range indexesOf(a) {
		if s.neighbours[i]&b != 0 {
			return 0
		}
	}
	if s.lone.covers(a) || s.lone.covers(b) {
		return 0
	}
	penalty := crossJoin
	for _, l := range s.links {
		if !(a | b).covers(l.needs) || a.covers(l.needs) || b.covers(l.needs) {
			continue
		}
		x, y := l.sides[0], l.sides[1]
		if x != 0 && (a.covers(x) && b.covers(y) || a.covers(y) && b.covers(x)) {
			return 0
		}
		penalty = nestedLoop
	}
	return penalty
}
