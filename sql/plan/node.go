// Package plan holds query plans as plain data, and binds a parsed SELECT to one.
package plan

import (
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/expr"
)

// Query is a plan and the columns that it answers with.
type Query struct {
	Root       Node
	Output     []Column      // Some of Root's columns, under the names that the user sees.
	NextColumn expr.ColumnID // The first ID that is free.
}

// Column is a column that a node produces.
type Column struct {
	ID   expr.ColumnID
	Name string
	Type types.Type
}

// Ref returns an expression that reads c.
func (c Column) Ref() *expr.Expr { return expr.Column(c.ID, c.Name, c.Type) }

// Node is an operator of a plan.
type Node interface {
	// Columns returns what the node produces.
	Columns() []Column
	// Inputs returns the fields that hold the node's children, so that a rewrite can replace them.
	Inputs() []*Node
}

// Table is a table as a statement names it. The opened table is kept outside the plan, under Index.
type Table struct {
	Index  int
	Name   string // As in db.t$ro.
	Fields []types.Field
	Schema *snapshot.Schema // Needed only to read partitions by name.
	Hidden int              // How many of the last Fields can be named, but are no part of *.
	View   *View            // Set, with only Name, if the name is that of a view.
}

// View is a stored query.
type View struct {
	Text     string   // The query alone.
	Database string   // Of the tables that Text names without one.
	Columns  []string // The names that users see; nil keeps the query's.
	// Selected, if set, holds the names that the query's columns had when the view was made. It keeps a SELECT * to
	// those columns when its table changes.
	Selected []string
}

// Scan reads a table. The binder sets the first group of fields; the optimiser sets the rest.
type Scan struct {
	Table Table
	Alias string       // What the query calls the table.
	Read  []ScanColumn // The columns that the scan produces or filters by.

	Filters   []*expr.Expr        // What the file list does not already enforce. All must hold, in this order.
	Hidden    int                 // How many of the last columns of Read only serve Filters.
	Files     int                 // Which of the statement's pruned file lists to read.
	Live      []LiveFilter        // Filters that other nodes supply while the query runs.
	Order     *ScanOrder          // Set if a TopK above wants the best rows first.
	Limit     int64               // If positive, no more rows than this are needed.
	Estimated float64             // Rows.
	Pruning   predicate.Predicate // What the file list enforces, over the table's fields.

	PartitionFilters []*expr.Expr // What the file list enforces besides, once per partition.

	Members map[int][][]int // By field, the members that are needed of nested ones, as positions from the top down.

	Reread      []string // The columns that other scans of the statement decode too.
	RereadBytes int64    // About what those of all its scans take once decoded.
}

// RowID is the Field of the column that says where a row is stored, for [Fetch].
const RowID = -1

// ScanColumn is a column that holds the table's field at position Field.
type ScanColumn struct {
	Column
	Field int
}

// LiveFilter applies the filter in a slot to a table's field.
type LiveFilter struct {
	Slot  int
	Field int
}

// ScanOrder is the order of a TopK, as far as it consists of the table's fields.
type ScanOrder struct {
	Fields     []int
	Descending bool
	NullsFirst bool
	Rows       int64 // If positive, Fields is the whole order and nothing filters between scan and TopK.
}

// Single produces one row without columns, for a SELECT without FROM.
type Single struct{}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Input     Node
	Condition *expr.Expr
}

// Computed is a column that an expression defines.
type Computed struct {
	Column
	Expr *expr.Expr
}

// Project produces exactly Outputs. One that passes a column on unchanged may keep its ID.
type Project struct {
	Input   Node
	Outputs []Computed
}

// Aggregate produces a row per distinct Keys, or one row if there are none. Without Calls it is DISTINCT.
type Aggregate struct {
	Input Node
	Keys  []Computed
	Calls []AggregateCall

	// FromMetadata says that the manifests may answer for whole files. There are no Keys, Input is a [Scan] without
	// Filters or Live, and every call is count(*), or count, min or max of a plain column without DISTINCT.
	FromMetadata bool
	// Limit, if positive, is how many groups are needed. Without Calls they can be produced as they are met.
	Limit int64
	// Clustered, if positive, is how many of the first Keys are the leading sort-key columns of [Source] of Input, so
	// that the rows of a group mostly come together.
	Clustered int
	// Buckets, if positive, says that Keys include the bucket key of [Source] of Input, which has this many buckets.
	Buckets   int
	Estimated float64 // Groups.
}

// AggregateCall is a column that an aggregate function defines. COUNT(*) is "count" without Args.
type AggregateCall struct {
	Column
	Function string
	Args     []*expr.Expr // With constants such as a percentile's fraction or group_concat's separator, as literals.
	Distinct bool
	OrderBy  []OrderTerm // The order in which the call must see a group's rows, as in group_concat(x ORDER BY y).
}

// OrderTerm is one term of the ORDER BY inside an aggregate call.
type OrderTerm struct {
	Expr       *expr.Expr
	Descending bool
	NullsFirst bool
}

// SortKey is one term of an ORDER BY.
type SortKey struct {
	Column     Column
	Descending bool
	NullsFirst bool
}

// Sort orders its input. With a positive Top, only that many first rows are needed.
type Sort struct {
	Input Node
	Keys  []SortKey
	Top   int64
	Slot  int // Where a TopK publishes its threshold; zero if nowhere.
}

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// Fetch adds columns of a scanned table to the rows that remain, by their [RowID] in Locator.
type Fetch struct {
	Input   Node
	Files   int
	Locator Column
	Read    []ScanColumn
}
