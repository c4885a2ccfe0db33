package expr

import (
	"sync"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// Filter finds the rows where a condition is TRUE. It belongs to one goroutine.
type Filter struct {
	root *scope
	find selection

	stepper
	rows []int32
}

// CompileFilter returns a filter for batches whose columns layout names. A nil condition accepts every row.
func CompileFilter(env *function.Env, e *Expr, layout []ColumnID) (*Filter, error) {
	all, root := newTerms(layout), newScope(env)
	find := root.selection(all.of(And(e)), byEntry)
	return &Filter{root: root, find: find, stepper: stepper{step: stepFor(len(all.byExpr))}}, all.err
}

// Select returns the rows that pass, in order. They are valid until the next call.
func (f *Filter) Select(batch *vector.Batch) ([]int32, error) {
	if batch.Len <= f.step {
		f.root.startBatch(batch)
		if rows, err := f.find(); !f.retries(err, batch.Len) {
			return rows, err
		}
	}
	f.rows = f.rows[:0]
	err := f.inSteps(batch, func(part *vector.Batch, from int) error {
		f.root.startBatch(part)
		rows, err := f.find()
		for i := 0; err == nil && i < len(rows); i++ {
			f.rows = append(f.rows, int32(from)+rows[i])
		}
		return err
	})
	return f.rows, err
}

// selection finds the rows of its scope where a condition is TRUE. The caller may overwrite them.
type selection func() ([]int32, error)

func (s *scope) selection(t *term, m mode) selection {
	switch {
	case t.isIndexable():
		operand := t.args[vector.Bit(t.args[0].Op == LiteralOp && len(t.args) > 1)]
		return selectWith(s.value(operand, m), lazySelector(t.Expr))
	case m == byEntry && t.onOneColumn():
		e, truths, perRow := s.entries(t), sync.OnceValue(newTruthSelector), s.selection(t, byRow)
		return func() ([]int32, error) {
			if v := e.lookUp(); v != nil {
				return truths().Select(v), nil
			}
			return perRow()
		}
	case t.Op == AndOp:
		return s.selectAll(t, m)
	case t.Op == OrOp:
		return s.selectAny(t, m)
	}
	return selectWith(s.value(t, m), sync.OnceValue(newTruthSelector))
}

// isIndexable reports whether t is a test that a selector answers at least as fast as a kernel.
func (t *term) isIndexable() bool {
	if t.Op != CallOp || !isComparison(t.Name) {
		return t.Op == InOp
	}
	a, b := t.Args[0], t.Args[1]
	return (a.Op == LiteralOp) != (b.Op == LiteralOp) && a.Type.Class() != types.BytesClass && !a.Type.IsNested()
}

func newTruthSelector() *predicate.Selector { return predicate.NewSelector(isTrue.domain()) }

// lazySelector puts off sorting the list of a test until a row needs it.
func lazySelector(e *Expr) func() *predicate.Selector {
	return sync.OnceValue(func() *predicate.Selector {
		test, _ := e.asTest()
		return predicate.NewSelector(test.whenTrue)
	})
}

func selectWith(operand value, selector func() *predicate.Selector) selection {
	return func() ([]int32, error) {
		v, err := operand()
		if err != nil {
			return nil, err
		}
		return selector().Select(v), nil
	}
}

// selectAll runs each conjunct on the rows that passed those before it.
func (s *scope) selectAll(t *term, m mode) selection {
	scopes, parts := guardedOperands(s, t, m, (*scope).selection)
	return func() ([]int32, error) {
		rows, err := parts[0]()
		for i := 1; i < len(parts) && err == nil && len(rows) > 0; i++ {
			var places []int32
			scopes[i].enter(rows)
			places, err = parts[i]()
			vector.Gather(places, rows, places)
			rows = places
		}
		return rows, err
	}
}

// selectAny runs each disjunct on the rows that failed those before it, unless it is cheaper and safe to run on all.
func (s *scope) selectAny(t *term, m mode) selection {
	scopes, parts := guardedOperands(s, t, m, (*scope).selection)
	var passed []int8
	var open []int32
	return func() ([]int32, error) {
		passed, open = vector.Resize(passed, s.rows), vector.Resize(open, s.rows)
		clear(passed)
		hits := 0 // A row may be counted more than once.
		for i, part := range parts {
			rows := s.everyRow()
			if i > 0 {
				if hits > 0 && t.args[i].canFail || 2*hits > s.rows {
					rows = vector.SelectInterval(open, passed, 0, 1)
				}
				if len(rows) == 0 {
					break
				}
				scopes[i].enter(rows)
			}
			places, err := part()
			if err != nil {
				return nil, err
			}
			for _, place := range places {
				passed[rows[place]] = 1
			}
			hits += len(places)
		}
		return vector.SelectInterval(open, passed, 1, 1), nil
	}
}
