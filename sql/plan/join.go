package plan

import "github.com/tarnlake/tarn/sql/expr"

// JoinKind says which unmatched rows a join keeps. A cross join is an inner join without a condition.
type JoinKind uint8

// The kinds.
const (
	Inner JoinKind = iota
	LeftOuter
	RightOuter
	FullOuter
)

// KeepsLeft reports whether unmatched rows of the left input are kept.
func (k JoinKind) KeepsLeft() bool { return k == LeftOuter || k == FullOuter }

// KeepsRight reports whether unmatched rows of the right input are kept.
func (k JoinKind) KeepsRight() bool { return k == RightOuter || k == FullOuter }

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
			if n.Kind.KeepsRight() {
				return nil
			}
			node = n.Left
		default:
			return nil
		}
	}
}
