package plan

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

var defaultFrame = Frame{Range: true, Start: Bound{Kind: UnboundedPreceding}, End: Bound{Kind: CurrentRow}}

// bindFrame may widen the key in order to the type of the frame's edges.
func (b *binder) bindFrame(written *syntax.Frame, order []OrderTerm) (frame Frame, err error) {
	if written == nil {
		return defaultFrame, nil
	}
	frame.Range = written.Range
	if frame.Start, err = b.bindBound(written.Start, frame.Range, order); err != nil {
		return frame, err
	}
	if frame.End, err = b.bindBound(written.End, frame.Range, order); err != nil {
		return frame, err
	}
	if err := b.widenKey(&frame, order); err != nil {
		return frame, written.Errorf("%w", err)
	}
	return frame, nil
}

// widenKey gives the sort key and the edges one type, unless all are integers, whose widths may differ.
func (b *binder) widenKey(frame *Frame, order []OrderTerm) error {
	edges := slices.DeleteFunc([]**expr.Expr{&frame.Start.Edge, &frame.End.Edge}, func(e **expr.Expr) bool { return *e == nil })
	if !slices.ContainsFunc(edges, func(e **expr.Expr) bool { return !(*e).Type.IsInteger() }) {
		return nil
	}
	return b.unify(append(edges, &order[0].Expr)...)
}

func (b *binder) bindBound(written syntax.Bound, byRange bool, order []OrderTerm) (Bound, error) {
	bound := Bound{Kind: BoundKind(written.Kind)}
	if written.Offset == nil {
		return bound, nil
	}
	at := written.Offset.Pos()
	offset, err := BindConstant(written.Offset, b.Context)
	switch {
	case err != nil:
		return bound, err
	case !offset.Type.IsNumber() || len(b.compose(">=", offset, integer(0, types.TinyInt)).Conjuncts()) > 0:
		return bound, at.Errorf("a frame's offset must be a number that is not negative")
	case byRange:
		bound.Edge, err = b.edge(written, offset, order)
	case written.Unit != "" || !offset.Type.IsInteger():
		err = at.Errorf("the offset of a ROWS frame must be a whole number")
	default:
		bound.Rows = min(offset.Value.Int64(), math.MaxInt64/2) // Further than any partition, and safe to add to.
	}
	return bound, err
}

// edge returns the value of the sort key that lies offset away from a row's own.
func (b *binder) edge(written syntax.Bound, offset *expr.Expr, order []OrderTerm) (*expr.Expr, error) {
	at := written.Offset.Pos()
	if len(order) != 1 || order[0].Expr.Volatile() {
		return nil, at.Errorf("a RANGE frame with an offset needs exactly one ORDER BY term, which is not random")
	}
	key, operator, direction := order[0].Expr, "+", "_add"
	if (written.Kind == syntax.Preceding) != order[0].Descending {
		operator, direction = "-", "_sub"
	}
	switch isDate := function.IsTemporal(key.Type) && key.Type.Kind != types.Time; {
	case isDate && written.Unit != "":
		return b.call(at, written.Unit+direction, key, offset)
	case key.Type.IsInteger() && offset.Type.IsInteger() && written.Unit == "":
		return b.integerEdge(key, operator, offset), nil
	case key.Type.IsNumber() && written.Unit == "":
		return b.call(at, operator, key, offset)
	}
	return nil, at.Errorf("this offset does not suit an ORDER BY of type %s: RANGE takes a number for numbers, and an INTERVAL for dates", key.Type)
}

// integerEdge is NULL where it would overflow.
func (b *binder) integerEdge(key *expr.Expr, operator string, offset *expr.Expr) *expr.Expr {
	edge := b.compose(operator, key, offset)
	if !edge.Fallible {
		return edge
	}
	fits := b.compose("<=", key, integer(math.MaxInt64-offset.Value.Int64(), types.BigInt))
	if operator == "-" {
		fits = b.compose(">=", key, integer(math.MinInt64+offset.Value.Int64(), types.BigInt))
	}
	return b.choose(fits, edge, null())
}
