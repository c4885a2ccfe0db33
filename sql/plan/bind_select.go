package plan

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// selectBinder binds one SELECT: first it resolves every clause over the FROM, then it stacks the operators.
type selectBinder struct {
	*binder
	query *syntax.Select
	from  *scope
	root  Node

	items    []*item
	outputs  *namespace // The names of items.
	keys     []*expr.Expr
	calls    callSet
	meanings map[syntax.Expr]*expr.Expr
}

// item is a column of the select list, bound over the FROM.
type item struct {
	binding
	at         syntax.Position
	written    syntax.Expr // Nil for a column of a star.
	aggregated bool
	lifted     *expr.Expr // The value above the grouping.
}

// bindSelect returns a query's plan and its visible columns.
func (b *binder) bindSelect(query *syntax.Select) (Node, []Column, error) {
	root, from, err := b.bindFrom(query.From)
	if err != nil {
		return nil, nil, err
	}
	q := &selectBinder{
		binder: b, query: query, from: from, root: root,
		calls: callSet{byKey: map[string]Column{}}, meanings: map[syntax.Expr]*expr.Expr{},
	}
	for _, resolve := range []func() error{q.bindItems, q.bindWhere, q.bindGroupBy, q.bindHaving, q.bindOrderBy} {
		if err := resolve(); err != nil {
			return nil, nil, err
		}
	}
	output, err := q.stack()
	return q.root, output, err
}

// aggregating returns a clause in which aggregates may stand.
func (q *selectBinder) aggregating(column, argument func(*syntax.Column) (*expr.Expr, error)) clause {
	return clause{binder: q.binder, column: column, argument: argument, calls: &q.calls, meanings: q.meanings}
}

func (q *selectBinder) bindItems() error {
	for _, written := range q.query.Items {
		var err error
		if written.Star != nil {
			err = q.bindStar(written.Star)
		} else {
			err = q.bindItem(written)
		}
		if err != nil {
			return err
		}
		if len(q.items) > MaxColumns {
			return q.query.Errorf("the select list has more than the limit of %d columns", MaxColumns)
		}
	}
	if len(q.items) == 0 {
		return q.query.Errorf("the select list has no columns left")
	}
	q.outputs = q.itemNames(func(*item) bool { return true })
	return nil
}

func (q *selectBinder) bindStar(star *syntax.Star) error {
	columns, err := q.from.star(star)
	if err != nil {
		return err
	}
	for _, column := range columns {
		q.items = append(q.items, &item{binding: *column, at: star.Position})
	}
	return q.spend(star.Position, max(len(columns), 1))
}

func (q *selectBinder) bindItem(written syntax.SelectItem) error {
	name, uses := written.Source, q.calls.uses
	input := func(c *syntax.Column) (*expr.Expr, error) {
		column, err := q.from.column(c, nil)
		if err == nil && c == written.Expr {
			name = column.name
		}
		return valueOf(column, err)
	}
	value, err := q.aggregating(input, input).bind(written.Expr)
	if err != nil {
		return err
	}
	q.items = append(q.items, &item{
		binding: binding{cmp.Or(written.Alias, name), value},
		at:      written.Expr.Pos(), written: written.Expr, aggregated: q.calls.uses > uses,
	})
	return nil
}

func (q *selectBinder) itemNames(keep func(*item) bool) *namespace {
	var bindings []*binding
	for _, item := range q.items {
		if keep(item) {
			bindings = append(bindings, &item.binding)
		}
	}
	return newNamespace(bindings)
}

func (q *selectBinder) bindWhere() error {
	if q.query.Where == nil {
		return nil
	}
	where := clause{binder: q.binder, name: "WHERE", column: func(c *syntax.Column) (*expr.Expr, error) {
		if c.Qualifier == nil && q.from.columns.find(c.Name).binding == nil && q.outputs.find(c.Name).binding != nil {
			return nil, c.Errorf("WHERE cannot see the alias %q; repeat its expression, or use HAVING", c.Name)
		}
		return valueOf(q.from.column(c, nil))
	}}
	condition, err := where.condition(q.query.Where)
	q.root = &Filter{Input: q.root, Condition: condition}
	return err
}

// inputFirst resolves a name below the grouping: to a column of the FROM, or else to an item without aggregates.
func (q *selectBinder) inputFirst() func(*syntax.Column) (*expr.Expr, error) {
	plain := q.itemNames(func(i *item) bool { return !i.aggregated })
	return func(c *syntax.Column) (*expr.Expr, error) {
		if c.Qualifier != nil {
			return valueOf(q.from.column(c, nil))
		}
		input := q.from.columns.find(c.Name)
		switch {
		case input.binding != nil && !input.ambiguous:
			return input.value, nil
		case plain.find(c.Name).binding != nil:
			return itemNamed(plain, c)
		case input.binding == nil && q.outputs.find(c.Name).binding != nil:
			return nil, c.Errorf("%q stands for an aggregate, which is not allowed here", c.Name)
		default:
			return valueOf(q.from.column(c, plain))
		}
	}
}

// outputFirst resolves a name above the grouping: to an item, or else to a column of the FROM.
func (q *selectBinder) outputFirst(c *syntax.Column) (*expr.Expr, error) {
	if c.Qualifier == nil && q.outputs.find(c.Name).binding != nil {
		return itemNamed(q.outputs, c)
	}
	return valueOf(q.from.column(c, q.outputs))
}

func itemNamed(items *namespace, c *syntax.Column) (*expr.Expr, error) {
	return valueOf(items.one(syntax.Name{Position: c.Position, Text: c.Name}, "in the select list"))
}

// itemAt returns the item that e gives the position of, or nil if e is not a whole number.
func (q *selectBinder) itemAt(e syntax.Expr) (*item, error) {
	number, ok := e.(*syntax.Literal)
	if !ok || number.Kind != syntax.NumberLiteral {
		return nil, nil
	}
	position, err := strconv.Atoi(number.Text)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return nil, nil
	case position < 1 || position > len(q.items):
		return nil, number.Errorf("position %s is not in the select list, which ends at %d", number.Text, len(q.items))
	}
	item := q.items[position-1]
	return item, q.spend(number.Position, q.size(item.value))
}

func (q *selectBinder) bindGroupBy() error {
	if q.query.GroupBy == nil {
		return nil
	}
	groupBy := clause{binder: q.binder, name: "GROUP BY", column: q.inputFirst()}
	var err error
	q.keys, err = bindFunc(func(e syntax.Expr) (*expr.Expr, error) {
		switch item, err := q.itemAt(e); {
		case err != nil:
			return nil, err
		case item == nil:
			return groupBy.bind(e)
		case item.aggregated:
			return nil, e.Pos().Errorf("this position holds the aggregate %q, which is not allowed in GROUP BY", item.name)
		default:
			return item.value, nil
		}
	}).all(q.query.GroupBy...)
	return err
}

// bindHaving prefers a column that is a key of the grouping to an item of the same name.
func (q *selectBinder) bindHaving() error {
	if q.query.Having == nil {
		return nil
	}
	var columns []*binding
	for _, key := range q.keys {
		if key.Op == expr.ColumnOp {
			columns = append(columns, &binding{key.Name, key})
		}
	}
	keys := newNamespace(columns)
	keyFirst := func(c *syntax.Column) (*expr.Expr, error) {
		if key := keys.find(c.Name); c.Qualifier == nil && key.binding != nil && !key.ambiguous {
			return key.value, nil
		}
		return q.outputFirst(c)
	}
	_, err := q.aggregating(keyFirst, q.inputFirst()).bind(q.query.Having)
	return err
}

func (q *selectBinder) bindOrderBy() error {
	if q.query.OrderBy == nil {
		return nil
	}
	orderBy := q.aggregating(q.outputFirst, q.inputFirst())
	for _, term := range q.query.OrderBy {
		item, err := q.itemAt(term.Expr)
		switch {
		case err != nil:
			return err
		case item != nil:
			q.meanings[term.Expr] = item.value
		default:
			if _, err := orderBy.bind(term.Expr); err != nil {
				return err
			}
		}
	}
	return nil
}
