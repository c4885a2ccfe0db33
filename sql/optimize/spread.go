package optimize

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

// spread is what can be told of a column's values before filters on other columns thin them out.
type spread struct {
	rows     float64 // Of the table that the column comes from.
	distinct float64 // An upper bound, at least 1.
	span     float64 // How many values fit between the bounds; zero if unknown.
	unique   bool    // The column is the primary key, or seems to number the rows.

	origin *tableScan // Nil unless the values come from one scan.
}

const (
	// codeLetters is how many values a column of single letters is taken to have.
	codeLetters = 4
	// rowsPerKeyPrefix is how many rows are taken to share the first column of a longer primary key, at least.
	rowsPerKeyPrefix = 4
)

// storedSpread describes a field in all rows of the planned files.
func (s *tableScan) storedSpread(field int) spread {
	rows := max(1, float64(s.files.Rows()))
	schema := s.table.Schema()
	all := spread{rows: rows, distinct: rows, origin: s}
	all.unique = len(schema.PrimaryKeys) > 0 && slices.Equal(schema.TrimmedKey(), []int{field})
	stats := s.statsOf(field)
	if low, high, known := boundsOf(stats); known && schema.Fields[field].Type.Class() == types.IntClass {
		all.span, all.distinct = high-low, min(high-low, rows)
		all.unique = all.unique || all.span == rows
	} else if stats.Min.Class == types.BytesClass && stats.Min == stats.Max {
		all.span, all.distinct = 1, 1
	} else if len(stats.Min.Str) == 1 && len(stats.Max.Str) == 1 {
		all.span, all.distinct = codeLetters, min(codeLetters, rows)
	}
	if key := schema.TrimmedKey(); len(key) > 1 && key[0] == field {
		all.distinct = max(1, min(all.distinct, rows/rowsPerKeyPrefix))
	}
	return all
}

// spreadOf describes a field in the rows that pass the scan's tests of that field.
func (s *tableScan) spreadOf(field int) spread {
	all, share := s.storedSpread(field), s.shareIn(field, s.node.Pruning.DomainOf(field))
	all.rows, all.distinct, all.span = max(1, all.rows*share), max(1, all.distinct*share), all.span*share
	return all
}

// likelyDistinct is a guess where distinct is a bound: strings that are no key mostly repeat.
func (s spread) likelyDistinct() float64 {
	if s.span == 0 && !s.unique {
		return max(min(s.distinct, fewValues), s.distinct*pointShare)
	}
	return s.distinct
}

// fewValues is how many values even a small table is taken to have in a column.
const fewValues = 10

// spreadOf describes an expression that is computed for some number of rows.
func (o *optimizer) spreadOf(e *expr.Expr, rows float64) spread {
	rows = max(1, rows)
	found := spread{rows: rows, distinct: rows}
	columns := e.Columns()
	if len(columns) == 1 && o.defined[columns[0]] != nil {
		found = o.definedSpread(o.defined[columns[0]])
	}
	if plainColumn(e) != 0 {
		return found
	}
	found.unique = false
	if most := mostValues(e, found.distinct); most < found.distinct {
		found.distinct, found.span = most, most
	}
	return found
}

// mostValues bounds the distinct values of an expression, given those of what it reads.
func mostValues(e *expr.Expr, input float64) float64 {
	const daysPerYear = 365
	switch {
	case e.Op == expr.LiteralOp:
		return 1
	case e.Type.Kind == types.Boolean:
		return 2
	case e.Op == expr.CaseOp:
		most := mostValues(e.Args[len(e.Args)-1], input)
		for i := 1; i < len(e.Args); i += 2 {
			most += mostValues(e.Args[i], input)
		}
		return most
	case e.Op != expr.CallOp:
		return input
	}
	switch e.Name {
	case "year":
		return min(1+input/daysPerYear, 100)
	case "quarter", "month", "dayofweek":
		return 12
	case "day", "hour":
		return 31
	}
	return input
}

func (o *optimizer) definedSpread(d *definition) spread {
	if d.spread != nil {
		return *d.spread
	}
	var all spread
	switch {
	case d.stored.tableScan != nil:
		all = d.stored.spreadOf(d.stored.field)
	case d.call != nil:
		all.rows = max(1, o.rowsOf(d.node))
		all.distinct = all.rows
	default:
		rows := o.rowsBefore(d.node)
		all = o.spreadOf(d.values[0], rows)
		for _, e := range d.values[1:] {
			all = all.union(o.spreadOf(e, rows))
		}
	}
	d.spread = &all
	return all
}

// union takes two columns to share their values, unless they are constants.
func (s spread) union(t spread) spread {
	both := spread{rows: s.rows + t.rows, distinct: max(s.distinct, t.distinct)}
	if min(s.distinct, t.distinct) == 1 {
		both.distinct++
	}
	if s.span > 0 && t.span > 0 {
		both.span = max(s.span, t.span, both.distinct)
	}
	return both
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

// focused returns the distinct values to reckon with for a key that is left in some rows, and whose partners in a join
// span fewer values. A calendar covers centuries, but the days that a query picks tend to be those with events.
func (s spread) focused(distinct, rows, narrowest float64) float64 {
	if narrowest == 0 || s.span < 2*narrowest || s.distinct < s.rows || rows >= distinct {
		return distinct
	}
	return min(distinct, max(narrowest, rows/math.Cbrt(rows/distinct)))
}
