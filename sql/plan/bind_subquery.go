package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// apply runs query for each row of input, whose columns it may read. Decorrelation turns every one into joins.
type apply struct {
	at           syntax.Position
	input, query Node
	kind         applyKind
	keep         keepRule
	values       []Column // What query answers with.
	result       Column
	counted      bool // Whether result also holds the number of rows; see [binder.countAnswers].

	operator string
	operands []*expr.Expr // What anyApply compares with values.
}

// applyKind starts with the values of [syntax.SubqueryKind].
type applyKind uint8

const (
	scalarApply applyKind = iota
	existsApply
	anyApply
	outerJoinApply // Adds all of query's rows and columns, as a left join does.
)

// keepRule says whether an apply adds its result as a column, or keeps only the rows with one result.
type keepRule uint8

const (
	keepAll keepRule = iota
	keepTrue
	keepFalse
)

// Columns implements [Node].
func (a *apply) Columns() []Column {
	switch {
	case a.kind == outerJoinApply:
		return slices.Concat(a.input.Columns(), a.query.Columns())
	case a.keep == keepAll:
		return slices.Concat(a.input.Columns(), []Column{a.result})
	}
	return a.input.Columns()
}

// Inputs implements [Node].
func (a *apply) Inputs() []*Node { return []*Node{&a.input, &a.query} }

func operandsOf(e *syntax.Subquery) []syntax.Expr {
	switch operand := e.Operand.(type) {
	case nil:
		return nil
	case *syntax.Tuple:
		return operand.Items
	default:
		return []syntax.Expr{operand}
	}
}

// subquery returns a reference to a subquery's result, which the operator that reads it must first attach.
func (c clause) subquery(e *syntax.Subquery) (*expr.Expr, error) {
	if c.subqueries == nil {
		return nil, e.Errorf("a subquery is not allowed in %s", c.name)
	}
	operands, err := bindFunc(c.bind).all(operandsOf(e)...)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(e.Kind, e.Width, e.Operator, spellAll(operands, (*expr.Expr).Key), e.Source)
	a := c.twins[key]
	if a == nil {
		if a, err = c.bindApply(e, operands); err != nil {
			return nil, err
		}
		c.subqueries.add(a)
		if c.twins != nil && !a.differsFromTwins(e) {
			c.twins[key] = a
		}
	}
	return c.answerOf(a), nil
}

// differsFromTwins reports whether the same text may have another value: it is random, or has parameters of its own.
func (a *apply) differsFromTwins(e *syntax.Subquery) bool {
	random := slices.ContainsFunc(a.operands, (*expr.Expr).Volatile)
	eachNode(a.query, func(node Node) {
		EachExpression(node, func(e **expr.Expr) { random = random || (*e).Volatile() })
	})
	return random || strings.Contains(e.Source, "?") && syntax.CountParameters(e.Source) > 0
}

func (c clause) bindApply(e *syntax.Subquery, operands []*expr.Expr) (_ *apply, err error) {
	if err := c.countJoin(e.Position); err != nil {
		return nil, err
	}
	if c.subqueryDepth++; c.subqueryDepth > MaxSubqueryDepth {
		return nil, e.Errorf("subqueries are nested deeper than the limit of %d levels", MaxSubqueryDepth)
	}
	a := &apply{at: e.Position, kind: applyKind(e.Kind), operator: e.Operator, operands: operands}
	c.outer = &level{from: c.from, calls: c.calls, outer: c.outer}
	a.query, a.values, err = c.bindSelect(e.Query)
	if c.outer, c.subqueryDepth = c.outer.outer, c.subqueryDepth-1; err != nil {
		return nil, err
	}
	a.result = c.newColumn(fmt.Sprint("subquery", c.joins), types.Of(types.Boolean))
	switch want := max(len(operands), e.Width, 1); {
	case a.kind == existsApply:
		a.values = nil
	case len(a.values) != want:
		return nil, e.Query.Errorf("the number of columns in this subquery must be %d, not %d", want, len(a.values))
	case a.kind == scalarApply:
		if e.Width > 0 {
			c.pack(a, a.values)
		}
		if c.inBranch {
			if err := c.countAnswers(a); err != nil {
				return nil, err
			}
		}
		a.result.Type = a.values[0].Type.Nullable()
	case want > 1 && e.Operator != "=":
		return nil, e.Errorf("a row of values can only be compared with a subquery by IN, NOT IN, = ANY or <> ALL")
	}
	for i, operand := range operands {
		if _, err := c.call(e.Position, e.Operator, operand, a.values[i].Ref()); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// subqueries holds those of some clauses that are bound but not yet part of the plan.
type subqueries struct {
	waiting map[expr.ColumnID]*apply // By result.
}

func (s *subqueries) add(a *apply) {
	if s.waiting == nil {
		s.waiting = map[expr.ColumnID]*apply{}
	}
	s.waiting[a.result.ID] = a
}

// attach adds to input the results of the subqueries that some expressions read.
func (s *subqueries) attach(input Node, readers ...*expr.Expr) Node {
	for i := 0; i < len(readers) && len(s.waiting) > 0; i++ {
		for _, id := range readers[i].Columns() {
			if a := s.waiting[id]; a != nil {
				delete(s.waiting, id)
				a.input = s.attach(input, a.operands...)
				input = a
			}
		}
	}
	return input
}

// attachUnder attaches below a projection that passes everything on, as it then does the results.
func (s *subqueries) attachUnder(project *Project, reader *expr.Expr) {
	before := project.Input
	project.Input = s.attach(before, reader)
	for node := project.Input; node != before; node = node.(*apply).input {
		project.pass(node.(*apply).result.Name, node.(*apply).result.Ref())
	}
}

// filter applies a condition that alone reads the waiting subqueries. Its parts without any come first.
func (s *subqueries) filter(input Node, condition *expr.Expr) Node {
	if len(s.waiting) == 0 {
		return &Filter{Input: input, Condition: condition}
	}
	readers := map[expr.ColumnID]int{}
	var plain, others []*expr.Expr
	for _, part := range condition.Conjuncts() {
		results := slices.DeleteFunc(part.Columns(), func(id expr.ColumnID) bool { return s.waiting[id] == nil })
		for _, id := range results {
			readers[id]++
		}
		if len(results) == 0 {
			plain = append(plain, part)
		} else {
			others = append(others, part)
		}
	}
	input = filtered(input, plain...)
	for _, part := range others {
		test, keep := part, keepTrue
		if part.Op == expr.CallOp && part.Name == "not" {
			test, keep = part.Args[0], keepFalse
		}
		if a := s.waiting[test.Column]; test.Op == expr.ColumnOp && a != nil && a.kind != scalarApply && readers[test.Column] == 1 {
			a.keep, input = keep, s.attach(input, test)
		} else {
			input = filtered(s.attach(input, part), part)
		}
	}
	return input
}
