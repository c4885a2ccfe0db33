package plan

import "github.com/tarnlake/tarn/sql/expr"

// Window adds a column for each of Calls to the rows of its input, which it may produce in any order.
// Rows that are equal in Order, as all are if it is empty, are peers. NULL equals NULL there and in Partition.
type Window struct {
	Input     Node
	Partition []Column
	Order     []SortKey
	Calls     []WindowCall

	// Top, if positive, says that only rows where the ranking Calls[TopCall] is at most Top are needed. A filter
	// above still drops the others.
	Top     int64
	TopCall int
}

// WindowCall is an aggregate function over a frame, or a function that only windows have, such as rank or lag.
// Args are over the input, and as written: lag(x) has one. The functions that need no frame ignore it.
type WindowCall struct {
	AggregateCall
	IgnoreNulls bool
	Frame       Frame
}

// Frame is the rows of a partition that a call sees from one row: from Start to End, both included. It is empty where
// End lies before Start. The binder fills in the default, RANGE from the partition's start to the current row.
type Frame struct {
	Range      bool // RANGE, where CurrentRow takes in the row's peers, and not ROWS.
	Start, End Bound
}

// BoundKind says where an end of a frame lies.
type BoundKind uint8

// The kinds, in the order of the rows. The kind of a frame's Start is never after that of its End.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is an end of a frame. Rows and Edge are for Preceding and Following.
type Bound struct {
	Kind BoundKind
	Rows int64 // For ROWS: how many rows away; not negative.
	// Edge, for RANGE, is an expression over the input: the value of the only sort key at which the row's frame starts
	// or ends, such as key - 5. It allows for DESC, and has the key's type, or both are integers. A frame starts at
	// the first row that does not sort before Edge, and ends at the last that does not sort after it. It is NULL where
	// the key is, and where it lies beyond the range of the type.
	Edge *expr.Expr
}
