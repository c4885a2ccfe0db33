package arrowbatch

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Source pushes batches, perhaps from several goroutines, until they run out, push fails or ctx ends.
// It leaves no goroutine behind.
type Source func(ctx context.Context, push func(worker int, batch *vector.Batch) error) error

type reader struct {
	schema     *arrow.Schema
	references atomic.Int64
	start      func()
	cancel     context.CancelFunc
	records    chan arrow.RecordBatch // Nil until the first Next; closed once the source has returned.
	outcome    error                  // The source's; not to be read before records is closed.
	current    arrow.RecordBatch
	err        error
}

// NewReader returns a reader of a source's batches, which are converted on the source's own goroutines.
// The source starts with the first Next. The last Release stops it and waits for it.
func NewReader(ctx context.Context, columns []types.Field, source Source) (array.RecordReader, error) {
	schema, err := Schema(columns)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &reader{schema: schema, cancel: cancel}
	r.references.Store(1)
	r.start = func() {
		defer close(r.records)
		defer fault.Recover(&r.outcome)
		r.outcome = source(ctx, func(_ int, batch *vector.Batch) error { return r.send(ctx, columns, batch) })
	}
	return r, nil
}

func (r *reader) send(ctx context.Context, columns []types.Field, batch *vector.Batch) error {
	if err := ctx.Err(); err != nil || batch.Len == 0 {
		return err
	}
	record, err := Convert(r.schema, columns, batch)
	if err != nil {
		return err
	}
	select {
	case r.records <- record:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *reader) Next() bool {
	if r.records == nil {
		r.records = make(chan arrow.RecordBatch, 1)
		go r.start()
	}
	if r.current = <-r.records; r.current == nil {
		r.err = r.outcome
	}
	return r.current != nil
}

func (r *reader) Release() {
	if r.references.Add(-1) != 0 {
		return
	}
	r.cancel()
	r.current = nil
	if r.records != nil {
		for record := range r.records {
			record.Release()
		}
	}
}

func (r *reader) Retain()                        { r.references.Add(1) }
func (r *reader) Schema() *arrow.Schema          { return r.schema }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *reader) Record() arrow.RecordBatch      { return r.current }
func (r *reader) Err() error                     { return r.err }
