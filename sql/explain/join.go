package explain

import (
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/sql/plan"
)

var (
	joinKinds = [...]string{
		plan.Inner: "INNER", plan.LeftOuter: "LEFT OUTER", plan.RightOuter: "RIGHT OUTER", plan.FullOuter: "FULL OUTER",
		plan.LeftSemi: "LEFT SEMI", plan.RightSemi: "RIGHT SEMI", plan.LeftAnti: "LEFT ANTI", plan.RightAnti: "RIGHT ANTI",
		plan.NullAwareAnti: "NULL AWARE LEFT ANTI", plan.LeftMark: "LEFT MARK", plan.LeftSingle: "LEFT SINGLE",
	}

	strategies = [...]string{
		plan.Colocate: "COLOCATE", plan.BucketShuffle: "BUCKET_SHUFFLE", plan.Broadcast: "BROADCAST", plan.Shuffle: "PARTITIONED",
	}

	filterKinds = [...]string{"in", "bloom", "min_max", "in_or_bloom"} // By bit.
)

func (p *printer) describeJoin(b *block, n *plan.Join) {
	if b.title = "HASH JOIN"; len(n.Keys) == 0 && n.In == nil {
		b.title = "NESTED LOOP JOIN"
	}
	kind := joinKinds[n.Kind]
	if n.Kind == plan.Inner && len(n.Keys) == 0 && n.Condition == nil {
		kind = "CROSS"
	}
	b.add("join op", kind+" JOIN("+strategies[n.Strategy]+")")
	b.details = append(b.details, n.Reasons...)
	for _, key := range n.Keys {
		operator := " = "
		if key.NullSafe {
			operator = " <=> "
		}
		b.add("equal join conjunct", p.expr(key.Left)+operator+p.expr(key.Right))
	}
	if n.In != nil {
		b.add("in", p.expr(n.In.Left)+" = "+p.expr(n.In.Right))
	}
	if n.Kind == plan.LeftMark {
		b.add("mark", p.column(n.Mark))
	}
	b.add("other join predicates", p.expr(n.Condition))
	b.add("runtime filters", list(n.Filters, func(filter plan.RuntimeFilter) string {
		if filter.Bounded != 0 {
			return filterName(filter) + " <- bounds of " + p.names[filter.Bounded]
		}
		return filterName(filter) + " <- " + n.Keys[filter.Key].Right.String()
	}))
	b.add("cardinality", estimate(n.Estimated))
}

func filterName(filter plan.RuntimeFilter) string {
	var kinds []string
	for bit, name := range filterKinds {
		if filter.Kind&(1<<bit) != 0 {
			kinds = append(kinds, name)
		}
	}
	return fmt.Sprintf("RF%03d[%s]", filter.Slot-1, strings.Join(kinds, ","))
}
