package plan

import "github.com/tarnlake/tarn/sql/expr"

// Expressions returns what a node evaluates over the columns of its inputs, or a scan over those that it reads.
func Expressions(node Node) (all []*expr.Expr) {
	switch n := node.(type) {
	case *Scan:
		all = append(all, n.Filters...)
	case *Filter:
		all = append(all, n.Condition)
	case *Join:
		all = n.Condition.Conjuncts()
		for _, key := range n.Keys {
			all = append(all, key.Left, key.Right)
		}
	case *Project:
		for _, output := range n.Outputs {
			all = append(all, output.Expr)
		}
	case *Aggregate:
		for _, key := range n.Keys {
			all = append(all, key.Expr)
		}
		for _, call := range n.Calls {
			all = append(all, call.Args...)
		}
	case *Sort:
		for _, key := range n.Keys {
			all = append(all, key.Column.Ref())
		}
	case *Fetch:
		all = append(all, n.Locator.Ref())
	}
	return all
}
