package hashtable

import (
	"github.com/tarnlake/tarn/internal/vector"
)

// buildBatch is how many rows are worked on at once, so that scratch memory stays in the processor's cache.
const buildBatch = 4096

// Index numbers a fixed set of keys. Once built, any number of goroutines may probe it.
// Integer keys that lie close together need no hashing: see [bitmapIndex].
type Index struct {
	bitmap   bitmapIndex
	isBitmap bool
	groups   Groups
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
func (x *Index) Build(keys *vector.Batch) []int32 {
	x.ids = vector.Resize(x.ids, keys.Len)
	if x.isBitmap = x.bitmap.fit(keys, &x.builder); x.isBitmap {
		x.count = x.bitmap.build(keys, x.ids, &x.builder)
		return x.ids
	}
	x.groups.Reset()
	x.groups.reserve(keys.Len)
	eachPiece(keys, &x.builder, func(piece *vector.Batch, from int) {
		copy(x.ids[from:], x.groups.Intern(piece.Columns, piece.Len))
	})
	x.count = x.groups.Len()
	return x.ids
}

func eachPiece(keys *vector.Batch, p *Prober, visit func(piece *vector.Batch, from int)) {
	for from := 0; from < keys.Len; from += buildBatch {
		p.candidates.View(keys, from, min(from+buildBatch, keys.Len))
		visit(&p.candidates, from)
	}
}

// Len returns the number of distinct keys.
func (x *Index) Len() int { return x.count }

// InKeyOrder reports whether keys are numbered in ascending order. Otherwise they are in the order first met.
func (x *Index) InKeyOrder() bool { return x.isBitmap }

// Size returns the bytes that x holds.
func (x *Index) Size() int64 {
	return x.groups.Size() + int64(12*cap(x.bitmap.words)+4*cap(x.ids))
}

// Find returns which of n rows have a key in x, in order, and those keys' numbers. Both are valid until p's next use.
func (x *Index) Find(p *Prober, keys []*vector.Vector, n int) (rows, ids []int32) {
	switch {
	case x.count == 0:
		return nil, nil
	case x.isBitmap:
		return x.bitmap.find(p, keys, n)
	default:
		return x.groups.find(p, keys, n)
	}
}

// Select is [Index.Find] without the numbers.
func (x *Index) Select(p *Prober, keys []*vector.Vector, n int) []int32 {
	if x.count > 0 && x.isBitmap {
		return x.bitmap.selectPresent(p, keys, n)
	}
	rows, _ := x.Find(p, keys, n)
	return rows
}
