package exec

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	maxPartitionTop = 1 << 12
	// topBytes bounds what a worker remembers of the partitions' best rows.
	topBytes = 16 << 20
)

// topFilter drops a row before the sort once enough of its partition have been strictly better in the first key.
// It compares ranks of 64 bits, which may tie where values do not; that only lets more rows pass.
type topFilter struct {
	groups hashtable.Groups
	best   []int64 // For each partition its best ranks so far, in order, padded with the worst there is.
	gaveUp bool

	seen, passed int
	ranks        []int64
	rows         []int32
	keys, kept   vector.Batch
	scratch      vector.Vector
}

// keepingTop returns a sink that passes on at least the rows within the window's limit for each partition.
func (w *windowOperator) keepingTop(out sink) sink {
	top, partitionKeys := int(w.node.Top), layoutOf(w.node.Input).positions(w.node.Partition)
	if top <= 0 || top > maxPartitionTop || len(w.node.Order) == 0 || w.node.Order[0].Column.Type.IsNested() {
		return out
	}
	dense, filters := w.calls[w.node.TopCall].Function == "dense_rank", make([]topFilter, w.Settings.Threads)
	first := layoutOf(w.node.Input).position(w.node.Order[0].Column)
	room := min(topBytes, w.Budget.Limit()/int64(16*len(filters)))
	return func(ctx context.Context, worker int, batch *vector.Batch) error {
		f := &filters[worker]
		if f.gaveUp {
			return out(ctx, worker, batch)
		}
		f.rank(batch.Columns[first], w.keys[len(partitionKeys)])
		rows := f.keep(pick(&f.keys, batch, partitionKeys), top, dense, room)
		if len(rows) == 0 {
			return nil
		}
		return out(ctx, worker, take(&f.kept, batch, rows))
	}
}

func (f *topFilter) keep(keys *vector.Batch, top int, dense bool, room int64) []int32 {
	ids := vector.Resize(f.rows, keys.Len)
	if clear(ids); len(keys.Columns) > 0 {
		copy(ids, f.groups.Intern(keys.Columns, keys.Len))
	}
	remembered := min(max(f.groups.Len(), 1), int(room/8)/top)
	for len(f.best) < remembered*top {
		f.best = append(f.best, math.MaxInt64)
	}
	f.rows = ids[:0]
	for i, id := range ids {
		if int(id) >= remembered || admit(f.best[int(id)*top:][:top], f.ranks[i], dense) {
			f.rows = append(f.rows, int32(i))
		}
	}
	// Forgetting is safe, and costs little where a partition's rows come together.
	if f.seen, f.passed = f.seen+keys.Len, f.passed+len(f.rows); remembered < f.groups.Len() || f.groups.Size() > room {
		f.groups, f.best, f.gaveUp = hashtable.Groups{}, f.best[:0], 4*f.passed > 3*f.seen
	}
	return f.rows
}

func admit(best []int64, rank int64, dense bool) bool {
	if worst := best[len(best)-1]; rank >= worst {
		return rank == worst
	}
	if at, known := slices.BinarySearch(best, rank); !known || !dense {
		copy(best[at+1:], best[at:])
		best[at] = rank
	}
	return true
}

// rank gives each row an integer that is never less than that of a row before it in the key's order.
func (f *topFilter) rank(v *vector.Vector, key sorter.Key) {
	f.ranks = vector.Resize(f.ranks, v.Len)
	switch v.Width {
	case vector.Bytes:
		for i := range f.ranks {
			var prefix [8]byte
			copy(prefix[:], v.BytesAt(i))
			f.ranks[i] = int64(binary.BigEndian.Uint64(prefix[:])) ^ math.MinInt64
		}
	case vector.Float64:
		for i, value := range vector.Values[float64](v.Flat(&f.scratch)) {
			f.ranks[i] = types.FloatRank(value)
		}
	case vector.Int128:
		for i, value := range vector.Values[types.Int128](v.Flat(&f.scratch)) {
			if f.ranks[i] = int64(value.Lo); !value.IsInt64() {
				f.ranks[i] = math.MaxInt64 ^ value.Hi>>63
			}
		}
	default:
		copy(f.ranks, vector.Values[int64](v.As(vector.Int64, &f.scratch)))
	}
	flip, ofNull := -int64(vector.Bit(key.Descending)), math.MaxInt64^-int64(vector.Bit(key.NullsFirst))
	for i := range f.ranks {
		if f.ranks[i] ^= flip; v.IsNull(i) {
			f.ranks[i] = ofNull
		}
	}
}
