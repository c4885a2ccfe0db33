package scan

import (
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/vector"
)

// RowID stands in [Request.Fields] for a BIGINT that says where each row is stored, for [Plan.Fetch].
const RowID = -1

// Request says what to read of a plan's rows. Fields are positions in the table's schema.
type Request struct {
	Fields     []int       // The columns of each batch. Filters may use others too.
	Conditions []Condition // All must hold, besides the plan's own.
	Live       []LiveFilter
	Wait       time.Duration         // How long to wait for live filters that ask for it.
	Order      *Order                // Set if the best rows are wanted first.
	Limit      int64                 // If positive, the reader is likely to stop after this many rows.
	Buckets    func(bucket int) bool // If set, other buckets are not opened.

	Threads, BatchSize int
	Budget             *memory.Budget
	WithoutIndexes     bool // Ignore file indexes and Parquet's bloom filters.
	WithoutLookup      bool // Merge all keys even where a few rows survive the filters.
}

// Condition is a filter that a predicate cannot express.
type Condition struct {
	Fields  []int
	CanFail bool // Such a condition sees only living rows that passed the conditions before it.
	// New returns one goroutine's test of batches of Fields. It selects rows in order.
	New func() (func(*vector.Batch) ([]int32, error), error)
}

// LiveFilter applies whatever is published in Slot to a field.
type LiveFilter struct {
	Slot  *predicate.Slot
	Field int
	// Threshold marks a TopK's bound, which keeps tightening and is not waited for. Others are runtime filters.
	Threshold bool
}

// Order is the order of a TopK, as far as it consists of the table's fields in one direction.
type Order struct {
	Fields     []int
	Descending bool
	NullsFirst bool
	// If Rows is positive, Fields is the whole order and only the first Rows rows of the scan are wanted.
	Rows int64
}
