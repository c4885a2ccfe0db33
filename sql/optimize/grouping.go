package optimize

import (
	"cmp"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// planGrouping makes the most of what is known of an aggregate's keys.
func (o *optimizer) planGrouping(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok {
		return node
	}
	n.Estimated = o.rowsOf(n)
	if o.settings.GroupKeyReduction && len(n.Keys) > 0 && n.Limit == 0 {
		if project := o.groupsOfOne(n); project != nil {
			return project
		}
		o.reduceKeys(n)
	}
	if o.settings.OrderedAggregation {
		o.useLayout(n)
	}
	return n
}

// groupsOfOne returns a projection to stand for an aggregate that has one row in each group, or nil.
func (o *optimizer) groupsOfOne(n *plan.Aggregate) *plan.Project {
	if !o.isUnique(n.Input, repeatedBy(n.Keys, exactKeys(n.Keys))) {
		return nil
	}
	outputs := slices.Clone(n.Keys)
	for _, call := range n.Calls {
		var value *expr.Expr
		switch {
		case call.Function == "count" && len(call.Args) == 0:
			value = expr.Literal(types.IntValue(1), call.Type)
		case slices.Contains([]string{"sum", "min", "max", "any_value"}, call.Function) && comparesExactly(call.Args[0].Type):
			value, _ = expr.Cast(o.env, call.Args[0], call.Type)
		}
		if value == nil {
			return nil
		}
		outputs = append(outputs, plan.Computed{Column: call.Column, Expr: value})
	}
	if slices.ContainsFunc(n.Keys, func(key plan.Computed) bool { return !comparesExactly(key.Type) }) {
		return nil
	}
	return &plan.Project{Input: n.Input, Outputs: outputs}
}

// reduceKeys stops comparing the keys that the others determine, the widest first.
func (o *optimizer) reduceKeys(n *plan.Aggregate) {
	if len(n.Keys) < 2 {
		return
	}
	var known dependencies
	o.collectDependencies(n.Input, &known)
	candidates := slices.Clone(traced(n.Keys))
	slices.Reverse(candidates)
	slices.SortStableFunc(candidates, func(a, b plan.Computed) int { return cmp.Compare(widthOf(b.Type), widthOf(a.Type)) })
	for _, key := range candidates {
		others := slices.DeleteFunc(slices.Clone(n.Keys), func(other plan.Computed) bool { return other.ID == key.ID })
		if len(others) == 0 || !comparesExactly(key.Type) || key.Expr.Volatile() || !o.spend(len(known)*len(known)+len(others)) {
			continue
		}
		if known.closure(repeatedBy(others, exactKeys(others))).hasAll(key.Expr.Columns()) {
			n.Keys = others
			n.Calls = append(n.Calls, plan.AggregateCall{Column: key.Column, Function: "any_value", Args: []*expr.Expr{key.Expr}})
		}
	}
}

// dependencies say that rows which agree in some columns agree in others.
type dependencies []dependency

type dependency struct{ from, to []expr.ColumnID }

func (d *dependencies) equate(a, b *expr.Expr) {
	if x, y := plainColumn(a), plainColumn(b); x != 0 && y != 0 && comparesExactly(a.Type) && comparesExactly(b.Type) {
		*d = append(*d, dependency{[]expr.ColumnID{x}, []expr.ColumnID{y}}, dependency{[]expr.ColumnID{y}, []expr.ColumnID{x}})
	}
}

func (d *dependencies) closure(columns *columnSet) *columnSet {
	for grew := true; grew; {
		grew = false
		for _, next := range *d {
			if columns.hasAll(next.from) && !columns.hasAll(next.to) {
				columns.add(next.to...)
				grew = true
			}
		}
	}
	return columns
}

// collectDependencies finds only those that still hold once an outer join has added rows of NULLs.
func (o *optimizer) collectDependencies(node plan.Node, d *dependencies) {
	switch n := node.(type) {
	case *plan.Scan:
		if key := o.scans[n.Files].uniqueFields(); key != nil {
			var next dependency
			for _, column := range n.Read {
				if next.to = append(next.to, column.ID); slices.Contains(key, column.Field) {
					next.from = append(next.from, column.ID)
				}
			}
			*d = append(*d, next)
		}
	case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Window:
		o.collectDependencies(*n.Inputs()[0], d)
	case *plan.Project:
		for _, output := range n.Outputs {
			if computes(output) {
				d.equate(output.Ref(), output.Expr)
			}
		}
		o.collectDependencies(n.Input, d)
	case *plan.Join:
		for _, key := range traced(n.Keys) {
			if n.Kind == plan.Inner {
				d.equate(key.Left, key.Right)
			}
		}
		if n.Kind.ShowsLeft() {
			o.collectDependencies(n.Left, d)
		}
		if n.Kind.ShowsRight() {
			o.collectDependencies(n.Right, d)
		}
	}
}

// useLayout notes how the order and the buckets of the table under an aggregate keep its groups together.
func (o *optimizer) useLayout(n *plan.Aggregate) {
	source := plan.Source(n.Input)
	if source == nil || len(n.Keys) == 0 {
		return
	}
	s := o.scans[source.Files]
	keyOf := func(field int) int {
		return slices.IndexFunc(traced(n.Keys), func(key plan.Computed) bool {
			return comparesExactly(key.Type) && sourceField(n.Input, plainColumn(key.Expr), true) == field
		})
	}
	if len(s.table.Schema().PrimaryKeys) > 0 {
		for _, field := range s.table.Schema().TrimmedKey() {
			i := keyOf(field)
			if i < 0 {
				break
			}
			n.Keys[n.Clustered], n.Keys[i] = n.Keys[i], n.Keys[n.Clustered]
			n.Clustered++
		}
	}
	if layout, err := s.files.Bucketing(); err == nil && !slices.ContainsFunc(layout.Fields, func(field int) bool { return keyOf(field) < 0 }) {
		n.Buckets = layout.Count
	}
}
