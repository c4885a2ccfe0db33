package predicate

import (
	"github.com/tarnlake/tarn/internal/vector"
)

// Filter finds the rows of batches that a predicate accepts. It belongs to one goroutine.
type Filter struct {
	op       Op
	children []*Filter
	position int
	selector *Selector
	votes    []int32
	rows     []int32
}

// NewFilter returns a filter for batches that hold each of p's columns at the position given.
func NewFilter(p Predicate, position func(column int) int) *Filter {
	f := &Filter{op: p.Op}
	if p.Op == InOp {
		f.position, f.selector = position(p.Column), NewSelector(p.Domain)
	}
	for _, child := range p.Children {
		f.children = append(f.children, NewFilter(child, position))
	}
	return f
}

// Select returns the accepted rows, in order. They are valid until the next call.
func (f *Filter) Select(batch *vector.Batch) []int32 {
	if f.op == InOp {
		return f.selector.Select(batch.Columns[f.position])
	}
	f.votes, f.rows = vector.Resize(f.votes, batch.Len), vector.Resize(f.rows, batch.Len)
	clear(f.votes)
	for _, child := range f.children {
		for _, row := range child.Select(batch) {
			f.votes[row]++
		}
	}
	needed := 1
	if f.op == AndOp {
		needed = len(f.children)
	}
	return vector.SelectInterval(f.rows, f.votes, int64(needed), uint64(len(f.children)+1))
}
