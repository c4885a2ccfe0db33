package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// useMetadata marks an aggregate that the manifests may answer. The scan knows for which files they do.
func useMetadata(n *plan.Aggregate) {
	source, isScan := n.Input.(*plan.Scan)
	n.FromMetadata = isScan && len(n.Keys)+len(source.Filters)+len(source.Live) == 0 && !slices.ContainsFunc(n.Calls, needsRows)
}

func needsRows(call plan.AggregateCall) bool {
	isComputed := func(arg *expr.Expr) bool { return arg.Op != expr.ColumnOp || !arg.Type.IsScalar() }
	return call.Distinct || !slices.Contains([]string{"count", "min", "max"}, call.Function) || slices.ContainsFunc(call.Args, isComputed)
}
