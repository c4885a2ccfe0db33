package lake

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/scan"
)

const (
	defaultBatchSize = 4096
	maxBatchSize     = 65536
	maxThreads       = 256
)

// ScanOptions say what to read. The zero value reads the whole table on every core.
type ScanOptions struct {
	Columns   []string             // In the order wanted. Nil is all of them; an empty list gives only counts of rows.
	Where     Predicate            // Applied exactly. It may use columns that are not in Columns.
	Threads   int                  // At most 256. Zero is one per core.
	BatchSize int                  // The most rows in a batch: at most 65536. Zero is 4096.
	OnNotice  func(message string) // Told, before Scan returns, of committed rows that no reader shows yet.
}

// Scan reads the table's rows in parallel, in no particular order.
//
// Reading starts with the reader's first Next, and ends with ctx. When Next returns false, Err tells whether the
// rows were complete. Release the reader when done with it, early or not: that stops its goroutines and closes its files.
func (t *Table) Scan(ctx context.Context, options ScanOptions) (array.RecordReader, error) {
	if options.Threads < 0 || options.Threads > maxThreads {
		return nil, fmt.Errorf("a scan takes up to %d threads, not %d", maxThreads, options.Threads)
	}
	if options.BatchSize < 0 || options.BatchSize > maxBatchSize {
		return nil, fmt.Errorf("a batch takes up to %d rows, not %d", maxBatchSize, options.BatchSize)
	}
	p, err := t.project(options.Columns)
	if err != nil {
		return nil, err
	}
	wanted, err := options.Where.rows(t, true)
	if err != nil {
		return nil, err
	}
	plan, err := t.table.Plan(ctx, scan.Pruning{Predicate: wanted})
	if err != nil {
		return nil, err
	}
	if options.OnNotice != nil {
		for _, notice := range plan.Notices() {
			options.OnNotice(notice)
		}
	}
	request := scan.Request{
		Fields:    p.fields,
		Threads:   cmp.Or(options.Threads, min(runtime.GOMAXPROCS(0), maxThreads)),
		BatchSize: cmp.Or(options.BatchSize, defaultBatchSize),
	}
	return arrowbatch.NewReader(ctx, p.columns, func(ctx context.Context, push func(int, *vector.Batch) error) error {
		return readAll(ctx, plan, request, push)
	})
}

// projection is the columns to read, and their positions in the table.
type projection struct {
	columns []types.Field
	fields  []int
}

func (t *Table) project(names []string) (projection, error) {
	if names == nil {
		names = columnNames(t.table.Schema())
	}
	var p projection
	for _, name := range names {
		position, err := t.position(name)
		if err != nil {
			return p, err
		}
		if slices.Contains(p.fields, position) {
			return p, fmt.Errorf("column %q is listed twice", name)
		}
		p.fields, p.columns = append(p.fields, position), append(p.columns, t.table.Schema().Fields[position])
	}
	return p, nil
}

func readAll(ctx context.Context, plan *scan.Plan, request scan.Request, push func(int, *vector.Batch) error) error {
	group, ctx := errgroup.WithContext(ctx)
	running, err := plan.Start(ctx, request)
	if err != nil {
		return err
	}
	defer running.Close()
	for worker := range request.Threads {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			for reader := running.Reader(); ; {
				batch, err := reader.Next()
				if batch == nil || err != nil {
					return err
				}
				if err := push(worker, batch); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}
