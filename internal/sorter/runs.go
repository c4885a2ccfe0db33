package sorter

import (
	"math"

	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// runRows keeps the sorting of a run in the processor's cache.
	runRows = 1 << 16
	// maxTop is the most rows that are worth keeping apart from the rest; more are sorted in full.
	maxTop = 1 << 20
)

// Run is rows in order.
type Run = *vector.Batch

// Collector turns one worker's batches into runs.
type Collector struct {
	keys     []Key
	top      *topRows // Nil if all rows are wanted.
	store    vector.Store
	orderer  Orderer
	narrower vector.Narrower
	moved    vector.Vector
	runs     []Run
	sealed   int64 // The bytes of runs.
}

// NewCollector returns a collector. With a threshold, it keeps only the rows that may be among the first.
func NewCollector(keys []Key, threshold *Threshold) *Collector {
	c := &Collector{keys: keys}
	if threshold != nil && threshold.rows <= maxTop {
		c.top = &topRows{threshold: threshold, trimAt: int(threshold.rows)}
	}
	return c
}

// Size returns the bytes that c and its runs hold.
func (c *Collector) Size() int64 {
	const entryBytes = 16
	return c.sealed + c.store.Size() + 2*entryBytes*int64(max(c.store.Len(), cap(c.orderer.entries)))
}

// Add copies a batch.
func (c *Collector) Add(batch *vector.Batch) {
	if c.top != nil {
		batch = c.top.candidates(batch)
	} else {
		batch = c.narrower.Narrow(batch)
	}
	c.store.Append(batch.Columns, batch.Len)
	if c.top != nil && c.store.Len() >= c.top.trimAt {
		c.trim()
	} else if c.top == nil && c.store.Len() >= runRows {
		c.seal()
	}
}

// Finish returns the runs. Nothing may be added afterwards.
func (c *Collector) Finish() []Run {
	if c.store.Len() > 0 {
		c.seal()
	}
	return c.runs
}

func (c *Collector) sortStored(limit int) (rows *vector.Batch, order []int32) {
	rows = c.store.Finish()
	c.store = vector.Store{}
	return rows, c.orderer.Order(c.keys, rows, limit)
}

// seal moves the stored rows into order, while they are still in the processor's cache.
func (c *Collector) seal() {
	c.sealed += c.store.Size()
	rows, order := c.sortStored(math.MaxInt)
	for _, column := range rows.Columns {
		c.permute(column, order)
	}
	c.runs = append(c.runs, rows)
}

func (c *Collector) permute(column *vector.Vector, order []int32) {
	c.moved.Take(column, order)
	copy(column.Data(), c.moved.Data())
	copy(column.Nulls, c.moved.Nulls)
	if column.Width == vector.Struct {
		for _, field := range column.Children {
			c.permute(field, order)
		}
	}
}

// trim drops all but the top rows, and offers the last of them as the threshold.
func (c *Collector) trim() {
	top := int(c.top.threshold.rows)
	rows, order := c.sortStored(top)
	c.top.threshold.offer(rows, int(order[top-1]))
	c.top.taken.Take(rows, order)
	c.store.Append(c.top.taken.Columns, top)
	c.top.trimAt = top + top/2 + 1
}
