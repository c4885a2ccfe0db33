package syntax

import "github.com/tarnlake/tarn/internal/types"

// Expr is one of *Literal, *Column, *Variable, *Parameter, *Call, *Logical, *Cast, *Case, *In, *Between, *Tuple and
// *Subquery.
type Expr interface{ Pos() Position }

// LiteralKind says how to read a literal's text.
type LiteralKind uint8

// The kinds.
const (
	NullLiteral    LiteralKind = iota
	BooleanLiteral             // TRUE or FALSE.
	NumberLiteral              // As written, with its minus sign.
	StringLiteral              // Without quotes and escapes.
	BinaryLiteral              // The bytes.
)

// Literal is a constant.
type Literal struct {
	Position
	Kind LiteralKind
	Text string
}

// Column is a name after those in Qualifier. Only binding can tell where a table's name ends and fields begin.
type Column struct {
	Position
	Qualifier []string
	Name      string
}

// Variable is @@name, in lower case.
type Variable struct {
	Position
	Name string
}

// Call applies a function, in lower case, or an operator. Special syntax becomes plain calls:
// a IS NOT NULL is not(is_null(a)), and d + INTERVAL 1 DAY is days_add(d, 1).
type Call struct {
	Position
	Name     string
	Args     []Expr
	Distinct bool
	Star     bool // As in count(*).

	OrderBy     []OrderItem // As in group_concat(a ORDER BY b).
	IgnoreNulls bool
	Over        *Window
}

// Logical is the AND, or the OR, of two or more parts.
type Logical struct {
	Position
	Or    bool
	Parts []Expr
}

// Cast converts a value.
type Cast struct {
	Position
	Operand Expr
	Type    types.Type
	Literal bool // Written as in DATE '2024-01-31', where text that does not convert is a mistake rather than NULL.
}

// Case is either form of CASE. Operand and Else may be nil.
type Case struct {
	Position
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one branch of a [Case]. Test is a condition, or a value to compare the operand with.
type When struct{ Test, Result Expr }

// In asks whether Operand is in List.
type In struct {
	Position
	Operand Expr
	List    []Expr
}

// Between asks whether Operand is in a closed range.
type Between struct {
	Position
	Operand, Low, High Expr
}

// Parameter is a ?. Index counts those before it in the statement.
type Parameter struct {
	Position
	Index int
}

// Tuple is two or more values in parentheses, to be compared with as many others.
type Tuple struct {
	Position
	Items []Expr
}

// SubqueryKind says what is asked of a subquery.
type SubqueryKind uint8

// The kinds. IN is = ANY, and a > ALL (...) is NOT a <= ANY (...).
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	AnySubquery // Whether Operand stands in the relation Operator to some row.
)

// Subquery is a query in an expression.
type Subquery struct {
	Position
	Kind     SubqueryKind
	Operand  Expr
	Operator string
	Query    *Select
	Source   string // Query as it was written.
	Width    int    // Of the row that a scalar subquery is compared with, or 0.
}

// Subqueries calls visit with the query of each subquery in e, but not of those within them.
func Subqueries(e Expr, visit func(*Select)) {
	each := func(parts ...Expr) {
		for _, part := range parts {
			Subqueries(part, visit)
		}
	}
	switch e := e.(type) {
	case *Subquery:
		each(e.Operand)
		visit(e.Query)
	case *Call:
		each(e.Args...)
		each(orderExprs(e.OrderBy)...)
		each(e.Over.exprs()...)
	case *Logical:
		each(e.Parts...)
	case *Cast:
		each(e.Operand)
	case *Case:
		each(e.Operand, e.Else)
		for _, when := range e.Whens {
			each(when.Test, when.Result)
		}
	case *In:
		each(e.Operand)
		each(e.List...)
	case *Between:
		each(e.Operand, e.Low, e.High)
	case *Tuple:
		each(e.Items...)
	}
}

// Exprs returns the expressions of a query's clauses other than FROM. Some may be nil.
func (s *Select) Exprs() []Expr {
	var all []Expr
	for _, item := range s.Items {
		all = append(all, item.Expr)
	}
	all = append(append(all, s.Where, s.Having, s.Qualify), s.GroupBy...)
	for _, named := range s.Windows {
		all = append(all, named.Window.exprs()...)
	}
	return append(all, orderExprs(s.OrderBy)...)
}

func orderExprs(order []OrderItem) (all []Expr) {
	for _, item := range order {
		all = append(all, item.Expr)
	}
	return all
}
