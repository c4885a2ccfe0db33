package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// joinChain is a tree of inner joins as its inputs and its conditions, however many there are.
type joinChain struct {
	inputs     []plan.Node
	conditions []*condition
}

// connected lines up more tables than a graph can hold so that each has a condition with those before it, if it can.
// Then the parts that are ordered on their own need no cross join.
func (o *optimizer) connected(join *plan.Join) plan.Node {
	var chain joinChain
	o.unchain(join, &chain)
	if len(chain.inputs) <= maxLeaves {
		return join
	}
	inputOf := map[expr.ColumnID]int{}
	for i, input := range chain.inputs {
		eachProduced(input, func(c *plan.Column) { inputOf[c.ID] = i })
	}
	joined := make([]bool, len(chain.inputs))
	// missing returns an input that a condition waits for, or -1, and whether it is the only one.
	missing := func(c *condition) (input int, alone bool) {
		input = -1
		for _, column := range c.columns {
			if i := inputOf[column]; !joined[i] && input >= 0 && i != input {
				return input, false
			} else if !joined[i] {
				input = i
			}
		}
		return input, true
	}
	tree := chain.inputs[0]
	for joined[0] = true; slices.Contains(joined, false); {
		next := slices.Index(joined, false)
		for _, c := range chain.conditions {
			if input, alone := missing(c); alone && input >= 0 && c.equates() {
				next = input
				break
			}
		}
		joined[next] = true
		var ready []*condition
		ready, chain.conditions = divide(chain.conditions, func(c *condition) *condition {
			input, _ := missing(c)
			return only(input < 0, c)
		})
		tree = &plan.Join{Left: tree, Right: chain.inputs[next], Condition: conjunction(ready)}
	}
	return tree
}

// unchain leaves whole a join with a condition that can fail, which must see the rows that it was written for.
func (o *optimizer) unchain(node plan.Node, chain *joinChain) {
	join, isJoin := node.(*plan.Join)
	if !isJoin || join.Kind != plan.Inner || !o.reorderable(join) || o.mayRaise(join) {
		chain.inputs = append(chain.inputs, node)
		return
	}
	o.unchain(join.Left, chain)
	o.unchain(join.Right, chain)
	chain.conditions = append(chain.conditions, o.conditionsOf(join.Condition)...)
}

// connectLongChains visits the top of each tree of inner joins.
func (o *optimizer) connectLongChains(place *plan.Node, inChain bool) {
	join, isJoin := (*place).(*plan.Join)
	isInner := isJoin && join.Kind == plan.Inner
	if isInner && !inChain {
		*place = o.connected(join)
	}
	for _, input := range (*place).Inputs() {
		o.connectLongChains(input, isInner)
	}
}
