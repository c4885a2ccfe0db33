package optimize

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxExhaustive is the most leaves whose every order is tried, which takes 3^n steps.
	maxExhaustive = 10
	// The cost of a row in each role, relative to one that a join produces.
	buildCost = 3
	probeCost = 1
)

// joinTree is an order of joining some leaves.
type joinTree struct {
	leaves       leafSet
	probe, build *joinTree // Nil for a leaf.
	rows, cost   float64
	penalty      int
}

func (s *joinSizes) bestTree() *joinTree {
	leaves := make([]*joinTree, len(s.leafRows))
	for i := range leaves {
		leaves[i] = &joinTree{leaves: 1 << i, rows: math.Exp(s.leafRows[i])}
	}
	if len(leaves) <= maxExhaustive {
		return s.searchAll(leaves)
	}
	return s.searchGreedily(leaves)
}

// join builds on the smaller input, or else on the one written last.
func (s *joinSizes) join(a, b *joinTree, rows float64) joinTree {
	if a.rows < b.rows || a.rows == b.rows && a.leaves.first() > b.leaves.first() {
		a, b = b, a
	}
	penalty := s.penalty(a.leaves, b.leaves)
	cost := probeCost*a.rows + buildCost*b.rows + rows
	if penalty > 0 {
		cost += a.rows * b.rows
	}
	return joinTree{
		leaves: a.leaves | b.leaves, probe: a, build: b,
		rows: rows, cost: a.cost + b.cost + cost, penalty: a.penalty + b.penalty + penalty,
	}
}

// searchAll finds the best tree for each set of leaves from those of its subsets.
func (s *joinSizes) searchAll(leaves []*joinTree) *joinTree {
	best := make([]joinTree, 1<<len(leaves))
	for set := leafSet(1); int(set) < len(best); set++ {
		others := set & (set - 1) // Leaving out the first leaf tries each split once.
		if others == 0 {
			best[set] = *leaves[set.first()]
			continue
		}
		rows, winner := s.rows(set), joinTree{penalty: math.MaxInt}
		for part := others; part != 0; part = (part - 1) & others {
			a, b := &best[set&^part], &best[part]
			if a.penalty+b.penalty > winner.penalty {
				continue
			}
			if tree := s.join(a, b, rows); tree.penalty < winner.penalty || tree.penalty == winner.penalty && tree.cost < winner.cost {
				winner = tree
			}
		}
		best[set] = winner
	}
	return &best[len(best)-1]
}

// searchGreedily keeps joining the two trees with the smallest result.
func (s *joinSizes) searchGreedily(leaves []*joinTree) *joinTree {
	var trees, candidates []*joinTree
	add := func(tree *joinTree) {
		for _, other := range trees {
			candidate := s.join(other, tree, s.rows(other.leaves|tree.leaves))
			candidates = append(candidates, &candidate)
		}
		trees = append(trees, tree)
	}
	for _, leaf := range leaves {
		add(leaf)
	}
	ownPenalty := func(t *joinTree) int { return t.penalty - t.probe.penalty - t.build.penalty }
	for len(candidates) > 0 {
		next := slices.MinFunc(candidates, func(a, b *joinTree) int {
			return cmp.Or(cmp.Compare(ownPenalty(a), ownPenalty(b)), cmp.Compare(a.rows, b.rows), cmp.Compare(a.cost, b.cost))
		})
		overlaps := func(t *joinTree) bool { return t.leaves&next.leaves != 0 }
		trees, candidates = slices.DeleteFunc(trees, overlaps), slices.DeleteFunc(candidates, overlaps)
		add(next)
	}
	return trees[0]
}
