package sql

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/expr"
)

// Result is a statement's answer. It is read once, by [Result.Records] or [Result.Write], and rows are computed only
// as fast as they are taken. One that is never read holds no file and no goroutine.
type Result struct {
	columns   []types.Field
	source    arrowbatch.Source // Nil for a statement without rows.
	variables variables
	meter     meter
	taken     atomic.Bool
	notices   []string
	noticing  sync.Mutex
	shown     *scan.Table       // The rows of a SHOW with WHERE.
	asTable   arrowbatch.Source // Stands in for source in the table format, whose cells have one line.

	text       string
	writes     bool
	parameters []*expr.Expr
	cache      *cache.Cache // Nil for a statement that writes, which must see the files themselves.
	mostMemory int64
	sharing    *sharing
	killed     context.Context
	kill       func()
}

func (s *Session) newResult(statement *Statement) *Result {
	r := &Result{variables: s.variables, text: statement.text, writes: statement.Writes(), mostMemory: s.warehouse.mostMemory}
	r.meter.start, r.sharing = time.Now().Add(-statement.parsing), s.warehouse.sharing
	if r.killed, r.kill = context.WithCancel(context.Background()); !r.writes {
		r.cache = s.warehouse.cache
	}
	return r
}

// Column describes a column of a result.
type Column struct {
	Name string
	Type string // As Paimon spells it, such as DECIMAL(10, 2).
}

// Columns returns the result's columns. SET and USE have none.
func (r *Result) Columns() []Column {
	columns := make([]Column, len(r.columns))
	for i, column := range r.columns {
		columns[i] = Column{Name: column.Name, Type: column.Type.String()}
	}
	return columns
}

// Notices returns what the user should be told besides the rows, such as that a table has committed rows which no
// reader shows yet. [Result.Write] may add some.
func (r *Result) Notices() []string {
	var notices []string
	for _, files := range r.meter.files {
		for _, notice := range files.Notices() {
			if !slices.Contains(notices, notice) {
				notices = append(notices, notice)
			}
		}
	}
	r.noticing.Lock()
	defer r.noticing.Unlock()
	return append(notices, r.notices...)
}

func (r *Result) notify(notices ...string) {
	r.noticing.Lock()
	defer r.noticing.Unlock()
	r.notices = append(r.notices, notices...)
}

// Stats returns what the statement has done so far. Any goroutine may call it at any time, to show progress.
func (r *Result) Stats() Stats { return r.meter.read() }

// Records runs the statement and returns its rows as Arrow record batches.
//
// It starts with the reader's first Next, and ends with ctx. When Next returns false, Err tells whether the rows were
// complete. Release the reader when done with it, early or not: that stops its goroutines and closes its files.
func (r *Result) Records(ctx context.Context) (array.RecordReader, error) {
	if r.taken.Swap(true) {
		return nil, errTaken
	}
	return arrowbatch.NewReader(ctx, r.columns, func(ctx context.Context, push func(int, *vector.Batch) error) error {
		defer r.meter.stop()
		return r.run(ctx, push)
	})
}

// Fields is [Result.Columns] for Tarn's own front ends.
func (r *Result) Fields() []types.Field { return r.columns }

// Zone returns the time_zone in which the result's zoned timestamps are shown.
func (r *Result) Zone() *time.Location { return r.variables.zone }

// Workers bounds the numbers that [Result.Each] gives its goroutines.
func (r *Result) Workers() int { return r.variables.Threads }

// Each is [Result.Records] for Tarn's own front ends. It pushes batches from several goroutines at once, each with its
// own number, or from one at a time if the rows are ordered.
func (r *Result) Each(ctx context.Context, push func(worker int, batch *vector.Batch) error) error {
	if r.taken.Swap(true) {
		return errTaken
	}
	defer r.meter.stop()
	if err := arrowbatch.CheckReadable(r.columns); err != nil {
		return err
	}
	return r.run(ctx, push)
}

var errTaken = errors.New("the result has been read already; run the statement again")

// Format names a way to write a result. docs/cli.md says how each spells values.
type Format = output.Format

// The formats.
const (
	Table   Format = output.Table
	CSV     Format = output.CSV
	TSV     Format = output.TSV
	JSON    Format = output.JSON // One object per row.
	Arrow   Format = output.Arrow
	Parquet Format = output.Parquet
)

// WriteOptions say how to write a result.
type WriteOptions struct {
	Format   Format // Empty is Table.
	Terminal bool   // CSV and TSV show control characters as escapes, as Table and JSON always do.
	Raw      bool   // CSV and TSV put no ' before text that a spreadsheet would run as a formula.
}

// Write runs the statement and streams its rows to w; calls of w.Write never overlap. SET and USE write nothing.
// After an error, what has been written is not the whole answer.
func (r *Result) Write(ctx context.Context, w io.Writer, options WriteOptions) (err error) {
	defer fault.Recover(&err)
	format, err := output.ParseFormat(string(cmp.Or(options.Format, Table)))
	if err != nil || r.source == nil {
		return err
	}
	if r.taken.Swap(true) {
		return errTaken
	}
	defer r.meter.stop()
	if format == Table && r.asTable != nil {
		r.source = r.asTable
	}
	writer, err := output.New(w, r.columns, output.Options{
		Format: format, Zone: r.variables.zone, Workers: r.variables.Threads, Terminal: options.Terminal, Raw: options.Raw,
	})
	if err != nil {
		return err
	}
	if err := r.run(ctx, writer.Write); err != nil {
		writer.Abort()
		return err
	}
	notices, err := writer.Finish()
	r.notify(notices...)
	return err
}

func (r *Result) run(ctx context.Context, push func(int, *vector.Batch) error) (err error) {
	if r.source == nil {
		return ctx.Err()
	}
	defer func() { r.tally(err) }()
	return r.within(ctx, func(ctx context.Context) error {
		return r.source(ctx, func(worker int, batch *vector.Batch) error {
			r.meter.rows.Add(int64(batch.Len))
			r.holdUnsent(ctx, batch)
			return push(worker, batch)
		})
	})
}
