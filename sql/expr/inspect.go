package expr

import (
	"slices"

	"github.com/tarnlake/tarn/sql/function"
)

// contains reports whether some node of e passes a test.
func (e *Expr) contains(test func(*Expr) bool) bool {
	return e != nil && (test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.contains(test) }))
}

// Columns returns the columns that e reads, in order, each once.
func (e *Expr) Columns() []ColumnID {
	var columns []ColumnID
	e.contains(func(node *Expr) bool {
		if node.Op == ColumnOp {
			columns = append(columns, node.Column)
		}
		return false
	})
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Conjuncts returns the conditions that e is the AND of: none for nil or TRUE. The caller may change the slice.
func (e *Expr) Conjuncts() []*Expr {
	switch {
	case e == nil || e.is(true):
		return nil
	case e.Op != AndOp:
		return []*Expr{e}
	}
	var conjuncts []*Expr
	for _, arg := range e.Args {
		conjuncts = append(conjuncts, arg.Conjuncts()...)
	}
	return conjuncts
}

// CanFail reports whether e may raise an error on some row.
func (e *Expr) CanFail() bool { return e.contains(func(node *Expr) bool { return node.Fallible }) }

// Volatile reports whether e may give different values for the same row.
func (e *Expr) Volatile() bool { return e.contains((*Expr).isVolatile) }

func (e *Expr) isVolatile() bool { return e.Op == CallOp && function.IsVolatile(e.Name) }

// Replace returns e with nodes replaced, from the top down, by others of the same type. Where replace answers nil it
// goes on into the arguments. Nothing is folded again.
func (e *Expr) Replace(replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	var args []*Expr
	for i, arg := range e.Args {
		if replaced := arg.Replace(replace); replaced != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = replaced
		}
	}
	if args == nil {
		return e
	}
	return e.with(args...)
}

// outcomes is a set of the values that an expression may have.
type outcomes uint8

const (
	isTrue outcomes = 1 << iota
	isFalse
	isUnknown

	anyOutcome = isTrue | isFalse | isUnknown
)

// negated returns the outcomes of NOT.
func (o outcomes) negated() outcomes { return o&isUnknown | o&isTrue<<1 | o&isFalse>>1 }

// RejectsNulls reports whether e is surely not TRUE in a row where all the columns that isNull names are NULL.
func (e *Expr) RejectsNulls(isNull func(ColumnID) bool) bool {
	return e != nil && e.outcomesWhere(isNull)&isTrue == 0
}

// outcomesWhere returns what e may be when some columns are NULL. If e is no BOOLEAN, any value is TRUE or FALSE.
func (e *Expr) outcomesWhere(isNull func(ColumnID) bool) outcomes {
	switch {
	case e.isNull(), e.Op == ColumnOp && isNull(e.Column):
		return isUnknown
	case e.is(false):
		return isFalse
	case e.Op == LiteralOp:
		return isTrue
	case e.Op == ColumnOp:
		return anyOutcome
	case e.calls("not"):
		return e.Args[0].outcomesWhere(isNull).negated()
	}
	// What some operand may be, what all may be, and whether one is surely NULL.
	some, all, oneIsNull := outcomes(0), anyOutcome, false
	for i, arg := range e.Args {
		if e.Op == CaseOp && !isResult(i, e.Args) || e.Op == InOp && i > 0 {
			continue
		}
		o := arg.outcomesWhere(isNull)
		some, all, oneIsNull = some|o, all&o, oneIsNull || o == isUnknown
	}
	switch {
	case e.Op == AndOp:
		return all&isTrue | some&^isTrue
	case e.Op == OrOp:
		return all&isFalse | some&^isFalse
	case e.Op == CaseOp, e.calls("coalesce"):
		return some
	case oneIsNull && e.calls("is_null"):
		return isTrue
	case oneIsNull && function.IsStrict(e.Name):
		return isUnknown
	}
	return anyOutcome
}
