package exec

import (
	"context"
	"math/bits"
	"slices"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
)

// A worker's bitmaps may have this many words, and one more for every few rows that have come to pay for them.
const (
	freeBitmapWords   = 1 << 20
	rowsPerBitmapWord = 4
	maxBitmapGroups   = 1 << 12
)

// distinctRows finds the distinct combinations of some keys and a last value. While that value is an integer of a
// modest range and the groups are few, each worker has a bitmap for each group. Otherwise they are hashed.
type distinctRows struct {
	*grouping
	bitmaps []groupBitmaps // Nil if they cannot serve.
}

type groupBitmaps struct {
	groups  hashtable.Groups
	count   int      // Of groups.
	low     int64    // The value of each bitmap's first bit, a multiple of 64.
	stride  int      // The words of a bitmap.
	words   []uint64 // The bitmaps, one after the other.
	hasNull []bool

	rows    int
	held    int64
	gaveUp  bool
	zeros   []int32
	widened vector.Vector
}

func (a *aggregating) newDistinctRows(stage distinctStage) *distinctRows {
	d := &distinctRows{grouping: a.newGrouping(a.node, len(stage.values), [][]aggregate.Call{nil})}
	// Groups in key order must be hashed while the scan says which bucket they are from.
	if len(stage.values) == len(a.keys)+1 && d.ordered == nil {
		d.bitmaps = make([]groupBitmaps, a.Settings.Threads)
	}
	return d
}

func (d *distinctRows) hash(_ context.Context, worker int, rows *vector.Batch) error {
	return d.grouping.add(worker, 0, rows.Columns, rows)
}

func (d *distinctRows) add(ctx context.Context, worker int, rows *vector.Batch) error {
	if d.bitmaps == nil || d.bitmaps[worker].gaveUp {
		return d.hash(ctx, worker, rows)
	}
	b := &d.bitmaps[worker]
	room := min(freeBitmapWords+int64(b.rows/rowsPerBitmapWord), d.space.Room()/int64(32*len(d.bitmaps)))
	if b.add(rows, room) {
		d.space.Resize(&b.held, int64(8*cap(b.words))+b.groups.Size())
		return nil
	}
	if err := d.drain(ctx, worker, d.hash); err != nil {
		return err
	}
	return d.hash(ctx, worker, rows)
}

// finish pushes each combination once.
func (d *distinctRows) finish(ctx context.Context, out sink) error {
	united := d.bitmaps != nil && !slices.ContainsFunc(d.bitmaps, func(b groupBitmaps) bool { return b.gaveUp })
	for i := 1; i < len(d.bitmaps) && united; i++ {
		united = d.bitmaps[0].absorb(&d.bitmaps[i], d.space.Room()/16)
	}
	if united {
		return d.drain(ctx, 0, out)
	}
	err := d.spread(ctx, d.node, len(d.bitmaps), func(ctx context.Context, worker, i int) error {
		return d.bitmaps[i].each(ctx, d.Settings.BatchSize, func(rows *vector.Batch) error { return d.hash(ctx, worker, rows) })
	})
	if err != nil {
		return err
	}
	return d.grouping.finish(ctx, out)
}

// drain pushes what a worker's bitmaps hold, and gives them up.
func (d *distinctRows) drain(ctx context.Context, worker int, out sink) error {
	b := &d.bitmaps[worker]
	err := b.each(ctx, d.Settings.BatchSize, func(rows *vector.Batch) error { return out(ctx, worker, rows) })
	d.space.Resize(&b.held, 0)
	*b = groupBitmaps{gaveUp: true}
	return err
}

// add reports whether the rows fit in that many words.
func (b *groupBitmaps) add(rows *vector.Batch, room int64) bool {
	keys, v := rows.Columns[:len(rows.Columns)-1], rows.Columns[len(rows.Columns)-1]
	if v.Width > vector.Int64 {
		return false
	}
	ids, values := b.number(keys, rows.Len), vector.Values[int64](v.As(vector.Int64, &b.widened))
	least, most := vector.Bounds(values) // With what lies under NULLs, which at worst wastes room.
	if !b.cover(least, most, room) {
		return false
	}
	b.rows += rows.Len
	words, low, stride := b.words, b.low, b.stride
	for i, value := range values {
		if v.IsNull(i) {
			b.hasNull[ids[i]] = true
		} else {
			words[int(ids[i])*stride+int((value-low)>>6)] |= 1 << (value & 63)
		}
	}
	return true
}

func (b *groupBitmaps) number(keys []*vector.Vector, n int) []int32 {
	if len(keys) > 0 {
		return b.groups.Intern(keys, n)
	}
	b.zeros = vector.Resize(b.zeros, n)
	return b.zeros
}

// cover makes bitmaps for all groups that hold a range of values, and reports whether they fit in that many words.
func (b *groupBitmaps) cover(least, most, room int64) bool {
	const farthest = 1 << 61 // Leaves room to add and subtract.
	count := max(b.groups.Len(), 1)
	if least < -farthest || most > farthest || count > maxBitmapGroups {
		return false
	}
	first, last, old := least>>6, most>>6, b.low>>6
	if b.stride > 0 {
		// An end that must move moves by half the size at least, so that bitmaps are seldom copied.
		end, margin := old+int64(b.stride)-1, int64(b.stride/2)
		first = min(first, old-margin*int64(vector.Bit(first < old)))
		last = max(last, end+margin*int64(vector.Bit(last > end)))
	}
	stride := last - first + 1
	if stride > room/int64(count) {
		return false
	}
	if int(stride) > b.stride {
		words := make([]uint64, count*int(stride))
		for group := range b.count {
			copy(words[int64(group)*stride+old-first:], b.bitmap(group))
		}
		b.words, b.low, b.stride = words, first<<6, int(stride)
	}
	b.words = append(b.words, make([]uint64, count*b.stride-len(b.words))...)
	b.hasNull, b.count = append(b.hasNull, make([]bool, count-b.count)...), count
	return true
}

func (b *groupBitmaps) bitmap(group int) []uint64 { return b.words[group*b.stride:][:b.stride] }

// absorb reports whether the other's values fit in that many words.
func (b *groupBitmaps) absorb(other *groupBitmaps, room int64) bool {
	if other.count == 0 {
		return true
	}
	ids := b.number(other.groups.Keys(), other.count)
	if !b.cover(other.low, other.low+int64(64*other.stride-1), room) {
		return false
	}
	for group, id := range ids {
		words := b.bitmap(int(id))[(other.low-b.low)>>6:]
		for i, word := range other.bitmap(group) {
			words[i] |= word
		}
		b.hasNull[id] = b.hasNull[id] || other.hasNull[group]
	}
	return true
}

// each visits the keys and the value of every bit that is set.
func (b *groupBitmaps) each(ctx context.Context, size int, visit func(*vector.Batch) error) error {
	keys := b.groups.Keys()
	for _, key := range keys {
		key.Freeze() // So that grouping numbers each entry once.
	}
	rows := vector.Batch{Columns: vector.NewVectors(len(keys) + 1)}
	var groups []int32
	var values []int64
	var nulls []bool
	flush := func() error {
		for i, key := range keys {
			rows.Columns[i].Refer(key, groups)
		}
		rows.Columns[len(keys)].Wrap(vector.Int64, vector.AsBytes(values))
		if slices.Contains(nulls, true) {
			rows.Columns[len(keys)].Nulls = nulls
		}
		rows.Len, groups, values, nulls = len(values), groups[:0], values[:0], nulls[:0]
		return inPieces(ctx, &rows, size, visit)
	}
	for group := range b.count {
		if b.hasNull[group] {
			groups, values, nulls = append(groups, int32(group)), append(values, 0), append(nulls, true)
		}
		for i, word := range b.bitmap(group) {
			for first := b.low + int64(64*i); word != 0; word &= word - 1 {
				groups, values, nulls = append(groups, int32(group)), append(values, first+int64(bits.TrailingZeros64(word))), append(nulls, false)
			}
			if len(values) < size {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if len(values) == 0 {
		return nil
	}
	return flush()
}
