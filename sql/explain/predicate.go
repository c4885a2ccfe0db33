package explain

import (
	"fmt"
	"math"
	"strings"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

// maxShown bounds the values or intervals that are listed for a column.
const maxShown = 20

// predicateText writes what a scan was really given, with functions unwrapped and tests of one column merged.
// nested asks for text that can be an operand of AND or OR.
func predicateText(p predicate.Predicate, fields []types.Field, nested bool) string {
	switch {
	case p.IsFalse():
		return "FALSE"
	case p.Op == predicate.InOp:
		return joined(column(fields[p.Column]).alternatives(p.Domain), " OR ", nested)
	}
	parts := texts(p.Children, func(child predicate.Predicate) string { return predicateText(child, fields, true) })
	if p.Op == predicate.OrOp {
		return joined(parts, " OR ", nested)
	}
	return joined(parts, " AND ", nested)
}

func joined(parts []string, operator string, nested bool) string {
	if nested && len(parts) > 1 {
		return "(" + strings.Join(parts, operator) + ")"
	}
	return strings.Join(parts, operator)
}

// column writes domains of a field.
type column types.Field

// alternatives returns conditions whose OR is the domain.
func (c column) alternatives(d predicate.Domain) (parts []string) {
	if d.Null {
		parts = []string{c.Name + " IS NULL"}
	}
	if missing, ok := d.Others().Points(len(d.Edges)); ok {
		return append(parts, c.among(missing, " <> ", " NOT IN "))
	}
	var points []types.Value
	var ranges []string
	for start, end := range d.Intervals() {
		interval := predicate.Domain{Edges: []types.Value{start, end}}
		if start.IsNull() || end.IsNull() {
			ranges = append(ranges, c.between(start, end))
		} else if values, ok := interval.Points(maxShown / 4); ok {
			points = append(points, values...)
		} else {
			ranges = append(ranges, c.between(start, end))
		}
	}
	if len(points) > 0 {
		parts = append(parts, c.among(points, " = ", " IN "))
	}
	return append(parts, shortened(ranges, func(text string) string { return text })...)
}

func (c column) among(values []types.Value, one, several string) string {
	switch len(values) {
	case 0:
		return c.Name + " IS NOT NULL"
	case 1:
		return c.Name + one + c.literal(values[0])
	}
	return c.Name + several + "(" + strings.Join(shortened(values, c.literal), ", ") + ")"
}

func shortened[T any](items []T, text func(T) string) []string {
	if len(items) <= maxShown {
		return texts(items, text)
	}
	return append(texts(items[:maxShown], text), fmt.Sprintf("... %d more", len(items)-maxShown))
}

func (c column) between(start, end types.Value) string {
	var bounds []string
	if !start.IsNull() {
		bounds = append(bounds, c.bound(start, " >= ", " > "))
	}
	if !end.IsNull() {
		bounds = append(bounds, c.bound(end, " < ", " <= "))
	}
	return strings.Join(bounds, " AND ")
}

// bound compares with an edge, or with the value just before it if that is the rounder of the two.
func (c column) bound(edge types.Value, atEdge, beforeEdge string) string {
	before := edge
	switch edge.Class {
	case types.IntClass:
		before.Int = edge.Int.Sub(types.Wide(1))
	case types.FloatClass:
		if before = types.FloatValue(math.Nextafter(edge.Float(), math.Inf(-1))); math.IsNaN(edge.Float()) {
			before = edge
		}
	default:
		before.Str = strings.TrimSuffix(edge.Str, "\x00")
	}
	digits := func(v types.Value) int { return len(strings.TrimRight(c.literal(v), "0.:'Z ")) }
	if c.Type.Kind != types.Date && digits(before) < digits(edge) {
		return c.Name + beforeEdge + c.literal(before)
	}
	return c.Name + atEdge + c.literal(edge)
}

// literal shows all digits of a bound, which may lie between the values that the column can hold.
func (c column) literal(v types.Value) string {
	t := c.Type
	switch {
	case t.IsFloat():
		t.Kind = types.Double
	case t.IsTimestamp() || t.Kind == types.Time:
		if moment := types.MomentOf(v.Int, t); moment.Truncate(t.Precision) != moment {
			t.Precision = t.TickDigits()
		}
	case t.Kind == types.Boolean && v != types.BoolValue(v.Int64() == 1):
		t.Kind = types.TinyInt
	}
	return expr.Literal(v, t).String()
}
