package plan

import (
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// clause binds expressions under the rules of one part of a query.
type clause struct {
	*binder
	name   string // For messages.
	column func(*syntax.Column) (*expr.Expr, error)

	from       *scope      // What subqueries see.
	subqueries *subqueries // Nil where there can be none.
	inBranch   bool        // Whether some rows may not need the value.

	// The rest is set in the clauses that may hold aggregates.
	calls    *callSet
	argument func(*syntax.Column) (*expr.Expr, error) // Takes the place of column inside an aggregate.
	meanings map[syntax.Expr]*expr.Expr               // Receives what each part but a literal was bound to.
	windows  *windowSet                               // Nil where there can be none.
	// twins holds the subqueries so far by their text, so that GROUP BY and ORDER BY can repeat one of the select list.
	twins map[string]*apply
}

// clauseOver returns a clause that sees only the columns of a scope, and those of the queries around.
func (b *binder) clauseOver(from *scope, name string) clause {
	return clause{binder: b, name: name, from: from, subqueries: &subqueries{}, column: func(c *syntax.Column) (*expr.Expr, error) {
		return valueOf(b.resolve(from, c, nil))
	}}
}

func valueOf(b *binding, err error) (*expr.Expr, error) {
	if err != nil {
		return nil, err
	}
	return b.value, nil
}

func (c clause) bind(e syntax.Expr) (*expr.Expr, error) {
	before := c.terms
	bound, err := c.dispatch(e)
	if err != nil {
		return nil, err
	}
	if _, isLiteral := e.(*syntax.Literal); c.meanings != nil && !isLiteral {
		c.meanings[e] = bound
	}
	// The parts have paid for themselves, but not for being used more than once.
	return bound, c.spend(e.Pos(), max(1, c.size(bound)-(c.terms-before)))
}

func (c clause) dispatch(e syntax.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case *syntax.Column:
		return c.column(e)
	case *syntax.Subquery:
		return c.subquery(e)
	case *syntax.Call:
		switch {
		case e.Over != nil, aggregate.IsWindow(e.Name):
			return c.window(e)
		case isGrouping(e.Name):
			return c.grouping(e)
		case aggregate.IsAggregate(e.Name):
			return c.aggregate(e)
		}
	}
	c.inBranch = c.inBranch || hasBranches(e)
	return c.build(e, c.bind)
}

func (c clause) condition(e syntax.Expr) (*expr.Expr, error) { return c.asCondition(e, c.bind) }

// filter keeps the rows of input for which a condition holds.
func (c clause) filter(input Node, e syntax.Expr) (Node, error) {
	condition, err := c.condition(e)
	if err != nil {
		return nil, err
	}
	return c.subqueries.filter(input, condition), nil
}
