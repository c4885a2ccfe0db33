package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

type explodeOperator struct {
	*execution
	node    *plan.Explode
	input   operator
	value   evaluation
	nothing *vector.Vector // One NULL element.
}

// exploder is a worker's batch under way.
type exploder struct {
	rows, elements, positions []int32 // A position is negative in the row that stands for no elements.

	repeated, out     vector.Batch
	element, position vector.Vector
	fields            [2]vector.Vector
	padded            []bool
}

func (e *execution) newExplode(node *plan.Explode) operator {
	x := &explodeOperator{execution: e, node: node, input: e.compile(node.Input, node)}
	x.value = e.newEvaluation([]*expr.Expr{node.Value}, layoutOf(node.Input))
	if node.Value.Type.IsNested() {
		x.nothing = constant(node.Value.Type.Element(), types.Value{})
	} else {
		x.nothing = constant(node.Value.Type, types.Value{})
	}
	return x
}

func (x *explodeOperator) run(ctx context.Context, _ demand, out sink) error {
	exploders := make([]exploder, x.Settings.Threads)
	return x.input.run(ctx, demand{}, func(ctx context.Context, worker int, batch *vector.Batch) error {
		values, err := x.value.evaluate(worker, batch)
		if err != nil {
			return err
		}
		return x.explode(&exploders[worker], batch, values.Columns[0], func(rows *vector.Batch) error {
			if err := schedule.Yield(ctx); err != nil {
				return err
			}
			return out(ctx, worker, rows)
		})
	})
}

func (x *explodeOperator) explode(w *exploder, batch *vector.Batch, lists *vector.Vector, push func(*vector.Batch) error) error {
	elements, fewest := x.nothing, vector.Bit(x.node.Outer)
	for row := range batch.Len {
		var span vector.Span
		if !lists.IsNull(row) {
			if all, own := lists.ListAt(row); own.Len() > 0 {
				elements, span = all, own
			}
		}
		for k := range max(span.Len(), fewest) {
			w.rows, w.elements = append(w.rows, int32(row)), append(w.elements, int32(span.Offset()+k))
			if w.positions = append(w.positions, int32(min(k, span.Len()-1))); len(w.rows) < x.Settings.BatchSize {
				continue
			}
			if err := push(x.assemble(w, batch, elements)); err != nil {
				return err
			}
		}
	}
	if len(w.rows) == 0 {
		return nil
	}
	return push(x.assemble(w, batch, elements))
}

// assemble returns the rows under way, and starts anew.
func (x *explodeOperator) assemble(w *exploder, batch *vector.Batch, elements *vector.Vector) *vector.Batch {
	w.repeated.Take(batch, w.rows)
	w.element.Take(elements, w.elements)
	w.position.Wrap(vector.Int32, vector.AsBytes(w.positions))
	if x.node.Outer {
		w.padded = vector.Resize(w.padded, len(w.rows))
		for i, position := range w.positions {
			w.padded[i] = position < 0
		}
		w.element.AddNulls(w.padded)
		w.position.Nulls = w.padded
	}
	w.out.Columns, w.out.Len = append(w.out.Columns[:0], w.repeated.Columns...), len(w.rows)
	if len(x.node.Elements) == 1 {
		w.out.Columns = append(w.out.Columns, &w.element)
	} else {
		for i := range x.node.Elements {
			w.fields[i].Field(&w.element, i)
			w.out.Columns = append(w.out.Columns, &w.fields[i])
		}
	}
	if x.node.Position.ID != 0 {
		w.out.Columns = append(w.out.Columns, &w.position)
	}
	w.rows, w.elements, w.positions = w.rows[:0], w.elements[:0], w.positions[:0]
	return &w.out
}
