package plan

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// comparedRow returns the left side of a comparison, if that is a row of values or a subquery that stands for one.
func comparedRow(e *syntax.Call) (row syntax.Expr, ok bool) {
	if len(e.Args) == 2 && slices.Contains([]string{"=", "<>", "<=>", "<", "<=", ">", ">="}, e.Name) {
		row = e.Args[0]
		subquery, isSubquery := row.(*syntax.Subquery)
		_, ok = row.(*syntax.Tuple)
		ok = ok || isSubquery && subquery.Width > 0
	}
	return row, ok
}

// buildRowTest returns whether a row compares so with any of some others.
func (b *binder) buildRowTest(operator string, row syntax.Expr, others []syntax.Expr, part bindFunc) (*expr.Expr, error) {
	left, err := b.rowOf(row, part)
	if err != nil {
		return nil, err
	}
	if (len(others) > 1 || operator != "=") && slices.ContainsFunc(left, (*expr.Expr).Volatile) {
		return nil, repeatsVolatile(row.Pos(), "a comparison of a row")
	}
	tests := make([]*expr.Expr, len(others))
	for i, written := range others {
		right, err := b.rowOf(written, part)
		if err != nil {
			return nil, err
		}
		if len(right) != len(left) {
			return nil, written.Pos().Errorf("expected a row of %d values in parentheses", len(left))
		}
		if tests[i], err = b.compareRows(written.Pos(), operator, left, right); err != nil {
			return nil, err
		}
	}
	return expr.Or(tests...), nil
}

// compareRows orders rows by the first place where they differ.
func (b *binder) compareRows(at syntax.Position, operator string, left, right []*expr.Expr) (_ *expr.Expr, err error) {
	tests := make([]*expr.Expr, len(left))
	for i := range left {
		if tests[i], err = b.call(at, operator, left[i], right[i]); err != nil {
			return nil, err
		}
	}
	switch {
	case operator == "=", operator == "<=>":
		return expr.And(tests...), nil
	case operator == "<>":
		return expr.Or(tests...), nil
	case len(left) > syntax.MaxDepth/2:
		return nil, at.Errorf("rows that %s compares can have at most %d values", operator, syntax.MaxDepth/2)
	}
	result := tests[len(tests)-1]
	for i := len(tests) - 2; i >= 0; i-- {
		result = expr.Or(b.compose(operator[:1], left[i], right[i]), expr.And(b.compose("=", left[i], right[i]), result))
	}
	return result, nil
}
