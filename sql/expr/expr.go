// Package expr holds typed scalar expressions as plain data, and evaluates them a batch at a time.
package expr

import (
	"github.com/tarnlake/tarn/internal/types"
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
}

// Column returns a reference to a column.
func Column(id ColumnID, name string, t types.Type) *Expr {
	return &Expr{Op: ColumnOp, Type: t, Name: name, Column: id}
}

// Literal returns a constant.
func Literal(value types.Value, t types.Type) *Expr {
	return &Expr{Op: LiteralOp, Type: t, Value: value}
}
