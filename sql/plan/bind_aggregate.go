package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

// callSet holds the distinct calls of aggregates, and of grouping, in one query.
type callSet struct {
	all       []AggregateCall
	groupings []groupingCall
	byKey     map[string]Column
	uses      int
}

// columnFor returns the column of the call with that key, and whether it is new.
func (s *callSet) columnFor(key string, create func() Column) (_ Column, isNew bool) {
	s.uses++
	if column, seen := s.byKey[key]; seen {
		return column, false
	} else if s.byKey == nil {
		s.byKey = map[string]Column{}
	}
	s.byKey[key] = create()
	return s.byKey[key], true
}

// inside returns the clause of an aggregate's arguments.
func (c clause) inside() clause {
	inner := clause{binder: c.binder, name: "another aggregate function", column: c.argument, from: c.from, subqueries: c.subqueries}
	if c.calls == nil {
		inner.name, inner.column = c.name, c.column
	}
	return inner
}

// aggregate adds a call to the query that it belongs to, and returns a reference to its result.
func (c clause) aggregate(e *syntax.Call) (*expr.Expr, error) {
	misplaced := func() error { return e.Errorf("the aggregate function %s is not allowed in %s", e.Name, c.name) }
	if c.calls == nil && c.outer == nil {
		return nil, misplaced()
	}
	if e.IgnoreNulls {
		return nil, e.Errorf("%s does not take IGNORE NULLS", e.Name)
	}
	call, err := c.bindCall(e, c.inside().bind)
	if err != nil {
		return nil, err
	}
	calls, owner := c.calls, c.ownerOf(call)
	if owner != nil {
		calls = owner.calls
	}
	if calls == nil && owner != nil {
		return nil, e.Errorf("this %s reads only columns of a query around it, where an aggregate is not allowed", e.Name)
	} else if calls == nil {
		return nil, misplaced()
	}
	column, isNew := calls.columnFor(call.Spell((*expr.Expr).Key), func() Column {
		return c.newColumn(call.Spell((*expr.Expr).String), call.Type)
	})
	if call.Column = column; isNew {
		calls.all = append(calls.all, call)
	}
	if owner != nil {
		c.lend(owner, column.Ref())
	}
	return column.Ref(), nil
}

// ownerOf returns the nearest query whose columns a call reads, which is where SQL computes it. Nil is this query.
func (b *binder) ownerOf(call AggregateCall) *level {
	if b.outer == nil {
		return nil
	}
	var read []expr.ColumnID
	visitor(func(e **expr.Expr) { read = append(read, (*e).Columns()...) }).call(&call)
	if len(read) == 0 {
		return nil
	}
	nearest := slices.MinFunc(read, func(x, y expr.ColumnID) int { return b.distance(x) - b.distance(y) })
	if !b.isOuter(nearest) {
		return nil
	}
	return b.owners[nearest]
}

// bindCall binds an aggregate or window function. The call's column has only a type.
func (b *binder) bindCall(e *syntax.Call, part bindFunc) (call AggregateCall, err error) {
	if e.Star && e.Name != "count" {
		return call, e.Errorf("%s cannot take *; only count can", e.Name)
	}
	args, err := part.all(e.Args...)
	if err != nil {
		return call, err
	}
	if call, err = b.typeCall(e.Name, args, e.Distinct); err != nil {
		return call, e.Errorf("%w", err)
	}
	order, err := orderTerms(e.OrderBy, func(term syntax.Expr) (*expr.Expr, error) {
		if position, ok := positionIn(term); ok && position >= 1 && position <= len(args) {
			return args[position-1], nil
		}
		return part(term)
	})
	if aggregate.IsOrdered(call.Function) {
		call.OrderBy = order
	}
	return call, err
}

func orderTerms(written []syntax.OrderItem, part bindFunc) (terms []OrderTerm, err error) {
	for _, item := range written {
		value, err := part(item.Expr)
		if err != nil {
			return nil, err
		}
		terms = append(terms, OrderTerm{value, item.Descending, item.NullsFirst})
	}
	return terms, nil
}

func (b *binder) typeCall(name string, args []*expr.Expr, distinct bool) (call AggregateCall, err error) {
	if name == "count" && !distinct {
		if len(args) > 1 {
			return call, errors.New("count takes several arguments only with DISTINCT")
		}
		if len(args) == 1 && args[0].Op == expr.LiteralOp && !args[0].Value.IsNull() {
			args = nil
		}
	}
	have := make([]function.Arg, len(args))
	for i, arg := range args {
		have[i] = function.Arg{Type: arg.Type, Constant: arg.Op == expr.LiteralOp, Value: arg.Value}
	}
	signature, err := aggregate.Bind(name, have)
	if err != nil {
		return call, err
	}
	call = AggregateCall{Column: Column{Type: signature.Result}, Function: signature.Function, Distinct: distinct || signature.Distinct}
	for i, arg := range args {
		if arg, err = expr.Cast(b.Env, arg, signature.Args[i]); err != nil {
			return call, err
		}
		call.Args = append(call.Args, arg)
	}
	return call, nil
}

// Spell writes the call as SQL, with text for each argument.
func (c AggregateCall) Spell(text func(*expr.Expr) string) string {
	args := spellAll(c.Args, text)
	switch {
	case len(c.Args) == 0 && c.Function == "count":
		args = "*"
	case c.Distinct:
		args = "DISTINCT " + args
	}
	if c.OrderBy != nil {
		args += " ORDER BY " + spellOrder(c.OrderBy, text)
	}
	return c.Function + "(" + args + ")"
}

func spellAll(list []*expr.Expr, text func(*expr.Expr) string) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = text(e)
	}
	return strings.Join(parts, ", ")
}

func spellOrder(order []OrderTerm, text func(*expr.Expr) string) string {
	parts := make([]string, len(order))
	for i, term := range order {
		if parts[i] = text(term.Expr); term.Descending {
			parts[i] += " DESC"
		}
		if term.NullsFirst && term.Descending {
			parts[i] += " NULLS FIRST"
		} else if !term.NullsFirst && !term.Descending {
			parts[i] += " NULLS LAST"
		}
	}
	return strings.Join(parts, ", ")
}
