package plan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// BindValue binds an expression without columns, such as one of VALUES.
func BindValue(e syntax.Expr, context Context) (*expr.Expr, error) {
	if written, ok := e.(*syntax.Literal); ok {
		return literal(written)
	}
	noColumns := func(c *syntax.Column) (*expr.Expr, error) {
		return nil, c.Errorf("expected a constant, found the name %q; a string needs quotes", c.Name)
	}
	return clause{binder: newBinder(context), name: "a constant", column: noColumns}.bind(e)
}

// BindChange binds the rows of a table that an UPDATE or a DELETE is about. where may be nil. The query answers
// with some values of each, and then, if asked, with its [RowID].
func BindChange(table *syntax.Table, where syntax.Expr, values []syntax.Expr, rowIDs bool, context Context) (*Query, error) {
	b := newBinder(context)
	if err := b.openTables(&syntax.Select{From: table}); err != nil {
		return nil, err
	}
	root, from, err := b.bindFrom(table)
	if err != nil {
		return nil, err
	}
	scan, project := root.(*Scan), &Project{Input: root}
	if where != nil {
		condition, err := b.clauseOver(from, "WHERE").condition(where)
		if err != nil {
			return nil, err
		}
		project.Input = &Filter{Input: scan, Condition: condition}
	}
	bound, err := bindFunc(b.clauseOver(from, "SET").bind).all(values...)
	if err != nil {
		return nil, err
	}
	if rowIDs {
		id := ScanColumn{Column: b.newColumn("row id", types.Of(types.BigInt)), Field: RowID}
		scan.Read, bound = append(scan.Read, id), append(bound, id.Ref())
	}
	for _, value := range bound {
		project.Outputs = append(project.Outputs, Computed{b.newColumn(value.Name, value.Type), value})
	}
	return &Query{Root: project, Output: slices.Clone(project.Columns()), NextColumn: b.lastColumn + 1}, nil
}
