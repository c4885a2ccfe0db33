package optimize

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// explodedRows is how many elements an array is taken to have.
const explodedRows = 4

// rowsOf estimates what a node produces. Its joins must have been ordered.
func (o *optimizer) rowsOf(node plan.Node) float64 {
	rows, known := o.rows[node]
	if !known {
		rows = o.estimate(node)
		o.rows[node] = rows
	}
	return rows
}

// rowsBefore estimates the rows that a node computes its columns for.
func (o *optimizer) rowsBefore(node plan.Node) float64 {
	if inputs := node.Inputs(); len(inputs) == 1 {
		node = *inputs[0]
	}
	return o.rowsOf(node)
}

func (o *optimizer) estimate(node plan.Node) (rows float64) {
	switch n := node.(type) {
	case *plan.Scan:
		return n.Estimated
	case *plan.Join:
		return n.Estimated
	case *plan.Single:
		return 1
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.Shared:
		return o.rowsOf(n.Body)
	case *plan.SharedScan:
		return o.rowsOf(o.shared[n.ID].node.Source)
	case *plan.Filter:
		return o.rowsOf(n.Input) * o.shareOf(n.Condition)
	case *plan.Limit:
		return min(o.rowsOf(n.Input), float64(n.Count))
	case *plan.Explode:
		return min(explodedRows*o.rowsOf(n.Input), maxRows)
	case *plan.Aggregate:
		return o.groupsOf(expressionsOf(n.Keys), o.rowsOf(n.Input), nil)
	case *plan.GroupingSets:
		return o.groupsOfSets(n)
	}
	for _, input := range node.Inputs() {
		rows += o.rowsOf(*input)
	}
	return rows
}

func expressionsOf(outputs []plan.Computed) []*expr.Expr {
	all := make([]*expr.Expr, len(outputs))
	for i, output := range outputs {
		all[i] = output.Expr
	}
	return all
}

func (o *optimizer) groupsOfSets(n *plan.GroupingSets) (groups float64) {
	for _, set := range n.Sets {
		keys := make([]*expr.Expr, len(set))
		for i, key := range set {
			keys[i] = n.Keys[key].Expr
		}
		groups += o.groupsOf(keys, o.rowsOf(n.Input), nil)
	}
	return groups
}

// groupsOf estimates the distinct keys in some rows. The columns of one table have no more combinations than it has
// rows. kept gives, for some columns, the share of their values that is left.
func (o *optimizer) groupsOf(keys []*expr.Expr, rows float64, kept map[expr.ColumnID]float64) float64 {
	if len(keys) == 0 {
		return 1
	}
	var origins []*tableScan
	var counts []float64
	for _, key := range traced(keys) {
		values := o.spreadOf(key, rows)
		i := slices.Index(origins, values.origin)
		if i < 0 {
			i, origins, counts = len(origins), append(origins, values.origin), append(counts, 1)
		}
		distinct := values.likelyDistinct()
		if share, ok := kept[plainColumn(key)]; ok {
			distinct = max(1, distinct*share)
		}
		if counts[i] = min(counts[i]*distinct, maxRows); values.origin != nil {
			counts[i] = min(counts[i], max(1, values.origin.node.Estimated))
		}
	}
	combinations := 1.0
	for _, count := range counts {
		combinations = min(combinations*count, maxRows)
	}
	if len(counts) == 1 {
		return min(combinations, rows)
	}
	return min(max(1, -combinations*math.Expm1(-rows/combinations)), rows)
}
