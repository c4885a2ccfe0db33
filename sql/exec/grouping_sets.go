package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// groupingSetsOperator aggregates once for each set. Where it can, a set merges the states of the smallest one that
// contains it, so a ROLLUP or a CUBE reads its input's rows just once.
type groupingSetsOperator struct {
	*execution
	node   *plan.GroupingSets
	input  operator
	values evaluation
	sets   []groupingSet // A set comes after its parent.
}

type groupingSet struct {
	aggregation
	members []int // Positions among the node's keys.
	number  *vector.Vector
	parent  int // Negative if the input feeds it.
}

func (e *execution) newGroupingSets(node *plan.GroupingSets) operator {
	g := &groupingSetsOperator{execution: e, node: node, input: e.compile(node.Input, node)}
	for i, members := range node.Sets {
		g.sets = append(g.sets, groupingSet{members: members, number: constant(node.Set.Type, types.IntValue(int64(i))), parent: -1})
	}
	slices.SortStableFunc(g.sets, func(a, b groupingSet) int { return len(b.members) - len(a.members) })
	var values exprList
	keys := values.addAll(node.Keys)
	for i := range g.sets {
		set := &g.sets[i]
		own := make([]int, len(set.members))
		for k, member := range set.members {
			own[k] = keys[member]
		}
		if set.aggregation = newAggregation(own, node.Calls, &values); len(set.stages) == 1 {
			g.findParent(i)
		}
	}
	g.values = e.newEvaluation(values.exprs, layoutOf(node.Input))
	return g
}

func (g *groupingSetsOperator) findParent(child int) {
	set := &g.sets[child]
	for i, parent := range slices.Backward(g.sets[:child]) {
		keys := make([]int, len(set.members))
		for k, member := range set.members {
			keys[k] = slices.Index(parent.members, member)
		}
		if slices.Contains(keys, -1) {
			continue
		}
		set.parent, set.keys = i, keys
		for c := range set.stages[0] {
			parent.stages[0][c].GivesStates, set.stages[0][c].TakesStates = true, true
		}
		return
	}
}

func (g *groupingSetsOperator) run(ctx context.Context, _ demand, out sink) error {
	running, children := make([]*aggregating, len(g.sets)), map[int][]sink{}
	for i := range g.sets {
		running[i] = g.sets[i].start(g.execution, g.node)
		defer running[i].release()
		children[g.sets[i].parent] = append(children[g.sets[i].parent], running[i].add)
	}
	if err := g.input.run(ctx, demand{}, g.values.before(toAll(children[-1]...))); err != nil {
		return err
	}
	for i := range g.sets {
		if err := running[i].finish(ctx, toAll(append(children[i], g.padding(&g.sets[i], out))...)); err != nil {
			return err
		}
		running[i].release()
	}
	return nil
}

// padding returns a sink that gives a set's groups NULL for the other keys, and the set's number.
func (g *groupingSetsOperator) padding(set *groupingSet, out sink) sink {
	fixed := make([]*vector.Vector, len(g.node.Keys)+len(g.node.Calls), len(g.node.Keys)+len(g.node.Calls)+1)
	from := slices.Concat(make([]int, len(g.node.Keys)), set.output[len(set.members):])
	for i, key := range g.node.Keys {
		if from[i] = slices.Index(set.members, i); from[i] < 0 {
			fixed[i] = constant(key.Type, types.Value{})
		}
	}
	fixed = append(fixed, set.number)
	padded := make([]vector.Batch, g.Settings.Threads)
	return func(ctx context.Context, worker int, groups *vector.Batch) error {
		batch := &padded[worker]
		if batch.Len = groups.Len; batch.Columns == nil {
			batch.Columns = vector.NewVectors(len(fixed))
		}
		for i, value := range fixed {
			if value != nil {
				batch.Columns[i].Repeat(value, groups.Len)
			} else {
				batch.Columns[i] = groups.Columns[from[i]]
			}
		}
		return out(ctx, worker, batch)
	}
}
