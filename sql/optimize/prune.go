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
	read   map[int]bool // The shared results that have a reader left.
}

func (o *optimizer) pruneColumns(files []*scan.Plan) {
	p := &pruner{optimizer: o, files: files, read: map[int]bool{}}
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
	case *plan.Shared:
		return p.pruneShared(n)
	case *plan.Sort:
		if n.Top > 0 && n.Top <= p.settings.TopKFetchLimit {
			return p.pruneTopK(n)
		}
	}
	if simpler := p.dropOutputs(node); simpler != nil {
		return p.prune(simpler)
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

// dropOutputs returns a node to stand in for one that has nothing left to do, or nil.
func (p *pruner) dropOutputs(node plan.Node) plan.Node {
	unusedCall := func(c plan.AggregateCall) bool { return !p.needed.has(c.ID) }
	switch n := node.(type) {
	case *plan.Project:
		n.Outputs = slices.DeleteFunc(n.Outputs, func(c plan.Computed) bool { return !p.needed.has(c.ID) })
	case *plan.Aggregate:
		if n.Calls = slices.DeleteFunc(n.Calls, unusedCall); len(n.Keys)+len(n.Calls) == 0 {
			return &plan.Single{}
		}
	case *plan.GroupingSets:
		n.Calls = slices.DeleteFunc(n.Calls, unusedCall)
	case *plan.Window:
		if n.Calls = slices.DeleteFunc(n.Calls, func(c plan.WindowCall) bool { return unusedCall(c.AggregateCall) }); len(n.Calls) == 0 {
			return n.Input
		}
	case *plan.Explode:
		if !p.needed.has(n.Position.ID) {
			n.Position = plan.Column{}
		}
	case *plan.Join:
		n.Output = []plan.Column{}
		eachProduced(n, func(c *plan.Column) {
			if p.needed.has(c.ID) {
				n.Output = append(n.Output, *c)
			}
		})
	case *plan.Union:
		for i := range n.Branches {
			n.Branches[i].Take = neededOf(p, n.Branches[i].Take, n.Output)
		}
		n.Output = neededOf(p, n.Output, n.Output)
	case *plan.Values:
		for i := range n.Rows {
			n.Rows[i] = neededOf(p, n.Rows[i], n.Output)
		}
		n.Output = neededOf(p, n.Output, n.Output)
	case *plan.SharedScan:
		n.Read = neededOf(p, n.Read, n.Columns())
		p.needed.addSourcesOf(renamings(n))
		p.read[n.ID] = true
	}
	return nil
}

// neededOf returns the items that stand where columns has one that is needed.
func neededOf[T any](p *pruner, items []T, columns []plan.Column) (kept []T) {
	for i, item := range items {
		if p.needed.has(columns[i].ID) {
			kept = append(kept, item)
		}
	}
	return kept
}

// pruneShared leaves in a shared result just the columns that its readers want.
func (p *pruner) pruneShared(n *plan.Shared) plan.Node {
	if n.Body = p.prune(n.Body); !p.read[n.ID] {
		return n.Body
	}
	n.Source = p.prune(extended(n.Source))
	return n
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
