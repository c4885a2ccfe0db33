package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

func (p *printer) describeScan(b *block, n *plan.Scan) {
	report := p.files[n.Files].Report()
	b.title = "PAIMON SCAN"
	b.add("table", tableName(n))
	b.add("snapshot", positive(report.Snapshot))
	b.add("read mode", list(report.Modes, func(m scan.ModeCount) string {
		return fmt.Sprintf("%s (%s)", m.Mode, count(int64(m.Buckets), "bucket"))
	}))
	b.add("columns", list(n.Columns(), func(c plan.Column) string { return c.Name }))
	b.add("members", strings.Join(memberNames(n), ", "))
	if !n.Pruning.IsTrue() {
		b.add("pushed predicates", predicateText(n.Pruning, n.Table.Fields, false))
	}
	b.add("partition predicates", conjunction(n.PartitionFilters))
	b.add("predicates", conjunction(n.Filters))
	p.describeLive(b, n)
	b.add("limit", positive(n.Limit))
	b.add("decoded once", strings.Join(n.Reread, ", "))
	b.add("planned", fmt.Sprintf("manifests=%d/%d, files=%d/%d, rows=%d",
		report.ManifestsRead, report.Manifests, report.FilesPlanned, report.FilesTotal, report.RowsPlanned))
	b.add("cardinality", estimate(n.Estimated))
	if p.profile == nil {
		return
	}
	b.add("read", fmt.Sprintf("files=%d, buckets=%d, rows decoded=%d", report.FilesRead, report.BucketsRead, report.RowsDecoded))
	for _, removal := range report.Removed {
		b.add("removed by "+removal.Rung, fmt.Sprintf("files=%d, rows=%d", removal.Files, removal.Rows))
	}
}

func (p *printer) describeLive(b *block, n *plan.Scan) {
	var filters []string
	for _, live := range n.Live {
		if filter, ok := p.filters[live.Slot]; ok {
			filters = append(filters, filterName(filter)+" -> "+n.Table.Fields[live.Field].Name)
		} else {
			b.add("TOPN OPT", strconv.Itoa(p.numbers[p.sorts[live.Slot]]))
		}
	}
	if order := n.Order; order != nil {
		b.add("SORT INFO", list(order.Fields, func(field int) string {
			return n.Table.Fields[field].Name + direction(order.Descending, order.NullsFirst)
		}))
		b.add("SORT LIMIT", positive(order.Rows))
	}
	b.add("runtime filters", strings.Join(filters, ", "))
}

// memberNames spells what is read of the nested columns that are not read whole.
func memberNames(n *plan.Scan) (names []string) {
	for field, paths := range n.Members {
		column := n.Table.Fields[field]
		if len(paths) == 0 {
			names = append(names, "none of "+column.Name)
		}
		for _, path := range paths {
			name, member := column.Name, column
			for _, position := range path {
				member = member.Type.Fields[position]
				name += "." + member.Name
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func tableName(n *plan.Scan) string {
	if strings.HasSuffix(n.Table.Name, "."+n.Alias) {
		return n.Table.Name
	}
	return n.Table.Name + " AS " + n.Alias
}

func columnName(c plan.ScanColumn) string { return c.Name }

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func conjunction(conditions []*expr.Expr) string {
	if len(conditions) == 0 {
		return ""
	}
	return expr.And(conditions...).String()
}
