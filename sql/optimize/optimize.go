// Package optimize rewrites a bound plan into the one that runs, and plans its scans.
//
// No rewrite changes an answer. One may spare a statement an error, by dropping a row before an expression fails on
// it, but a condition that can fail is not shown a row that it would not have seen as written. The one exception
// spares a nested loop: a join's only equality is computed on each input, even if another table turns out empty.
package optimize

import (
	"context"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
)

// Optimize rewrites query in place, and returns the file lists that [plan.Scan] and [plan.Fetch] refer to.
// tables is indexed by [plan.Table.Index].
func Optimize(ctx context.Context, query *plan.Query, tables []*scan.Table, env *function.Env, settings plan.Settings) ([]*scan.Plan, error) {
	o := &optimizer{query: query, env: env, settings: settings, allowance: rewriteAllowance}
	o.findScans(tables)

	if settings.FilterPushdown {
		o.narrowOuterJoins(query.Root, nil)
	}
	query.Root = o.pushFilters(query.Root, nil)
	if settings.FilterPushdown && settings.PredicateInference {
		o.inferPredicates()
	}
	if settings.LimitPushdown {
		pushLimits(query.Root)
	}
	files, err := o.planScans(ctx)
	if err != nil {
		return nil, err
	}

	o.orderJoins(&query.Root)
	each(query.Root, o.findKeys)
	each(query.Root, o.chooseStrategy)
	if settings.RuntimeFilters && settings.RuntimeFilterKinds != 0 {
		each(query.Root, o.addRuntimeFilters)
	}
	each(query.Root, o.addThreshold)
	o.pruneColumns(files)
	if settings.MetadataAggregates {
		each(query.Root, useMetadata)
	}
	return files, nil
}

// optimizer holds what the rewrites of one statement share.
type optimizer struct {
	query    *plan.Query
	env      *function.Env
	settings plan.Settings

	scans     []*tableScan // By [plan.Scan.Files].
	slots     int          // How many are taken.
	allowance int          // What is left of rewriteAllowance.

	spreads  map[expr.ColumnID]func() spread
	rows     map[plan.Node]float64
	fallible map[plan.Node]bool
}

func (o *optimizer) newSlot() int {
	o.slots++
	return o.slots
}
