package plan

import (
	"errors"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// decorrelate replaces each apply in a plan that reads no outer columns with joins.
//
// It works from the outside in, so an apply's input never reads outer columns when its turn comes. Where the conditions
// on the outer row can be pulled to the top of a subquery, they become those of a join. Any other subquery is computed
// for all distinct outer values at once; see [domain].
func (b *binder) decorrelate(node Node) Node {
	a, ok := node.(*apply)
	if !ok {
		for _, input := range node.Inputs() {
			*input = b.decorrelate(*input)
		}
		return node
	}
	if b.failure != nil {
		return node
	}
	if a.input = b.decorrelate(a.input); b.failure != nil {
		return node
	}
	node = b.joinApply(a)
	if b.failure != nil && !errors.As(b.failure, new(*syntax.Error)) {
		b.failure = a.at.Errorf("this subquery cannot be turned into a join: %w", b.failure)
	}
	return node
}

func (b *binder) joinApply(a *apply) Node {
	switch {
	case a.kind == scalarApply:
		return b.joinScalar(a)
	case a.kind == existsApply:
		return b.joinExists(a)
	case a.kind == outerJoinApply:
		return b.flatten(a.input, a.query).join(LeftOuter)
	case a.operator != "=":
		return a.decide(b, b.joinScalar(b.byExtremes(a)))
	}
	return b.joinIn(a)
}

// decide applies the keep rule to rows that have the result as a column.
func (a *apply) decide(b *binder, rows Node) Node {
	switch a.keep {
	case keepTrue:
		return filtered(rows, a.result.Ref())
	case keepFalse:
		return filtered(rows, b.compose("not", a.result.Ref()))
	}
	return rows
}

// flat is an apply as two independent plans. A left row's subquery gives the right rows that meet the conditions.
type flat struct {
	left, right Node
	conditions  []*expr.Expr
}

func (f flat) join(kind JoinKind, more ...*expr.Expr) *Join {
	return joined(kind, f.left, f.right, slices.Concat(f.conditions, more)...)
}

func (f flat) mark(result Column, more ...*expr.Expr) *Join {
	join := f.join(LeftMark, more...)
	join.Mark = result
	return join
}

func (b *binder) flatten(input, query Node) flat {
	c := b.correlationOf(query)
	f := flat{left: input}
	var ok bool
	if f.right, f.conditions, ok = c.pull(query); !ok {
		f = c.overDomain(input, query)
	}
	f.right = b.decorrelate(f.right)
	return f
}

func (b *binder) joinExists(a *apply) Node {
	f := b.flatten(a.input, existence(a.query))
	if len(f.conditions) == 0 {
		f.right = &Limit{Input: f.right, Count: 1}
	}
	switch a.keep {
	case keepTrue:
		return f.join(LeftSemi)
	case keepFalse:
		return f.join(LeftAnti)
	}
	return f.mark(a.result)
}

// existence strips the operators that cannot change whether there are rows.
func existence(node Node) Node {
	switch n := node.(type) {
	case *Project:
		return existence(n.Input)
	case *Sort:
		return existence(n.Input)
	case *Limit:
		if n.Offset == 0 && n.Count > 0 {
			return existence(n.Input)
		}
	case *Aggregate:
		if len(n.Keys) > 0 {
			return existence(n.Input)
		}
		return &Single{}
	}
	return node
}

func (b *binder) joinIn(a *apply) Node {
	f := b.flatten(a.input, a.query)
	equalities := make([]*expr.Expr, len(a.operands))
	for i, operand := range a.operands {
		equalities[i] = b.compose("=", operand, a.values[i].Ref())
	}
	if a.keep == keepTrue {
		return f.join(LeftSemi, equalities...)
	} else if len(equalities) > 1 {
		return a.decide(b, b.markRows(a, f, equalities))
	}
	in := &JoinKey{}
	in.Left, in.Right = b.comparable(a.operands[0], a.values[0])
	join := f.mark(a.result)
	if join.In = in; a.keep == keepFalse {
		join.Kind, join.Mark = NullAwareAnti, Column{}
	}
	return join
}

// comparable returns a value and a column as one type, in which they compare as they would by =.
func (b *binder) comparable(value *expr.Expr, column Column) (left, right *expr.Expr) {
	test := b.compose("<=>", value, column.Ref())
	if left, right = value, column.Ref(); test.Op == expr.CallOp && len(test.Args) == 2 {
		left, right = test.Args[0], test.Args[1]
	}
	b.must(nil, b.unify(&left, &right))
	return left, right
}

// markRows computes an IN of several values. Where no row is equal, it is NULL if some row differs in no value that is
// known. Only rows with a NULL, on either side, need that slower search.
func (b *binder) markRows(a *apply, f flat, equalities []*expr.Expr) Node {
	var unrefuted, leftNulls, rightNulls []*expr.Expr
	for i, equality := range equalities {
		unrefuted = append(unrefuted, b.compose("coalesce", equality, boolean(true)))
		left, right := b.comparable(a.operands[i], a.values[i])
		leftNulls, rightNulls = append(leftNulls, b.compose("is_null", left)), append(rightNulls, b.compose("is_null", right))
	}
	// As a key, this lets a left row without NULLs skip the search.
	always := b.newColumn("true", types.Of(types.Boolean))
	right := &Project{Input: f.right, Outputs: []Computed{{always, boolean(true)}}}
	right.carry(slices.Concat(f.conditions, rightNulls))
	shared, columns := b.share(a.result.Name, right), right.Columns()
	rows := f.left
	search := func(among []*expr.Expr, conditions ...*expr.Expr) *expr.Expr {
		own, found := b.fresh(columns), b.newColumn("found", types.Of(types.Boolean))
		s := renaming(columns, own)
		rows = flat{rows, filtered(shared.reader(columns, own), s.in(among...)...), s.in(f.conditions...)}.mark(found, s.in(conditions...)...)
		return found.Ref()
	}
	equal := search(nil, equalities...)
	unsure := expr.Or(search([]*expr.Expr{expr.Or(rightNulls...)}, unrefuted...),
		search(nil, append(unrefuted, b.compose("=", expr.Or(leftNulls...), always.Ref()))...))
	return extended(rows, a.result, b.choose(equal, boolean(true), unsure, unknown(), boolean(false)))
}

// byExtremes rewrites an ANY with an operator other than = as a scalar subquery over the least and the greatest value.
func (b *binder) byExtremes(a *apply) *apply {
	operand, value := b.comparable(a.operands[0], a.values[0])
	summary := &Aggregate{Input: a.query}
	of := func(name string, args ...*expr.Expr) *expr.Expr {
		call, err := b.typeCall(name, args, false)
		call.Column = b.newColumn(call.Spell((*expr.Expr).String), call.Type)
		summary.Calls = append(summary.Calls, call)
		return b.must(call.Ref(), err)
	}
	var tests []*expr.Expr
	if a.operator != "<" && a.operator != "<=" {
		tests = append(tests, b.compose(a.operator, operand, of("min", value)))
	}
	if a.operator != ">" && a.operator != ">=" {
		tests = append(tests, b.compose(a.operator, operand, of("max", value)))
	}
	rows := of("count")
	unsure := expr.Or(b.compose("is_null", operand), b.compose("<", of("count", value), rows))
	project := &Project{Input: summary}
	answer := b.compute(project, a.result.Name,
		b.choose(expr.Or(tests...), boolean(true), expr.And(b.compose(">", rows, integer(0, types.BigInt)), unsure), unknown(), boolean(false)))
	return &apply{at: a.at, input: a.input, query: project, values: []Column{answer}, result: a.result}
}
