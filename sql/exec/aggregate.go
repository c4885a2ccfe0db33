package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/plan"
)

// aggregateOperator feeds plain calls with its input, as stage 0. Each list of DISTINCT arguments is a further stage,
// which is fed with the distinct combinations of the keys and those arguments.
type aggregateOperator struct {
	*execution
	node   *plan.Aggregate
	input  operator
	values evaluation
	keys   []int              // Positions among the values.
	stages [][]aggregate.Call // The arguments of a DISTINCT stage follow the keys.
	unique [][]int            // The values whose combinations feed each DISTINCT stage.
	output []int              // Positions among the keys and the values of all stages.
}

func (e *execution) newAggregate(node *plan.Aggregate) operator {
	a := &aggregateOperator{execution: e, node: node, input: e.compile(node.Input, node)}
	a.stages, a.unique = make([][]aggregate.Call, 1), make([][]int, 1)
	var values exprList
	for i, key := range node.Keys {
		a.keys, a.output = append(a.keys, values.add(key.Expr)), append(a.output, i)
	}
	stageOf := make([]int, len(node.Calls))
	for i, call := range node.Calls {
		stageOf[i] = a.addCall(call, &values)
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
	a.values = e.newEvaluation(values.exprs, layoutOf(node.Input))
	if node.FromMetadata {
		return summarised{a}
	}
	if node.Limit > 0 && len(node.Calls) == 0 && len(node.Keys) > 0 {
		return eagerDistinct{a}
	}
	return a
}

// addCall returns the stage of a call.
func (a *aggregateOperator) addCall(planned plan.AggregateCall, values *exprList) (stage int) {
	call := aggregate.Call{Function: planned.Function, Result: planned.Type}
	for _, arg := range planned.Args {
		call.Args, call.Arg = append(call.Args, values.add(arg)), planned.Args[0].Type
	}
	if planned.Distinct && aggregate.CountsDuplicates(call.Function) {
		unique := slices.Concat(a.keys, call.Args)
		if stage = slices.IndexFunc(a.unique, func(other []int) bool { return slices.Equal(other, unique) }); stage <= 0 {
			stage, a.unique, a.stages = len(a.stages), append(a.unique, unique), append(a.stages, nil)
		}
		for i := range call.Args {
			call.Args[i] = len(a.keys) + i
		}
	}
	a.stages[stage] = append(a.stages[stage], call)
	return stage
}

func (a *aggregateOperator) run(ctx context.Context, _ demand, out sink) error {
	groupings := []*grouping{a.newGrouping(a.node, len(a.keys), a.stages)}
	for _, unique := range a.unique[1:] {
		groupings = append(groupings, a.newGrouping(a.node, len(unique), [][]aggregate.Call{nil}))
	}
	for _, g := range groupings {
		defer g.release()
	}
	views := make([]vector.Batch, a.Settings.Threads)
	err := a.input.run(ctx, demand{}, a.values.before(func(_ context.Context, worker int, values *vector.Batch) (err error) {
		// The DISTINCT stages meet every group too, so an empty stage 0 has nothing to add.
		if len(a.stages) == 1 || len(a.stages[0]) > 0 {
			err = groupings[0].add(worker, 0, pick(&views[worker], values, a.keys).Columns, values)
		}
		for stage := 1; stage < len(groupings) && err == nil; stage++ {
			err = groupings[stage].add(worker, 0, pick(&views[worker], values, a.unique[stage]).Columns, values)
		}
		return err
	}))
	for stage := 1; stage < len(groupings) && err == nil; stage++ {
		err = groupings[stage].finish(ctx, func(_ context.Context, worker int, unique *vector.Batch) error {
			return groupings[0].add(worker, stage, unique.Columns[:len(a.keys)], unique)
		})
	}
	if err != nil {
		return err
	}
	return groupings[0].finish(ctx, func(ctx context.Context, worker int, batch *vector.Batch) error {
		return out(ctx, worker, pick(&views[worker], batch, a.output))
	})
}
