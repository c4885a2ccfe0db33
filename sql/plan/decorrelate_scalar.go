package plan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

func (b *binder) joinScalar(a *apply) Node {
	if node := b.joinTotal(a); node != nil {
		return node
	}
	kind := LeftSingle
	if hasOneRow(a.query) {
		kind = Inner
	}
	f := b.flatten(a.input, a.query)
	if kind == LeftSingle && len(f.conditions) == 0 {
		f.right = &Limit{Input: f.right, Count: 2} // Enough to tell one row from many.
	}
	return f.answering(Computed{a.result, a.values[0].Ref()}).join(kind)
}

// answering leaves the right side only a result and what the conditions read.
func (f flat) answering(result Computed) flat {
	project := &Project{Input: f.right, Outputs: []Computed{result}}
	project.carry(f.conditions)
	f.right = project
	return f
}

func hasOneRow(node Node) bool {
	switch n := node.(type) {
	case *Project:
		return hasOneRow(n.Input)
	case *Sort:
		return hasOneRow(n.Input)
	case *Aggregate:
		return len(n.Keys) == 0
	case *Single:
		return true
	}
	return false
}

// joinTotal handles the usual correlated scalar subquery, an expression over aggregates of the rows that equalities
// select: it groups by the inner sides of those. For any other it returns nil.
func (b *binder) joinTotal(a *apply) Node {
	project, ok := a.query.(*Project)
	if !ok || len(project.Outputs) != 1 {
		return nil
	}
	total, ok := project.Input.(*Aggregate)
	c := b.correlationOf(project)
	if !ok || len(total.Keys) > 0 || len(c.free) == 0 {
		return nil
	}
	grouped, conditions, ok := c.pullThroughGroups(total)
	if !ok {
		return nil
	}
	f, value := flat{a.input, b.decorrelate(grouped), conditions}, project.Outputs[0].Expr
	if len(conditions) == 0 {
		return extended(f.join(Inner), a.result, value)
	}
	nulls := columnSet{}
	for _, call := range grouped.Calls {
		nulls[call.ID] = isNullOnNothing(call)
	}
	isKnown := b.compose("not", b.compose("is_null", value))
	if !c.outer.readBy(value) && isKnown.RejectsNulls(func(id expr.ColumnID) bool { return nulls[id] }) {
		return f.answering(Computed{a.result, value}).join(LeftOuter)
	}
	rows, totals := b.joinGroups(f, grouped)
	return extended(rows, a.result, value.Replace(totals.of))
}

func isNullOnNothing(call AggregateCall) bool {
	return slices.Contains([]string{"sum", "avg", "min", "max"}, call.Function)
}

// joinGroups gives each left row its group, which is f's right side. It also returns what to read in place of the
// calls, so that a row without a group gets their values over no rows, such as a count of 0.
func (b *binder) joinGroups(f flat, grouped *Aggregate) (Node, substitution) {
	totals := substitution{}
	var others []AggregateCall
	for _, call := range grouped.Calls {
		if call.Function == "count" {
			totals[call.ID] = b.compose("coalesce", call.Ref(), integer(0, types.BigInt))
		} else if !isNullOnNothing(call) {
			others = append(others, call)
		}
	}
	if others == nil {
		return f.join(LeftOuter), totals
	}
	empty, found := &Aggregate{Calls: b.copyCalls(others)}, b.countRows()
	b.feedNothing(empty)
	grouped.Calls = append(grouped.Calls, found)
	for i, call := range others {
		totals[call.ID] = b.choose(b.compose("is_null", found.Ref()), empty.Calls[i].Ref(), call.Ref())
	}
	return joined(Inner, f.join(LeftOuter), empty), totals
}

func (b *binder) copyCalls(calls []AggregateCall) []AggregateCall {
	copies := slices.Clone(calls)
	for i, call := range calls {
		copies[i].Column = b.newColumn(call.Name, call.Type)
		copies[i].Args, copies[i].OrderBy = slices.Clone(call.Args), slices.Clone(call.OrderBy)
	}
	return copies
}

// feedNothing gives a grouping an input without rows.
func (b *binder) feedNothing(grouping Node) {
	nothing := &Values{}
	*grouping.Inputs()[0] = nothing
	read := freeColumns(grouping)
	nothing.Output = b.fresh(read)
	replaceIn(grouping, renaming(read, nothing.Output).of)
}
