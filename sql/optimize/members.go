package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// maxPaths is the most members of a column that are listed; past it the whole is read.
const maxPaths = 1024

// paths name members of a nested value, each by positions in [types.Type.Fields] from the top down. Without any, only
// the value's NULLs and lengths are wanted.
type paths = [][]int

var wholeValue = paths{{}}

// memberUses holds the members that are read of each nested column.
type memberUses map[expr.ColumnID]paths

// narrowNestedColumns tells each scan which members of its nested columns the statement names.
func (o *optimizer) narrowNestedColumns() {
	isNested := func(c plan.ScanColumn) bool { return c.Type.IsNested() }
	if !slices.ContainsFunc(o.scans, func(s *tableScan) bool { return slices.ContainsFunc(s.node.Read, isNested) }) {
		return
	}
	uses := memberUses{}
	for _, column := range o.query.Output {
		uses.add(column.Ref(), wholeValue)
	}
	uses.visit(o.query.Root)
	for _, s := range o.scans {
		s.node.Members = map[int]paths{}
		for _, column := range s.node.Read {
			if used, ok := uses[column.ID]; ok && !slices.ContainsFunc(used, func(path []int) bool { return len(path) == 0 }) {
				s.node.Members[column.Field] = used
			}
		}
	}
}

func (u memberUses) visit(node plan.Node) {
	switch n := node.(type) {
	case *plan.Shared:
		u.visit(n.Body)
		u.visit(n.Source)
		return
	case *plan.Project:
		u.addSourcesOf(n.Outputs)
	case *plan.SharedScan:
		u.addSourcesOf(renamings(n))
	case *plan.Union:
		for _, branch := range n.Branches {
			u.addSourcesOf(takenFrom(n, branch))
		}
	case *plan.Explode:
		last := len(n.Elements) - 1 // A map's keys are always read.
		used := u[n.Elements[last].ID]
		if len(used) == 0 {
			used = wholeValue
		}
		u.add(n.Value, inside(last, used))
	default:
		for _, e := range plan.Expressions(n) {
			u.add(e, wholeValue)
		}
	}
	for _, input := range node.Inputs() {
		u.visit(*input)
	}
}

func (u memberUses) addSourcesOf(outputs []plan.Computed) {
	for _, output := range outputs {
		used, isUsed := u[output.ID]
		if !output.Type.IsNested() {
			u.add(output.Expr, wholeValue)
		} else if isUsed && computes(output) {
			u.add(output.Expr, used)
		}
	}
}

// add notes that some members of e's value are read.
func (u memberUses) add(e *expr.Expr, used paths) {
	if e.Op == expr.ColumnOp && e.Type.IsNested() {
		if u[e.Column] = append(u[e.Column], used...); len(u[e.Column]) > maxPaths {
			u[e.Column] = slices.Clip(wholeValue)
		}
		return
	}
	for i, arg := range e.Args {
		if i == 0 && e.Op == expr.CallOp && arg.Type.IsNested() {
			u.add(arg, usedOfOperand(e, used))
		} else {
			u.add(arg, wholeValue)
		}
	}
}

// usedOfOperand returns the members of a call's first argument that some members of its result depend on.
func usedOfOperand(call *expr.Expr, used paths) paths {
	if len(used) == 0 {
		used = wholeValue
	}
	operand := call.Args[0].Type
	switch call.Name {
	case "struct_element":
		if i := slices.IndexFunc(operand.Fields, func(f types.Field) bool { return f.Name == call.Args[1].Value.Str }); i >= 0 {
			return inside(i, used)
		}
	case "element_at":
		if operand.Kind == types.Array || operand.Kind == types.Map {
			return inside(len(operand.Fields)-1, used)
		}
	case "is_null", "size":
		return nil
	}
	return wholeValue
}

func inside(member int, used paths) paths {
	longer := make(paths, len(used))
	for i, path := range used {
		longer[i] = append([]int{member}, path...)
	}
	return longer
}
