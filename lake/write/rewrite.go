package write

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// eachWindow yields some fields of all of a file's stored rows, with the number of the first.
func eachWindow(ctx context.Context, h *datafile.Handle, fields []int, yield func(first int64, rows *vector.Batch) error) (err error) {
	cursors, rows := make([]datafile.Cursor, len(fields)), vector.Batch{Columns: make([]*vector.Vector, len(fields))}
	for i, field := range fields {
		cursors[i].Attach(h, field)
		defer cursors[i].Detach()
	}
	step, err := h.WindowRows(ctx, fields, stepRows)
	for first := int64(0); first < h.Rows && err == nil; first += step {
		window := rowset.Range{From: first, To: min(first+step, h.Rows)}
		for i := range cursors {
			if rows.Columns[i], err = cursors[i].Read(ctx, window, nil); err != nil {
				return err
			}
		}
		if rows.Len, err = int(window.Len()), ctx.Err(); err == nil {
			err = yield(first, &rows)
		}
	}
	return err
}

func findRows(ctx context.Context, h *datafile.Handle, where predicate.Predicate) (*roaring.Bitmap, error) {
	fields, found := where.Columns(), roaring.New()
	filter := predicate.NewFilter(where, func(field int) int { return slices.Index(fields, field) })
	return found, eachWindow(ctx, h, fields, func(first int64, rows *vector.Batch) error {
		for _, row := range filter.Select(rows) {
			found.Add(uint32(first) + uint32(row))
		}
		return nil
	})
}

// rewrite copies a file without some rows. The rest keep their order, level, sequence numbers and kinds.
func (r *remover) rewrite(ctx context.Context, e *snapshot.Entry, h *datafile.Handle, doomed *roaring.Bitmap) ([]*snapshot.Entry, error) {
	order, err := h.Order(ctx)
	if err != nil {
		return nil, err
	}
	out, err := datafile.NewWriter(datafile.Target{
		Place:  datafile.Place{Layout: r.layout, Partition: e.Partition, Bucket: e.Bucket, TotalBuckets: e.TotalBuckets},
		Schema: r.source.Schema, Level: e.File.Level, Source: snapshot.AppendSource, FirstSequence: e.File.MinSequence,
		SortedBy: order, Budget: memory.NewBudget(r.share),
	})
	if err != nil {
		return nil, err
	}
	defer out.Abort(ctx)
	fields := allFields(r.source.Schema)
	if r.keyed() {
		fields = append(fields, datafile.Sequence, datafile.Kind)
	}
	var kept []int32
	var taken vector.Batch
	next := doomed.Iterator()
	err = eachWindow(ctx, h, fields, func(first int64, rows *vector.Batch) error {
		kept = kept[:0]
		for row := range int32(rows.Len) {
			if next.HasNext() && next.PeekNext() == uint32(first)+uint32(row) {
				next.Next()
			} else {
				kept = append(kept, row)
			}
		}
		taken.Take(rows, kept)
		return out.Write(ctx, &taken)
	})
	if err != nil {
		return nil, err
	}
	return out.Close(ctx)
}
