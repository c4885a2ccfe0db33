package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

type single struct{}

func (single) run(ctx context.Context, _ demand, out sink) error {
	return out(ctx, 0, &vector.Batch{Len: 1})
}

type filterOperator struct {
	input   operator
	workers perWorker[filterState]
}

type filterState struct {
	filter *expr.Filter
	passed vector.Batch
}

func (e *execution) newFilter(node *plan.Filter) operator {
	input := layoutOf(node.Input)
	return &filterOperator{e.compile(node.Input, node), newPerWorker(e, func(state *filterState) (err error) {
		state.filter, err = expr.CompileFilter(e.Env, node.Condition, input)
		return err
	})}
}

func (f *filterOperator) run(ctx context.Context, d demand, out sink) error {
	return f.input.run(ctx, d, func(ctx context.Context, worker int, batch *vector.Batch) error {
		state, err := f.workers.of(worker)
		if err != nil {
			return err
		}
		rows, err := state.filter.Select(batch)
		if len(rows) == 0 || err != nil {
			return err
		}
		return out(ctx, worker, take(&state.passed, batch, rows))
	})
}

type projectOperator struct {
	input   operator
	outputs evaluation
}

func (e *execution) newProject(node *plan.Project) operator {
	exprs := make([]*expr.Expr, len(node.Outputs))
	for i, output := range node.Outputs {
		exprs[i] = output.Expr
	}
	return &projectOperator{e.compile(node.Input, node), e.newEvaluation(exprs, layoutOf(node.Input))}
}

func (p *projectOperator) run(ctx context.Context, d demand, out sink) error {
	return p.input.run(ctx, d, p.outputs.before(out))
}
