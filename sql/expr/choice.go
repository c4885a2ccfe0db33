package expr

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// choice computes a CASE.
type choice struct {
	result   types.Type
	branches []branch
	fallback *vector.Vector // A constant ELSE that every row starts with, so that the rows left over need not be found.
	open     pending
	whole    assembly
}

// branch is one WHEN of a CASE, or its ELSE.
type branch struct {
	tested    *scope
	condition selection // Nil for ELSE.
	taken     *scope
	result    value
}

func (s *scope) choice(t *term, m mode) value {
	c := &choice{result: t.Type, open: pending{owner: s}, whole: assembly{labels: labelsOf(t), room: s.room}}
	args := t.args
	if last := args[len(args)-1]; last.Op == LiteralOp {
		if single := vector.FromValues(t.Type, last.Value); c.whole.labels != nil || single.Width == vector.Int64 || t.Type.IsFloat() {
			c.fallback, args = single, args[:len(args)-1]
		}
	}
	for i := 0; i < len(args); i += 2 {
		b := branch{tested: s.guarded(i), taken: s.child()}
		if !isResult(i, t.args) {
			b.condition = b.tested.selection(args[i], m)
		}
		b.result = b.taken.value(args[min(i+1, len(args)-1)], m)
		c.branches = append(c.branches, b)
	}
	return c.compute
}

func (c *choice) compute() (*vector.Vector, error) {
	if c.whole.reset(c.result, c.open.owner.rows); c.fallback != nil {
		c.whole.fill(c.fallback)
	}
	c.open.reset()
	for i := 0; i < len(c.branches) && c.open.admit(c.branches[i].tested); i++ {
		if c.branches[i].condition == nil {
			if err := c.take(i, c.open.rows); err != nil {
				return nil, err
			}
			break
		}
		places, err := c.branches[i].condition()
		if err == nil && len(places) > 0 {
			if err = c.take(i, c.open.pick(places)); i < len(c.branches)-1 {
				c.open.remove(places)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return c.whole.finish(), nil
}

// take gives rows the result of a branch.
func (c *choice) take(branch int, rows []int32) error {
	if c.whole.labels != nil {
		c.whole.putLabel(branch, rows)
		return nil
	}
	c.branches[branch].taken.enter(rows)
	v, err := c.branches[branch].result()
	if err != nil {
		return err
	}
	return c.whole.put(v, rows)
}

// labelsOf returns the results of a CASE as a dictionary, if they are all string literals.
func labelsOf(t *term) *vector.Vector {
	var labels []types.Value
	for i, arg := range t.Args {
		if isResult(i, t.Args) {
			if arg.Op != LiteralOp || t.Type.Class() != types.BytesClass {
				return nil
			}
			labels = append(labels, arg.Value)
		}
	}
	return vector.FromValues(t.Type, labels...).Freeze()
}
