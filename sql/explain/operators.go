package explain

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

func (p *printer) describe(node plan.Node) *block {
	b := &block{}
	switch n := node.(type) {
	case *plan.Scan:
		p.describeScan(b, n)
	case *plan.Join:
		p.describeJoin(b, n)
	case *plan.Sort:
		p.describeSort(b, n)
	case *plan.Aggregate:
		p.describeAggregate(b, n)
	case *plan.Single:
		b.title = "ONE ROW"
	case *plan.Filter:
		b.title = "SELECT"
		b.add("predicates", p.expr(n.Condition))
	case *plan.Project:
		b.title = "PROJECT"
		b.add("output", list(n.Outputs, p.computed))
	case *plan.Limit:
		b.title = "LIMIT"
		b.add("limit", strconv.FormatInt(n.Count, 10))
		b.add("offset", positive(n.Offset))
	case *plan.Fetch:
		b.title = "MATERIALIZE"
		b.add("table", tableName(p.scans[n.Files]))
		b.add("fetch", list(n.Read, columnName))
	default:
		p.describeCompound(b, node)
	}
	return b
}

// positive returns nothing for a number that is not set.
func positive(n int64) string {
	if n <= 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func estimate(rows float64) string { return fmt.Sprintf("%.12g", math.Round(rows)) }

func (p *printer) computed(c plan.Computed) string {
	return p.named(p.expr(c.Expr), c.Expr.String(), c.Column)
}

// named adds a column's name to its text, unless that is only its definition again.
func (p *printer) named(text, definition string, column plan.Column) string {
	name := cmp.Or(p.names[column.ID], column.Name)
	if name == definition || name == text {
		return text
	}
	return text + " AS " + name
}

func (p *printer) column(c plan.Column) string { return p.expr(c.Ref()) }

func (p *printer) call(call plan.AggregateCall) string {
	return p.named(call.Spell(p.expr), call.Spell((*expr.Expr).String), call.Column)
}

func (p *printer) sortKey(key plan.SortKey) string {
	return p.column(key.Column) + direction(key.Descending, key.NullsFirst)
}

func (p *printer) describeAggregate(b *block, n *plan.Aggregate) {
	b.title = "AGGREGATE"
	b.add("output", list(n.Calls, p.call))
	b.add("group by", list(n.Keys, p.computed))
	b.add("in key order", list(n.Keys[:n.Clustered], p.computed))
	if n.Buckets > 0 {
		b.add("by bucket", count(int64(n.Buckets), "bucket"))
	}
	b.add("limit", positive(n.Limit))
	if n.FromMetadata {
		b.add("pushdown agg", "from metadata where it is exact")
	}
	if len(n.Keys) > 0 {
		b.add("cardinality", estimate(n.Estimated))
	}
}

func (p *printer) describeSort(b *block, n *plan.Sort) {
	if b.title = "SORT"; n.Top > 0 {
		b.title = "TOP-N"
	}
	b.add("order by", list(n.Keys, p.sortKey))
	b.add("limit", positive(n.Top))
	if n.Slot != 0 {
		b.details = append(b.details, "TOPN OPT")
	}
}

func direction(descending, nullsFirst bool) string {
	switch {
	case descending && nullsFirst:
		return " DESC NULLS FIRST"
	case descending:
		return " DESC"
	case nullsFirst:
		return " ASC"
	}
	return " ASC NULLS LAST"
}
