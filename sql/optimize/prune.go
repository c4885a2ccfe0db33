package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/plan"
)

// pruner drops the columns that nothing reads. Two branches of a plan share no column, so on the way down one set
// can hold what all the nodes above need.
type pruner struct {
	*optimizer
	files  []*scan.Plan
	needed columnSet
}

func (o *optimizer) pruneColumns(files []*scan.Plan) {
	p := &pruner{optimizer: o, files: files}
	for _, column := range o.query.Output {
		p.needed.add(column.ID)
	}
	o.query.Root = p.prune(o.query.Root)
}

func (p *pruner) prune(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		p.pruneScan(n)
		return n
	case *plan.Project:
		n.Outputs = slices.DeleteFunc(n.Outputs, func(c plan.Computed) bool { return !p.needed.has(c.ID) })
	case *plan.Aggregate:
		n.Calls = slices.DeleteFunc(n.Calls, func(c plan.AggregateCall) bool { return !p.needed.has(c.ID) })
		if len(n.Keys)+len(n.Calls) == 0 {
			return &plan.Single{}
		}
	case *plan.Join:
		n.Output = []plan.Column{}
		eachProduced(n, func(c *plan.Column) {
			if p.needed.has(c.ID) {
				n.Output = append(n.Output, *c)
			}
		})
	case *plan.Sort:
		if n.Top > 0 && n.Top <= p.settings.TopKFetchLimit {
			return p.pruneTopK(n)
		}
	}
	p.needed.addInputsOf(node)
	for _, input := range node.Inputs() {
		*input = p.prune(*input)
	}
	if project, ok := node.(*plan.Project); ok && changesNothing(project) {
		return project.Input
	}
	return node
}

func (p *pruner) pruneScan(n *plan.Scan) {
	var filtered columnSet
	filtered.addInputsOf(n)
	var produced, hidden []plan.ScanColumn
	for _, column := range n.Read {
		if p.needed.has(column.ID) {
			produced = append(produced, column)
		} else if filtered.has(column.ID) {
			hidden = append(hidden, column)
		}
	}
	n.Read, n.Hidden = slices.Concat(produced, hidden), len(hidden)
}

func changesNothing(project *plan.Project) bool {
	return !slices.ContainsFunc(project.Outputs, computes) && len(project.Outputs) == len(project.Input.Columns())
}
