package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

type valuesOperator struct {
	*execution
	node *plan.Values
}

func (v valuesOperator) run(ctx context.Context, _ demand, out sink) error {
	for rows := range slices.Chunk(v.node.Rows, v.Settings.BatchSize) {
		batch, values := &vector.Batch{Len: len(rows)}, make([]types.Value, len(rows))
		err := ctx.Err()
		for c, column := range v.node.Output {
			for i := 0; i < len(rows) && err == nil; i++ {
				values[i], err = v.valueOf(rows[i][c])
			}
			if err != nil {
				return err
			}
			batch.Columns = append(batch.Columns, vector.FromValues(column.Type, values...))
		}
		if err := out(ctx, 0, batch); err != nil {
			return err
		}
	}
	return nil
}

func (v valuesOperator) valueOf(e *expr.Expr) (types.Value, error) {
	if e.Op == expr.LiteralOp {
		return e.Value, nil
	}
	evaluator, err := expr.Compile(v.Env, []*expr.Expr{e}, nil)
	if err != nil {
		return types.Value{}, err
	}
	columns, err := evaluator.Evaluate(&vector.Batch{Len: 1})
	if err != nil {
		return types.Value{}, err
	}
	return columns[0].Value(0), nil
}
