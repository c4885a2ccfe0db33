// Package expr holds typed scalar expressions as plain data, and evaluates them a batch at a time.
package expr

import (
	"fmt"
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

// ColumnID names a column throughout one statement.
type ColumnID int

// Op is the kind of an expression.
type Op uint8

// The kinds.
const (
	ColumnOp  Op = iota // Column, shown as Name.
	LiteralOp           // Value.
	CallOp              // The function or operator Name, such as "=" or "year", of Args.
	CastOp              // Args[0] as Type.
	AndOp               // Of two or more Args.
	OrOp                // Of two or more Args.
	CaseOp              // Args are pairs of condition and result, and last the ELSE result.
	InOp                // Whether Args[0] is one of the literals Args[1:].
)

// Expr is a node of an expression. It never changes once made, so trees may share it.
type Expr struct {
	Op     Op
	Type   types.Type
	Name   string
	Column ColumnID
	Value  types.Value
	Args   []*Expr

	Fallible bool // Whether this node itself may raise an error on some row.

	descendants int
}

// Column returns a reference to a column.
func Column(id ColumnID, name string, t types.Type) *Expr {
	return &Expr{Op: ColumnOp, Type: t, Name: name, Column: id}
}

// Literal returns a constant.
func Literal(value types.Value, t types.Type) *Expr {
	return &Expr{Op: LiteralOp, Type: t, Value: value}
}

// maxSize bounds an expression as a tree. Forms such as BETWEEN use an operand twice, so nesting them doubles it.
const maxSize = 1 << 21

var errTooLarge = fmt.Errorf("the expression has more than %d terms once written out", maxSize)

// Size counts the nodes of e, a shared one as often as it is used.
func (e *Expr) Size() int { return 1 + e.descendants }

// with returns a copy of e that has the given arguments.
func (e Expr) with(args ...*Expr) *Expr {
	e.Args, e.descendants = args, 0
	for _, arg := range args {
		e.descendants = min(e.descendants+arg.Size(), math.MaxInt32)
	}
	return &e
}

func (e *Expr) checked() (*Expr, error) {
	if e.Size() > maxSize {
		return nil, errTooLarge
	}
	return e, nil
}

func null(t types.Type) *Expr { return Literal(types.Value{}, t.Nullable()) }

func boolean(truth bool) *Expr { return Literal(types.BoolValue(truth), types.Of(types.Boolean)) }

func (e *Expr) isNull() bool {
	return e.Type.Kind == types.Null || e.Op == LiteralOp && e.Value.IsNull()
}

func (e *Expr) is(truth bool) bool { return e.Op == LiteralOp && e.Value == types.BoolValue(truth) }

func (e *Expr) calls(name string) bool { return e.Op == CallOp && e.Name == name }

func argOf(e *Expr) function.Arg {
	return function.Arg{Type: e.Type, Constant: e.Op == LiteralOp, Value: e.Value}
}

func argsOf(exprs []*Expr) []function.Arg {
	args := make([]function.Arg, len(exprs))
	for i, e := range exprs {
		args[i] = argOf(e)
	}
	return args
}

// call describes a call or cast to package function.
func (e *Expr) call(env *function.Env) function.Call {
	return function.Call{Env: env, Name: e.Name, Args: argsOf(e.Args), Result: e.Type, Fallible: e.Fallible}
}
