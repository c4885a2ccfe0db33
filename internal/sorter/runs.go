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

// Run is some rows and their order.
type Run struct {
	rows  *vector.Batch
	order []int32
}

// Collector turns one worker's batches into runs.
type Collector struct {
	keys    []Key
	top     *topRows // Nil if all rows are wanted.
	store   vector.Store
	orderer orderer
	runs    []Run
	sealed  int64 // The bytes of runs.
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

func (c *Collector) sortStored(limit int) Run {
	rows := c.store.Finish()
	c.store = vector.Store{}
	return Run{rows, c.orderer.order(c.keys, rows, limit)}
}

func (c *Collector) seal() {
	c.sealed += c.store.Size() + 4*int64(c.store.Len())
	c.runs = append(c.runs, c.sortStored(math.MaxInt))
}

// trim drops all but the top rows, and offers the last of them as the threshold.
func (c *Collector) trim() {
	top := int(c.top.threshold.rows)
	run := c.sortStored(top)
	c.top.threshold.offer(run.rows, int(run.order[top-1]))
	c.top.taken.Take(run.rows, run.order)
	c.store.Append(c.top.taken.Columns, top)
	c.top.trimAt = top + top/2 + 1
}
