package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// inOrder reads each bucket's records in the order in which they were written, in batches that never part a -U from
// its successor. The plan must merge nothing.
type inOrder struct {
	ctx     context.Context
	plan    *Plan
	request Request
	buckets [][]plannedFile
	claimed atomic.Int64

	mu      sync.Mutex
	readers []*orderedReader
}

func startInOrder(ctx context.Context, plan *Plan, request Request) (*inOrder, error) {
	o, first := &inOrder{ctx: ctx, plan: plan, request: request}, 0
	for i, file := range plan.files {
		if i+1 == len(plan.files) || plan.files[i+1].Entry().BucketID() != file.Entry().BucketID() {
			o.buckets, first = append(o.buckets, plan.files[first:i+1]), i+1
		}
	}
	return o, plan.table.checkFields(request.Fields)
}

func (o *inOrder) producer() producer {
	r := &orderedReader{inOrder: o, kind: slices.Index(o.request.Fields, datafile.Kind)}
	for _, batch := range []*vector.Batch{&r.held, &r.joined, &r.view, &r.last} {
		batch.Columns = vector.NewVectors(len(o.request.Fields))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.readers = append(o.readers, r)
	return r.next
}

func (o *inOrder) Close() {
	for _, r := range o.readers {
		r.closeFile()
	}
}

type orderedReader struct {
	*inOrder
	kind   int           // The column of row kinds.
	left   []plannedFile // Of the bucket.
	file   *Scan
	reader *Reader

	held               vector.Batch // A -U that ended the last batch.
	joined, view, last vector.Batch
	scratch            vector.Vector
}

func (r *orderedReader) closeFile() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}

func (r *orderedReader) next() (*vector.Batch, error) {
	for {
		batch, err := r.nextInBucket()
		switch {
		case err != nil:
			return nil, err
		case batch != nil:
			if batch = r.holdBack(r.afterHeld(batch)); batch.Len > 0 {
				return batch, nil
			}
		case r.held.Len > 0:
			r.view.View(&r.held, 0, 1)
			r.held.Len = 0
			return &r.view, nil
		default:
			bucket := r.claimed.Add(1) - 1
			if bucket >= int64(len(r.buckets)) {
				return nil, nil
			}
			r.left = r.buckets[bucket]
		}
	}
}

// nextInBucket scans one file at a time, since a scan of several takes them in any order.
func (r *orderedReader) nextInBucket() (batch *vector.Batch, err error) {
	for r.file != nil || len(r.left) > 0 {
		if r.file == nil {
			one := *r.plan
			one.files, r.left = r.left[:1], r.left[1:]
			if r.file, err = one.Start(r.ctx, r.request); err != nil {
				return nil, err
			}
			r.reader = r.file.Reader()
		}
		if batch, err = r.reader.Next(); batch != nil || err != nil {
			return batch, err
		}
		r.closeFile()
	}
	return nil, nil
}

func (r *orderedReader) afterHeld(batch *vector.Batch) *vector.Batch {
	if r.held.Len == 0 {
		return batch
	}
	r.copyInto(&r.joined, &r.held, batch)
	r.held.Len = 0
	return &r.joined
}

// holdBack keeps the last record of a batch if it is a -U that no earlier one takes.
func (r *orderedReader) holdBack(batch *vector.Batch) *vector.Batch {
	start := batch.Len
	for start > 0 && batch.Columns[r.kind].IntAt(start-1).Lo == engine.UpdateBefore {
		start--
	}
	if (batch.Len-start)%2 == 0 {
		return batch
	}
	r.last.View(batch, batch.Len-1, batch.Len)
	r.copyInto(&r.held, &r.last)
	r.view.View(batch, 0, batch.Len-1)
	return &r.view
}

func (r *orderedReader) copyInto(into *vector.Batch, parts ...*vector.Batch) {
	for i, column := range into.Columns {
		column.Reset(vector.Int8, 0)
		for _, part := range parts {
			column.Append(part.Columns[i], &r.scratch)
		}
		into.Len = column.Len
	}
}
