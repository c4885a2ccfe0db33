package optimize

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// maxGrowth bounds the terms that a condition gains by having computed columns written out, which can double it
	// at each level of nested queries.
	maxGrowth = 1000
	// maxFolded bounds a condition whose constant parts are worked out.
	maxFolded = 1000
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

func (o *optimizer) newCondition(e *expr.Expr) *condition {
	return &condition{expr: e, columns: e.Columns(), canFail: o.canFail(e), volatile: e.Volatile()}
}

func (o *optimizer) conditionsOf(e *expr.Expr) []*condition {
	var conditions []*condition
	for _, conjunct := range e.Conjuncts() {
		conditions = append(conditions, o.newCondition(conjunct))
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

// testable reports whether c may be tested on any rows with these columns.
func (c *condition) testable(columns *columnSet) bool { return c.safe() && columns.hasAll(c.columns) }

// equates reports whether c is an equality with columns on both sides.
func (c *condition) equates() bool {
	e := c.expr
	return e.Op == expr.CallOp && (e.Name == "=" || e.Name == "<=>") && !c.volatile &&
		len(e.Args[0].Columns()) > 0 && len(e.Args[1].Columns()) > 0
}

// substitution restates conditions over computed columns in terms of what those are computed from.
type substitution struct {
	*optimizer
	definitions map[expr.ColumnID]*expr.Expr
}

func (o *optimizer) substituting(outputs []plan.Computed) substitution {
	s := substitution{o, map[expr.ColumnID]*expr.Expr{}}
	for _, output := range outputs {
		if computes(output) {
			s.definitions[output.ID] = output.Expr
		}
	}
	return s
}

// in returns e restated. Columns without a definition are left as they are.
func (s substitution) in(e *expr.Expr) *expr.Expr {
	constant := false
	e = e.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.ColumnOp {
			return nil
		}
		definition := s.definitions[part.Column]
		constant = constant || definition != nil && definition.Op == expr.LiteralOp
		return definition
	})
	if constant && e.Size() <= maxFolded {
		return s.fold(e)
	}
	return e
}

// apply returns nil if c cannot be restated.
func (s substitution) apply(c *condition) *condition {
	if !s.spend(c.expr.Size()) {
		return nil
	}
	e := s.in(c.expr)
	if e == c.expr {
		return c
	}
	growth := c.growth + e.Size() - c.expr.Size()
	if growth > maxGrowth || e.Volatile() {
		return nil
	}
	restated := s.newCondition(e)
	restated.growth = growth
	return restated
}

// applyAll leaves out the conditions that cannot be restated.
func (s substitution) applyAll(conditions []*condition) (restated []*condition) {
	for _, c := range conditions {
		if c = s.apply(c); c != nil {
			restated = append(restated, c)
		}
	}
	return restated
}

// rename is apply for definitions that are all plain columns.
func (s substitution) rename(c *condition) *condition {
	renamed := s.newCondition(s.in(c.expr))
	renamed.growth = c.growth
	return renamed
}

// fold decides the tests of constants in a condition, such as of the tag that each branch of a union adds.
func (o *optimizer) fold(e *expr.Expr) *expr.Expr {
	if e.Op == expr.AndOp || e.Op == expr.OrOp {
		parts := make([]*expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = o.fold(arg)
		}
		if e.Op == expr.OrOp {
			return expr.Or(parts...)
		}
		return expr.And(parts...)
	}
	if e.Op == expr.LiteralOp || e.Type.Kind != types.Boolean || len(e.Columns()) > 0 || e.Volatile() {
		return e
	}
	if evaluator, err := expr.Compile(o.env, []*expr.Expr{e}, nil); err == nil {
		if values, err := evaluator.Evaluate(&vector.Batch{Len: 1}); err == nil {
			return expr.Literal(values[0].Value(0), e.Type)
		}
	}
	return e
}
