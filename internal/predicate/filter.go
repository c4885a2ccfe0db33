package predicate

import (
	"github.com/tarnlake/tarn/internal/vector"
)

// ownBuffers is how many leaves of a filter have memory of their own, in which they remember their verdicts on a
// dictionary. The others share theirs, so that a long OR does not take a batch's worth for each.
const ownBuffers = 64

// Filter finds the rows of batches that a predicate accepts. It belongs to one goroutine.
type Filter struct {
	root   node
	votes  [][]int32 // By depth.
	leaves int
	shared buffers
	flat   vector.Vector
}

type node struct {
	op       Op
	children []node
	position int
	selector *Selector
}

// NewFilter returns a filter for batches that hold each of p's columns at the position given.
func NewFilter(p Predicate, position func(column int) int) *Filter {
	f := new(Filter)
	f.root = f.compile(p, position, 0)
	return f
}

func (f *Filter) compile(p Predicate, position func(column int) int, depth int) node {
	n := node{op: p.Op}
	if p.Op == InOp {
		b := &f.shared
		if f.leaves++; f.leaves <= ownBuffers {
			b = new(buffers)
		}
		n.position, n.selector = position(p.Column), newSelector(p.Domain, b)
	} else if depth == len(f.votes) {
		f.votes = append(f.votes, nil)
	}
	for _, child := range p.Children {
		n.children = append(n.children, f.compile(child, position, depth+1))
	}
	return n
}

// Select returns the accepted rows, in order. They are valid until the next call.
func (f *Filter) Select(batch *vector.Batch) []int32 { return f.selectBy(&f.root, batch, 0) }

func (f *Filter) selectBy(n *node, batch *vector.Batch, depth int) []int32 {
	if n.op == InOp {
		column := batch.Columns[n.position]
		if n.selector.buffers == &f.shared {
			column = column.Flat(&f.flat)
		}
		return n.selector.Select(column)
	}
	f.votes[depth] = vector.Resize(f.votes[depth], batch.Len)
	votes := f.votes[depth]
	clear(votes)
	for i := range n.children {
		for _, row := range f.selectBy(&n.children[i], batch, depth+1) {
			votes[row]++
		}
	}
	needed := 1
	if n.op == AndOp {
		needed = len(n.children)
	}
	return vector.SelectInterval(votes, votes, int64(needed), uint64(len(n.children)+1))
}
