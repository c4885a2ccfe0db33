package plan

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
)

type columnSet map[expr.ColumnID]bool

func idsOf(columns []Column) columnSet {
	set := make(columnSet, len(columns))
	for _, column := range columns {
		set[column.ID] = true
	}
	return set
}

func (s columnSet) has(column Column) bool { return s[column.ID] }

func (s columnSet) readBy(e *expr.Expr) bool { return slices.ContainsFunc(columnsIn(e), s.has) }

// columnsIn returns the columns that e reads, as often as it does.
func columnsIn(e *expr.Expr) []Column { return appendColumns(nil, e) }

func appendColumns(columns []Column, e *expr.Expr) []Column {
	switch e.Op {
	case expr.ColumnOp:
		return append(columns, Column{e.Column, e.Name, e.Type})
	case expr.InOp: // Its list, which may be long, has only literals.
		return appendColumns(columns, e.Args[0])
	}
	for _, arg := range e.Args {
		columns = appendColumns(columns, arg)
	}
	return columns
}

func eachNode(node Node, visit func(Node)) {
	visit(node)
	for _, input := range node.Inputs() {
		eachNode(*input, visit)
	}
}

// own lets one function reach the column that any of the types that embed it defines.
func (c *Column) own() *Column { return c }

func eachOf[T any, P interface {
	*T
	own() *Column
}](items []T, visit func(*Column)) {
	for i := range items {
		visit(P(&items[i]).own())
	}
}

// eachDefinition visits the fields in which a node of the binder's names the columns that it makes.
func eachDefinition(node Node, visit func(*Column)) {
	switch n := node.(type) {
	case *Scan:
		eachOf(n.Read, visit)
	case *SharedScan:
		eachOf(n.Read, visit)
	case *Values:
		eachOf(n.Output, visit)
	case *Union:
		eachOf(n.Output, visit)
	case *Project:
		eachOf(n.Outputs, visit)
	case *Aggregate:
		eachOf(n.Keys, visit)
		eachOf(n.Calls, visit)
	case *GroupingSets:
		eachOf(n.Keys, visit)
		eachOf(n.Calls, visit)
		visit(&n.Set)
	case *Window:
		eachOf(n.Calls, visit)
	case *Explode:
		eachOf(n.Elements, visit)
		visit(&n.Position)
	case *Join:
		visit(&n.Mark)
	case *apply:
		visit(&n.result)
	}
}

// freeColumns returns the columns that a plan reads but does not make, each once.
func freeColumns(root Node) (free []Column) {
	known := columnSet{}
	eachNode(root, func(node Node) { eachDefinition(node, func(c *Column) { known[c.ID] = true }) })
	eachNode(root, func(node Node) {
		EachExpression(node, func(e **expr.Expr) {
			for _, column := range columnsIn(*e) {
				if !known[column.ID] {
					known[column.ID], free = true, append(free, column)
				}
			}
		})
	})
	return free
}

func replaceIn(node Node, replace func(*expr.Expr) *expr.Expr) {
	EachExpression(node, func(e **expr.Expr) { *e = (*e).Replace(replace) })
}

// substitution gives the values that take the place of some columns.
type substitution map[expr.ColumnID]*expr.Expr

func renaming(from, to []Column) substitution {
	s := make(substitution, len(from))
	for i, column := range from {
		s[column.ID] = to[i].Ref()
	}
	return s
}

// of suits [expr.Expr.Replace].
func (s substitution) of(e *expr.Expr) *expr.Expr {
	if e.Op != expr.ColumnOp {
		return nil
	}
	return s[e.Column]
}

func (s substitution) in(list ...*expr.Expr) []*expr.Expr {
	replaced := make([]*expr.Expr, len(list))
	for i, e := range list {
		replaced[i] = e.Replace(s.of)
	}
	return replaced
}

// rename gives columns other IDs throughout a plan, where they are made and where they are read.
func rename(root Node, from, to []Column) {
	s := renaming(from, to)
	field := func(c *Column) {
		if other := s[c.ID]; other != nil {
			c.ID = other.Column
		}
	}
	eachNode(root, func(node Node) {
		replaceIn(node, s.of)
		eachColumnUse(node, field)
		eachDefinition(node, field)
	})
}

// carry makes a projection pass on those columns of its input that some expressions read.
func (n *Project) carry(readers []*expr.Expr) {
	if len(readers) == 0 {
		return
	}
	available, present := idsOf(n.Input.Columns()), idsOf(n.Columns())
	for _, e := range readers {
		for _, column := range columnsIn(e) {
			if available.has(column) && !present.has(column) {
				present[n.pass(column.Name, column.Ref()).ID] = true
			}
		}
	}
}
