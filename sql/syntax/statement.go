package syntax

// Statement is one of *Select, *Explain, *Use, *Set, *ShowDatabases, *ShowTables, *ShowVariables and *Describe.
type Statement interface{ statement() }

func (*Select) statement()        {}
func (*Explain) statement()       {}
func (*Use) statement()           {}
func (*Set) statement()           {}
func (*ShowDatabases) statement() {}
func (*ShowTables) statement()    {}
func (*ShowVariables) statement() {}
func (*Describe) statement()      {}

// Explain is EXPLAIN [ANALYZE].
type Explain struct {
	Analyze bool
	Query   *Select
}

// Use chooses the current database.
type Use struct{ Database string }

// Set assigns session variables.
type Set struct{ Assignments []Assignment }

// Assignment gives a variable a value.
type Assignment struct {
	Position
	Name  string // In lower case.
	Value Expr   // Nil for DEFAULT. A bare word is a string.
}

// ShowDatabases lists databases. Like is nil without a pattern.
type ShowDatabases struct{ Like *string }

// ShowTables lists the tables of Database, or of the current one if that is empty.
type ShowTables struct {
	Database string
	Like     *string
}

// ShowVariables lists session variables.
type ShowVariables struct{ Like *string }

// Describe lists a table's columns.
type Describe struct{ Table TableName }

// TableName names a table. Database is empty for the current one, and Version for the latest snapshot.
type TableName struct{ Database, Name, Version string }

// Select is a query. Clauses that are absent are nil.
type Select struct {
	Position
	Variables []Assignment // What the statement's hints set. Only the outermost query has them.
	With      []*NamedQuery
	Distinct  bool
	Items     []SelectItem
	From      Relation
	Where     Expr
	GroupBy   []Expr
	Having    Expr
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

// Limit skips Offset rows and keeps the next Count. Their sum fits an int64.
type Limit struct{ Offset, Count int64 }

// Relation is one of *Table, *Derived and *Join.
type Relation interface{ relation() }

func (*Table) relation()   {}
func (*Derived) relation() {}
func (*Join) relation()    {}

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
)

// JoinHint is the strategy asked for in brackets after JOIN.
type JoinHint uint8

// The hints.
const (
	NoHint JoinHint = iota
	BroadcastHint
	ShuffleHint
)

// Join combines two relations. At most one of On and Using is set.
type Join struct {
	Position
	Kind        JoinKind
	Hint        JoinHint
	Left, Right Relation
	On          Expr
	Using       []Name
}
