package plan

import (
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// clause binds expressions under the rules of one part of a query.
type clause struct {
	*binder
	name   string // For messages.
	column func(*syntax.Column) (*expr.Expr, error)

	// The rest is set in the clauses that may hold aggregates.
	calls    *callSet
	argument func(*syntax.Column) (*expr.Expr, error) // Takes the place of column inside an aggregate.
	meanings map[syntax.Expr]*expr.Expr               // Receives what each part but a literal was bound to.
}

// clauseOver returns a clause that sees only the columns of a scope.
func (b *binder) clauseOver(from *scope, name string) clause {
	return clause{binder: b, name: name, column: func(c *syntax.Column) (*expr.Expr, error) {
		return valueOf(from.column(c, nil))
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
	case *syntax.Call:
		if isAggregate(e.Name) {
			return c.aggregate(e)
		}
	}
	return c.build(e, c.bind)
}

func (c clause) condition(e syntax.Expr) (*expr.Expr, error) { return c.asCondition(e, c.bind) }
