package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// minRereadRows is the fewest rows of a table for which keeping pages is worth setting up.
	minRereadRows = 1 << 16
	// keptValueBytes is about what a decoded number takes, with its NULL flag.
	keptValueBytes = 5
)

// shareDecoding marks the columns that several scans of one table decode, so that they can do it once.
func (o *optimizer) shareDecoding() {
	type column struct{ table, field int }
	var scans []*plan.Scan
	reads := map[column]int{}
	each(o.query.Root, func(n *plan.Scan) {
		if o.scans[n.Files].files.Rows() >= minRereadRows && n.Limit == 0 && n.Order == nil {
			scans = append(scans, n)
			for _, field := range decodedFields(n) {
				reads[column{n.Table.Index, field}]++
			}
		}
	})
	sizes := map[column]float64{}
	for _, n := range scans {
		for _, field := range decodedFields(n) {
			if c, stored := (column{n.Table.Index, field}), n.Table.Fields[field]; reads[c] > 1 {
				n.Reread = append(n.Reread, stored.Name)
				sizes[c] = max(sizes[c], float64(o.scans[n.Files].files.Rows())*keptValueBytes*widthOf(stored.Type))
			}
		}
	}
	total := 0.0
	for _, size := range sizes {
		total += size
	}
	for _, n := range scans {
		n.RereadBytes = int64(total)
	}
}

// decodedFields returns the scalar fields that a pruned scan produces or tests.
func decodedFields(n *plan.Scan) []int {
	fields := n.Pruning.Columns()
	for _, column := range n.Read {
		if column.Field != plan.RowID && column.Type.IsScalar() {
			fields = append(fields, column.Field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
