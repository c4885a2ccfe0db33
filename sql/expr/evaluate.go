package expr

import (
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// maxCells bounds terms times rows, as every term keeps buffers for the rows that it has seen at once.
const maxCells = 1 << 22

// stepFor returns how many rows to take at once. Only an expression of thousands of terms makes that less than a batch.
func stepFor(terms int) int { return max(maxCells/max(terms, 1), 8) }

// Evaluator computes some expressions a batch at a time. It belongs to one goroutine.
type Evaluator struct {
	root    *scope
	terms   []*term
	values  []value
	results []*vector.Vector

	step    int
	part    vector.Batch
	joined  []*vector.Vector
	scratch vector.Vector
}

// Compile returns an evaluator for batches whose columns layout names.
func Compile(env *function.Env, exprs []*Expr, layout []ColumnID) (*Evaluator, error) {
	all := newTerms(layout)
	e := &Evaluator{root: &scope{env: env}, results: make([]*vector.Vector, len(exprs))}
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
	if batch.Len > e.step {
		return e.evaluateInSteps(batch)
	}
	e.root.start(batch.Columns, batch.Len)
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
	for from := 0; from < batch.Len; from += e.step {
		e.part.View(batch, from, min(from+e.step, batch.Len))
		results, err := e.Evaluate(&e.part)
		if err != nil {
			return nil, err
		}
		for i, t := range e.terms {
			if t.Op != ColumnOp {
				e.joined[i].Append(results[i], &e.scratch)
			}
		}
	}
	for i, t := range e.terms {
		if e.results[i] = e.joined[i]; t.Op == ColumnOp {
			e.results[i] = batch.Columns[t.position]
		}
	}
	return e.results, nil
}
