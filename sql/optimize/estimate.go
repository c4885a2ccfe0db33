package optimize

import (
	"github.com/tarnlake/tarn/sql/plan"
)

// rowsOf estimates what a node produces. Its joins must have been ordered.
func (o *optimizer) rowsOf(node plan.Node) float64 {
	rows, known := o.rows[node]
	if !known {
		if o.rows == nil {
			o.rows = map[plan.Node]float64{}
		}
		rows = o.estimate(node)
		o.rows[node] = rows
	}
	return rows
}

func (o *optimizer) estimate(node plan.Node) float64 {
	switch n := node.(type) {
	case *plan.Scan:
		return n.Estimated
	case *plan.Join:
		return n.Estimated
	case *plan.Filter:
		return o.rowsOf(n.Input) * guessShare(n.Condition)
	case *plan.Limit:
		return min(o.rowsOf(n.Input), float64(n.Count))
	case *plan.Aggregate:
		return o.groupsOf(n)
	case *plan.Single:
		return 1
	}
	return o.rowsOf(*node.Inputs()[0])
}

func (o *optimizer) groupsOf(n *plan.Aggregate) float64 {
	rows, groups := o.rowsOf(n.Input), 1.0
	for _, key := range n.Keys {
		values := o.spreadOf(key.Expr, rows)
		if values.span == 0 && !values.unique {
			values.distinct = max(1, values.distinct*pointShare)
		}
		groups = min(groups*values.distinct, rows)
	}
	return groups
}
