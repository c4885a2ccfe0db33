package plan

import (
	"errors"
	"strconv"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// level is a query as its subqueries see it.
type level struct {
	from  *scope
	calls *callSet // Nil if the subquery stands where aggregates cannot.
	outer *level
}

// resolve finds a name in a scope, or else in the nearest query around that has it. aliases only serve an error's hint.
func (b *binder) resolve(from *scope, c *syntax.Column, aliases *namespace) (*binding, error) {
	own := &level{from: from, outer: b.outer}
	for at := own; at != nil; at = at.outer {
		column, fields, err := at.from.column(c, b.Catalog)
		if err != nil {
			return nil, err
		} else if column == nil {
			continue
		}
		if at != own {
			b.lend(at, column.value)
		}
		for _, field := range fields {
			value, err := b.call(c.Position, "struct_element", column.value, text(field))
			if err != nil {
				return nil, err
			}
			column = &binding{name: field, value: value}
		}
		return column, nil
	}
	for at := b.outer; at != nil && c.Qualifier != nil; at = at.outer {
		if table, _ := at.from.source(c.Position, c.Qualifier, b.Catalog); table != nil {
			from = at.from
		}
	}
	return nil, from.unknownColumn(c, aliases, b.Catalog)
}

// lend notes that a subquery reads a value of a query around it.
func (b *binder) lend(owner *level, value *expr.Expr) {
	if b.owners == nil {
		b.owners = map[expr.ColumnID]*level{}
	}
	for _, id := range value.Columns() {
		b.owners[id] = owner
	}
}

// distance returns how many queries out a column's own is, which is zero for the one being bound.
func (b *binder) distance(id expr.ColumnID) int {
	owner := b.owners[id]
	for n, at := 1, b.outer; at != nil && owner != nil; n, at = n+1, at.outer {
		if at == owner {
			return n
		}
	}
	return 0
}

func (b *binder) isOuter(id expr.ColumnID) bool { return b.distance(id) > 0 }

// isInput reports whether e is a plain column of the query's own rows, which can pass through under its ID.
func (b *binder) isInput(e *expr.Expr) bool { return e.Op == expr.ColumnOp && !b.isOuter(e.Column) }

// inputFirst resolves a name below the grouping: to a column of the FROM, or else to an item without aggregates.
func (q *selectBinder) inputFirst() func(*syntax.Column) (*expr.Expr, error) {
	plain := q.itemNames(func(i *item) bool { return !i.aggregated && !i.windowed })
	return func(c *syntax.Column) (*expr.Expr, error) {
		if c.Qualifier != nil {
			return valueOf(q.resolve(q.from, c, nil))
		}
		input := q.from.columns.find(c.Name)
		switch {
		case input.binding != nil && !input.ambiguous:
			return input.value, nil
		case plain.find(c.Name).binding != nil:
			return itemNamed(plain, c)
		case input.binding == nil && q.outputs.find(c.Name).binding != nil:
			return nil, c.Errorf("%q stands for an aggregate or a window function, which is not allowed here", c.Name)
		default:
			return valueOf(q.resolve(q.from, c, plain))
		}
	}
}

// outputFirst resolves a name above the grouping: to an item, or else to a column of the FROM.
func (q *selectBinder) outputFirst(c *syntax.Column) (*expr.Expr, error) {
	if c.Qualifier == nil && q.outputs.find(c.Name).binding != nil {
		return itemNamed(q.outputs, c)
	}
	return valueOf(q.resolve(q.from, c, q.outputs))
}

func itemNamed(items *namespace, c *syntax.Column) (*expr.Expr, error) {
	return valueOf(items.one(syntax.Name{Position: c.Position, Text: c.Name}, "in the select list"))
}

// positionIn returns the whole number that e is written as, if it is one.
func positionIn(e syntax.Expr) (int, bool) {
	number, ok := e.(*syntax.Literal)
	if !ok || number.Kind != syntax.NumberLiteral {
		return 0, false
	}
	position, err := strconv.Atoi(number.Text)
	return position, !errors.Is(err, strconv.ErrSyntax)
}

// itemAt returns the item that e gives the position of, or nil if e is not a whole number.
func (q *selectBinder) itemAt(e syntax.Expr) (*item, error) {
	position, ok := positionIn(e)
	if !ok {
		return nil, nil
	} else if position < 1 || position > len(q.items) {
		return nil, e.Pos().Errorf("position %s is not in the select list, which ends at %d", e.(*syntax.Literal).Text, len(q.items))
	}
	item := q.items[position-1]
	return item, q.spend(e.Pos(), q.size(item.value))
}

// keyFirst prefers a column that is a key of the grouping to an item of the same name.
func (q *selectBinder) keyFirst() func(*syntax.Column) (*expr.Expr, error) {
	var columns []*binding
	for _, key := range q.keys {
		if key.Op == expr.ColumnOp {
			columns = append(columns, &binding{name: key.Name, value: key})
		}
	}
	keys := newNamespace(columns)
	return func(c *syntax.Column) (*expr.Expr, error) {
		if key := keys.find(c.Name); c.Qualifier == nil && key.binding != nil && !key.ambiguous {
			return key.value, nil
		}
		return q.outputFirst(c)
	}
}
