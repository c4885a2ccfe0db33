package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// publishBound tells the scans which values of a left column can meet the join's condition with the table's only row.
func (t *joinTable) publishBound(ctx context.Context, filter plan.RuntimeFilter, slot *predicate.Slot) error {
	var domain predicate.Domain
	err := t.each(ctx, func(row *vector.Batch) error {
		accepted, _ := expr.ToPredicate(t.Env, t.conditionWith(row), func(id expr.ColumnID) int {
			if id != filter.Bounded {
				return -1
			}
			return 0
		})
		domain = accepted.DomainOf(0)
		return nil
	})
	if err != nil {
		return err
	}
	slot.Publish(&predicate.Live{Domain: domain})
	t.Profile.note(t.node, fmt.Sprintf("RF%03d: min_max", filter.Slot-1))
	return nil
}

// conditionWith returns the join's condition with constants for what it computes from a row of the table.
// A part that fails or is NULL stays, and so bounds nothing.
func (t *joinTable) conditionWith(row *vector.Batch) *expr.Expr {
	var known layout
	values := &vector.Batch{Len: row.Len}
	for i, column := range t.tested {
		if column.origin == fromRight {
			known, values.Columns = append(known, t.testedLayout[i]), append(values.Columns, row.Columns[column.at])
		}
	}
	return t.node.Condition.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op == expr.LiteralOp || slices.ContainsFunc(part.Columns(), func(id expr.ColumnID) bool { return !slices.Contains(known, id) }) {
			return nil
		}
		if evaluator, err := expr.Compile(t.Env, []*expr.Expr{part}, known); err == nil {
			if results, err := evaluator.Evaluate(values); err == nil && !results[0].IsNull(0) {
				return expr.Literal(results[0].Value(0), part.Type)
			}
		}
		return part
	})
}
