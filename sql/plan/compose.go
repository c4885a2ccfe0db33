package plan

import (
	"cmp"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

// must is for expressions that the binder itself composes, from parts whose types are known to suit. It keeps an
// error for the end.
func (b *binder) must(e *expr.Expr, err error) *expr.Expr {
	if err != nil {
		b.failure = cmp.Or(b.failure, err)
		return unknown()
	}
	return e
}

func (b *binder) compose(name string, args ...*expr.Expr) *expr.Expr {
	return b.must(expr.Call(b.Env, name, args...))
}

func (b *binder) choose(pairsThenElse ...*expr.Expr) *expr.Expr {
	return b.must(expr.Case(b.Env, pairsThenElse...))
}

func boolean(truth bool) *expr.Expr {
	return expr.Literal(types.BoolValue(truth), types.Of(types.Boolean))
}

func unknown() *expr.Expr { return expr.Literal(types.Value{}, types.Of(types.Boolean)) }

func integer(n int64, kind types.Kind) *expr.Expr {
	return expr.Literal(types.WideValue(types.Wide(n)), types.Of(kind))
}

func text(s string) *expr.Expr { return expr.Literal(types.BytesValue(s), types.Of(types.Varchar)) }

// passThrough returns a Project that keeps all of input's columns.
func passThrough(input Node) *Project {
	project := &Project{Input: input}
	for _, column := range input.Columns() {
		project.pass(column.Name, column.Ref())
	}
	return project
}

// pass adds a column of the input, which keeps its ID.
func (n *Project) pass(name string, ref *expr.Expr) Column {
	column := Column{ID: ref.Column, Name: name, Type: ref.Type}
	n.Outputs = append(n.Outputs, Computed{column, ref})
	return column
}

func (b *binder) compute(project *Project, name string, e *expr.Expr) Column {
	column := b.newColumn(name, e.Type)
	project.Outputs = append(project.Outputs, Computed{column, e})
	return column
}

// filtered returns input itself if there are no conditions.
func filtered(input Node, conditions ...*expr.Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{Input: input, Condition: expr.And(conditions...)}
}

func joined(kind JoinKind, left, right Node, conditions ...*expr.Expr) *Join {
	join := &Join{Kind: kind, Left: left, Right: right}
	if len(conditions) > 0 {
		join.Condition = expr.And(conditions...)
	}
	return join
}

// extended returns the columns of input and one more.
func extended(input Node, column Column, value *expr.Expr) *Project {
	project := passThrough(input)
	project.Outputs = append(project.Outputs, Computed{column, value})
	return project
}

// groupBy adds columns to the keys of a grouping, and returns the columns that hold them above it.
func (b *binder) groupBy(keys *[]Computed, columns []Column) []Column {
	above := b.fresh(columns)
	for i, column := range columns {
		*keys = append(*keys, Computed{above[i], column.Ref()})
	}
	return above
}

func (b *binder) distinctRows(input Node, columns []Column) (Node, []Column) {
	node := &Aggregate{Input: input}
	return node, b.groupBy(&node.Keys, columns)
}

// fresh returns new columns with the same names and types.
func (b *binder) fresh(columns []Column) []Column {
	others := make([]Column, len(columns))
	for i, column := range columns {
		others[i] = b.newColumn(column.Name, column.Type)
	}
	return others
}

// same returns the conditions under which two lists of columns agree, in their NULLs too.
func (b *binder) same(left, right []Column) []*expr.Expr {
	conditions := make([]*expr.Expr, len(left))
	for i := range left {
		conditions[i] = b.compose("<=>", left[i].Ref(), right[i].Ref())
	}
	return conditions
}

// numbered adds the place of each row in its partition, from 1.
func (b *binder) numbered(input Node, partition []Column, order []SortKey) (Node, Column) {
	call := AggregateCall{Column: b.newColumn("row_number()", types.Of(types.BigInt)), Function: "row_number"}
	calls := []WindowCall{{AggregateCall: call, Frame: defaultFrame}}
	return &Window{Input: input, Partition: slices.Clone(partition), Order: order, Calls: calls}, call.Column
}

func (b *binder) countRows() AggregateCall {
	return AggregateCall{Column: b.newColumn("count(*)", types.Of(types.BigInt)), Function: "count"}
}
