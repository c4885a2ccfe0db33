package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/plan"
)

// pruneTopK prunes a TopK, and leaves all that it can to be computed and read for the winners alone.
func (p *pruner) pruneTopK(sort *plan.Sort) plan.Node {
	postponed := p.postpone(sort)
	var node plan.Node = sort
	late := lateColumns{pruner: p, top: sort.Top}
	late.used.addInputsOf(sort)
	for _, fetch := range late.find(sort.Input) {
		fetch.Input, node = node, fetch
	}
	p.needed.addInputsOf(sort)
	sort.Input = p.prune(sort.Input)
	if postponed == nil {
		return node
	}
	postponed.Input = node
	return postponed
}

// postpone takes what is not a sort key out of the projection under a sort, and returns a projection to go above it,
// or nil if nothing is computed there.
func (p *pruner) postpone(sort *plan.Sort) *plan.Project {
	below, ok := sort.Input.(*plan.Project)
	if !ok {
		return nil
	}
	var keys, passed, inputs columnSet
	keys.addInputsOf(sort)
	above := &plan.Project{}
	var kept []plan.Computed
	for _, output := range below.Outputs {
		if keys.has(output.ID) || !computes(output) {
			kept = append(kept, output)
			passed.add(output.ID)
			output.Expr = output.Ref()
		} else if p.needed.has(output.ID) {
			inputs.add(output.Expr.Columns()...)
		}
		if p.needed.has(output.ID) {
			above.Outputs = append(above.Outputs, output)
		}
	}
	if !slices.ContainsFunc(above.Outputs, computes) {
		return nil
	}
	eachProduced(below.Input, func(c *plan.Column) {
		if inputs.has(c.ID) && !passed.has(c.ID) {
			kept = append(kept, passing(*c))
		}
	})
	below.Outputs = kept
	p.needed.addInputsOf(above)
	return above
}

// lateColumns finds the stored columns that are needed above a TopK and merely passed along below it.
type lateColumns struct {
	*pruner
	top  int64
	used columnSet // By the TopK, or on the way down from it.
}

// find returns a Fetch for each scan with such columns. It has them replaced by a row id, up to node.
func (l *lateColumns) find(node plan.Node) []*plan.Fetch {
	switch n := node.(type) {
	case *plan.Scan:
		l.used.addInputsOf(n)
		return l.fetchFrom(n)
	case *plan.Filter:
		l.used.addInputsOf(n)
		return l.find(n.Input)
	case *plan.Join:
		l.used.addInputsOf(n)
		return append(l.find(n.Left), l.find(n.Right)...)
	case *plan.Project:
		for _, output := range n.Outputs {
			if computes(output) && (l.needed.has(output.ID) || l.used.has(output.ID)) {
				l.used.add(output.Expr.Columns()...)
			}
		}
		fetches := l.find(n.Input)
		for _, fetch := range fetches {
			n.Outputs = append(n.Outputs, passing(fetch.Locator))
		}
		return fetches
	}
	return nil
}

func (l *lateColumns) fetchFrom(scan *plan.Scan) []*plan.Fetch {
	if scan.Estimated <= float64(l.top) || !l.files[scan.Files].CanFetch() {
		return nil
	}
	fetch := &plan.Fetch{Files: scan.Files}
	for _, column := range scan.Read {
		if l.needed.has(column.ID) && !l.used.has(column.ID) {
			fetch.Read = append(fetch.Read, column)
			l.needed.remove(column.ID)
		}
	}
	if len(fetch.Read) == 0 {
		return nil
	}
	fetch.Locator = l.newColumn("row_id", types.Of(types.BigInt))
	scan.Read = append(scan.Read, plan.ScanColumn{Column: fetch.Locator, Field: plan.RowID})
	l.needed.add(fetch.Locator.ID)
	return []*plan.Fetch{fetch}
}
