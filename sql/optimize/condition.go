package optimize

import (
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// maxGrowth bounds the terms that a condition gains by having computed columns written out, which can double it
	// at each level of nested queries.
	maxGrowth = 1000
	// rewriteAllowance bounds the terms visited while carrying conditions through projections. Once it is spent,
	// they stay where they are.
	rewriteAllowance = 1 << 23
)

// condition is a conjunct, with what the rewrites keep asking about it.
type condition struct {
	expr              *expr.Expr
	columns           []expr.ColumnID
	canFail, volatile bool
	growth            int
}

func newCondition(e *expr.Expr) *condition {
	return &condition{expr: e, columns: e.Columns(), canFail: e.CanFail(), volatile: e.Volatile()}
}

func conditionsOf(e *expr.Expr) []*condition {
	var conditions []*condition
	for _, conjunct := range e.Conjuncts() {
		conditions = append(conditions, newCondition(conjunct))
	}
	return conditions
}

// conjunction returns nil for no conditions.
func conjunction(conditions []*condition) *expr.Expr {
	if len(conditions) == 0 {
		return nil
	}
	parts := make([]*expr.Expr, len(conditions))
	for i, c := range conditions {
		parts[i] = c.expr
	}
	return expr.And(parts...)
}

// safe reports whether c may be tested on any row, any number of times.
func (c *condition) safe() bool { return !c.canFail && !c.volatile }

// equates reports whether c is an equality with columns on both sides.
func (c *condition) equates() bool {
	e := c.expr
	return e.Op == expr.CallOp && (e.Name == "=" || e.Name == "<=>") && !c.volatile &&
		len(e.Args[0].Columns()) > 0 && len(e.Args[1].Columns()) > 0
}

// substitution restates conditions over computed columns in terms of what those are computed from.
type substitution struct {
	definitions map[expr.ColumnID]*expr.Expr
	allowance   *int
}

func (o *optimizer) substituting(outputs []plan.Computed) substitution {
	s := substitution{definitions: map[expr.ColumnID]*expr.Expr{}, allowance: &o.allowance}
	for _, output := range outputs {
		if computes(output) {
			s.definitions[output.ID] = output.Expr
		}
	}
	return s
}

// apply returns nil if c cannot be restated. Columns without a definition are left as they are.
func (s substitution) apply(c *condition) *condition {
	if *s.allowance -= c.expr.Size(); *s.allowance < 0 {
		return nil
	}
	e := c.expr.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.ColumnOp {
			return nil
		}
		return s.definitions[part.Column]
	})
	if e == c.expr {
		return c
	}
	growth := c.growth + e.Size() - c.expr.Size()
	if growth > maxGrowth || e.Volatile() {
		return nil
	}
	restated := newCondition(e)
	restated.growth = growth
	return restated
}
