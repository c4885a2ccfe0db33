package plan

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
)

// correlation is how a subquery depends on the row around it.
type correlation struct {
	*binder
	free      []Column
	outer     columnSet     // The same columns.
	dependent map[Node]bool // Whether a node, or one below it, reads any.
}

func (b *binder) correlationOf(query Node) *correlation {
	c := &correlation{binder: b, free: freeColumns(query), dependent: map[Node]bool{}}
	if c.outer = idsOf(c.free); len(c.free) > 0 {
		c.survey(query)
	}
	return c
}

func (c *correlation) survey(node Node) bool {
	dependent := c.readsOuter(node)
	for _, input := range node.Inputs() {
		dependent = c.survey(*input) || dependent
	}
	c.dependent[node] = dependent
	return dependent
}

func (c *correlation) readsOuter(node Node) (reads bool) {
	EachExpression(node, func(e **expr.Expr) { reads = reads || c.outer.readBy(*e) })
	return reads
}

func (c *correlation) readsInner(e *expr.Expr) bool {
	return slices.ContainsFunc(columnsIn(e), func(column Column) bool { return !c.outer.has(column) })
}

// pull returns a plan without the conditions that read outer columns, and those conditions, if they can be applied to
// its result instead. It changes no node.
func (c *correlation) pull(node Node) (_ Node, conditions []*expr.Expr, ok bool) {
	if !c.dependent[node] {
		return node, nil, true
	}
	switch n := node.(type) {
	case *Sort:
		return c.pull(n.Input)
	case *Filter:
		input, conditions, ok := c.pull(n.Input)
		pulled, kept := c.split(n.Condition)
		return filtered(input, kept...), append(conditions, pulled...), ok
	case *Aggregate:
		if len(n.Keys) > 0 {
			return c.pullThroughGroups(n)
		}
	case *Join:
		return c.pullThroughJoin(*n)
	case *Project:
		project := &Project{Outputs: slices.Clone(n.Outputs)}
		if project.Input, conditions, ok = c.pull(n.Input); ok && !c.readsOuter(n) {
			project.carry(conditions)
			return project, conditions, true
		}
	case *apply:
		// A scalar subquery must not fail on a row that the conditions would have dropped.
		inner, mayFail := *n, n.kind == scalarApply && !hasOneRow(n.query)
		inner.input, conditions, ok = c.pull(n.input)
		return &inner, conditions, ok && !c.readsOuter(n) && !c.dependent[n.query] && !mayFail
	}
	return nil, nil, false
}

func (c *correlation) split(condition *expr.Expr) (correlated, others []*expr.Expr) {
	for _, part := range condition.Conjuncts() {
		if c.outer.readBy(part) {
			correlated = append(correlated, part)
		} else {
			others = append(others, part)
		}
	}
	return correlated, others
}

func (c *correlation) pullThroughJoin(join Join) (Node, []*expr.Expr, bool) {
	pulled, kept := c.split(join.Condition)
	// Only the conditions of a side that the join neither pads with NULLs nor searches can wait.
	leftCanWait, rightCanWait := join.Kind.ShowsLeft() && !join.Kind.KeepsRight(), join.Kind.ShowsRight() && !join.Kind.KeepsLeft()
	if c.dependent[join.Left] && !leftCanWait || c.dependent[join.Right] && !rightCanWait || pulled != nil && join.Kind != Inner {
		return nil, nil, false
	}
	left, fromLeft, leftOK := c.pull(join.Left)
	right, fromRight, rightOK := c.pull(join.Right)
	result := joined(join.Kind, left, right, kept...)
	result.Hint = join.Hint
	return result, slices.Concat(fromLeft, fromRight, pulled), leftOK && rightOK
}

// pullThroughGroups also groups by the inner side of each equality, so that a condition holds for whole groups.
func (c *correlation) pullThroughGroups(n *Aggregate) (*Aggregate, []*expr.Expr, bool) {
	input, conditions, ok := c.pull(n.Input)
	if !ok || c.readsOuter(n) {
		return nil, nil, false
	}
	grouped := &Aggregate{Input: input, Keys: slices.Clone(n.Keys), Calls: slices.Clone(n.Calls)}
	for i, condition := range conditions {
		if !c.readsInner(condition) {
			continue
		}
		inner := c.innerSide(condition)
		if inner == nil {
			return nil, nil, false
		}
		key := c.newColumn(inner.String(), inner.Type)
		grouped.Keys = append(grouped.Keys, Computed{key, inner})
		conditions[i] = condition.Replace(func(e *expr.Expr) *expr.Expr {
			if e == inner {
				return key.Ref()
			}
			return nil
		})
	}
	return grouped, conditions, true
}

// innerSide returns what a condition equates with an outer value, or nil.
func (c *correlation) innerSide(condition *expr.Expr) *expr.Expr {
	if condition.Op != expr.CallOp || condition.Name != "=" && condition.Name != "<=>" {
		return nil
	}
	for i, side := range condition.Args {
		if !c.outer.readBy(side) && !c.readsInner(condition.Args[1-i]) {
			return side
		}
	}
	return nil
}
