package lake

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// ErrUnknownOutcome is matched by the error of a commit that may have taken effect. With a [WriteOptions.User] it is
// safe to write the same rows again under the same identifier.
var ErrUnknownOutcome = commit.ErrUnknownOutcome

// defaultWriteMemory is how much a [Writer] holds before it spills.
const defaultWriteMemory = 1 << 30

// WriteOptions say how to write. The zero value adds rows.
type WriteOptions struct {
	// Overwrite replaces the partitions that get rows, or the whole of a table without partitions.
	Overwrite bool
	// User names one stream of commits, and Identifier, which must grow, one commit of it. A commit takes effect only
	// if the user has not committed this or a higher identifier, so a retry takes effect exactly once.
	User       string
	Identifier int64

	MemoryLimit int64 // In bytes; 1 GiB if 0.
	Threads     int   // For sorting out the files at the commit; one per core if 0.
}

// Writer gathers record batches into one commit. Goroutines may share it; their calls take turns.
type Writer struct {
	mu     sync.Mutex
	writer *write.Writer
	table  string
	rows   int64
	failed error
}

// WriteResult is the outcome of a commit.
type WriteResult struct {
	Rows     int64
	Snapshot int64    // The id of the last snapshot made, or 0 if there was nothing to do.
	Repeated bool     // The user had committed the identifier before, so the rows were dropped.
	Notices  []string // Such as that the rows of a write-only table are not visible yet.
}

// NewWriter starts a write to a table. The writer must be closed.
func (w *Warehouse) NewWriter(ctx context.Context, database, table string, options WriteOptions) (*Writer, error) {
	if options.User == "" && options.Identifier != 0 {
		return nil, errors.New("a commit identifier needs a user")
	}
	name := catalog.Name{Database: database, Table: table}
	if _, _, err := catalog.Definition(ctx, w.catalog, name); err != nil {
		return nil, err
	}
	path, err := w.catalog.Locate(ctx, database, table)
	if err != nil {
		return nil, err
	}
	if options.MemoryLimit <= 0 {
		options.MemoryLimit = defaultWriteMemory
	}
	target := write.Table{Path: path, Name: name.String(), Commit: w.commit, Threads: options.Threads, Budget: memory.NewBudget(options.MemoryLimit)}
	writer, err := target.Open(ctx, write.Job{Overwrite: options.Overwrite, DefaultNulls: true, User: options.User, Identifier: options.Identifier})
	if err != nil {
		return nil, err
	}
	return &Writer{writer: writer, table: target.Name}, nil
}

// Write adds a batch, which the caller may then release. Columns are matched by name, and one that is missing or NULL
// takes its default. In a primary-key table a later row beats an earlier one. After an error, nothing can be committed.
func (w *Writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.write(ctx, batch, nil)
}

// Delete removes the rows of a primary-key table that have the keys of a batch, if its merge engine takes deletions.
// The batch needs every column that is NOT NULL, and those of sequence.field.
func (w *Writer) Delete(ctx context.Context, batch arrow.RecordBatch) error {
	kinds := new(vector.Vector)
	kinds.Repeat(vector.FromValues(types.Of(types.TinyInt), types.IntValue(engine.Delete)), int(batch.NumRows()))
	return w.write(ctx, batch, kinds)
}

func (w *Writer) write(ctx context.Context, batch arrow.RecordBatch, kinds *vector.Vector) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed == nil {
		w.failed = w.add(ctx, batch, kinds)
	}
	return w.failed
}

func (w *Writer) add(ctx context.Context, batch arrow.RecordBatch, kinds *vector.Vector) (err error) {
	defer fault.Recover(&err)
	schema := w.writer.Schema()
	columns := make([]*vector.Vector, len(schema.Fields))
	for i, values := range batch.Columns() {
		name := batch.ColumnName(i)
		field := schema.Position(name)
		if field < 0 {
			return unknownColumn(w.table, schema, name)
		} else if columns[field] != nil {
			return fmt.Errorf("the batch has the column %q twice", name)
		}
		if columns[field], err = arrowbatch.Import(values, schema.Fields[field].Type); err != nil {
			return fmt.Errorf("column %q: %w", name, err)
		}
	}
	err = w.writer.Write(ctx, 0, w.rows, &vector.Batch{Columns: append(columns, kinds), Len: int(batch.NumRows())})
	if bad, ok := errors.AsType[*write.RowError](err); ok {
		return fmt.Errorf("the row at index %d: %w", bad.Place-w.rows, err)
	}
	w.rows += batch.NumRows()
	return err
}

// Commit makes all rows visible. After an error none are, unless it matches [ErrUnknownOutcome].
func (w *Writer) Commit(ctx context.Context) (WriteResult, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed != nil {
		return WriteResult{}, w.failed
	}
	outcome, err := w.writer.Commit(ctx)
	result := WriteResult{Rows: outcome.Rows, Repeated: outcome.Repeated, Notices: outcome.Notices}
	if outcome.Snapshot != nil {
		result.Snapshot = outcome.Snapshot.ID
	}
	return result, err
}

// Close frees the writer's memory, and removes its files unless they were committed.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writer.Close(context.Background())
}
