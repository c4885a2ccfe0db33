package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/plan"
)

// aggregation feeds plain calls with some values, as stage 0. The other stages are fed when the input has ended, with
// the keys and then their arguments.
type aggregation struct {
	keys        []int // Positions among the values.
	stages      [][]aggregate.Call
	distinct    []distinctStage
	percentiles []percentileStage
	output      []int // Of the keys and then the calls: positions among the keys and the values of all stages.
}

// distinctStage is the calls with one list of DISTINCT arguments.
type distinctStage struct {
	values []int // The keys and the arguments, whose distinct combinations feed it.
	stage  int
}

func newAggregation(keys []int, calls []plan.AggregateCall, values *exprList) aggregation {
	a := aggregation{keys: keys, stages: make([][]aggregate.Call, 1)}
	for i := range keys {
		a.output = append(a.output, i)
	}
	stageOf := make([]int, len(calls))
	for i, planned := range calls {
		switch call := callOf(planned, values); {
		case call.Distinct:
			stageOf[i] = a.addDistinct(call)
		case isExactPercentile(call):
			stageOf[i] = a.addPercentile(call, values)
		default:
			a.stages[0] = append(a.stages[0], call)
		}
	}
	placed := make([]int, len(a.stages))
	for _, stage := range stageOf {
		a.output = append(a.output, a.firstOutput(stage)+placed[stage])
		placed[stage]++
	}
	return a
}

// firstOutput returns where a stage's values start in a finished group.
func (a *aggregation) firstOutput(stage int) int {
	first := len(a.keys)
	for _, calls := range a.stages[:stage] {
		first += len(calls)
	}
	return first
}

// addDistinct returns the stage of a call.
func (a *aggregation) addDistinct(call aggregate.Call) int {
	values := slices.Clone(a.keys)
	for i, arg := range call.Args {
		if call.Args[i] = slices.Index(values, arg); call.Args[i] < 0 {
			call.Args[i], values = len(values), append(values, arg)
		}
	}
	at := slices.IndexFunc(a.distinct, func(d distinctStage) bool { return slices.Equal(d.values, values) })
	if at < 0 {
		at, a.distinct, a.stages = len(a.distinct), append(a.distinct, distinctStage{values, len(a.stages)}), append(a.stages, nil)
	}
	// A value may still come with several values to order it by.
	call.Distinct = len(call.Order) > 0 && len(call.Args) > 1
	stage := a.distinct[at].stage
	a.stages[stage] = append(a.stages[stage], call)
	return stage
}

// aggregating is a running aggregation.
type aggregating struct {
	*execution
	*aggregation
	node    plan.Node
	groups  *grouping
	uniques []*distinctRows // For each DISTINCT stage.
	stores  []*spill.Store  // For each stage of percentiles.
	space   *spillSpace
	views   []vector.Batch
}

func (a *aggregation) start(e *execution, node plan.Node) *aggregating {
	running := &aggregating{
		execution: e, aggregation: a, node: node, groups: e.newGrouping(node, len(a.keys), a.stages),
		space: e.newSpillSpace(node, "the percentiles"), views: make([]vector.Batch, e.Settings.Threads),
	}
	for _, d := range a.distinct {
		running.uniques = append(running.uniques, running.newDistinctRows(d))
	}
	for range a.percentiles {
		running.stores = append(running.stores, running.space.newStore())
	}
	return running
}

func (a *aggregating) add(ctx context.Context, worker int, values *vector.Batch) (err error) {
	view := &a.views[worker]
	// The other stages meet every group too, so an empty stage 0 has nothing to add.
	if len(a.stages) == 1 || len(a.stages[0]) > 0 {
		err = a.groups.add(worker, 0, pick(view, values, a.keys).Columns, values)
	}
	for i := 0; i < len(a.uniques) && err == nil; i++ {
		err = a.uniques[i].add(ctx, worker, pick(view, values, a.distinct[i].values))
	}
	for i := 0; i < len(a.stores) && err == nil; i++ {
		err = a.stores[i].Add(pick(view, values, a.percentiles[i].values))
	}
	return err
}

// into returns a sink that feeds a later stage.
func (a *aggregating) into(stage int) sink {
	return func(_ context.Context, worker int, batch *vector.Batch) error {
		return a.groups.add(worker, stage, batch.Columns[:len(a.keys)], batch)
	}
}

// finish pushes every group: its keys, and then the values of each stage.
func (a *aggregating) finish(ctx context.Context, out sink) (err error) {
	for i := 0; i < len(a.uniques) && err == nil; i++ {
		err = a.uniques[i].finish(ctx, a.into(a.distinct[i].stage))
		a.uniques[i].release()
	}
	for i := 0; i < len(a.stores) && err == nil; i++ {
		err = a.feedPercentiles(ctx, a.percentiles[i], a.stores[i])
	}
	if err != nil {
		return err
	}
	return a.groups.finish(ctx, out)
}

func (a *aggregating) release() {
	a.groups.release()
	a.space.close()
	for _, g := range a.uniques {
		g.release()
	}
}
