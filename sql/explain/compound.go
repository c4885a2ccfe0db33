package explain

import (
	"fmt"
	"strconv"

	"github.com/tarnlake/tarn/sql/plan"
)

func (p *printer) describeCompound(b *block, node plan.Node) {
	switch n := node.(type) {
	case *plan.Values:
		b.title = "VALUES"
		b.add("columns", list(n.Output, p.column))
		b.add("rows", strconv.Itoa(len(n.Rows)))
	case *plan.Union:
		b.title = "UNION"
		b.add("output", list(n.Output, p.column))
	case *plan.Shared:
		b.title = "CTE"
		b.add("computed once", n.Name)
	case *plan.SharedScan:
		b.title = "CTE SCAN"
		b.add("from", n.Name)
		b.add("columns", list(n.Columns(), p.column))
	case *plan.GroupingSets:
		b.title = "GROUPING SETS"
		b.add("output", list(n.Calls, p.call))
		b.add("sets", list(n.Sets, func(set []int) string {
			return "(" + list(set, func(key int) string { return p.expr(n.Keys[key].Expr) }) + ")"
		}))
	case *plan.Explode:
		b.title = "EXPLODE"
		if n.Outer {
			b.title += " OUTER"
		}
		b.add("value", p.expr(n.Value))
		b.add("output", list(n.Elements, p.column))
	case *plan.Window:
		p.describeWindow(b, n)
	}
}

func (p *printer) describeWindow(b *block, n *plan.Window) {
	b.title = "ANALYTIC"
	for _, call := range n.Calls {
		b.add("function", call.Spell(p.expr)+" "+p.frame(call.Frame))
	}
	b.add("partition by", list(n.Partition, p.column))
	b.add("order by", list(n.Order, p.sortKey))
	if n.Top > 0 {
		b.add("partition limit", fmt.Sprintf("%s <= %d", n.Calls[n.TopCall].Function, n.Top))
	}
}

func (p *printer) frame(frame plan.Frame) string {
	unit := "ROWS"
	if frame.Range {
		unit = "RANGE"
	}
	return unit + " BETWEEN " + p.bound(frame.Start) + " AND " + p.bound(frame.End)
}

func (p *printer) bound(bound plan.Bound) string {
	switch {
	case bound.Edge != nil:
		return p.expr(bound.Edge)
	case bound.Kind == plan.Preceding:
		return fmt.Sprint(bound.Rows, " PRECEDING")
	case bound.Kind == plan.Following:
		return fmt.Sprint(bound.Rows, " FOLLOWING")
	case bound.Kind == plan.UnboundedPreceding:
		return "UNBOUNDED PRECEDING"
	case bound.Kind == plan.UnboundedFollowing:
		return "UNBOUNDED FOLLOWING"
	}
	return "CURRENT ROW"
}
