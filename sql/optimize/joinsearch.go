package optimize

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxExhaustive is the most leaves whose every order is tried, which takes 3^n steps.
	maxExhaustive = 12
	// searchAllowance bounds the steps of those searches in a statement. Once it is spent, they are all greedy.
	searchAllowance = 1 << 22
	// pricingSteps is what pricing a tree takes from it.
	pricingSteps = 64
)

func (s *joinSizes) bestTree() *joinTree {
	c := s.costs()
	leaves := make([]*joinTree, len(s.leaves))
	for i := range leaves {
		leaves[i] = c.leafTree(i)
	}
	best := c.searchGreedily(leaves, func(t *joinTree) float64 { return t.rows })
	if len(leaves) == 2 {
		return best
	}
	if len(leaves) <= maxExhaustive {
		if tree := c.searchAll(leaves, best.penalty); tree != nil {
			return tree
		}
	}
	// Taking the joins that shrink their larger input first suits a star, where the small results are not on the way.
	shrinking := c.searchGreedily(leaves, func(t *joinTree) float64 { return t.rows / max(t.probe.rows, t.build.rows) })
	if shrinking.isBetterThan(best) {
		return shrinking
	}
	return best
}

func (t *joinTree) isBetterThan(other *joinTree) bool {
	return t.penalty < other.penalty || t.penalty == other.penalty && t.cost < other.cost
}

// pair returns the join of two trees, with no size or cost yet, and whether they can be joined.
func (c *joinCosts) pair(a, b *joinTree) (joinTree, bool) {
	if a.isAttached() {
		a, b = b, a
	}
	t := joinTree{leaves: a.leaves | b.leaves, probe: a, build: b, penalty: a.penalty + b.penalty}
	if b.isAttached() {
		t.attachment, t.keyed = b.attachment, len(b.attachment.keys) > 0 || b.attachment.join.In != nil
		return t, !a.isAttached() && a.leaves.covers(b.attachment.needs)
	}
	own := c.penalty(a.leaves, b.leaves)
	t.penalty, t.keyed = t.penalty+own, own == 0
	return t, true
}

// settle chooses the sides of a pair and prices it. The smaller input builds, or else the one written last. The larger
// may do so if its keys spare the other enough work.
func (c *joinCosts) settle(t *joinTree) {
	t.width, t.costly = t.probe.width+t.build.width, t.probe.costly || t.build.costly
	swappable := t.attachment == nil || t.keyed && canFlip(t.attachment.join)
	probe := t.probe.rows
	if t.attachment != nil {
		probe *= flipRatio
	}
	if swappable && (probe < t.build.rows || probe == t.build.rows && t.probe.leaves.first() > t.build.leaves.first()) {
		t.probe, t.build = t.build, t.probe
	}
	t.cost = c.priceJoin(t, t.rows)
	if swappable && t.build.costly && t.keyed {
		other := *t
		other.probe, other.build = t.build, t.probe
		if other.cost = c.priceJoin(&other, t.rows); other.cost < t.cost {
			*t = other
		}
	}
}

// searchAll finds the best tree for each set of leaves from those of its subsets. It gives up on trees with more than
// some penalty, and returns nil if the search takes too long.
func (c *joinCosts) searchAll(leaves []*joinTree, worst int) *joinTree {
	best := make([]*joinTree, 1<<len(leaves))
	var tree joinTree
	for set := leafSet(1); int(set) < len(best); set++ {
		others := set & (set - 1) // Leaving out the first leaf tries each split once.
		if others == 0 {
			best[set] = leaves[set.first()]
			continue
		}
		if c.trials -= 1 << others.count(); c.trials < 0 {
			return nil
		}
		rows, winner := 0.0, joinTree{penalty: worst, cost: math.Inf(1)}
		for part := others; part != 0; part = (part - 1) & others {
			a, b := best[set&^part], best[part]
			if a == nil || b == nil {
				continue
			}
			var ok bool
			if tree, ok = c.pair(a, b); !ok || tree.penalty > winner.penalty {
				continue
			}
			if rows == 0 {
				rows = c.rows(set)
			}
			tree.rows, c.trials = rows, c.trials-pricingSteps
			if c.settle(&tree); tree.isBetterThan(&winner) {
				winner = tree
			}
		}
		if winner.probe != nil {
			best[set] = new(winner)
		}
	}
	return best[len(best)-1]
}

// searchGreedily keeps joining the two trees whose join has the least measure.
func (c *joinCosts) searchGreedily(leaves []*joinTree, measure func(*joinTree) float64) *joinTree {
	var trees, candidates []*joinTree
	add := func(tree *joinTree) {
		for _, other := range trees {
			if candidate, ok := c.pair(other, tree); ok {
				candidate.rows = c.rows(candidate.leaves)
				candidates = append(candidates, &candidate)
			}
		}
		trees = append(trees, tree)
	}
	for _, leaf := range leaves {
		add(leaf)
	}
	ownPenalty := func(t *joinTree) int { return t.penalty - t.probe.penalty - t.build.penalty }
	for len(candidates) > 0 {
		next := slices.MinFunc(candidates, func(a, b *joinTree) int {
			return cmp.Or(cmp.Compare(ownPenalty(a), ownPenalty(b)), cmp.Compare(measure(a), measure(b)),
				cmp.Compare(a.probe.rows+a.build.rows, b.probe.rows+b.build.rows))
		})
		c.settle(next)
		overlaps := func(t *joinTree) bool { return t.leaves&next.leaves != 0 }
		trees, candidates = slices.DeleteFunc(trees, overlaps), slices.DeleteFunc(candidates, overlaps)
		add(next)
	}
	return trees[0]
}
