package plan

import "github.com/tarnlake/tarn/sql/expr"

// Expressions returns what a node evaluates over the columns of its inputs, or a scan over those that it reads.
func Expressions(node Node) (all []*expr.Expr) {
	EachExpression(node, func(e **expr.Expr) {
		if join, ok := node.(*Join); ok && e == &join.Condition {
			all = append(all, (*e).Conjuncts()...)
		} else {
			all = append(all, *e)
		}
	})
	eachColumnUse(node, func(c *Column) { all = append(all, c.Ref()) })
	return all
}

// EachExpression visits the fields of a node that hold an expression, so that a rewrite can replace them.
func EachExpression(node Node, visit func(**expr.Expr)) {
	v := visitor(visit)
	switch n := node.(type) {
	case *Scan:
		v.list(n.Filters)
	case *Filter:
		v(&n.Condition)
	case *Join:
		v.join(n)
	case *Project:
		v.computed(n.Outputs)
	case *Aggregate:
		v.computed(n.Keys)
		v.calls(n.Calls)
	case *GroupingSets:
		v.computed(n.Keys)
		v.calls(n.Calls)
	case *Window:
		for i := range n.Calls {
			call := &n.Calls[i]
			v.call(&call.AggregateCall)
			v.optional(&call.Frame.Start.Edge)
			v.optional(&call.Frame.End.Edge)
		}
	case *Explode:
		v(&n.Value)
	case *apply:
		v.list(n.operands)
	case *Values:
		for _, row := range n.Rows {
			v.list(row)
		}
	}
}

type visitor func(**expr.Expr)

func (v visitor) optional(e **expr.Expr) {
	if *e != nil {
		v(e)
	}
}

func (v visitor) list(list []*expr.Expr) {
	for i := range list {
		v(&list[i])
	}
}

func (v visitor) computed(columns []Computed) {
	for i := range columns {
		v(&columns[i].Expr)
	}
}

func (v visitor) calls(calls []AggregateCall) {
	for i := range calls {
		v.call(&calls[i])
	}
}

func (v visitor) call(call *AggregateCall) {
	v.list(call.Args)
	for i := range call.OrderBy {
		v(&call.OrderBy[i].Expr)
	}
}

func (v visitor) join(n *Join) {
	v.optional(&n.Condition)
	for i := range n.Keys {
		v(&n.Keys[i].Left)
		v(&n.Keys[i].Right)
	}
	if n.In != nil {
		v(&n.In.Left)
		v(&n.In.Right)
	}
}

// eachColumnUse visits the fields of a node that name a column of an input outside any expression.
func eachColumnUse(node Node, visit func(*Column)) {
	var order []SortKey
	switch n := node.(type) {
	case *Sort:
		order = n.Keys
	case *Fetch:
		visit(&n.Locator)
	case *Window:
		eachOf(n.Partition, visit)
		order = n.Order
	case *apply:
		eachOf(n.values, visit)
	case *Union:
		for _, branch := range n.Branches {
			eachOf(branch.Take, visit)
		}
	}
	for i := range order {
		visit(&order[i].Column)
	}
}
