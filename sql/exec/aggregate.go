package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

type aggregateOperator struct {
	*execution
	aggregation
	node   *plan.Aggregate
	input  operator
	values evaluation
}

func (e *execution) newAggregate(node *plan.Aggregate) operator {
	var values exprList
	a := &aggregateOperator{execution: e, node: node, input: e.compile(node.Input, node)}
	a.aggregation = newAggregation(values.addAll(node.Keys), node.Calls, &values)
	a.values = e.newEvaluation(values.exprs, layoutOf(node.Input))
	if node.FromMetadata {
		return summarised{a}
	}
	if node.Limit > 0 && len(node.Calls) == 0 && len(node.Keys) > 0 {
		return eagerDistinct{a}
	}
	return a
}

func (a *aggregateOperator) run(ctx context.Context, _ demand, out sink) error {
	groups := a.start(a.execution, a.node)
	defer groups.release()
	if err := a.input.run(ctx, demand{}, a.values.before(groups.add)); err != nil {
		return err
	}
	return groups.finish(ctx, a.picking(a.output, out))
}

// aggregation feeds plain calls with some values, as stage 0. Each list of DISTINCT arguments is a further stage,
// which is fed with the distinct combinations of the keys and those arguments.
type aggregation struct {
	keys   []int              // Positions among the values.
	stages [][]aggregate.Call // The arguments of a DISTINCT stage follow the keys.
	unique [][]int            // The values whose combinations feed each DISTINCT stage.
	output []int              // Of the keys and then the calls: positions among the keys and the values of all stages.
}

func newAggregation(keys []int, calls []plan.AggregateCall, values *exprList) aggregation {
	a := aggregation{keys: keys, stages: make([][]aggregate.Call, 1), unique: make([][]int, 1)}
	for i := range keys {
		a.output = append(a.output, i)
	}
	stageOf := make([]int, len(calls))
	for i, call := range calls {
		stageOf[i] = a.addCall(callOf(call, values))
	}
	next := make([]int, len(a.stages))
	next[0] = len(a.keys)
	for stage := 1; stage < len(next); stage++ {
		next[stage] = next[stage-1] + len(a.stages[stage-1])
	}
	for _, stage := range stageOf {
		a.output = append(a.output, next[stage])
		next[stage]++
	}
	return a
}

// callOf adds the columns that a call reads to values.
func callOf(planned plan.AggregateCall, values *exprList) aggregate.Call {
	call := aggregate.Call{
		Function: planned.Function, Result: planned.Type,
		Distinct: planned.Distinct && aggregate.CountsDuplicates(planned.Function),
	}
	read := func(e *expr.Expr) {
		call.Args, call.Types = append(call.Args, values.add(e)), append(call.Types, e.Type)
	}
	for i, arg := range planned.Args {
		if aggregate.IsConstant(call.Function, i) {
			call.Constants = append(call.Constants, arg.Value)
		} else {
			read(arg)
		}
	}
	for _, term := range planned.OrderBy {
		if !aggregate.IsOrdered(call.Function) {
			break
		}
		at := slices.Index(call.Args, values.add(term.Expr))
		if at < 0 {
			at = len(call.Args)
			read(term.Expr)
		}
		call.Order = append(call.Order, sorter.Key{Column: at, Descending: term.Descending, NullsFirst: term.NullsFirst})
	}
	return call
}

// addCall returns the stage of a call.
func (a *aggregation) addCall(call aggregate.Call) (stage int) {
	if call.Distinct {
		unique := slices.Clone(a.keys)
		for i, arg := range call.Args {
			if call.Args[i] = slices.Index(unique, arg); call.Args[i] < 0 {
				call.Args[i], unique = len(unique), append(unique, arg)
			}
		}
		if stage = slices.IndexFunc(a.unique, func(other []int) bool { return slices.Equal(other, unique) }); stage <= 0 {
			stage, a.unique, a.stages = len(a.stages), append(a.unique, unique), append(a.stages, nil)
		}
		// A value may still come with several values to order it by.
		call.Distinct = len(call.Order) > 0 && len(call.Args) > 1
	}
	a.stages[stage] = append(a.stages[stage], call)
	return stage
}

// aggregating is a running aggregation.
type aggregating struct {
	*aggregation
	groupings []*grouping // For all stages, and then for the input of each DISTINCT one.
	views     []vector.Batch
}

func (a *aggregation) start(e *execution, node plan.Node) *aggregating {
	groupings := []*grouping{e.newGrouping(node, len(a.keys), a.stages)}
	for _, unique := range a.unique[1:] {
		groupings = append(groupings, e.newGrouping(node, len(unique), [][]aggregate.Call{nil}))
	}
	return &aggregating{a, groupings, make([]vector.Batch, e.Settings.Threads)}
}

func (a *aggregating) add(_ context.Context, worker int, values *vector.Batch) (err error) {
	// The DISTINCT stages meet every group too, so an empty stage 0 has nothing to add.
	if len(a.stages) == 1 || len(a.stages[0]) > 0 {
		err = a.groupings[0].add(worker, 0, pick(&a.views[worker], values, a.keys).Columns, values)
	}
	for stage := 1; stage < len(a.groupings) && err == nil; stage++ {
		err = a.groupings[stage].add(worker, 0, pick(&a.views[worker], values, a.unique[stage]).Columns, values)
	}
	return err
}

// finish pushes every group: its keys, and then the values of each stage.
func (a *aggregating) finish(ctx context.Context, out sink) error {
	for stage := 1; stage < len(a.groupings); stage++ {
		err := a.groupings[stage].finish(ctx, func(_ context.Context, worker int, unique *vector.Batch) error {
			return a.groupings[0].add(worker, stage, unique.Columns[:len(a.keys)], unique)
		})
		if a.groupings[stage].release(); err != nil {
			return err
		}
	}
	return a.groupings[0].finish(ctx, out)
}

func (a *aggregating) release() {
	for _, g := range a.groupings {
		g.release()
	}
}
