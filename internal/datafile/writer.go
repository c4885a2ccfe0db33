package datafile

import (
	"context"
	"errors"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// Place is one bucket of one partition of a table.
type Place struct {
	Layout               *snapshot.Layout
	Partition            []byte // A serialised BinaryRow.
	Bucket, TotalBuckets int
}

// Target says where a [Writer]'s files go, and what they are.
type Target struct {
	Place
	Schema    *snapshot.Schema // Its options choose sizes, compression, statistics and indexes.
	Level     int
	Changelog bool
	Source    snapshot.FileSource
	// FirstSequence numbers the first row of an append table. Each further row takes the next number.
	FirstSequence int64
	// SortedBy promises that the rows of an append table come in the order of these fields, as [vector.Compare] has it.
	// Each file records that.
	SortedBy []int
	Budget   *memory.Budget
}

// Writer writes rows to files, and starts another at target-file-size. It belongs to one goroutine.
type Writer struct{}

// NewWriter returns a writer, which must be closed or aborted. It creates no file until it is given a row.
func NewWriter(target Target) (*Writer, error) { return &Writer{}, nil }

// Write appends a batch of all of the schema's columns, partition columns included. In a primary-key table the sequence
// numbers and the kinds follow as two more columns, and rows come in key order, each key once unless in a changelog.
// Vectors may have any width that holds their values, and dictionaries. After an error, all files are removed.
func (w *Writer) Write(ctx context.Context, batch *vector.Batch) error { return errors.ErrUnsupported }

// Roll ends the current file, if there is one. Later rows go to a new one.
func (w *Writer) Roll(ctx context.Context) error { return errors.ErrUnsupported }

// Size returns the bytes that w holds in memory, which it has charged to its budget.
func (w *Writer) Size() int64 { return 0 }

// Close ends the last file, and returns all files in the order of their rows. They are durable. After an error, all
// files are removed.
func (w *Writer) Close(ctx context.Context) ([]*snapshot.Entry, error) {
	return nil, errors.ErrUnsupported
}

// Abort removes all that w has written, even if ctx has ended. After Close it does nothing, so it can be deferred.
func (w *Writer) Abort(ctx context.Context) {}

// Reindex builds the file indexes that the schema being read asks for. It returns h's entry with them in place of its
// old ones, or nil if there is nothing to change.
func (h *Handle) Reindex(ctx context.Context, budget *memory.Budget) (*snapshot.Entry, error) {
	return nil, errors.ErrUnsupported
}
