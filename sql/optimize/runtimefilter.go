package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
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
		if len(targets) == 0 {
			continue
		}
		slot := o.newSlot()
		join.Filters = append(join.Filters, plan.RuntimeFilter{Slot: slot, Kind: o.settings.RuntimeFilterKinds, Key: i})
		for _, target := range targets {
			target.node.Live = append(target.node.Live, plan.LiveFilter{Slot: slot, Field: target.field})
		}
	}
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
	if values := s.storedSpread(field); values.span == 0 || values.span != values.rows && (!values.unique || values.span > values.rows) {
		return false
	}
	have, want := s.statsOf(field), target.statsOf(target.field)
	return !want.Min.IsNull() && !want.Max.IsNull() && types.Compare(have.Min, want.Min) <= 0 && types.Compare(want.Max, have.Max) <= 0
}
