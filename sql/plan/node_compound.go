package plan

import "github.com/tarnlake/tarn/sql/expr"

// Values produces the listed rows, of which there may be none. Each has, for each of Output, an expression of that
// type that reads no columns; nearly always a literal.
type Values struct {
	Output []Column
	Rows   [][]*expr.Expr
}

// Union produces all the rows of all its branches, in no order. The other set operations group or join.
type Union struct {
	Output   []Column
	Branches []Branch
}

// Branch is an input of a [Union]. Take[i] is the column of Input that becomes Output[i], and has the same type.
// Input may have more columns, and Take may name one twice.
type Branch struct {
	Input Node
	Take  []Column
}

// Shared produces the rows of Body, in their order. The readers in Body with the same ID all get the rows of Source,
// which is computed at most once. The binder puts these nodes at the root, each in the Body of the one before, so a
// Source may hold readers of those above it.
type Shared struct {
	ID     int
	Name   string // For EXPLAIN.
	Source Node
	Body   Node
}

// SharedScan reads the rows of the [Shared] with the same ID, in no order.
type SharedScan struct {
	ID   int
	Name string
	Read []Renamed // Each From is a column of that node's Source.
}

// Renamed is a column with the values and the type of another.
type Renamed struct {
	Column
	From Column
}

// GroupingSets produces, for each of Sets, what an [Aggregate] by only those keys would, with NULL for the other keys.
// So an empty set gives one row even if there is no input. The arguments of Calls see the input's own values.
type GroupingSets struct {
	Input Node
	Keys  []Computed
	Calls []AggregateCall
	Sets  [][]int // Ascending positions in Keys. Two sets may be equal, and then both give their rows.
	Set   Column  // An INT: the position in Sets of the set that a row belongs to.
}

// Explode repeats each row of its input once for each element of Value, an ARRAY or a MAP.
type Explode struct {
	Input    Node
	Value    *expr.Expr
	Outer    bool     // Whether a NULL or empty Value keeps its row, with NULL in the added columns.
	Elements []Column // The element of an array, or the key and the value of a map.
	Position Column   // An INT that counts from 0 within each Value. Its ID is zero if it is not wanted.
}
