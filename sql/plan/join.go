package plan

import "github.com/tarnlake/tarn/sql/expr"

// JoinKind says what a join makes of the pairs of rows that match: those for which Keys and Condition are all true.
// Every kind may have any condition, or none. A cross join is an inner join without a condition.
type JoinKind uint8

// The kinds.
const (
	Inner JoinKind = iota
	LeftOuter
	RightOuter
	FullOuter
	LeftSemi      // The left rows that have a match, once each, and only the left columns.
	RightSemi     // The same of the right input.
	LeftAnti      // The left rows that have no match, and only the left columns.
	RightAnti     // The same of the right input.
	NullAwareAnti // NOT IN: the left rows for which a LeftMark with the same In would give FALSE; only the left columns.
	LeftMark      // Every left row, once, with the left columns and Mark.
	LeftSingle    // As LeftOuter, but a left row with two matches is the error "a scalar subquery gave more than one row".
)

// ShowsLeft reports whether the left input's columns are among the join's.
func (k JoinKind) ShowsLeft() bool { return k != RightSemi && k != RightAnti }

// ShowsRight reports whether the right input's columns are among the join's.
func (k JoinKind) ShowsRight() bool { return k <= FullOuter || k == LeftSingle || !k.ShowsLeft() }

// KeepsLeft reports whether unmatched rows of the left input are kept.
func (k JoinKind) KeepsLeft() bool {
	return k == LeftOuter || k == FullOuter || k == LeftAnti || k == NullAwareAnti || k == LeftMark || k == LeftSingle
}

// KeepsRight reports whether unmatched rows of the right input are kept.
func (k JoinKind) KeepsRight() bool { return k == RightOuter || k == FullOuter || k == RightAnti }

// Strategy is how a join's rows find each other.
type Strategy uint8

// The strategies, best first.
const (
	AnyStrategy Strategy = iota
	Colocate
	BucketShuffle
	Broadcast
	Shuffle
)

// Join probes a table built from Right with the rows of Left.
// The binder sets the first group of fields; the optimiser sets the rest.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Condition   *expr.Expr // Nil if there is none. After optimising, what Keys leave over.
	Hint        Strategy   // Broadcast or Shuffle, if the user asked for one.
	// In is the comparison of an IN, whose sides have one type. A NullAwareAnti has it, and a LeftMark may.
	// It is no part of what makes a match.
	In *JoinKey
	// Mark is the BOOLEAN that a LeftMark adds. Without In, it says whether the row has a match. With In, it is TRUE
	// if In is true for some match, else NULL if In is NULL for some match, else FALSE, as when there is no match.
	Mark Column

	Keys      []JoinKey
	Output    []Column // The columns still needed above; nil until they are pruned.
	Strategy  Strategy
	Reasons   []string // Why each better strategy was not legal.
	Buckets   Bucketing
	Filters   []RuntimeFilter
	Estimated float64 // Rows.
}

// JoinKey is an equality between the two inputs.
type JoinKey struct {
	Left, Right *expr.Expr
	NullSafe    bool // Whether NULL matches NULL.
}

// Bucketing is how the left input of a colocate or bucket shuffle join is stored.
type Bucketing struct {
	Count    int
	Function string // Paimon's bucket-function.type.
	Keys     []int  // The join keys that are the bucket key, in its order.
}

// FilterKind is a set of kinds of runtime filter, with the bits of runtime_filter_type.
type FilterKind uint8

// The kinds.
const (
	InFilter FilterKind = 1 << iota
	BloomFilter
	MinMaxFilter
	InOrBloomFilter
)

// RuntimeFilter summarises the right input's values of one key into a slot that scans on the left apply.
type RuntimeFilter struct {
	Slot int
	Kind FilterKind
	Key  int
	// Bounded, if not zero, stands in for Key: it is a left column, of which the filter keeps the values that Condition
	// can accept. The right input has one row at most.
	Bounded expr.ColumnID
}

// Source returns the scan whose buckets a node's rows still arrive in, or nil. It is reached through filters,
// projections and the left inputs of joins that add no rows of their own for the right.
func Source(node Node) *Scan {
	for {
		switch n := node.(type) {
		case *Scan:
			return n
		case *Filter:
			node = n.Input
		case *Project:
			node = n.Input
		case *Join:
			if n.Kind.KeepsRight() || !n.Kind.ShowsLeft() {
				return nil
			}
			node = n.Left
		default:
			return nil
		}
	}
}
