package aggregate

import (
	"fmt"
	"math"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
)

// lists serves the functions that return a group's values: as an array, a map or a string.
type lists struct {
	collection
	keys   []sorter.Key
	unique bool // Only the first row with each first argument counts.

	ranked bool // Whether rows is sorted by keys too.
}

func (l *lists) partial(out *vector.Vector, groups []int32, count int) {
	if l.arrange(count) {
		l.ranked = false
	}
	l.collection.partial(out, groups, count)
}

func (l *lists) final(r *result, from, to, count int) error {
	if l.arrange(count) || !l.ranked {
		l.rank(count)
	}
	if r.Function == "group_concat" {
		return l.join(r, from, to)
	}
	r.out.Reset(vector.List, to-from)
	l.picked = l.picked[:0]
	for i := range to - from {
		rows := l.rowsOf(from + i)
		if rows = rows[:min(len(rows), r.mostElements())]; len(rows) > vector.MaxSpan {
			return r.tooLong()
		}
		vector.Values[vector.Span](&r.out)[i] = vector.NewSpan(len(l.picked), len(rows))
		l.picked = append(l.picked, rows...)
	}
	if elements := r.out.OwnChildren(1)[0]; r.Function == "map_agg" {
		l.asStruct(elements, l.picked)
	} else {
		elements.Take(l.Columns[0], l.picked)
	}
	return nil
}

func (c *Call) mostElements() int {
	if len(c.Constants) == 0 {
		return math.MaxInt
	}
	return int(c.Constants[0].Int64())
}

func (c *Call) separator() string {
	if len(c.Constants) == 0 {
		return ","
	}
	return c.Constants[0].Str
}

func (c *Call) tooLong() error {
	return fmt.Errorf("the result of %s is longer than %d", c.Function, vector.MaxSpan)
}

// rank puts each group's rows in the call's order, and drops repeated ones if it must.
func (l *lists) rank(count int) {
	var owners vector.Vector
	owners.Wrap(vector.Int32, vector.AsBytes(l.owners))
	if l.ranked = true; len(l.keys) > 0 && l.Len > 0 {
		all := vector.Batch{Columns: append(l.Columns[:len(l.Columns):len(l.Columns)], &owners), Len: l.Len}
		keys := append([]sorter.Key{{Column: len(l.Columns)}}, l.keys...)
		l.rows = new(sorter.Orderer).Order(keys, &all, l.Len)
	}
	if !l.unique || l.Len == 0 {
		return
	}
	var seen hashtable.Groups
	var pairs vector.Batch
	pairs.Take(&vector.Batch{Columns: []*vector.Vector{&owners, l.Columns[0]}}, l.rows)
	ids, met, kept := seen.Intern(pairs.Columns, pairs.Len), make([]bool, pairs.Len), int32(0)
	for group, at := 0, int32(0); group < count; group++ {
		end := l.starts[group+1]
		for l.starts[group] = kept; at < end; at++ {
			if !met[ids[at]] {
				met[ids[at]], l.rows[kept] = true, l.rows[at]
				kept++
			}
		}
	}
	l.starts[count] = kept
}

func (l *lists) join(r *result, from, to int) error {
	r.out.Reset(vector.Bytes, to-from)
	separator := r.separator()
	for i := range to - from {
		rows, heap := l.rowsOf(from+i), r.out.Heap
		if len(rows) == 0 {
			r.out.OwnNulls()[i] = true
		}
		for k, row := range rows {
			if k > 0 {
				heap = append(heap, separator...)
			}
			if heap = append(heap, l.Columns[0].BytesAt(int(row))...); len(heap)-len(r.out.Heap) > vector.MaxSpan {
				return r.tooLong()
			}
		}
		r.out.CommitBytes(i, heap)
	}
	return nil
}
