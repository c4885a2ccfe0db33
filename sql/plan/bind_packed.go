package plan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

// hasBranches reports whether some parts of e are computed only for the rows that the others select.
func hasBranches(e syntax.Expr) bool {
	if call, ok := e.(*syntax.Call); ok {
		return slices.Contains([]string{"if", "ifnull", "nvl", "nvl2", "coalesce"}, call.Name)
	}
	_, ok := e.(*syntax.Case)
	return ok
}

// pack makes a subquery answer with one ROW of some columns.
func (b *binder) pack(a *apply, columns []Column) {
	fields := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		fields[i] = column.Ref()
	}
	project := &Project{Input: a.query}
	a.query, a.values = project, []Column{b.compute(project, a.result.Name, b.compose("struct", fields...))}
}

func (b *binder) unpack(row *expr.Expr, place int) *expr.Expr {
	return b.compose(function.FieldName, row, integer(int64(place+1), types.Int))
}

// countAnswers makes a scalar subquery answer with the number of its rows and a value, so that only the outer rows
// which read it fail if there are several.
func (b *binder) countAnswers(a *apply) error {
	if limit, ok := a.query.(*Limit); hasOneRow(a.query) || ok && limit.Count <= 1 {
		return nil
	}
	value, err := b.typeCall("any_value", []*expr.Expr{a.values[0].Ref()}, false)
	if err != nil {
		return err
	}
	value.Column = b.newColumn(a.values[0].Name, value.Type)
	count := b.countRows()
	a.query, a.counted = &Aggregate{Input: a.query, Calls: []AggregateCall{count, value}}, true
	b.pack(a, []Column{count.Column, value.Column})
	return nil
}

// answerOf returns the value of a subquery.
func (b *binder) answerOf(a *apply) *expr.Expr {
	if !a.counted {
		return a.result.Ref()
	}
	return b.choose(b.compose(function.SeveralRowsName, b.unpack(a.result.Ref(), 0)), null(), b.unpack(a.result.Ref(), 1))
}

// rowOf binds a row of values, or a subquery that stands for one.
func (b *binder) rowOf(e syntax.Expr, part bindFunc) ([]*expr.Expr, error) {
	switch e := e.(type) {
	case *syntax.Tuple:
		return part.all(e.Items...)
	case *syntax.Subquery:
		row, err := part(e)
		if err != nil {
			return nil, err
		}
		values := make([]*expr.Expr, e.Width)
		for i := range values {
			values[i] = b.unpack(row, i)
		}
		return values, nil
	}
	return nil, nil
}
