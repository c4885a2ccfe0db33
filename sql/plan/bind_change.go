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
// with some values of each, and then, if asked, with its [RowID]. The first call of Open is for that table alone;
// later ones are for subqueries, which may name it again.
func BindChange(table *syntax.Table, where syntax.Expr, values []syntax.Expr, rowIDs bool, context Context) (*Query, error) {
	b := newBinder(context)
	others := &syntax.Select{Where: &syntax.Tuple{Items: slices.Concat(values, []syntax.Expr{where})}}
	for _, query := range []*syntax.Select{{From: table}, others} {
		if err := b.openTables(query); err != nil {
			return nil, err
		}
	}
	root, from, err := b.bindFrom(table)
	if err != nil {
		return nil, err
	}
	var rowID []*expr.Expr
	if scan := root.(*Scan); rowIDs {
		id := ScanColumn{Column: b.newColumn("row id", types.Of(types.BigInt)), Field: RowID}
		scan.Read, rowID = append(scan.Read, id), append(rowID, id.Ref())
	}
	if where != nil {
		if root, err = b.clauseOver(from, "WHERE").filter(root, where); err != nil {
			return nil, err
		}
	}
	set := b.clauseOver(from, "SET")
	bound, err := bindFunc(set.bind).all(values...)
	if err != nil {
		return nil, err
	}
	project := &Project{Input: set.subqueries.attach(root, bound...)}
	for _, value := range append(bound, rowID...) {
		b.compute(project, value.Name, value)
	}
	return b.finish(project, project.Columns())
}
