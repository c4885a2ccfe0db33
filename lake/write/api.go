// Package write adds, replaces and deletes a table's rows, in one commit.
package write

import (
	"context"
	"errors"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Table is a table to write, and the means to do so.
type Table struct {
	Path    storage.Path
	Name    string // For messages.
	Commit  commit.Options
	Options map[string]string // Override the table's, and are not stored.
	Threads int               // All cores if 0.
	Budget  *memory.Budget    // No limit if nil.
}

// Job says what a writer does with its rows. The zero Job adds them.
type Job struct {
	// Overwrite replaces the partitions that get rows or, without dynamic-partition-overwrite, all of them.
	Overwrite bool
	// Static narrows an overwrite to the partitions with these values of some partition fields.
	Static map[int]types.Value
	// DefaultNulls stores a column's default in place of NULL, as Java does.
	DefaultNulls bool
	// With a User, the commit takes effect only if that user has not committed this or a higher Identifier.
	User       string
	Identifier int64
}

// Result is the outcome of a write that took effect.
type Result struct {
	Rows     int64              // Given to the writer.
	Snapshot *snapshot.Snapshot // Nil if nothing changed.
	Repeated bool               // The user had committed the identifier before.
	Notices  []string           // What the user should be told.
}

// RowError is a row that the table cannot take.
type RowError struct {
	Place  int64
	Column string
	Reason string // With the value.
}

func (e *RowError) Error() string { return "column " + e.Column + ": " + e.Reason }

// Writer takes rows from several goroutines, and commits them at once.
type Writer struct{}

// Open starts a write, or refuses a table that cannot be written. The writer must be closed.
func (t Table) Open(ctx context.Context, job Job) (*Writer, error) { return nil, errors.ErrUnsupported }

// Schema returns the schema that batches must follow.
func (w *Writer) Schema() *snapshot.Schema { return nil }

// Write copies a batch of the schema's columns, in their types; a nil column takes its default, or NULL. A further
// column of row kinds may follow. Calls may overlap if their workers, from 0 to Threads-1, differ.
//
// Row i has the place first+i. Of two rows with one key, that with the higher place is the later. Places need not be
// dense, and a bad row's [RowError] has its place.
func (w *Writer) Write(ctx context.Context, worker int, first int64, batch *vector.Batch) error {
	return errors.ErrUnsupported
}

// Commit makes all rows visible, or none. No Write may be running.
func (w *Writer) Commit(ctx context.Context) (Result, error) { return Result{}, errors.ErrUnsupported }

// Close frees all that w holds, and removes its files unless they were committed.
func (w *Writer) Close(ctx context.Context) {}

// Truncate removes the partitions that have some values of partition fields, or all rows if there are none.
func (t Table) Truncate(ctx context.Context, partition map[int]types.Value) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// Purge removes all trace of the rows that a predicate accepts, under any merge engine, as DROP PARTITION does.
// In a primary-key table the predicate may look only at the key. where is called with the schema of each attempt.
func (t Table) Purge(ctx context.Context, where func(*snapshot.Schema) (predicate.Predicate, error)) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
