package exec

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/scan"
)

type row = []types.Value

// fakeTable is rows in memory, bucketed by their first field. It applies every filter that a scan may apply.
type fakeTable struct {
	types   []types.Type
	rows    []row
	buckets int
	seed    uint64

	starts, opened, rowsRead atomic.Int64
}

func (f *fakeTable) Rows() int64 { return int64(len(f.rows)) << (f.seed % 2 * 20) } // Sometimes enough for waves.

func (f *fakeTable) Bucketing() (scan.Bucketing, error) {
	return scan.Bucketing{Count: f.buckets, Function: "default", Fields: []int{0}}, nil
}

func (*fakeTable) readers(request scan.Request) int { return request.Threads }

func (f *fakeTable) bucketOf(r row) int {
	bucket := []int32{0}
	if bucketer, ok := binaryrow.NewBucketer("default", f.types[:1]); ok && f.buckets > 1 {
		bucketer.Buckets([]*vector.Vector{vector.FromValues(f.types[0], r[0])}, f.buckets, bucket)
	}
	return int(bucket[0])
}

func (f *fakeTable) column(r *rand.Rand, field int, ids []int) *vector.Vector {
	values, t := make([]types.Value, len(ids)), types.Of(types.BigInt)
	for i, id := range ids {
		if values[i] = types.IntValue(int64(id)); field != scan.RowID {
			values[i], t = f.rows[id][field], f.types[field]
		}
	}
	return vectortest.Encode(r, t, values)
}

func (f *fakeTable) Fetch(_ context.Context, rowIDs *vector.Vector, fields []int, _ int) (columns []*vector.Vector, _ error) {
	var ids []int
	for _, id := range vectortest.Read(rowIDs) {
		ids = append(ids, int(id.Int64()))
	}
	for _, field := range fields {
		columns = append(columns, f.column(rand.New(rand.NewPCG(f.seed, 0)), field, ids))
	}
	return columns, nil
}

// summarise answers for the first half of the rows.
func (f *fakeTable) summarise(fields []int, _ []bool) (scan.Summary, fileList) {
	half := f.rows[:len(f.rows)/2]
	known := scan.Summary{Rows: int64(len(half))}
	for _, field := range fields {
		values := valuesAt(half, field)
		known.NonNull = append(known.NonNull, int64(len(values)))
		known.Min, known.Max = append(known.Min, extremeOf(values, 1)), append(known.Max, extremeOf(values, -1))
	}
	return known, &fakeTable{types: f.types, rows: f.rows[len(half):], buckets: 1}
}

type fakeScan struct {
	*fakeTable
	ctx     context.Context
	request scan.Request
	mu      sync.Mutex
	unread  [][]int // By bucket.
}

func (f *fakeTable) start(ctx context.Context, request scan.Request) (func() reader, func(), error) {
	f.starts.Add(1)
	s := &fakeScan{fakeTable: f, ctx: ctx, request: request, unread: make([][]int, f.buckets)}
	for id, r := range f.rows {
		if bucket := f.bucketOf(r); request.Buckets == nil || request.Buckets(bucket) {
			s.unread[bucket] = append(s.unread[bucket], id)
		}
	}
	return func() reader {
		return &fakeReader{fakeScan: s, random: rand.New(rand.NewPCG(f.seed, uint64(f.opened.Add(1))))}
	}, func() {}, nil
}

type fakeReader struct {
	*fakeScan
	random *rand.Rand
	bucket int
}

func (r *fakeReader) Bucket() int { return r.bucket }

func (r *fakeReader) claim() []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bucket = slices.IndexFunc(r.unread, func(ids []int) bool { return len(ids) > 0 }); r.bucket < 0 {
		return nil
	}
	ids := r.unread[r.bucket]
	n := min(len(ids), r.request.BatchSize-r.random.IntN(r.request.BatchSize)/2)
	r.unread[r.bucket] = ids[n:]
	return ids[:n]
}

func (r *fakeReader) Next() (*vector.Batch, error) {
	runtime.Gosched() // Lets the other workers have some of a small table.
	for ids := r.claim(); ids != nil; ids = r.claim() {
		for _, live := range r.request.Live {
			if !live.Threshold {
				live.Slot.Await(r.ctx, time.Now().Add(r.request.Wait))
			}
			ids = r.applyLive(live.Slot.Load(), live.Field, ids)
		}
		for _, condition := range r.request.Conditions {
			test, _ := condition.New()
			if len(ids) > 0 {
				rows, _ := test(r.batch(condition.Fields, ids))
				ids = picked(ids, rows)
			}
		}
		if err := r.ctx.Err(); err != nil {
			return nil, err
		} else if len(ids) > 0 {
			r.rowsRead.Add(int64(len(ids)))
			return r.batch(r.request.Fields, ids), nil
		}
	}
	return nil, nil
}

func (r *fakeReader) applyLive(live *predicate.Live, field int, ids []int) []int {
	if live == nil || len(ids) == 0 {
		return ids
	}
	ids = picked(ids, live.Selector()(r.column(r.random, field, ids)))
	return slices.DeleteFunc(ids, func(id int) bool { return !live.Domain.Contains(r.rows[id][field]) })
}

func (r *fakeReader) batch(fields, ids []int) *vector.Batch {
	batch := &vector.Batch{Len: len(ids)}
	for _, field := range fields {
		batch.Columns = append(batch.Columns, r.column(r.random, field, ids))
	}
	return batch
}

func picked(ids []int, rows []int32) []int {
	kept := make([]int, len(rows))
	vector.Gather(kept, ids, rows)
	return kept
}
