package optimize

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/sql/plan"
)

// maxCopiedTop bounds a TopK that is repeated below an outer join, where a large one would sort its rows twice.
const maxCopiedTop = 1 << 16

// maxEagerGroups bounds a DISTINCT that stops at its LIMIT, whose workers take turns to add groups.
const maxEagerGroups = 1 << 16

// pushLimits tells the operators under each LIMIT how many rows it needs. The limits that this adds further down are
// visited in their turn.
func (o *optimizer) pushLimits() {
	each(o.query.Root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Limit:
			if n.Count > 0 && n.Count < math.MaxInt64-n.Offset {
				needOnly(n.Input, n.Offset+n.Count)
			}
		case *plan.Join:
			if rows := rowsThatDecide(n); rows > 0 {
				n.Right = &plan.Limit{Input: n.Right, Count: rows}
			}
		}
	})
}

// rowsThatDecide returns how many rows of an uncorrelated subquery settle a join, or zero if it takes all.
func rowsThatDecide(join *plan.Join) int64 {
	switch {
	case join.In != nil || len(join.Condition.Conjuncts()) > 0:
		return 0
	case join.Kind == plan.LeftSingle:
		return 2
	case !join.Kind.ShowsRight():
		return 1
	}
	return 0
}

func needOnly(node plan.Node, rows int64) {
	switch n := node.(type) {
	case *plan.Scan:
		n.Limit = rows
	case *plan.Project:
		needOnly(n.Input, rows)
	case *plan.Aggregate:
		if len(n.Calls) == 0 && rows <= maxEagerGroups {
			n.Limit = rows
		}
	case *plan.Limit:
		n.Count = min(n.Count, rows)
	case *plan.Sort:
		if n.Top = rows; rows <= maxCopiedTop {
			copyTopK(n.Input, n.Keys, rows)
		}
	case *plan.Union:
		for i := range n.Branches {
			n.Branches[i].Input = &plan.Limit{Input: n.Branches[i].Input, Count: rows}
		}
	case *plan.Join:
		if side := keptSide(n); side != nil {
			*side = &plan.Limit{Input: *side, Count: rows}
		}
	}
}

// keptSide returns the input that each row of a join stems from, and whose every row gives at least one; or nil.
func keptSide(join *plan.Join) *plan.Node {
	switch join.Kind {
	case plan.LeftOuter, plan.LeftMark, plan.LeftSingle:
		return &join.Left
	case plan.RightOuter:
		return &join.Right
	}
	return nil
}

// copyTopK repeats a TopK on the kept side of an outer join or in the branches of a union, if all its keys come from there.
func copyTopK(node plan.Node, keys []plan.SortKey, rows int64) {
	allIn := func(columns *columnSet) bool {
		return !slices.ContainsFunc(keys, func(key plan.SortKey) bool { return !columns.has(key.Column.ID) })
	}
	switch n := node.(type) {
	case *plan.Project:
		copyTopK(n.Input, keys, rows) // A key that is computed here is found in no input.
	case *plan.Union:
		if allIn(producedBy(n)) {
			copyIntoBranches(n, keys, rows)
		}
	case *plan.Join:
		if side := keptSide(n); side != nil && allIn(producedBy(*side)) {
			*side = &plan.Limit{Input: &plan.Sort{Input: *side, Keys: keys}, Count: rows}
		}
	}
}

func copyIntoBranches(n *plan.Union, keys []plan.SortKey, rows int64) {
	for i := range n.Branches {
		branch, own := &n.Branches[i], slices.Clone(keys)
		for k, key := range keys {
			own[k].Column = branch.Take[slices.IndexFunc(n.Output, func(c plan.Column) bool { return c.ID == key.Column.ID })]
		}
		branch.Input = &plan.Limit{Input: &plan.Sort{Input: branch.Input, Keys: own}, Count: rows}
	}
}
