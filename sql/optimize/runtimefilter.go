package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// addRuntimeFilters lets a join that drops the unmatched rows of its left input tell the scans there its keys.
// The joins above it must have theirs already.
func (o *optimizer) addRuntimeFilters(join *plan.Join) {
	if join.Kind.KeepsLeft() {
		return
	}
	for i, key := range traced(join.Keys) {
		targets := slices.DeleteFunc(o.targets(join.Left, plainColumn(key.Left), key.NullSafe).fields, func(target scanField) bool {
			return o.hasEveryValue(join.Right, key, target)
		})
		o.addFilter(join, plan.RuntimeFilter{Kind: o.settings.RuntimeFilterKinds, Key: i}, targets)
	}
	if o.settings.RuntimeFilterKinds&plan.MinMaxFilter != 0 {
		for _, column := range o.boundedColumns(join) {
			o.addFilter(join, plan.RuntimeFilter{Kind: plan.MinMaxFilter, Bounded: column}, o.targets(join.Left, column, true).fields)
		}
	}
}

func (o *optimizer) addFilter(join *plan.Join, filter plan.RuntimeFilter, targets []scanField) {
	if len(targets) == 0 {
		return
	}
	filter.Slot = o.newSlot()
	join.Filters = append(join.Filters, filter)
	for _, target := range targets {
		target.node.Live = append(target.node.Live, plan.LiveFilter{Slot: filter.Slot, Field: target.field})
	}
}

// boundedColumns returns the left columns that a join compares with the only row on its right, as in x > (SELECT ...).
func (o *optimizer) boundedColumns(join *plan.Join) (columns []expr.ColumnID) {
	if join.Condition == nil || join.Condition.Size() > maxFolded || join.Condition.Volatile() || !o.hasOneRowAtMost(join.Right) {
		return nil
	}
	right := producedBy(join.Right)
	for _, e := range join.Condition.Conjuncts() {
		if e.Op != expr.CallOp || !slices.Contains([]string{"<", "<=", ">", ">="}, e.Name) {
			continue
		}
		for i, side := range e.Args {
			own := side.Columns()
			if len(own) == 1 && !right.has(own[0]) && right.hasAll(e.Args[1-i].Columns()) && !slices.Contains(columns, own[0]) {
				columns = append(columns, own[0])
			}
		}
	}
	return columns
}

// hasEveryValue reports whether build is a whole table, large enough for a filter to cost something, whose key runs
// without a gap over all of the target's values.
func (o *optimizer) hasEveryValue(build plan.Node, key plan.JoinKey, target scanField) bool {
	source, isScan := build.(*plan.Scan)
	if !isScan || source.Estimated <= float64(o.settings.MaxInValues) {
		return false
	}
	if !source.Pruning.IsTrue() || len(source.Filters)+len(source.Live) > 0 {
		return false
	}
	field := sourceField(source, plainColumn(key.Right), false)
	if field < 0 {
		return false
	}
	s := o.scans[source.Files]
	if values := s.storedSpread(field); values.span == 0 || !values.unique || values.span > values.rows {
		return false
	}
	have, want := s.statsOf(field), target.statsOf(target.field)
	return !want.Min.IsNull() && !want.Max.IsNull() && types.Compare(have.Min, want.Min) <= 0 && types.Compare(want.Max, have.Max) <= 0
}
