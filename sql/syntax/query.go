package syntax

// Select is a query. Clauses that are absent are nil. A set operation or VALUES is a SELECT * from such a [Relation].
type Select struct {
	Position
	Variables []Assignment // What the statement's hints set. Only the outermost query has them.
	With      []*NamedQuery
	Distinct  bool
	Items     []SelectItem
	From      Relation
	Where     Expr
	GroupBy   []Expr
	Sets      [][]int // The grouping sets, as positions in GroupBy, with ROLLUP and CUBE written out.
	Having    Expr
	Windows   []NamedWindow
	Qualify   Expr
	OrderBy   []OrderItem
	Limit     *Limit
}

// Name is an identifier and where it stands.
type Name struct {
	Position
	Text string
}

// NamedQuery is one entry of a WITH clause.
type NamedQuery struct {
	Name    Name
	Columns []Name
	Query   *Select
}

// SelectItem is one entry of a select list: either Star or Expr is set.
type SelectItem struct {
	Star   *Star
	Expr   Expr
	Alias  string
	Source string // Expr as it was written.
}

// Star is * or t.*, without the columns in Except.
type Star struct {
	Position
	Qualifier []string
	Except    []Name
}

// OrderItem is one term of an ORDER BY, with the defaults filled in.
type OrderItem struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Limit skips Offset rows and keeps the next Count. Either may be given by a parameter instead.
type Limit struct {
	Offset, Count                   int64
	OffsetParameter, CountParameter *Parameter
}

// Relation is one of *Table, *Derived, *Join, *Lateral, *Compound and *Values.
type Relation interface{ relation() }

func (*Table) relation()    {}
func (*Derived) relation()  {}
func (*Join) relation()     {}
func (*Lateral) relation()  {}
func (*Compound) relation() {}
func (*Values) relation()   {}

// Table reads a stored table or a [NamedQuery].
type Table struct {
	Position
	Name  TableName
	Alias string
	// Partitions are the RANGE or LIST partitions that a query reads; nil is all.
	Partitions []Name
}

// Derived reads a query in parentheses.
type Derived struct {
	Position
	Query   *Select
	Alias   string
	Columns []Name
}

// JoinKind says which unmatched rows a join keeps. Commas and CROSS JOIN are inner joins.
type JoinKind uint8

// The kinds.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	LeftSemiJoin
	RightSemiJoin
	LeftAntiJoin
	RightAntiJoin
)

// JoinHint is the strategy asked for in brackets after JOIN.
type JoinHint uint8

// The hints.
const (
	NoHint JoinHint = iota
	BroadcastHint
	ShuffleHint
)

// Join combines two relations. At most one of On, Using and Natural is set.
type Join struct {
	Position
	Kind        JoinKind
	Hint        JoinHint
	Left, Right Relation
	On          Expr
	Using       []Name
	Natural     bool
}

// Lateral is LATERAL VIEW: it repeats each row of Input for each row that Call makes of it.
type Lateral struct {
	Position
	Input   Relation
	Call    *Call
	Outer   bool
	Alias   string
	Columns []Name
}

// Compound applies set operations from left to right.
type Compound struct {
	First *Select
	Steps []SetStep
}

// SetStep combines the rows so far with those of Query.
type SetStep struct {
	Position
	Operator SetOperator
	All      bool
	Query    *Select
}

// SetOperator is "UNION", "INTERSECT" or "EXCEPT".
type SetOperator string

// The operators.
const (
	Union     SetOperator = "UNION"
	Intersect SetOperator = "INTERSECT"
	Except    SetOperator = "EXCEPT"
)

// Values lists rows.
type Values struct{ Rows []Row }
