package optimize

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// limitPartitions tells a window of ranks how many rows of each partition the filter above it keeps at most.
// Ranks depend only on the rows that come before, so the later ones need not be sorted.
func (o *optimizer) limitPartitions(filter *plan.Filter) {
	window, ok := filter.Input.(*plan.Window)
	if !ok || slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return !isRank(call.Function) }) {
		return
	}
	for i, call := range window.Calls {
		wanted, _ := expr.ToPredicate(o.env, filter.Condition, func(id expr.ColumnID) int {
			if id != call.ID {
				return -1
			}
			return 0
		})
		end := 1.0
		for _, past := range wanted.DomainOf(0).Intervals() {
			end = position(past, math.Inf(1))
		}
		if top := int64(min(max(end-1, 1), mostRows)); top < mostRows && (window.Top == 0 || top < window.Top) {
			window.Top, window.TopCall = top, i
		}
	}
}

func isRank(function string) bool {
	return function == "row_number" || function == "rank" || function == "dense_rank"
}
