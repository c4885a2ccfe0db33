package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

var aggregateNames = aggregate.Names()

func isAggregate(name string) bool { return slices.Contains(aggregateNames, name) }

// callSet holds the distinct aggregate calls of one query.
type callSet struct {
	all   []AggregateCall
	byKey map[string]Column
	uses  int
}

// aggregate adds a call to the query and returns a reference to its result.
func (c clause) aggregate(e *syntax.Call) (*expr.Expr, error) {
	if c.calls == nil {
		return nil, e.Errorf("the aggregate function %s is not allowed in %s", e.Name, c.name)
	}
	if e.Star && e.Name != "count" {
		return nil, e.Errorf("%s cannot take *; only count can", e.Name)
	}
	inside := clause{binder: c.binder, name: "another aggregate function", column: c.argument}
	args, err := bindFunc(inside.bind).all(e.Args...)
	if err != nil {
		return nil, err
	}
	call, err := c.resolveAggregate(e, args)
	if err != nil {
		return nil, e.Errorf("%w", err)
	}
	c.calls.uses++
	key := call.Spell((*expr.Expr).Key)
	column, seen := c.calls.byKey[key]
	if !seen {
		column = c.newColumn(call.Spell((*expr.Expr).String), call.Type)
		call.Column = column
		c.calls.all, c.calls.byKey[key] = append(c.calls.all, call), column
	}
	return column.Ref(), nil
}

// resolveAggregate returns a call whose column has only a type.
func (b *binder) resolveAggregate(e *syntax.Call, args []*expr.Expr) (AggregateCall, error) {
	if e.Name == "count" && !e.Distinct {
		if len(args) > 1 {
			return AggregateCall{}, errors.New("count takes several arguments only with DISTINCT")
		}
		if len(args) == 1 && args[0].Op == expr.LiteralOp && !args[0].Value.IsNull() {
			args = nil
		}
	}
	have := make([]types.Type, len(args))
	for i, arg := range args {
		have[i] = arg.Type
	}
	result, want, err := aggregate.Resolve(e.Name, have)
	if err != nil {
		return AggregateCall{}, err
	}
	call := AggregateCall{Column: Column{Type: result}, Function: e.Name, Distinct: e.Distinct}
	for i, arg := range args {
		if !arg.Type.Equal(want[i]) {
			if arg, err = expr.Cast(b.Env, arg, want[i]); err != nil {
				return AggregateCall{}, err
			}
		}
		call.Args = append(call.Args, arg)
	}
	return call, nil
}

// Spell writes the call as SQL, with text for each argument.
func (c AggregateCall) Spell(text func(*expr.Expr) string) string {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = text(arg)
	}
	switch {
	case len(args) == 0:
		args = []string{"*"}
	case c.Distinct:
		args[0] = "DISTINCT " + args[0]
	}
	return c.Function + "(" + strings.Join(args, ", ") + ")"
}
