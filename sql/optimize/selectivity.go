package optimize

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

// The shares of rows that are taken to pass a test about which the manifests say nothing.
const (
	pointShare = 0.1
	rangeShare = 1.0 / 3
	otherShare = 0.5
)

// estimate returns how many rows the planned scan will produce.
func (s *tableScan) estimate() float64 {
	rows := float64(s.files.Rows())
	if rows == 0 {
		return 0
	}
	return max(1, rows*s.shareOf(s.node.Pruning)*guessShare(expr.And(s.node.Filters...)))
}

func (s *tableScan) shareOf(p predicate.Predicate) float64 {
	if p.Op == predicate.InOp {
		return s.shareIn(p.Column, p.Domain)
	}
	return combineShares(p.Children, p.Op == predicate.OrOp, s.shareOf)
}

// combineShares takes the parts of an AND or an OR to be independent.
func combineShares[T any](parts []T, isOr bool, shareOf func(T) float64) float64 {
	share := 1.0
	if isOr {
		share = 0
	}
	for _, part := range parts {
		if next := shareOf(part); isOr {
			share += next - share*next
		} else {
			share *= next
		}
	}
	return share
}

// shareIn returns the share of the planned files' rows whose field is in domain, if values are spread evenly.
func (s *tableScan) shareIn(field int, domain predicate.Domain) float64 {
	if domain.IsEverything() || s.partitionColumns.has(s.node.Read[field].ID) {
		return 1
	}
	stats := s.statsOf(field)
	switch domain.Test(stats) {
	case predicate.None:
		return 0
	case predicate.All:
		return 1
	}
	share := s.shareOfValues(field, domain)
	if domain.Null && !stats.NoNulls {
		share += pointShare
	}
	return min(share, 1)
}

func (s *tableScan) shareOfValues(field int, domain predicate.Domain) float64 {
	all := s.storedSpread(field)
	each := 1 / all.distinct
	if all.span == 0 && !all.unique {
		each = max(each, pointShare)
	}
	if points, ok := domain.Points(len(domain.Edges)); ok {
		return float64(len(points)) * each
	}
	if missing, ok := domain.Others().Points(len(domain.Edges)); ok {
		return max(1-float64(len(missing))*each, pointShare)
	}
	low, high, known := boundsOf(s.statsOf(field))
	if !known && isPrefix(domain) {
		return pointShare
	} else if !known {
		return rangeShare
	}
	covered := 0.0
	for start, end := range domain.Intervals() {
		covered += max(0, min(position(end, high), high)-max(position(start, low), low))
	}
	return max(covered/(high-low), 1/all.distinct)
}

// isPrefix reports whether a domain is the strings that start alike.
func isPrefix(domain predicate.Domain) bool {
	if domain.Lowest || len(domain.Edges) != 2 {
		return false
	}
	return slices.Equal(domain.Edges, predicate.Prefix(domain.Edges[0].Str).Edges)
}

// boundsOf returns the interval of the number line that a column's values lie in.
func boundsOf(stats predicate.Stats) (low, high float64, known bool) {
	if stats.Min.IsNull() || stats.Max.IsNull() || stats.Min.Class == types.BytesClass {
		return 0, 0, false
	}
	low, high = position(stats.Min, 0), position(stats.Max, 0)
	if stats.Max.Class == types.IntClass {
		high++
	}
	const widest = 1e300
	return low, high, low < high && high-low < widest
}

// position places a number on the number line. NULL and NaN stand for no bound.
func position(v types.Value, unbounded float64) float64 {
	switch {
	case v.Class == types.IntClass:
		return types.DecimalToFloat(v.Int, 0)
	case v.IsNull() || math.IsNaN(v.Float()):
		return unbounded
	}
	return v.Float()
}

// shareOf judges a condition by the spread of the columns that it compares with constants, and else by its shape.
func (o *optimizer) shareOf(e *expr.Expr) float64 {
	switch {
	case e.Op == expr.AndOp, e.Op == expr.OrOp:
		return combineShares(e.Args, e.Op == expr.OrOp, o.shareOf)
	case e.Op == expr.InOp, e.Op == expr.CallOp && e.Name == "=" && e.Args[1].Op == expr.LiteralOp:
		if values := o.spreadOf(e.Args[0], 1); values.span > 0 {
			return min(1, float64(len(e.Args)-1)/values.distinct)
		}
	}
	return guessShare(e)
}

// guessShare judges a condition by its shape alone.
func guessShare(e *expr.Expr) float64 {
	switch {
	case e.Op == expr.AndOp, e.Op == expr.OrOp:
		return combineShares(e.Args, e.Op == expr.OrOp, guessShare)
	case e.Op == expr.LiteralOp:
		return float64(e.Value.Int64())
	case e.Op == expr.InOp:
		return min(float64(len(e.Args)-1)*pointShare, otherShare)
	case e.Op != expr.CallOp:
		return otherShare
	case e.Name == "not":
		return max(1-guessShare(e.Args[0]), pointShare)
	case e.Name == "<>":
		return 1 - pointShare
	case slices.Contains([]string{"=", "<=>", "is_null", "like", "regexp", "starts_with", "ends_with"}, e.Name):
		return pointShare
	case slices.Contains([]string{"<", "<=", ">", ">="}, e.Name):
		return rangeShare
	}
	return otherShare
}
