package optimize

import (
	"math"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// spread is what can be told of a column's values before filters on other columns thin them out.
type spread struct {
	rows     float64 // Of the table that the column comes from.
	distinct float64 // An upper bound, at least 1.
	span     float64 // How many values fit between the bounds; zero if unknown.
	unique   bool    // The column is the primary key.

	magnitude float64 // No value is further from zero; zero if unknown.
}

// storedSpread describes a field in all rows of the planned files.
func (s *tableScan) storedSpread(field int) spread {
	rows := max(1, float64(s.files.Rows()))
	schema := s.table.Schema()
	all := spread{rows: rows, distinct: rows}
	all.unique = len(schema.PrimaryKeys) > 0 && slices.Equal(schema.TrimmedKey(), []int{field})
	if schema.Fields[field].Type.Class() == types.IntClass {
		if low, high, known := boundsOf(s.statsOf(field)); known {
			all.span, all.distinct, all.magnitude = high-low, min(high-low, rows), max(-low, high)
		}
	}
	return all
}

// spreadOf describes a field in the rows that pass the scan's tests of that field.
func (s *tableScan) spreadOf(field int) spread {
	all, share := s.storedSpread(field), s.shareIn(field, s.node.Pruning.DomainOf(field))
	all.rows, all.distinct, all.span = max(1, all.rows*share), max(1, all.distinct*share), all.span*share
	return all
}

// spreadOf describes an expression that is computed for some number of rows.
func (o *optimizer) spreadOf(e *expr.Expr, rows float64) spread {
	if o.spreads == nil {
		o.indexSpreads()
	}
	columns := e.Columns()
	if len(columns) != 1 || o.spreads[columns[0]] == nil {
		return spread{rows: max(1, rows), distinct: max(1, rows)}
	}
	found := o.spreads[columns[0]]()
	if plainColumn(e) == 0 {
		found.unique, found.magnitude = false, 0
	}
	return found
}

// indexSpreads notes how to work out each column that comes from a single stored one.
func (o *optimizer) indexSpreads() {
	o.spreads = map[expr.ColumnID]func() spread{}
	for _, s := range o.scans {
		for field := range s.node.Read {
			o.spreads[s.node.Read[field].ID] = sync.OnceValue(func() spread { return s.spreadOf(field) })
		}
	}
	define := func(input plan.Node, outputs []plan.Computed) {
		for _, output := range outputs {
			if computes(output) {
				o.spreads[output.ID] = sync.OnceValue(func() spread { return o.spreadOf(output.Expr, o.rowsOf(input)) })
			}
		}
	}
	each(o.query.Root, func(n *plan.Project) { define(n.Input, n.Outputs) })
	each(o.query.Root, func(n *plan.Aggregate) { define(n.Input, n.Keys) })
}

// distinctWhenJoined returns the distinct values of columns that a join equates.
//
// Bounds say little about sparse keys, and nothing about strings. But a column that may be unique is probably the key
// that the others refer to, so they hold no more values than it has within their bounds.
func distinctWhenJoined(columns []spread) []float64 {
	bounded := !slices.ContainsFunc(columns, func(c spread) bool { return c.span == 0 })
	width := func(c spread) float64 {
		if !bounded {
			return 1
		}
		return c.span
	}
	density := math.Inf(1)
	for _, c := range columns {
		if c.unique || c.distinct >= c.rows {
			density = min(density, c.distinct/width(c))
		}
	}
	counts := make([]float64, len(columns))
	for i, c := range columns {
		if counts[i] = c.distinct; !c.unique {
			counts[i] = max(1, min(c.distinct, density*width(c)))
		}
	}
	return counts
}
