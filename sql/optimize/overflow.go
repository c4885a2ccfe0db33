package optimize

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

// mostRows is more than any statement counts or adds up.
const mostRows = 1e15

// canFail is [expr.Expr.CanFail] with what is known of the operands: their types, how they were aggregated, and once
// scans are planned, their bounds. That frees a.n + 1 = b.n to be a key, and x > 2 * avg(y) to move.
func (o *optimizer) canFail(e *expr.Expr) bool {
	if !e.CanFail() {
		return false
	}
	_, fails := o.magnitudeOf(e)
	return fails
}

// limitOf returns the magnitude past which a type overflows, or infinity if it is not an exact number.
func limitOf(t types.Type) float64 {
	switch {
	case t.IsInteger():
		return math.Ldexp(1, t.IntegerBits()-1)
	case t.Kind == types.Decimal:
		return math.Pow10(t.Precision - t.Scale)
	}
	return math.Inf(1)
}

// magnitudeOf bounds the absolute value of an exact number, and reports whether e can fail all the same.
func (o *optimizer) magnitudeOf(e *expr.Expr) (magnitude float64, canFail bool) {
	var args [2]float64 // Of the first argument, and the greatest of the others.
	for i, arg := range e.Args {
		argMagnitude, argCanFail := o.magnitudeOf(arg)
		if canFail = canFail || argCanFail; e.Op != expr.CaseOp || i%2 == 1 || i == len(e.Args)-1 {
			args[min(i, 1)] = max(args[min(i, 1)], argMagnitude)
		}
	}
	limit := limitOf(e.Type)
	magnitude = limit
	switch {
	case math.IsInf(limit, 1):
	case e.Op == expr.LiteralOp:
		magnitude = math.Abs(position(e.Value, 0)) / math.Pow10(e.Type.Scale)
	case e.Op == expr.ColumnOp:
		magnitude = o.columnMagnitude(e)
	case e.Op == expr.CaseOp, e.Name == "coalesce":
		magnitude = max(args[0], args[1])
	case e.Op == expr.CastOp:
		magnitude = args[0] + 1
	case e.Name == "+", e.Name == "-", e.Name == "negate", e.Name == "abs":
		magnitude = args[0] + args[1]
	case e.Name == "*":
		magnitude = max(args[0], 1) * max(args[1], 1)
	case e.Name == "/":
		magnitude = args[0] * math.Pow10(e.Args[1].Type.Scale)
	}
	// Half the limit leaves room for the rounding of these floats.
	return min(magnitude, limit), canFail || e.Fallible && !(magnitude < limit/2)
}

func (o *optimizer) columnMagnitude(column *expr.Expr) float64 {
	d := o.defined[column.Column]
	if d == nil {
		return math.Inf(1)
	}
	if d.magnitude == 0 {
		d.magnitude = max(1, o.definedMagnitude(d))
	}
	return d.magnitude
}

func (o *optimizer) definedMagnitude(d *definition) (magnitude float64) {
	switch {
	case d.stored.tableScan != nil:
		return d.stored.magnitude()
	case d.call == nil:
		for _, e := range d.values {
			next, _ := o.magnitudeOf(e)
			magnitude = max(magnitude, next)
		}
		return magnitude
	}
	switch d.call.Function {
	case "count", "row_number", "rank", "dense_rank":
		return mostRows
	case "sum":
		magnitude, _ = o.magnitudeOf(d.call.Args[0])
		return mostRows * magnitude
	case "min", "max", "avg", "any_value":
		magnitude, _ = o.magnitudeOf(d.call.Args[0])
		return magnitude
	}
	return math.Inf(1)
}

func (f scanField) magnitude() float64 {
	if f.files != nil {
		if low, high, known := boundsOf(f.statsOf(f.field)); known {
			return max(-low, high) / math.Pow10(f.node.Read[f.field].Type.Scale)
		}
	}
	return math.Inf(1)
}
