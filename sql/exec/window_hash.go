package exec

import (
	"context"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	windowBuckets = 256
	// bucketedRunRows keeps the moving of a run's rows in the processor's cache.
	bucketedRunRows = 1 << 16
	// minHashedRows is the fewest rows that the sorter would sort twice: as runs, and as slices.
	minHashedRows = 1 << 16
	// orderingBytesPerRow is what a [sorter.Orderer] needs.
	orderingBytesPerRow = 36
)

// hashedPartitions spares rows one of the sorter's two sorts. It deals them into buckets by the hash of their
// partition, and sorts each bucket once. Large buckets go to the sorter after all, as does all that outgrows the memory.
type hashedPartitions struct {
	*windowOperator
	share   *memory.Share
	sorter  sink
	dealers []dealer
	crowded atomic.Bool
}

// dealer is one worker's rows.
type dealer struct {
	runs         []bucketedRun
	store        vector.Store
	sealed, held int64

	narrower vector.Narrower
	router   router
	moved    vector.Batch
}

// bucketedRun holds the rows of bucket b from starts[b] up to starts[b+1].
type bucketedRun struct {
	rows   *vector.Batch
	starts []int32
}

// hashing returns a source for the sorter. It pushes itself the results of all partitions that it keeps from it.
func (w *windowOperator) hashing(ctx context.Context, space *spillSpace, feed func(sink) error, out sink) func(sink) error {
	return func(sorter sink) error {
		h := &hashedPartitions{windowOperator: w, share: space.Share, sorter: sorter, dealers: make([]dealer, w.Settings.Threads)}
		if err := feed(h.add); err != nil {
			return err
		}
		return h.finish(ctx, space, out)
	}
}

func (h *hashedPartitions) add(ctx context.Context, worker int, batch *vector.Batch) error {
	d := &h.dealers[worker]
	if h.crowded.Load() {
		if err := h.handOver(ctx, worker, d); err != nil {
			return err
		}
		return h.sorter(ctx, worker, batch)
	}
	if d.store.Append(d.narrower.Narrow(batch).Columns, batch.Len); d.store.Len() >= bucketedRunRows {
		h.seal(d)
	}
	// Half of the room is left for sorting.
	if h.share.Resize(&d.held, d.sealed+2*d.store.Size()); h.share.Held() > h.share.Room()/2 {
		h.crowded.Store(true)
	}
	return nil
}

func (h *hashedPartitions) seal(d *dealer) {
	if d.store.Len() == 0 {
		return
	}
	rows, keys := d.store.Finish(), make([]*vector.Vector, len(h.node.Partition))
	for i := range keys {
		keys[i] = rows.Columns[h.keys[i].Column]
	}
	d.router.byHash(keys, rows.Len, windowBuckets)
	var run bucketedRun
	var kept vector.Store
	run.starts, d.router.rows = groupRows(nil, d.router.rows, d.router.homes, windowBuckets)
	d.moved.Take(rows, d.router.rows)
	kept.Append(d.moved.Columns, rows.Len)
	d.store.Reset()
	run.rows = kept.Finish()
	d.runs, d.sealed = append(d.runs, run), d.sealed+kept.Size()
}

// handOver moves a dealer's rows to the sorter.
func (h *hashedPartitions) handOver(ctx context.Context, worker int, d *dealer) error {
	runs := append(d.runs, bucketedRun{rows: d.store.Finish()})
	h.share.Resize(&d.held, 0)
	*d = dealer{}
	for i := range runs {
		if err := h.toSorter(ctx, worker, runs[i].rows); err != nil {
			return err
		}
		runs[i].rows = nil
	}
	return nil
}

func (h *hashedPartitions) toSorter(ctx context.Context, worker int, rows *vector.Batch) error {
	return inPieces(ctx, rows, h.Settings.BatchSize, func(batch *vector.Batch) error { return h.sorter(ctx, worker, batch) })
}

func (h *hashedPartitions) finish(ctx context.Context, space *spillSpace, out sink) error {
	total := 0
	for i := range h.dealers {
		total += h.dealers[i].store.Len() + bucketedRunRows*len(h.dealers[i].runs)
	}
	if h.crowded.Load() || total < minHashedRows {
		return h.spread(ctx, h.node, len(h.dealers), func(ctx context.Context, worker, i int) error {
			return h.handOver(ctx, worker, &h.dealers[i])
		})
	}
	var runs []bucketedRun
	for i := range h.dealers {
		h.seal(&h.dealers[i])
		runs = append(runs, h.dealers[i].runs...)
		defer h.share.Resize(&h.dealers[i].held, 0)
	}
	rowBytes := 2*h.share.Held()/int64(total) + orderingBytesPerRow
	most := min(int64(max(2*bucketedRunRows, 2*total/windowBuckets)), h.share.Room()/2/rowBytes/int64(len(h.dealers)))
	var next atomic.Int64
	return h.spread(ctx, h.node, len(h.dealers), func(ctx context.Context, worker, _ int) error {
		var bucket bucketSorter
		defer h.share.Resize(&bucket.held, 0)
		return h.walk(ctx, space, worker, out, func(add orderedSink) (err error) {
			for b := next.Add(1) - 1; b < windowBuckets && err == nil; b = next.Add(1) - 1 {
				err = h.sortBucket(ctx, worker, &bucket, runs, int(b), most, add)
			}
			return err
		})
	})
}

type bucketSorter struct {
	store         vector.Store
	orderer       sorter.Orderer
	piece, sorted vector.Batch
	held          int64
}

// sortBucket passes a bucket's rows on in order, or to the sorter if they are more than most.
func (h *hashedPartitions) sortBucket(
	ctx context.Context, worker int, s *bucketSorter, runs []bucketedRun, bucket int, most int64, add orderedSink,
) error {
	var count int64
	for _, run := range runs {
		count += int64(run.starts[bucket+1] - run.starts[bucket])
	}
	s.store.Reset()
	for _, run := range runs {
		if s.piece.View(run.rows, int(run.starts[bucket]), int(run.starts[bucket+1])); count <= most {
			s.store.Append(s.piece.Columns, s.piece.Len)
		} else if err := h.toSorter(ctx, worker, &s.piece); err != nil {
			return err
		}
	}
	if s.store.Len() == 0 {
		return nil
	}
	h.share.Resize(&s.held, 2*s.store.Size()+orderingBytesPerRow*count)
	rows := s.store.Finish()
	s.sorted.Take(rows, s.orderer.Order(h.keys, rows, rows.Len))
	return add(ctx, &s.sorted)
}
