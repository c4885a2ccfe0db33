package expr

import (
	"cmp"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// Evaluator computes some expressions a batch at a time. It belongs to one goroutine.
type Evaluator struct {
	root    *scope
	terms   []*term
	values  []value
	results []*vector.Vector

	stepper
	joined  []*vector.Vector
	scratch vector.Vector
}

// Compile returns an evaluator for batches whose columns layout names.
func Compile(env *function.Env, exprs []*Expr, layout []ColumnID) (*Evaluator, error) {
	all := newTerms(layout)
	e := &Evaluator{root: newScope(env), results: make([]*vector.Vector, len(exprs))}
	for _, expr := range exprs {
		t := all.of(expr)
		e.terms, e.values = append(e.terms, t), append(e.values, e.root.value(t, byEntry))
	}
	e.step = stepFor(len(all.byExpr) - len(exprs))
	return e, all.err
}

// Evaluate returns a vector for each expression. They are valid until the next call, and may be or view the batch's
// own. The entries of a dictionary among them need not be distinct.
func (e *Evaluator) Evaluate(batch *vector.Batch) (results []*vector.Vector, err error) {
	if batch.Len <= e.step {
		if results, err = e.evaluate(batch); !e.retries(err, batch.Len) {
			return results, err
		}
	}
	return e.evaluateInSteps(batch)
}

func (e *Evaluator) evaluate(batch *vector.Batch) (_ []*vector.Vector, err error) {
	e.root.startBatch(batch)
	for i, compute := range e.values {
		if e.results[i], err = compute(); err != nil {
			return nil, err
		}
	}
	return e.results, nil
}

func (e *Evaluator) evaluateInSteps(batch *vector.Batch) ([]*vector.Vector, error) {
	if e.joined == nil {
		e.joined = vector.NewVectors(len(e.terms))
	}
	for _, joined := range e.joined {
		joined.Reset(joined.Width, 0)
	}
	room := function.Room{Size: e.root.room.Size}
	var full error // Unlike the others, this lack of room does not go away with shorter steps.
	err := e.inSteps(batch, func(part *vector.Batch, _ int) error {
		if full != nil {
			return nil
		}
		results, err := e.evaluate(part)
		for i := 0; i < len(results) && full == nil; i++ {
			if e.terms[i].Op == ColumnOp {
				continue
			}
			if full = room.ClaimCopy(results[i]); full == nil {
				e.joined[i].Append(results[i], &e.scratch)
			}
		}
		return err
	})
	if err = cmp.Or(err, full); err != nil {
		return nil, err
	}
	for i, t := range e.terms {
		if e.results[i] = e.joined[i]; t.Op == ColumnOp {
			e.results[i] = batch.Columns[t.position]
		}
	}
	return e.results, nil
}
