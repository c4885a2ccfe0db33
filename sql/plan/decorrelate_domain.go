package plan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

// domain is the distinct values of the outer columns that a subquery reads. Joined in at the bottom of the subquery,
// and kept apart by each operator above, they give its answers for all outer rows at once (Neumann and Kemper,
// "Unnesting Arbitrary Queries").
type domain struct {
	*correlation
	rows *Shared  // The outer rows.
	from []Column // What its source calls the free columns.
}

func (c *correlation) overDomain(input, query Node) flat {
	// The reader takes over the columns' IDs, because the plan above goes on using them.
	columns := slices.Clone(input.Columns())
	inside := c.fresh(columns)
	rename(input, columns, inside)
	d := &domain{correlation: c, rows: c.share("outer rows", input)}
	names := renaming(columns, inside)
	for _, column := range c.free {
		d.from = append(d.from, columnsIn(names[column.ID])...)
	}
	right, keys := d.push(query)
	return flat{d.rows.reader(inside, columns), right, c.same(c.free, keys)}
}

func (d *domain) values() (Node, []Column) {
	columns := d.fresh(d.from)
	return d.distinctRows(d.rows.reader(d.from, columns), columns)
}

// push returns a plan with the rows of node for each outer value, and its added columns that hold that value.
func (d *domain) push(node Node) (Node, []Column) {
	if !d.dependent[node] {
		values, keys := d.values()
		if _, ok := node.(*Single); ok {
			return values, keys
		}
		return joined(Inner, node, values), keys
	}
	switch n := node.(type) {
	case *Sort:
		return d.push(n.Input)
	case *Limit:
		return d.pushLimit(n)
	case *Union:
		return d.pushUnion(n)
	case *Join:
		return d.pushJoin(n)
	}
	input, keys := d.push(*node.Inputs()[0])
	*node.Inputs()[0] = input
	inner := renaming(d.free, keys)
	replaceIn(node, inner.of)
	switch n := node.(type) {
	case *Project:
		for _, key := range keys {
			n.pass(key.Name, key.Ref())
		}
	case *Window:
		n.Partition = slices.Concat(keys, n.Partition)
	case *apply:
		eachNode(n.query, func(below Node) { replaceIn(below, inner.of) })
	case *Aggregate:
		return d.pushAggregate(n, keys)
	case *GroupingSets:
		return d.pushSets(n, keys)
	}
	return node, keys
}

func (d *domain) pushLimit(n *Limit) (Node, []Column) {
	var order []SortKey
	if sort, ok := n.Input.(*Sort); ok {
		order = sort.Keys
	}
	input, keys := d.push(n.Input)
	rows, number := d.numbered(input, keys, order)
	conditions := []*expr.Expr{d.compose("<=", number.Ref(), integer(n.Offset+n.Count, types.BigInt))}
	if n.Offset > 0 {
		conditions = append(conditions, d.compose(">", number.Ref(), integer(n.Offset, types.BigInt)))
	}
	return filtered(rows, conditions...), keys
}

func (d *domain) pushUnion(n *Union) (Node, []Column) {
	for i, branch := range n.Branches {
		input, keys := d.push(branch.Input)
		n.Branches[i] = Branch{input, slices.Concat(branch.Take, keys)}
	}
	keys := d.fresh(d.free)
	n.Output = slices.Concat(n.Output, keys)
	return n, keys
}

// pushJoin gives the outer values to each side that reads them, and to each whose rows are shown without the other's.
func (d *domain) pushJoin(n *Join) (Node, []Column) {
	var left, right []Column
	if d.dependent[n.Right] || n.Kind.KeepsRight() || !n.Kind.ShowsLeft() {
		n.Right, right = d.push(n.Right)
	}
	if d.dependent[n.Left] || n.Kind.KeepsLeft() || !n.Kind.ShowsRight() || right == nil {
		n.Left, left = d.push(n.Left)
	}
	keys := left
	if left == nil || n.Kind.KeepsRight() || !n.Kind.ShowsLeft() {
		keys = right
	}
	replaceIn(n, renaming(d.free, keys).of)
	if left != nil && right != nil {
		n.Condition = expr.And(append(d.same(left, right), n.Condition)...)
	}
	if n.Kind != FullOuter {
		return n, keys
	}
	project, either := passThrough(n), make([]Column, len(keys))
	for i, key := range keys {
		either[i] = d.compute(project, key.Name, d.compose("coalesce", left[i].Ref(), right[i].Ref()))
	}
	return project, either
}

// pushAggregate keeps the one row that an aggregate without keys has even for an outer value without input.
func (d *domain) pushAggregate(n *Aggregate, below []Column) (Node, []Column) {
	hadKeys := len(n.Keys) > 0
	groups := d.groupBy(&n.Keys, below)
	if hadKeys {
		return n, groups
	}
	results := columnsOf(n.Calls)
	n.Calls = d.copyCalls(n.Calls)
	values, keys := d.values()
	rows, totals := d.joinGroups(flat{values, n, d.same(keys, groups)}, n)
	project := &Project{Input: rows}
	for i, result := range results {
		project.Outputs = append(project.Outputs, Computed{result, n.Calls[i].Ref().Replace(totals.of)})
	}
	for _, key := range keys {
		project.pass(key.Name, key.Ref())
	}
	return project, keys
}

// pushSets does the same for each empty set: an outer value without input gets the rows that no input gives.
func (d *domain) pushSets(n *GroupingSets, below []Column) (Node, []Column) {
	results := n.Columns()
	renewed := func() *GroupingSets {
		other := &GroupingSets{Input: n.Input, Keys: slices.Clone(n.Keys), Calls: d.copyCalls(n.Calls), Sets: slices.Clone(n.Sets)}
		eachOf(other.Keys, func(key *Column) { *key = d.newColumn(key.Name, key.Type) })
		other.Set = d.newColumn(n.Set.Name, n.Set.Type)
		return other
	}
	grouped, empty := renewed(), renewed()
	d.feedNothing(empty)
	found := grouped.Columns()
	groups := d.groupBy(&grouped.Keys, below)
	for i := range grouped.Sets {
		for key := len(n.Keys); key < len(grouped.Keys); key++ {
			grouped.Sets[i] = append(slices.Clip(grouped.Sets[i]), key)
		}
	}
	values, keys := d.values()
	project := &Project{Input: joined(FullOuter, grouped, joined(Inner, values, empty), d.same(append(groups, grouped.Set), append(keys, empty.Set))...)}
	results = append(results, d.fresh(keys)...)
	found, otherwise := append(found, groups...), append(empty.Columns(), keys...)
	for i, result := range results {
		value := d.choose(d.compose("is_null", grouped.Set.Ref()), otherwise[i].Ref(), found[i].Ref())
		project.Outputs = append(project.Outputs, Computed{result, value})
	}
	return project, results[len(results)-len(keys):]
}
