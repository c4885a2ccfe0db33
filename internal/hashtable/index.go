package hashtable

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// buildBatch is how many rows are worked on at once, so that scratch memory stays in the processor's cache.
	buildBatch = 4096
	// workerRows is the fewest rows that pay for another goroutine.
	workerRows = 8 * buildBatch
)

// Index numbers a fixed set of keys. Once built, any number of goroutines may probe it.
// Integer keys that lie close together need no hashing: see [bitmapIndex].
type Index struct {
	// Workers is how many goroutines may build a large index.
	Workers int

	packing  packing
	bitmap   bitmapIndex
	isBitmap bool
	table    rowTable
	count    int
	ids      []int32
	builder  Prober
}

// Prober is one goroutine's scratch memory for probing indexes.
type Prober struct {
	workspace
	candidates vector.Batch
	packed     []uint64
}

// Build indexes the rows of keys, replacing what x held, and returns the number of each row's key.
// Neither may change while x is in use.
func (x *Index) Build(keys *vector.Batch) []int32 {
	x.ids = vector.Resize(x.ids, keys.Len)
	packed := x.packing.fit(keys, &x.builder, math.MaxInt64>>rowBits(keys.Len))
	if x.isBitmap = packed && x.packing.size <= maxBitmapBits(keys.Len); x.isBitmap {
		x.count = x.bitmap.fill(&x.packing, keys, &x.builder)
		x.eachPiece(keys, func(p *Prober, piece *vector.Batch, from int) { x.bitmap.number(p, piece, x.ids[from:]) })
		return x.ids
	}
	if x.table.reset(keys); packed {
		x.table.packing = &x.packing
	}
	var count atomic.Int64
	x.eachPiece(keys, func(p *Prober, piece *vector.Batch, from int) {
		count.Add(int64(x.table.insert(p, piece, from, x.ids[from:][:piece.Len])))
	})
	if x.count = int(count.Load()); x.count < keys.Len {
		x.renumber()
	}
	return x.ids
}

// renumber turns the rows that stand for keys into numbers, in the order first met.
func (x *Index) renumber() {
	numbers, count := make([]int32, len(x.ids)), int32(0)
	for row, standIn := range x.ids {
		if numbers[standIn] == 0 {
			count++
			numbers[standIn] = count
		}
		x.ids[row] = numbers[standIn] - 1
	}
}

// eachPiece shares the rows of keys among the workers.
func (x *Index) eachPiece(keys *vector.Batch, visit func(p *Prober, piece *vector.Batch, from int)) {
	var next atomic.Int64
	work := func(p *Prober) {
		for from := int(next.Add(buildBatch)) - buildBatch; from < keys.Len; from = int(next.Add(buildBatch)) - buildBatch {
			p.candidates.View(keys, from, min(from+buildBatch, keys.Len))
			visit(p, &p.candidates, from)
		}
	}
	var others sync.WaitGroup
	failures := make([]error, max(min(x.Workers, keys.Len/workerRows)-1, 0))
	for i := range failures {
		others.Go(func() {
			defer fault.Recover(&failures[i])
			work(new(Prober))
		})
	}
	defer others.Wait()
	work(&x.builder)
	others.Wait()
	for _, err := range failures {
		if err != nil {
			panic(err) // Where the caller can recover it.
		}
	}
}

// Len returns the number of distinct keys.
func (x *Index) Len() int { return x.count }

// InKeyOrder reports whether keys are numbered in ascending order. Otherwise they are in the order first met.
func (x *Index) InKeyOrder() bool { return x.isBitmap }

// Size returns the bytes that x holds.
func (x *Index) Size() int64 {
	return int64(8*cap(x.table.slots) + 12*cap(x.bitmap.words) + 4*cap(x.ids))
}

// Find returns which of n rows have a key in x, in order, and those keys' numbers. Both are valid until p's next use.
func (x *Index) Find(p *Prober, keys []*vector.Vector, n int) (rows, ids []int32) {
	switch {
	case x.count == 0:
		return nil, nil
	case x.isBitmap:
		return x.bitmap.find(p, keys, n)
	}
	if rows, ids = x.table.find(p, keys, n); x.count < len(x.ids) {
		vector.Gather(ids, x.ids, ids)
	}
	return rows, ids
}

// Select is [Index.Find] without the numbers.
func (x *Index) Select(p *Prober, keys []*vector.Vector, n int) (rows []int32) {
	switch {
	case x.count == 0:
	case x.isBitmap:
		rows = x.bitmap.selectPresent(p, keys, n)
	default:
		rows, _ = x.table.find(p, keys, n)
	}
	return rows
}
