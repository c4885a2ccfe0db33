package exec

import (
	"context"

	"github.com/tarnlake/tarn/sql/plan"
)

// unionOperator runs its branches in turn, each on all workers.
type unionOperator struct {
	*execution
	branches []operator
	taken    [][]int
}

func (e *execution) newUnion(node *plan.Union) operator {
	u := &unionOperator{execution: e}
	for _, branch := range node.Branches {
		u.branches = append(u.branches, e.compile(branch.Input, node))
		u.taken = append(u.taken, layoutOf(branch.Input).positions(branch.Take))
	}
	return u
}

func (u *unionOperator) run(ctx context.Context, _ demand, out sink) error {
	for i, branch := range u.branches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := branch.run(ctx, demand{}, u.picking(u.taken[i], out)); err != nil {
			return err
		}
	}
	return nil
}
