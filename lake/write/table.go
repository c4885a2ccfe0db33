// Package write adds, replaces and deletes a table's rows, in one commit.
//
// Each batch is checked, and its rows are routed to groups: a bucket of a partition. Where their order is free they go
// straight to files. All others pass through one sort, by group first, so that no group needs a buffer of its own.
// The sorted rows are kept until the commit succeeds, in case a rival's commit calls for other sequence numbers.
package write

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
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
	// Static narrows an overwrite to the partitions with these values of some partition columns. If it has all of
	// them, that partition is replaced even by no rows.
	Static map[string]types.Value
	// Named lists the RANGE or LIST partitions that rows must fit, and that an overwrite replaces.
	// [WrittenPartitions] stands for those that get rows.
	Named []string
	// Zone is that of defaults and messages. Nil is the local one.
	Zone *time.Location
	// DefaultNulls stores a column's default in place of NULL, as Java does.
	DefaultNulls bool
	// With a User, the commit takes effect only if that user has not committed this or a higher Identifier.
	User       string
	Identifier int64
}

// WrittenPartitions is the only one of [Job.Named], if it is there.
const WrittenPartitions = "*"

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

func (e *RowError) Error() string { return fmt.Sprintf("column %q: %s", e.Column, e.Reason) }

// state is the table as a plan sees it.
type state struct {
	schema   *snapshot.Schema   // With the overriding options.
	snapshot *snapshot.Snapshot // Nil if there is none.
}

func (t Table) latest(ctx context.Context) (state, error) {
	branch := snapshot.Main(t.Path)
	branch.Recheck(ctx)
	schema, latest, err := branch.Latest(ctx)
	if errors.Is(err, snapshot.ErrNoTable) {
		return state{}, fmt.Errorf("the table %s does not exist: %w", t.Name, err)
	} else if err != nil {
		return state{}, err
	}
	schema = schema.Clone()
	maps.Copy(schema.Options, t.Options)
	return state{schema, latest}, nil
}

// Write commits what fill gives a writer, unless it fails.
func (t Table) Write(ctx context.Context, job Job, fill func(*Writer) error) (Result, error) {
	w, err := t.Open(ctx, job)
	if err != nil {
		return Result{}, err
	}
	defer w.Close(ctx)
	if err := fill(w); err != nil {
		return Result{}, err
	}
	return w.Commit(ctx)
}

// Truncate removes the partitions that have some values of partition columns, or all rows if there are none.
func (t Table) Truncate(ctx context.Context, partition map[string]types.Value) (Result, error) {
	return t.Amend(ctx, Job{}, func(w *Writer) (err error) {
		w.replaced, err = partitionsWith(w.schema, partition)
		return err
	})
}

// Purge removes all trace of the rows that a predicate accepts, under any merge engine, as DROP PARTITION does.
// In a primary-key table the predicate may look only at the key. where is called with the schema of each attempt.
func (t Table) Purge(ctx context.Context, where func(*snapshot.Schema) (predicate.Predicate, error)) (Result, error) {
	return t.Amend(ctx, Job{}, func(w *Writer) (err error) {
		w.purged, err = where(w.schema)
		return err
	})
}

// Amend commits what change makes of the rows that [Writer.Rows] shows. If a rival changes the same rows meanwhile,
// it starts again with a new writer.
func (t Table) Amend(ctx context.Context, job Job, change func(*Writer) error) (result Result, err error) {
	first, err := t.latest(ctx)
	if err != nil {
		return result, err
	}
	err = commit.Replan(ctx, first.schema.Options, func() (err error) {
		result, err = t.Write(ctx, job, func(w *Writer) error {
			w.amends = true
			return change(w)
		})
		return err
	})
	return result, err
}
