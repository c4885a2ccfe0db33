package optimize

import (
	"cmp"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/plan"
)

const bloomKinds = plan.BloomFilter | plan.InOrBloomFilter

// filterCandidate is a join key whose values can filter some scans.
type filterCandidate struct {
	join    *plan.Join
	key     int
	targets []scanField
	kinds   plan.FilterKind
	saving  float64 // The rows that it is expected to remove.
}

// addRuntimeFilters lets each join that drops the unmatched rows of its left input tell the scans there its keys.
func (o *optimizer) addRuntimeFilters() {
	var candidates []*filterCandidate
	filtered := map[*plan.Scan]bool{}
	each(o.query.Root, func(join *plan.Join) {
		for i, key := range join.Keys[:min(len(join.Keys), maxTracedKeys)] {
			if key.NullSafe || join.Kind.KeepsLeft() {
				continue
			}
			c := &filterCandidate{join: join, key: i, kinds: o.settings.RuntimeFilterKinds}
			for _, target := range o.targets(join.Left, plainColumn(key.Left)) {
				if filtered[plan.Source(join.Right)] || !o.hasEveryValue(join.Right, key, target) {
					c.targets, filtered[target.node] = append(c.targets, target), true
					c.saving += target.node.Estimated * max(0, 1-o.rowsOf(join.Right)/target.spreadOf(target.field).distinct)
				}
			}
			if len(c.targets) > 0 {
				candidates = append(candidates, c)
			}
		}
	})
	o.rationBloomFilters(candidates)
	for _, c := range candidates {
		if c.kinds == 0 {
			continue
		}
		slot := o.newSlot()
		c.join.Filters = append(c.join.Filters, plan.RuntimeFilter{Slot: slot, Kind: c.kinds, Key: c.key})
		for _, target := range c.targets {
			target.node.Live = append(target.node.Live, plan.LiveFilter{Slot: slot, Field: target.field})
		}
	}
}

// rationBloomFilters leaves the Bloom filters that a query may have to the keys that remove the most.
func (o *optimizer) rationBloomFilters(candidates []*filterCandidate) {
	ranked := slices.SortedStableFunc(slices.Values(candidates), func(a, b *filterCandidate) int { return cmp.Compare(b.saving, a.saving) })
	for _, c := range ranked[min(int64(len(ranked)), max(0, o.settings.MaxBloomFilters)):] {
		if c.kinds&plan.InOrBloomFilter != 0 {
			c.kinds |= plan.InFilter
		}
		c.kinds &^= bloomKinds
	}
}

// hasEveryValue reports whether build is a whole table, large enough for a filter to cost something, whose key runs
// without a gap over all of the target's values.
func (o *optimizer) hasEveryValue(build plan.Node, key plan.JoinKey, target scanField) bool {
	source, isScan := build.(*plan.Scan)
	if !isScan || source.Estimated <= float64(o.settings.MaxInValues) || !source.Pruning.IsTrue() || len(source.Filters) > 0 {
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
