package optimize

import (
	"maps"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// minEagerRows is the fewest rows that are worth grouping twice.
	minEagerRows = 1 << 14
	// eagerMargin is the share of the work that grouping first must be estimated to save.
	eagerMargin = 0.2
	// codedGroups is the most groups whose strings are taken to come as codes, which cost no more than numbers.
	codedGroups = 256
	// cachedGroups is the most groups that stay in the processor's cache; each row of more costs missCost.
	cachedGroups, missCost = 1 << 14, 4
	// newGroupCost is what a group costs to make and to produce.
	newGroupCost = 10
)

// aggregateEarly groups rows below a node's joins, or once for all its grouping sets, where that pays.
func (o *optimizer) aggregateEarly(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Aggregate:
		return o.aggregateBelowJoins(n)
	case *plan.GroupingSets:
		return o.aggregateBelowSets(n)
	}
	return node
}

// aggregateBelowSets groups by all keys first. If that is one of the sets, the others are computed from it anyway, so
// it pays only where that grouping can go on below a join.
func (o *optimizer) aggregateBelowSets(n *plan.GroupingSets) plan.Node {
	if len(n.Keys) == 0 || isVolatile(n) {
		return n
	}
	s := o.splitCalls(n.Calls, producedBy(n.Input), false)
	if s == nil {
		return n
	}
	below, keys := &plan.Aggregate{Input: n.Input, Calls: s.partial}, slices.Clone(n.Keys)
	for i, key := range keys {
		column := o.newColumn(key.Name, key.Expr.Type)
		below.Keys, keys[i].Expr = append(below.Keys, plan.Computed{Column: column, Expr: key.Expr}), column.Ref()
	}
	o.define(below)
	hasAll := slices.ContainsFunc(n.Sets, func(set []int) bool { return len(set) == len(keys) })
	shrinks := !hasAll && len(n.Sets) > 1 && 2*o.rowsOf(below) < o.rowsOf(n.Input)
	input := o.aggregateBelowJoins(below)
	if input == below && !shrinks && !o.settings.AlwaysEager {
		return n
	}
	n.Input, n.Keys, n.Calls = input, keys, s.final
	return s.finish(n)
}

// site is a place under an aggregate where rows could be grouped first.
type site struct {
	place  *plan.Node
	joins  []*plan.Join              // On the way down.
	needed *columnSet                // By the aggregate's keys, and on the way down.
	kept   map[expr.ColumnID]float64 // The share of some columns' values that those joins keep.
	padded bool
}

// eagerChoice is the best site so far.
type eagerChoice struct {
	*optimizer
	top     *plan.Aggregate
	rowCost float64

	site
	split             *splitCalls
	keys              []plan.Computed
	saving, reduction float64
}

func (o *optimizer) aggregateBelowJoins(n *plan.Aggregate) plan.Node {
	if !isJoin(n.Input) || n.Limit > 0 {
		return n
	}
	top := o.withoutProjections(n)
	if isVolatile(top) {
		return n
	}
	keys := expressionsOf(top.Keys)
	choice := &eagerChoice{optimizer: o, top: top, rowCost: groupingCost(keys, len(top.Calls), o.rowsOf(n))}
	start := site{place: &top.Input, needed: &columnSet{}, kept: map[expr.ColumnID]float64{}}
	for _, key := range keys {
		start.needed.add(key.Columns()...)
	}
	choice.search(start)
	if choice.split == nil {
		return n
	}
	below := &plan.Aggregate{Input: *choice.place, Keys: choice.keys, Calls: choice.split.partial}
	o.define(below)
	*choice.place, top.Calls, o.rows[top] = below, choice.split.final, o.rowsOf(n)
	for _, join := range choice.joins {
		join.Estimated = max(1, join.Estimated*choice.reduction)
	}
	return choice.split.finish(top)
}

// withoutProjections returns a copy of an aggregate that itself computes what the projections right under it do.
func (o *optimizer) withoutProjections(n *plan.Aggregate) *plan.Aggregate {
	top := &plan.Aggregate{Input: n.Input, Keys: slices.Clone(n.Keys), Calls: slices.Clone(n.Calls)}
	for i, call := range top.Calls {
		top.Calls[i].Args, top.Calls[i].OrderBy = slices.Clone(call.Args), slices.Clone(call.OrderBy)
	}
	for size := 0; size < maxGrowth; {
		project, ok := top.Input.(*plan.Project)
		if !ok || isVolatile(project) {
			break
		}
		s := o.substituting(project.Outputs)
		plan.EachExpression(top, func(e **expr.Expr) {
			*e = s.in(*e)
			size += (*e).Size()
		})
		top.Input = project.Input
	}
	return top
}

func groupingCost(keys []*expr.Expr, calls int, groups float64) float64 {
	cost := 1 + float64(calls)/2
	for _, key := range keys {
		if cost++; groups > codedGroups {
			cost += widthOf(key.Type) - 1
		}
	}
	if groups > cachedGroups {
		cost += missCost
	}
	return cost
}

func (c *eagerChoice) search(s site) {
	node := *s.place
	if !c.spend(uniquenessCost) || c.rowsOf(node) < minEagerRows && !c.settings.AlwaysEager {
		return
	}
	if len(s.joins) > 0 {
		c.consider(s)
	}
	if isVolatile(node) {
		return
	}
	s.needed = s.needed.clone()
	s.needed.addInputsOf(node)
	switch n := node.(type) {
	case *plan.Filter:
		s.place = &n.Input
		c.search(s)
	case *plan.Join:
		if n.Kind.ShowsLeft() {
			c.search(c.under(s, n, &n.Left, n.Kind.KeepsRight()))
		}
		if n.Kind.ShowsRight() && n.Kind != plan.LeftSingle {
			c.search(c.under(s, n, &n.Right, n.Kind.KeepsLeft()))
		}
	}
}

func (c *eagerChoice) under(s site, join *plan.Join, input *plan.Node, padded bool) site {
	s.place, s.joins, s.padded = input, append(slices.Clip(s.joins), join), s.padded || padded
	if input == &join.Left && len(join.Keys) > 0 && !join.Kind.KeepsLeft() {
		s.kept = maps.Clone(s.kept)
		s.kept[plainColumn(join.Keys[0].Left)] = min(1, join.Estimated/max(1, c.rowsOf(join.Left)))
	}
	return s
}

func (c *eagerChoice) consider(s site) {
	node := *s.place
	split := c.splitCalls(c.top.Calls, producedBy(node), s.padded)
	if split == nil {
		return
	}
	var keys []plan.Computed
	rows, exact := c.rowsOf(node), true
	eachProduced(node, func(column *plan.Column) {
		if s.needed.has(column.ID) || split.needed.has(column.ID) {
			keys, exact = append(keys, passing(*column)), exact && comparesExactly(column.Type)
			if share, ok := s.kept[column.ID]; ok {
				rows *= share
			}
		}
	})
	if len(keys) == 0 || !exact {
		return
	}
	groups := c.groupsOf(expressionsOf(keys), rows, s.kept)
	above := max(rows, c.rowsOf(c.top.Input)) * (c.rowCost + float64(len(s.joins))*(probeCost+outputCost))
	saving := above*(1-eagerMargin-groups/rows) - rows*groupingCost(expressionsOf(keys), len(split.partial), groups) - groups*newGroupCost
	if saving > c.saving && 2*groups < rows && rows >= minEagerRows || c.split == nil && c.settings.AlwaysEager {
		c.site, c.split, c.keys, c.saving, c.reduction = s, split, keys, saving, groups/max(1, rows)
	}
}
