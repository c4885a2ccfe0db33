package optimize

import (
	"math"

	"github.com/tarnlake/tarn/sql/expr"
)

// safeMagnitude is far enough inside BIGINT that the rounding of a float64 does not matter.
const safeMagnitude = 1 << 62

// joinConditions is conditionsOf for planned scans, whose bounds show that most BIGINT arithmetic cannot overflow.
// That frees an equality such as a.n + 1 = b.n to be a key like any other.
func (o *optimizer) joinConditions(e *expr.Expr) []*condition {
	conditions := conditionsOf(e)
	for _, c := range conditions {
		if c.canFail {
			_, c.canFail = o.magnitudeOf(c.expr)
		}
	}
	return conditions
}

// magnitudeOf bounds the absolute value of an integer, and reports whether e can fail all the same.
func (o *optimizer) magnitudeOf(e *expr.Expr) (magnitude float64, canFail bool) {
	e = uncast(e)
	var args [2]float64
	for i, arg := range e.Args {
		argMagnitude, argCanFail := o.magnitudeOf(arg)
		args[min(i, 1)], canFail = argMagnitude, canFail || argCanFail
	}
	magnitude = math.Inf(1)
	switch {
	case !e.Type.IsInteger():
	case e.Op == expr.LiteralOp:
		magnitude = math.Abs(position(e.Value, 0))
	case e.Op == expr.ColumnOp:
		if known := o.spreadOf(e, 0).magnitude; known > 0 {
			magnitude = known
		}
	case e.Name == "+", e.Name == "-", e.Name == "negate", e.Name == "abs":
		magnitude = args[0] + args[1]
	case e.Name == "*":
		magnitude = max(args[0], 1) * max(args[1], 1)
	}
	return magnitude, canFail || e.Fallible && magnitude > safeMagnitude
}
