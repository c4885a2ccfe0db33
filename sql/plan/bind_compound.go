package plan

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

// commonType returns the type that holds the values of both.
func commonType(a, b types.Type) (types.Type, error) {
	if a, b = a.Nullable(), b.Nullable(); a.Equal(b) {
		return a, nil
	}
	return function.Common(a, b)
}

// unify casts expressions to one type.
func (b *binder) unify(list ...**expr.Expr) (err error) {
	common := (*list[0]).Type
	for _, e := range list {
		if common, err = commonType(common, (*e).Type); err != nil {
			return err
		}
	}
	for _, e := range list {
		if *e, err = expr.Cast(b.Env, *e, common); err != nil {
			return err
		}
	}
	return nil
}

// operand is a query that a set operation combines.
type operand struct {
	Branch
	at syntax.Position
}

func (b *binder) bindOperand(query *syntax.Select) (operand, error) {
	node, columns, err := b.bindSelect(query)
	return operand{Branch{node, columns}, query.Position}, err
}

func (b *binder) bindCompound(compound *syntax.Compound) (Node, []Column, error) {
	result, err := b.bindOperand(compound.First)
	for steps := compound.Steps; len(steps) > 0 && err == nil; {
		n := 1
		for n < len(steps) && steps[0].Operator == syntax.Union && steps[n].Operator == syntax.Union {
			n++
		}
		result.Branch, err = b.bindSteps(result, steps[:n])
		steps = steps[n:]
	}
	return result.Input, result.Take, err
}

// bindSteps applies a run of unions, or one other step.
func (b *binder) bindSteps(first operand, steps []syntax.SetStep) (Branch, error) {
	operands, distinctUpTo := []operand{first}, 0
	for _, step := range steps {
		next, err := b.bindOperand(step.Query)
		if err != nil {
			return Branch{}, err
		}
		if operands = append(operands, next); !step.All {
			distinctUpTo = len(operands)
		}
	}
	branches, err := b.align(operands, string(steps[0].Operator))
	if err != nil {
		return Branch{}, err
	} else if steps[0].Operator != syntax.Union {
		return b.intersectOrExcept(steps[0], branches[0], branches[1]), b.countJoin(steps[0].Position)
	}
	if distinctUpTo > 0 {
		branches = slices.Replace(branches, 0, distinctUpTo, b.withoutRepeats(b.union(branches[:distinctUpTo])))
	}
	return b.union(branches), nil
}

func (b *binder) withoutRepeats(rows Branch) Branch {
	node, columns := b.distinctRows(rows.Input, rows.Take)
	return Branch{node, columns}
}

// align gives the operands' columns their common types.
func (b *binder) align(operands []operand, operation string) (_ []Branch, err error) {
	common := slices.Clone(operands[0].Take)
	for _, o := range operands {
		if len(o.Take) != len(common) {
			return nil, o.at.Errorf("expected as many columns as the first part of the %s has, %d, found %d", operation, len(common), len(o.Take))
		}
		for i, column := range o.Take {
			if common[i].Type, err = commonType(common[i].Type, column.Type); err != nil {
				return nil, o.at.Errorf("column %d of the %s: %w", i+1, operation, err)
			}
		}
	}
	branches := make([]Branch, len(operands))
	for i, o := range operands {
		if branches[i], err = b.convert(o.Branch, common); err != nil {
			return nil, o.at.Errorf("%w", err)
		}
	}
	return branches, nil
}

func (b *binder) convert(rows Branch, like []Column) (Branch, error) {
	constants := constantRow(rows)
	if constants == nil && slices.EqualFunc(rows.Take, like, func(x, y Column) bool { return x.Type.Equal(y.Type) }) {
		return rows, nil
	}
	project := &Project{Input: rows.Input}
	for i, column := range rows.Take {
		value := column.Ref()
		if constants != nil {
			value, project.Input = constants[i], &Single{}
		}
		value, err := expr.Cast(b.Env, value, like[i].Type)
		if err != nil {
			return rows, err
		}
		project.Outputs = append(project.Outputs, Computed{b.newColumn(column.Name, like[i].Type), value})
	}
	return Branch{project, project.Columns()}, nil
}

// constantRow returns the values of a query that is one row of constants, or else nil.
func constantRow(rows Branch) (values []*expr.Expr) {
	project, ok := rows.Input.(*Project)
	if !ok || len(project.Outputs) != len(rows.Take) {
		return nil
	}
	if _, ok := project.Input.(*Single); !ok {
		return nil
	}
	for i, output := range project.Outputs {
		if output.ID != rows.Take[i].ID || output.Expr.Op != expr.LiteralOp && len(output.Expr.Columns()) > 0 {
			return nil
		}
		values = append(values, output.Expr)
	}
	return values
}

// union takes branches of the same types. Those that are one row of constants become a single [Values].
func (b *binder) union(branches []Branch) Branch {
	node := &Union{Output: b.fresh(branches[0].Take)}
	var constants *Values
	for _, branch := range branches {
		row := constantRow(branch)
		if row == nil {
			node.Branches = append(node.Branches, branch)
			continue
		} else if constants == nil {
			constants = &Values{Output: b.fresh(node.Output)}
			node.Branches = append(node.Branches, Branch{constants, slices.Clone(constants.Output)})
		}
		constants.Rows = append(constants.Rows, row)
	}
	if len(node.Branches) == 1 {
		return node.Branches[0]
	}
	return Branch{node, slices.Clone(node.Output)}
}

// intersectOrExcept numbers equal rows for ALL, so that each one on the right accounts for one on the left.
func (b *binder) intersectOrExcept(step syntax.SetStep, left, right Branch) Branch {
	kind := LeftSemi
	if step.Operator == syntax.Except {
		kind = LeftAnti
	}
	if !step.All {
		left = b.withoutRepeats(left)
		return Branch{joined(kind, left.Input, right.Input, b.same(left.Take, right.Take)...), left.Take}
	}
	leftRows, leftNumber := b.numbered(left.Input, left.Take, nil)
	rightRows, rightNumber := b.numbered(right.Input, right.Take, nil)
	conditions := append(b.same(left.Take, right.Take), b.compose("=", leftNumber.Ref(), rightNumber.Ref()))
	return Branch{joined(kind, leftRows, rightRows, conditions...), left.Take}
}

func (b *binder) bindValues(rows []syntax.Row) (Node, []Column, error) {
	operands, values := make([]operand, len(rows)), b.clauseOver(emptyScope(), "VALUES")
	names := make([]string, len(rows[0].Values))
	for i := range names {
		names[i] = fmt.Sprint("column_", i)
	}
	for r, row := range rows {
		project := &Project{Input: &Single{}}
		for i, written := range row.Values {
			if written == nil {
				return nil, nil, row.Errorf("DEFAULT can only stand in the VALUES of an INSERT without subqueries")
			}
			value, err := values.bind(written)
			if err != nil {
				return nil, nil, err
			}
			project.Input = values.subqueries.attach(project.Input, value)
			b.compute(project, names[min(i, len(names)-1)], value)
		}
		operands[r] = operand{Branch{project, project.Columns()}, row.Position}
	}
	branches, err := b.align(operands, "VALUES")
	if err != nil {
		return nil, nil, err
	}
	all := b.union(branches)
	return all.Input, all.Take, nil
}
