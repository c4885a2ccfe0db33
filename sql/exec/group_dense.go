package exec

import (
	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
)

// The range of dense keys is bounded, also by the rows that have come to pay for clearing it.
const (
	maxDenseKeys    = 1 << 22
	denseKeysPerRow = 64
)

// denseKeys remembers the group of each integer in a range, so that a key is hashed only when it is first met.
type denseKeys struct {
	low    int64
	groups []int32 // The group of each key from low on, or -1.
	seen   int64   // Rows.

	ids, missing    []int32
	widened, unseen vector.Vector
}

func (d *denseKeys) reset() { d.groups = d.groups[:0] }

// number is [hashtable.Groups.Intern] for one key column, or returns nil if that is not dense.
func (d *denseKeys) number(table *hashtable.Groups, key *vector.Vector) []int32 {
	if key.Width > vector.Int64 || key.Nulls != nil {
		return nil
	}
	values := vector.Values[int64](key.As(vector.Int64, &d.widened))
	if d.seen += int64(key.Len); !d.cover(vector.Bounds(values)) {
		return nil
	}
	d.ids, d.missing = vector.Resize(d.ids, key.Len), vector.Resize(d.missing, key.Len)
	ids, groups, low := d.ids[:len(values)], d.groups, d.low
	for i, value := range values {
		ids[i] = groups[value-low]
	}
	if missing := vector.SelectInterval(d.missing, ids, -1, 1); len(missing) > 0 {
		d.unseen.Take(key, missing)
		for i, id := range table.Intern([]*vector.Vector{&d.unseen}, len(missing)) {
			ids[missing[i]], groups[values[missing[i]]-low] = id, id
		}
	}
	return ids
}

// cover widens the range to hold some keys, forgetting the old ones, and reports whether it could.
func (d *denseKeys) cover(least, most int64) bool {
	const farthest = 1 << 61 // Leaves room to add and subtract.
	if least < -farthest || most > farthest {
		return false
	}
	if high := d.low + int64(len(d.groups)) - 1; len(d.groups) > 0 {
		if least >= d.low && most <= high {
			return true
		}
		least, most = min(least, d.low), max(most, high)
	}
	count := most - least + 1
	if count > min(maxDenseKeys, denseKeysPerRow*d.seen) {
		return false
	}
	margin := count / 4
	d.low, d.groups = least-margin, vector.Resize(d.groups, int(count+2*margin))
	vector.Fill(d.groups, -1)
	return true
}
