package expr_test

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
)

// interpret is the plain model of the evaluator: one row, from left to right, with nothing shared or remembered.
// It reports false if the row raises an error.
func (tb *table) interpret(e *expr.Expr, row int) (types.Value, bool) {
	switch {
	case e.Op == expr.ColumnOp:
		return tb.columns[e.Column][row], true
	case e.Op == expr.LiteralOp:
		return e.Value, true
	case e.Op == expr.AndOp, e.Op == expr.OrOp:
		return tb.interpretConnective(e, row)
	case e.Op == expr.InOp:
		return tb.interpretIn(e, row)
	case e.Op == expr.CaseOp:
		args := e.Args
		for ; len(args) > 1; args = args[2:] {
			if truth, ok := tb.interpret(args[0], row); !ok {
				return truth, false
			} else if truth == types.BoolValue(true) {
				return tb.interpret(args[1], row)
			}
		}
		return tb.interpret(args[0], row)
	case e.Name == "coalesce":
		for _, arg := range e.Args {
			if v, ok := tb.interpret(arg, row); !ok || !v.IsNull() {
				return v, ok
			}
		}
		return types.Value{}, true
	}
	return tb.interpretCall(e, row)
}

func (tb *table) interpretConnective(e *expr.Expr, row int) (types.Value, bool) {
	result := types.BoolValue(e.Op == expr.AndOp)
	for _, arg := range e.Args {
		switch v, ok := tb.interpret(arg, row); {
		case !ok || v == types.BoolValue(e.Op == expr.OrOp):
			return v, ok
		case v.IsNull():
			result = v
		}
	}
	return result, true
}

func (tb *table) interpretIn(e *expr.Expr, row int) (types.Value, bool) {
	v, ok := tb.interpret(e.Args[0], row)
	if v.IsNull() {
		return v, ok
	}
	result := types.BoolValue(false)
	for _, item := range e.Args[1:] {
		if types.Compare(v, item.Value) == 0 {
			return types.BoolValue(true), true
		} else if item.Value.IsNull() {
			result = item.Value
		}
	}
	return result, true
}

// interpretCall hands the kernel flat vectors of one row, with integers at their widest so that no short cut applies.
func (tb *table) interpretCall(e *expr.Expr, row int) (types.Value, bool) {
	call := function.Call{Env: tb.env, Name: e.Name, Result: e.Type, Fallible: e.Fallible}
	var args []*vector.Vector
	for _, arg := range e.Args {
		v, ok := tb.interpret(arg, row)
		if !ok {
			return v, false
		}
		single := vector.FromValues(arg.Type, v)
		args = append(args, single.As(max(single.Width, vector.Int128), new(vector.Vector)))
		call.Args = append(call.Args, function.Arg{Type: arg.Type, Constant: arg.Op == expr.LiteralOp, Value: arg.Value})
	}
	result, err := function.NewKernel(call).Run(args, 1)
	if err != nil {
		return types.Value{}, false
	}
	return result.Value(0), true
}
