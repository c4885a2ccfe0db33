package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// What a row costs in each role, and each unit of its width besides.
const (
	buildCost, buildWidthCost   = 3, 0.5
	probeCost                   = 1
	outputCost, outputWidthCost = 0.5, 0.1
	readWidthCost               = 0.5
	groupCost                   = 4

	// textWidth is the width of a string, where a number has 1.
	textWidth = 3
	// leakage is the share of the rows that a runtime filter is taken to let through in vain. It keeps the most
	// selective joins first.
	leakage = 0.02
)

// joinTree is an order of joining some leaves.
type joinTree struct {
	leaves       leafSet
	probe, build *joinTree   // Nil for a leaf.
	attachment   *attachment // Of a leaf that has one, and of the join that attaches it.
	rows, width  float64
	cost         float64 // With no runtime filter from above.
	penalty      int
	keyed        bool
	costly       bool // Some leaf takes much more work than reading its rows.
}

// isAttached reports whether t is a leaf that only its own join can take.
func (t *joinTree) isAttached() bool { return t.probe == nil && t.attachment != nil }

// flow is columns that a runtime filter on one of them reaches: a class, and what attachments equate with it.
type flow struct {
	*class
	reach leafSet // The leaves in which a scan can apply the filter.
	kept  float64 // The share of the values that the filters in force leave.
}

// thinning is a runtime filter in force.
type thinning struct {
	flow          *flow
	before, share float64
}

// joinCosts prices trees. A join's keys thin out the leaves of its probe side, so a tree's cost depends on the joins
// above it, and is worked out from the top down.
type joinCosts struct {
	*joinSizes
	flows   []*flow
	filters []thinning
}

func (s *joinSizes) costs() *joinCosts {
	c := &joinCosts{joinSizes: s}
	if !s.settings.RuntimeFilters {
		return c
	}
	equalities := slices.Clone(s.equalities)
	for i := range indexesOf(s.attached) {
		for _, key := range traced(s.leaves[i].keys) {
			if key.Left.Op == expr.ColumnOp && key.Right.Op == expr.ColumnOp {
				equalities = append(equalities, [2]*expr.Expr{key.Left, key.Right})
			}
		}
	}
	for _, equal := range traced(s.classesOf(equalities)) {
		f := &flow{class: equal, kept: 1}
		for _, m := range equal.members {
			if len(s.targets(s.leaves[m.leaf.first()].node, m.column.Column, false).fields) > 0 {
				f.reach |= m.leaf
			}
		}
		c.flows = append(c.flows, f)
	}
	return c
}

func (c *joinCosts) leafTree(i int) *joinTree {
	leaf := c.leaves[i]
	t := &joinTree{leaves: 1 << i, attachment: leaf.attachment, rows: max(1, c.rowsOf(leaf.node)), width: c.widthOf(leaf.node)}
	t.cost = c.workOf(leaf.node)
	t.costly = t.cost > t.rows*(buildCost+t.width)
	return t
}

func (o *optimizer) widthOf(node plan.Node) (width float64) {
	eachProduced(node, func(c *plan.Column) {
		if o.used.has(c.ID) {
			width += widthOf(c.Type)
		}
	})
	return width
}

func widthOf(t types.Type) float64 {
	if t.IsString() || !t.IsScalar() {
		return textWidth
	}
	return 1
}

// workOf estimates the cost of producing a node's rows.
func (o *optimizer) workOf(node plan.Node) (work float64) {
	switch n := node.(type) {
	case *plan.Scan:
		return n.Estimated * o.widthOf(n) * readWidthCost
	case *plan.Join:
		work = probeCost*o.rowsOf(n.Left) + buildCost*o.rowsOf(n.Right) + n.Estimated
	case *plan.Aggregate, *plan.GroupingSets, *plan.Window, *plan.Sort:
		work = groupCost * o.rowsBefore(n)
	}
	for _, input := range node.Inputs() {
		work += o.workOf(*input)
	}
	return work
}

// price returns a tree's cost and rows under the filters in force.
func (c *joinCosts) price(t *joinTree) (cost, rows float64) {
	share := 1.0
	for _, filter := range c.filters {
		if filter.flow.reach&t.leaves != 0 {
			share *= filter.share
		}
	}
	switch {
	case share == 1:
		return t.cost, t.rows
	case t.probe == nil:
		return t.cost * share, max(1, t.rows*share)
	}
	rows = max(1, t.rows*share)
	return c.priceJoin(t, rows), rows
}

func (c *joinCosts) priceJoin(t *joinTree, rows float64) float64 {
	buildSide, built := c.price(t.build)
	outer := len(c.filters)
	if t.attachment == nil || t.probe.isAttached() || t.attachment.join.Kind == plan.LeftSemi {
		c.addFilters(t, built)
	}
	probeSide, probed := c.price(t.probe)
	for _, filter := range c.filters[outer:] {
		filter.flow.kept = filter.before
	}
	c.filters = c.filters[:outer]
	if !t.keyed {
		probed *= built
	}
	if t.probe.isAttached() {
		probed *= flipRatio
	}
	return buildSide + probeSide + built*(buildCost+buildWidthCost*t.build.width) + probed*probeCost +
		rows*(outputCost+outputWidthCost*t.width)
}

// addFilters puts the filters of a join in force, whose build side has that many rows.
func (c *joinCosts) addFilters(t *joinTree, built float64) {
	for _, f := range c.flows {
		if f.reach&t.probe.leaves == 0 || f.leaves&t.build.leaves == 0 {
			continue
		}
		keys := f.keysIn(t.build)
		if f.reach&t.build.leaves != 0 {
			keys *= f.kept
		}
		domain := max(f.memberIn(t.probe.leaves).distinct, f.memberIn(t.build.leaves).distinct)
		if kept := min(keys, built) / domain; kept < f.kept {
			c.filters = append(c.filters, thinning{f, f.kept, (kept + leakage*(1-kept)) / (f.kept + leakage*(1-f.kept))})
			f.kept = kept
		}
	}
}

// keysIn estimates the distinct values of a flow in a tree that has a member of it.
func (f *flow) keysIn(t *joinTree) float64 {
	if t.probe == nil {
		return min(t.rows, f.memberIn(t.leaves).distinct)
	}
	keys := t.rows
	for _, side := range [...]*joinTree{t.probe, t.build} {
		if f.leaves&side.leaves != 0 && (!side.isAttached() || side.attachment.join.Kind == plan.LeftSemi) {
			keys = min(keys, f.keysIn(side))
		}
	}
	return keys
}
