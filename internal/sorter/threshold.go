package sorter

import (
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// boundKeys is how many keys of a bound are tested. Rows that tie on them all are kept for the sort to decide.
const boundKeys = 4

// Threshold is the best row so far that some collector has enough rows up to. Collectors share it.
type Threshold struct {
	keys  []Key
	rows  int64
	slot  *predicate.Slot
	mu    sync.Mutex
	bound atomic.Pointer[bound]
}

// bound says which rows may still beat one.
type bound struct {
	values []types.Value
	first  predicate.Domain    // Judging by the first key alone.
	whole  predicate.Predicate // Over positions in the keys.
}

// NewThreshold returns the threshold of a positive number of first rows. Whenever it tightens, the values of the
// first key that may still matter are published in slot, unless that is nil.
func NewThreshold(keys []Key, rows int64, slot *predicate.Slot) *Threshold {
	return &Threshold{keys: keys, rows: rows, slot: slot}
}

func (t *Threshold) offer(batch *vector.Batch, row int) {
	if len(t.keys) == 0 {
		return
	}
	values := make([]types.Value, min(len(t.keys), boundKeys))
	for i := range values {
		column := batch.Columns[t.keys[i].Column]
		if column.Width >= vector.List {
			return // No predicate bounds a nested value.
		}
		values[i] = column.Value(row)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.bound.Load(); old != nil && !t.before(values, old.values) {
		return
	}
	b := &bound{values: values, first: t.keys[0].ahead(values[0]), whole: t.beating(values, 0)}
	if len(t.keys) > 1 {
		b.first = b.first.Union(predicate.OneOf(values[0]))
	}
	if t.bound.Store(b); t.slot != nil {
		t.slot.Publish(&predicate.Live{Domain: b.first})
	}
}

func (t *Threshold) before(a, b []types.Value) bool {
	for i := range a {
		if order := types.Compare(a[i], b[i]); order != 0 {
			return t.keys[i].orient(order, a[i].IsNull() || b[i].IsNull()) < 0
		}
	}
	return false
}

// beating accepts the rows that may come before values, among those that tie with them before key i.
func (t *Threshold) beating(values []types.Value, i int) predicate.Predicate {
	ahead, tied := predicate.In(i, t.keys[i].ahead(values[i])), predicate.In(i, predicate.OneOf(values[i]))
	switch {
	case i+1 == len(t.keys):
		return ahead
	case i+1 == len(values):
		return predicate.Or(ahead, tied)
	default:
		return predicate.Or(ahead, predicate.And(tied, t.beating(values, i+1)))
	}
}

// ahead returns the values that k puts before v.
func (k Key) ahead(v types.Value) predicate.Domain {
	if v.IsNull() {
		return predicate.Domain{Lowest: !k.NullsFirst}
	}
	domain := predicate.Below(v)
	if k.Descending {
		domain = predicate.Above(v)
	}
	domain.Null = k.NullsFirst
	return domain
}

// topRows is one collector's use of a threshold.
type topRows struct {
	threshold *Threshold
	trimAt    int // The stored rows at which to trim them.

	bound       *bound
	first       *predicate.Selector
	whole       *predicate.Filter
	keys, taken vector.Batch
	picked      vector.Batch
	rows        []int32
}

// candidates returns the rows of batch that the threshold lets pass.
func (t *topRows) candidates(batch *vector.Batch) *vector.Batch {
	latest, keys := t.threshold.bound.Load(), t.threshold.keys
	if latest == nil {
		return batch
	}
	if latest != t.bound {
		t.bound, t.first = latest, predicate.NewSelector(latest.first)
		t.whole = predicate.NewFilter(latest.whole, func(key int) int { return key })
	}
	rows := t.first.Select(batch.Columns[keys[0].Column])
	if len(keys) > 1 && len(rows) > 0 {
		t.keys.Columns = t.keys.Columns[:0]
		for _, key := range keys[:len(latest.values)] {
			t.keys.Columns = append(t.keys.Columns, batch.Columns[key.Column])
		}
		t.picked.Take(&t.keys, rows)
		passed := t.whole.Select(&t.picked)
		t.rows = vector.Resize(t.rows, len(passed))
		vector.Gather(t.rows, rows, passed)
		rows = t.rows
	}
	t.taken.Take(batch, rows)
	return &t.taken
}
