package plan

import (
	"cmp"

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

	subqueries *subqueries
	twins      map[string]*apply
	windows    windowSet
}

// item is a column of the select list, bound over the FROM.
type item struct {
	binding
	at         syntax.Position
	written    syntax.Expr // Nil for a column of a star.
	aggregated bool
	windowed   bool
	lifted     *expr.Expr // The value above the grouping.
}

// bindSelect returns a query's plan and its visible columns.
func (b *binder) bindSelect(query *syntax.Select) (Node, []Column, error) {
	if b.depth++; b.depth > syntax.MaxDepth {
		return nil, nil, tooDeep(query)
	}
	defer func() { b.depth-- }()
	for _, named := range query.With {
		b.definitions[named].outer = b.outer
	}
	root, from, err := b.bindFrom(query.From)
	if err != nil {
		return nil, nil, err
	}
	q := &selectBinder{
		binder: b, query: query, from: from, root: root,
		meanings: map[syntax.Expr]*expr.Expr{}, subqueries: &subqueries{}, twins: map[string]*apply{},
	}
	for _, resolve := range []func() error{
		q.nameWindows, q.bindItems, q.bindWhere, q.bindGroupBy, q.bindHaving, q.bindQualify, q.bindOrderBy,
	} {
		if err := resolve(); err != nil {
			return nil, nil, err
		}
	}
	output, err := q.stack()
	return q.root, output, err
}

// aggregating returns a clause in which aggregates may stand.
func (q *selectBinder) aggregating(column, argument func(*syntax.Column) (*expr.Expr, error)) clause {
	return clause{
		binder: q.binder, column: column, from: q.from, subqueries: q.subqueries, twins: q.twins,
		argument: argument, calls: &q.calls, meanings: q.meanings, windows: &q.windows,
	}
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
	columns, err := q.from.star(star, q.Catalog)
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
		column, err := q.resolve(q.from, c, nil)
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
		binding: binding{name: cmp.Or(written.Alias, name), value: value},
		at:      written.Expr.Pos(), written: written.Expr, aggregated: q.calls.uses > uses, windowed: q.windows.readBy(value),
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

func (q *selectBinder) bindWhere() (err error) {
	if q.query.Where == nil {
		return nil
	}
	where := q.clauseOver(q.from, "WHERE")
	where.column = func(c *syntax.Column) (*expr.Expr, error) {
		column, err := q.resolve(q.from, c, nil)
		if err != nil && c.Qualifier == nil && q.from.columns.find(c.Name).binding == nil && q.outputs.find(c.Name).binding != nil {
			return nil, c.Errorf("WHERE cannot see the alias %q; repeat its expression, or use HAVING", c.Name)
		}
		return valueOf(column, err)
	}
	q.root, err = where.filter(q.root, q.query.Where)
	return err
}

func (q *selectBinder) bindGroupBy() error {
	if q.query.GroupBy == nil {
		return nil
	}
	groupBy := clause{binder: q.binder, name: "GROUP BY", column: q.inputFirst(), from: q.from, subqueries: q.subqueries, twins: q.twins}
	var err error
	q.keys, err = bindFunc(func(e syntax.Expr) (*expr.Expr, error) {
		switch item, err := q.itemAt(e); {
		case err != nil:
			return nil, err
		case item == nil:
			return groupBy.bind(e)
		case item.aggregated, item.windowed:
			return nil, e.Pos().Errorf("this position holds the aggregate %q, which is not allowed in GROUP BY", item.name)
		default:
			return item.value, nil
		}
	}).all(q.query.GroupBy...)
	return err
}

func (q *selectBinder) bindHaving() error {
	if q.query.Having == nil {
		return nil
	}
	having := q.aggregating(q.keyFirst(), q.inputFirst())
	having.name, having.windows = "HAVING", nil
	condition, err := having.bind(q.query.Having)
	if err == nil && q.windows.readBy(condition) {
		return q.query.Having.Pos().Errorf("HAVING cannot see a window function; use QUALIFY")
	}
	return err
}

// bindQualify prefers a column of the FROM to an item of the same name, as far as the grouping leaves it.
func (q *selectBinder) bindQualify() error {
	if q.query.Qualify == nil {
		return nil
	}
	keyFirst, grouped := q.keyFirst(), q.isGrouped()
	_, err := q.aggregating(func(c *syntax.Column) (*expr.Expr, error) {
		if input := q.from.columns.find(c.Name); !grouped && input.binding != nil && !input.ambiguous {
			return valueOf(q.resolve(q.from, c, nil))
		}
		return keyFirst(c)
	}, q.inputFirst()).bind(q.query.Qualify)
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
