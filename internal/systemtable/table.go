// Package systemtable makes the rows of the tables that describe a table, such as t$snapshots, as Java Paimon does.
package systemtable

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// State is one snapshot of one branch.
type State struct {
	Branch   *snapshot.Branch
	Schema   *snapshot.Schema
	Snapshot *snapshot.Snapshot // Nil if nothing was ever committed.
}

// Subject is the table that is described.
type Subject struct {
	State
	Stored *snapshot.Schema // The newest schema, without the options of this read.
	Zone   *time.Location
	// States returns the branches that a read consults. A partition comes from the first that has it.
	States func(context.Context) ([]State, error)
	// Files returns the files that a read finds in each of those branches, at every level.
	Files func(context.Context) ([]Files, error)
}

// Files are some files of a branch.
type Files struct {
	State
	Entries []*snapshot.Entry
}

// Table is one kind of system table.
type Table struct {
	Fields []types.Field
	Load   func(context.Context, *Subject) (Rows, error)
}

// Rows computes only the values that are asked for.
type Rows struct {
	Count int
	Value func(row, field int) types.Value
}

var tables = map[string]func() Table{
	"aggregation_fields": aggregationFields, "branches": branches, "buckets": buckets, "consumers": consumers,
	"file_indexes": fileIndexes, "file_key_ranges": fileKeyRanges, "files": files, "manifests": manifests,
	"options": options, "partitions": partitions, "schemas": schemas, "snapshots": snapshots,
	"statistics": statistics, "table_indexes": tableIndexes, "tags": tags,
}

// Names lists the tables, sorted.
func Names() []string { return slices.Sorted(maps.Keys(tables)) }

// Find returns the table that has a name, which is in lower case.
func Find(name string) (Table, bool) {
	if define := tables[name]; define != nil {
		return define(), true
	}
	return Table{}, false
}

// column is a column of a table that has a row for each T.
type column[T any] struct {
	name  string
	t     types.Type
	value func(T) types.Value
}

func define[T any](load func(context.Context, *Subject) ([]T, error), columns []column[T]) Table {
	table := Table{Load: func(ctx context.Context, s *Subject) (Rows, error) {
		items, err := load(ctx, s)
		return Rows{len(items), func(row, field int) types.Value { return columns[field].value(items[row]) }}, err
	}}
	for i, c := range columns {
		table.Fields = append(table.Fields, types.Field{ID: i, Name: c.name, Type: c.t})
	}
	return table
}

// embed gives the columns of a part of T.
func embed[T, Part any](part func(T) Part, columns ...column[Part]) (embedded []column[T]) {
	for _, c := range columns {
		embedded = append(embedded, column[T]{c.name, c.t, func(item T) types.Value { return c.value(part(item)) }})
	}
	return embedded
}

func notNull(t types.Type) types.Type {
	t.NotNull = true
	return t
}

func long[T any](name string, value func(T) int64) column[T] {
	return column[T]{name, notNull(types.Of(types.BigInt)), func(item T) types.Value { return types.IntValue(value(item)) }}
}

func integer[T any](name string, value func(T) int) column[T] {
	return column[T]{name, notNull(types.Of(types.Int)), func(item T) types.Value { return types.IntValue(int64(value(item))) }}
}

func text[T any](name string, value func(T) string) column[T] {
	return column[T]{name, notNull(types.Of(types.Varchar)), func(item T) types.Value { return types.BytesValue(value(item)) }}
}

func boolean[T any](name string, value func(T) bool) column[T] {
	return column[T]{name, notNull(types.Of(types.Boolean)), func(item T) types.Value { return types.BoolValue(value(item)) }}
}

// optional is a column of any type that is held as an integer.
func optional[T any](name string, t types.Type, value func(T) *int64) column[T] {
	return column[T]{name, t, func(item T) types.Value { return optionalValue(value(item)) }}
}

func optionalValue(n *int64) types.Value {
	if n == nil {
		return types.Value{}
	}
	return types.IntValue(*n)
}

func optionalLong[T any](name string, value func(T) *int64) column[T] {
	return optional(name, types.Of(types.BigInt), value)
}

// wallClock is a column of what a clock showed, in milliseconds as if in UTC.
func wallClock[T any](name string, value func(T) *int64) column[T] {
	return optional(name, types.TimestampOf(3), value)
}

// optionalText is NULL where the text is empty.
func optionalText[T any](name string, value func(T) string) column[T] {
	return column[T]{name, types.Of(types.Varchar), func(item T) types.Value {
		if text := value(item); text != "" {
			return types.BytesValue(text)
		}
		return types.Value{}
	}}
}

// null is a column that only other catalogs fill.
func null[T any](name string, t types.Type) column[T] {
	return column[T]{name, t, func(T) types.Value { return types.Value{} }}
}

// wall returns what the subject's clock shows at a moment.
func (s *Subject) wall(millis int64) *int64 {
	_, offset := time.UnixMilli(millis).In(s.Zone).Zone()
	return new(millis + 1000*int64(offset))
}
