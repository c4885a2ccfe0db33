// Package optimize rewrites a bound plan into the one that runs, and plans its scans.
//
// No rewrite changes an answer. One may spare a statement an error, by dropping a row before an expression fails on
// it, but a condition that can fail is not shown a row that it would not have seen as written. Two exceptions
// spare a nested loop: a join's only equality is computed on each input, and an uncorrelated subquery that a condition
// compares with must have at most one row, even if another table turns out empty.
package optimize

import (
	"context"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
)

// Optimize rewrites query in place, and returns the file lists that [plan.Scan] and [plan.Fetch] refer to.
// tables is indexed by [plan.Table.Index].
func Optimize(ctx context.Context, query *plan.Query, tables []*scan.Table, env *function.Env, settings plan.Settings) ([]*scan.Plan, error) {
	o := newOptimizer(query, env, settings)
	if settings.CommonSubplans {
		o.shareRepeatedAggregates()
	}
	o.findScans(tables)
	o.findSharedResults()
	o.moveConditions()
	if settings.LimitPushdown {
		o.pushLimits()
	}
	o.findUses()
	if settings.NestedPruning {
		o.narrowNestedColumns()
	}
	files, err := o.planScans(ctx)
	if err != nil {
		return nil, err
	}
	o.arrangeJoins()
	if settings.EagerAggregation {
		rewrite(&query.Root, o.aggregateEarly)
	}
	each(query.Root, o.chooseStrategy)
	if settings.RuntimeFilters && settings.RuntimeFilterKinds != 0 {
		each(query.Root, o.addRuntimeFilters)
	}
	rewrite(&query.Root, o.planGrouping)
	each(query.Root, o.addThreshold)
	o.pruneColumns(files)
	if settings.PartitionTopK {
		each(query.Root, o.limitPartitions)
	}
	if settings.MetadataAggregates {
		each(query.Root, useMetadata)
	}
	if settings.CommonSubplans {
		o.shareDecoding()
	}
	return files, nil
}

func (o *optimizer) moveConditions() {
	o.defineColumns()
	if o.settings.FilterPushdown {
		o.narrowOuterJoins(o.query.Root, nil)
	}
	o.query.Root = o.pushFilters(o.query.Root, nil)
	if o.settings.FilterPushdown && o.settings.PredicateInference {
		o.inferPredicates()
	}
}

func (o *optimizer) arrangeJoins() {
	o.defineColumns()
	clear(o.fallible)
	if len(o.scans) > maxLeaves {
		o.connectLongChains(&o.query.Root, false)
	}
	o.orderJoins(&o.query.Root)
	each(o.query.Root, o.findKeys)
	if o.settings.JoinSimplification {
		rewrite(&o.query.Root, o.flipMark)
	}
}

// optimizer holds what the rewrites of one statement share.
type optimizer struct {
	query    *plan.Query
	env      *function.Env
	settings plan.Settings

	scans   []*tableScan // By [plan.Scan.Files].
	shared  map[int]*sharedResult
	slots   int // How many are taken.
	used    columnSet
	offered columnSet // What projections read, whether or not that is used.
	defined map[expr.ColumnID]*definition

	allowance int // What is left of rewriteAllowance.
	trials    int // What is left of searchAllowance.

	rows     map[plan.Node]float64
	fallible map[plan.Node]bool
}

func newOptimizer(query *plan.Query, env *function.Env, settings plan.Settings) *optimizer {
	return &optimizer{
		query: query, env: env, settings: settings, allowance: rewriteAllowance, trials: searchAllowance,
		shared: map[int]*sharedResult{}, rows: map[plan.Node]float64{}, fallible: map[plan.Node]bool{},
	}
}

func (o *optimizer) newSlot() int {
	o.slots++
	return o.slots
}

func (o *optimizer) newColumn(name string, t types.Type) plan.Column {
	o.query.NextColumn++
	return plan.Column{ID: o.query.NextColumn - 1, Name: name, Type: t}
}

// spend reports whether some more work on rewrites is allowed.
func (o *optimizer) spend(terms int) bool {
	o.allowance -= terms
	return o.allowance >= 0
}
