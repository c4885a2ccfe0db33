package syntax

import "github.com/tarnlake/tarn/internal/types"

// Expr is one of *Literal, *Column, *Variable, *Call, *Logical, *Cast, *Case, *In and *Between.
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

// Column is a name, after the table or the database and table in Qualifier.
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
