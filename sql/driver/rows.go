package driver

import (
	"context"
	"database/sql/driver"
	"io"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql"
)

// rows hands over values that the query's own workers have converted.
type rows struct {
	fields  []types.Field
	stop    context.CancelFunc
	batches chan []driver.Value // Row after row. Closed once outcome is set.
	outcome error
	left    []driver.Value
}

func newRows(ctx context.Context, result *sql.Result, zone *time.Location) *rows {
	if zone.String() == time.UTC.String() {
		zone = time.UTC // Callers compare times with ==.
	}
	ctx, stop := context.WithCancel(ctx)
	r := &rows{fields: result.Fields(), stop: stop, batches: make(chan []driver.Value, 1)}
	go func() {
		defer close(r.batches)
		r.outcome = result.Each(ctx, func(_ int, batch *vector.Batch) error {
			values := make([]driver.Value, batch.Len*len(r.fields))
			for i, field := range r.fields {
				convert(values[min(i, len(values)):], len(r.fields), batch.Columns[i], field.Type, zone)
			}
			select {
			case r.batches <- values:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}()
	return r
}

func (r *rows) Next(row []driver.Value) error {
	for len(r.left) == 0 {
		var more bool
		if r.left, more = <-r.batches; !more && r.outcome != nil {
			return r.outcome
		} else if !more {
			return io.EOF
		}
	}
	r.left = r.left[copy(row, r.left):]
	return nil
}

func (r *rows) Close() error {
	r.stop()
	for range r.batches { // The query has ended once they have.
	}
	return nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.fields))
	for i, field := range r.fields {
		names[i] = field.Name
	}
	return names
}
