package optimize

import (
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// definition says where a column's values come from, and remembers what has been worked out about them.
type definition struct {
	node   plan.Node
	stored scanField           // For a column of a scan.
	values []*expr.Expr        // For a computed column; a union has one for each branch.
	call   *plan.AggregateCall // For the result of an aggregate or window function.

	spread    *spread
	magnitude float64 // Zero until it is known.
}

// defineColumns forgets what was known of the columns.
func (o *optimizer) defineColumns() {
	o.defined = map[expr.ColumnID]*definition{}
	each(o.query.Root, o.define)
}

func (o *optimizer) define(node plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		for field := range n.Read {
			o.defined[n.Read[field].ID] = &definition{node: n, stored: scanField{o.scans[n.Files], field}}
		}
	case *plan.Project:
		o.defineAll(n, n.Outputs, nil)
	case *plan.Aggregate:
		o.defineAll(n, n.Keys, n.Calls)
	case *plan.GroupingSets:
		o.defineAll(n, n.Keys, n.Calls)
	case *plan.Window:
		for _, call := range n.Calls {
			o.defined[call.ID] = &definition{node: n, call: &call.AggregateCall}
		}
	case *plan.SharedScan:
		o.defineAll(n, renamings(n), nil)
	case *plan.Union:
		for i, column := range n.Output {
			d := &definition{node: n}
			for _, branch := range n.Branches {
				d.values = append(d.values, branch.Take[i].Ref())
			}
			o.defined[column.ID] = d
		}
	}
}

func (o *optimizer) defineAll(node plan.Node, outputs []plan.Computed, calls []plan.AggregateCall) {
	for _, output := range outputs {
		if computes(output) {
			o.defined[output.ID] = &definition{node: node, values: []*expr.Expr{output.Expr}}
		}
	}
	for _, call := range calls {
		o.defined[call.ID] = &definition{node: node, call: &call}
	}
}

// renamings returns a reader's columns in terms of the shared result's.
func renamings(n *plan.SharedScan) []plan.Computed {
	outputs := make([]plan.Computed, len(n.Read))
	for i, column := range n.Read {
		outputs[i] = plan.Computed{Column: column.Column, Expr: column.From.Ref()}
	}
	return outputs
}

// takenFrom returns a union's columns in terms of those of one branch.
func takenFrom(n *plan.Union, branch plan.Branch) []plan.Computed {
	outputs := make([]plan.Computed, len(n.Output))
	for i, column := range n.Output {
		outputs[i] = plan.Computed{Column: column, Expr: branch.Take[i].Ref()}
	}
	return outputs
}
