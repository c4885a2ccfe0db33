package expr

import (
	"encoding/binary"
	"fmt"
)

// term is an expression of which there is one copy, however often it was written, with what compiling needs to know.
type term struct {
	*Expr
	id       int
	args     []*term // Of an InOp, only the operand.
	position int     // Of a column, in the batch.
	column   *term   // A column that it reads.
	several  bool    // Whether it depends on more than that column: on another, or on chance.
	canFail  bool
}

// onOneColumn reports whether t computes something from one column alone.
func (t *term) onOneColumn() bool { return t.column != nil && !t.several && t.Op != ColumnOp }

// terms makes terms of the expressions over one batch.
type terms struct {
	positions map[ColumnID]int
	byKey     map[string]*term
	byExpr    map[*Expr]*term
	key       []byte
	err       error
}

func newTerms(layout []ColumnID) *terms {
	all := &terms{positions: make(map[ColumnID]int, len(layout)), byKey: map[string]*term{}, byExpr: map[*Expr]*term{}}
	for i, id := range layout {
		all.positions[id] = i
	}
	return all
}

func (all *terms) of(e *Expr) *term {
	if t := all.byExpr[e]; t != nil {
		return t
	}
	t := &term{Expr: e, id: len(all.byExpr), several: e.isVolatile(), canFail: e.Fallible}
	all.byExpr[e] = t
	operands := e.Args
	if e.Op == InOp {
		operands = operands[:1]
	}
	for _, operand := range operands {
		arg := all.of(operand)
		t.args, t.canFail = append(t.args, arg), t.canFail || arg.canFail
		if t.column == nil {
			t.column = arg.column
		}
		t.several = t.several || arg.several || arg.column != nil && arg.column != t.column
	}
	if e.Op == ColumnOp {
		var present bool
		if t.position, present = all.positions[e.Column]; !present {
			all.err = fmt.Errorf("internal error: column %s (%d) is not in the operator's input", e.Name, e.Column)
		}
		t.column = t
	}
	if !e.isVolatile() {
		all.byExpr[e] = all.first(t)
	}
	return all.byExpr[e]
}

// first returns the earliest term that is the same as t.
func (all *terms) first(t *term) *term {
	all.key = t.appendOwnKey(all.key[:0])
	for _, arg := range t.args {
		all.key = binary.AppendVarint(all.key, int64(arg.id))
	}
	for _, item := range t.Args[len(t.args):] {
		all.key = item.appendOwnKey(all.key)
	}
	if same := all.byKey[string(all.key)]; same != nil {
		return same
	}
	all.byKey[string(all.key)] = t
	return t
}
