package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// sink takes batches of 1 to BatchSize rows. Calls for one worker never overlap. ctx ends when the source of the
// batches stops, as it does when another worker fails.
type sink func(ctx context.Context, worker int, batch *vector.Batch) error

// operator produces the rows of a node.
type operator interface {
	// run returns once all rows have been pushed. Only a demand that repeats makes it run again.
	run(ctx context.Context, d demand, out sink) error
}

// demand is what joins ask of the scan that drives their probe side. It passes through filters, projections and the
// left inputs of joins, and stops at all other operators.
type demand struct {
	gates   []func(context.Context) error // Each waits until a join can be probed.
	buckets []func(bucket int) bool       // All must hold. They may be asked once the gates have opened.
	slots   map[int]*predicate.Slot       // Runtime filters that hold for these buckets only.
	repeats bool                          // Other buckets will be asked for later.
}

func (d demand) after(gate func(context.Context) error) demand {
	d.gates = append(slices.Clip(d.gates), gate)
	return d
}

func (d demand) only(buckets func(int) bool) demand {
	d.buckets = append(slices.Clip(d.buckets), buckets)
	return d
}

func (d demand) await(ctx context.Context) error {
	for _, gate := range d.gates {
		if err := gate(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d demand) wants(bucket int) bool {
	return !slices.ContainsFunc(d.buckets, func(wanted func(int) bool) bool { return !wanted(bucket) })
}

// layout names the columns of batches.
type layout []expr.ColumnID

func layoutOf(node plan.Node) layout {
	columns := node.Columns()
	ids := make(layout, len(columns))
	for i, column := range columns {
		ids[i] = column.ID
	}
	return ids
}

func (l layout) position(column plan.Column) int {
	at := slices.Index(l, column.ID)
	if at < 0 {
		panic(fmt.Sprintf("the plan reads %s where it is not produced", column.Name))
	}
	return at
}

func (l layout) positions(columns []plan.Column) []int {
	positions := make([]int, len(columns))
	for i, column := range columns {
		positions[i] = l.position(column)
	}
	return positions
}

// pick makes view some columns of batch.
func pick(view, batch *vector.Batch, positions []int) *vector.Batch {
	view.Columns, view.Len = view.Columns[:0], batch.Len
	for _, at := range positions {
		view.Columns = append(view.Columns, batch.Columns[at])
	}
	return view
}

// picking returns a sink that passes some columns on to out.
func (e *execution) picking(positions []int, out sink) sink {
	views := make([]vector.Batch, e.Settings.Threads)
	return func(ctx context.Context, worker int, batch *vector.Batch) error {
		return out(ctx, worker, pick(&views[worker], batch, positions))
	}
}

// toAll returns a sink that passes each batch to all of some others.
func toAll(sinks ...sink) sink {
	return func(ctx context.Context, worker int, batch *vector.Batch) error {
		for _, out := range sinks {
			if err := out(ctx, worker, batch); err != nil {
				return err
			}
		}
		return nil
	}
}

// constant returns one value, for any worker to repeat.
func constant(t types.Type, value types.Value) *vector.Vector {
	return vector.FromValues(t, value).Freeze()
}

// take returns some rows of batch, which are in order: batch itself if they are all of it, or else scratch.
func take(scratch, batch *vector.Batch, rows []int32) *vector.Batch {
	if len(rows) == batch.Len {
		return batch
	}
	scratch.Take(batch, rows)
	return scratch
}

// inPieces visits rows a batch at a time.
func inPieces(ctx context.Context, rows *vector.Batch, size int, visit func(*vector.Batch) error) error {
	var piece vector.Batch
	for from := 0; from < rows.Len; from += size {
		if err := schedule.Yield(ctx); err != nil {
			return err
		}
		piece.View(rows, from, min(from+size, rows.Len))
		if err := visit(&piece); err != nil {
			return err
		}
	}
	return nil
}

// exprList is expressions to evaluate together, each listed once.
type exprList struct {
	exprs []*expr.Expr
	byKey map[string]int
}

// add returns the position of e's values.
func (l *exprList) add(e *expr.Expr) int {
	key := e.Key()
	at, known := l.byKey[key]
	if !known {
		if l.byKey == nil {
			l.byKey = map[string]int{}
		}
		at, l.exprs = len(l.exprs), append(l.exprs, e)
		l.byKey[key] = at
	}
	return at
}

// addAll returns the positions of some columns' values.
func (l *exprList) addAll(columns []plan.Computed) (positions []int) {
	for _, column := range columns {
		positions = append(positions, l.add(column.Expr))
	}
	return positions
}

// evaluation computes expressions for any worker.
type evaluation struct{ perWorker[evaluator] }

type evaluator struct {
	*expr.Evaluator
	results vector.Batch
}

func (e *execution) newEvaluation(exprs []*expr.Expr, input layout) evaluation {
	return evaluation{newPerWorker(e, func(state *evaluator) (err error) {
		state.Evaluator, err = expr.Compile(e.Env, exprs, input)
		return err
	})}
}

// evaluate returns a column per expression, valid until the worker's next call.
func (v evaluation) evaluate(worker int, batch *vector.Batch) (*vector.Batch, error) {
	state, err := v.of(worker)
	if err != nil {
		return nil, err
	}
	state.results.Len = batch.Len
	state.results.Columns, err = state.Evaluate(batch)
	return &state.results, err
}

// before returns a sink that passes the expressions' values on to out.
func (v evaluation) before(out sink) sink {
	return func(ctx context.Context, worker int, batch *vector.Batch) error {
		results, err := v.evaluate(worker, batch)
		if err != nil {
			return err
		}
		return out(ctx, worker, results)
	}
}
