package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/sorter"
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
	fits := node.Limit <= e.Budget.Limit()/int64(eagerBytesPerGroup*e.Settings.Threads)
	if node.Limit > 0 && fits && len(node.Calls) == 0 && len(node.Keys) > 0 {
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
