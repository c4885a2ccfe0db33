package exec

import (
	"context"
	"slices"
	"sort"

	"github.com/tarnlake/tarn/internal/vector"
)

func isShift(name string) bool { return name == "lag" || name == "lead" }

// navigation computes the functions that return another row's value. Each counts some steps from an anchor, among
// all rows or those that are not NULL, and must end within the partition or the frame.
type navigation struct {
	framer
	source  cursor
	present presentRows
	targets []int // Negative where there is no row.

	rows                        []int32
	missing                     []bool
	taken, joined, out, scratch vector.Vector
}

func (n *navigation) open(rows *partitionRows) {
	n.framer.open(rows)
	n.source.open(rows)
	n.present.open(rows, n.call.Args[0])
}

func (n *navigation) next(context.Context) (*vector.Vector, error) {
	w, name, count := n.walker, n.call.Function, 1
	if len(n.call.Constants) > 0 && (isShift(name) || name == "nth_value") {
		count = int(min(n.call.Constants[0].Int64(), farthestOffset))
	}
	if count == 0 {
		return w.piece.Columns[n.call.Args[0]], nil
	}
	n.targets = vector.Resize(n.targets, w.piece.Len)
	from, to := w.partitions.from, w.partitions.to
	if isShift(name) {
		first := w.first + vector.Bit(name == "lead")
		for i := range n.targets {
			n.targets[i] = first + i
		}
	} else if err := n.findFrames(); err != nil {
		return nil, err
	} else if from, to = n.from, n.to; name == "last_value" {
		copy(n.targets, to)
	} else {
		copy(n.targets, from)
	}
	steps := count - 1
	if name == "lag" || name == "last_value" {
		steps = -count
	}
	if err := n.step(steps, from, to); err != nil {
		return nil, err
	}
	return n.fetch()
}

// step moves the targets from their anchors.
func (n *navigation) step(steps int, from, to []int) error {
	if n.call.ignoreNulls {
		if err := n.present.step(n.targets, steps); err != nil {
			return err
		}
		steps = 0
	}
	for i, target := range n.targets {
		if target += steps; target < from[i] || target >= to[i] {
			target = -1
		}
		n.targets[i] = target
	}
	return nil
}

// fetch returns the targets' values, and the default or NULL for the missing ones.
func (n *navigation) fetch() (*vector.Vector, error) {
	n.joined.Reset(n.joined.Width, 0)
	n.rows, n.missing = vector.Resize(n.rows, len(n.targets)), vector.Resize(n.missing, len(n.targets))
	values := &n.taken
	for start := 0; start < len(n.targets); {
		end, err := n.takeFromBlock(start)
		if err != nil {
			return nil, err
		}
		if start > 0 || end < len(n.targets) || len(n.call.Args) > 1 {
			n.joined.Append(&n.taken, &n.scratch)
			values = &n.joined
		}
		start = end
	}
	if !slices.Contains(n.missing, true) {
		return values, nil
	}
	if len(n.call.Args) == 1 {
		n.out.View(values, 0, values.Len)
		n.out.AddNulls(n.missing)
		return &n.out, nil
	}
	n.joined.Append(n.walker.piece.Columns[n.call.Args[1]], &n.scratch)
	for i, missing := range n.missing {
		n.rows[i] = int32(i + len(n.rows)*vector.Bit(missing))
	}
	n.out.Take(&n.joined, n.rows)
	return &n.out, nil
}

// takeFromBlock takes the values of the targets from start on for as long as they are in one block.
func (n *navigation) takeFromBlock(start int) (end int, _ error) {
	some := n.walker.first
	if i := slices.IndexFunc(n.targets[start:], func(target int) bool { return target >= 0 }); i >= 0 {
		some = n.targets[start+i]
	}
	if err := n.source.seek(some); err != nil {
		return 0, err
	}
	for end = start; end < len(n.targets) && (n.targets[end] < 0 || n.source.holds(n.targets[end])); end++ {
		n.rows[end], n.missing[end] = int32(max(n.targets[end]-n.source.from, 0)), n.targets[end] < 0
	}
	n.taken.Take(n.source.Columns[n.call.Args[0]], n.rows[start:end])
	return end, nil
}

// presentRows numbers the rows in which a column is not NULL.
type presentRows struct {
	column           int
	starts           []int // The number of each block's first such row, and then their count. Empty until needed.
	anchors, landing presentBlock
}

type presentBlock struct {
	cursor
	first   int     // The number of the block's first such row.
	before  []int32 // How many come before each of its rows.
	present []int32
}

func (p *presentRows) open(rows *partitionRows, column int) {
	p.column, p.starts = column, p.starts[:0]
	p.anchors.open(rows)
	p.landing.open(rows)
}

func (p *presentRows) load(b *presentBlock, position int) error {
	if b.holds(position) {
		return nil
	}
	if err := b.seek(position); err != nil {
		return err
	}
	b.first, b.before, b.present = p.starts[b.rows.blockOf(position)], vector.Resize(b.before, b.Len), b.present[:0]
	for row := range b.before {
		if b.before[row] = int32(len(b.present)); !b.Columns[p.column].IsNull(row) {
			b.present = append(b.present, int32(row))
		}
	}
	return nil
}

func (p *presentRows) count() error {
	b := &p.landing
	p.starts = append(p.starts, 0)
	for position := 0; position < b.rows.len(); position = b.to {
		if err := p.load(b, position); err != nil {
			return err
		}
		p.starts = append(p.starts, b.first+len(b.present))
	}
	return nil
}

// step replaces each position with that of the present row some steps after the first from there on, or with -1.
func (p *presentRows) step(positions []int, steps int) (err error) {
	if len(p.starts) == 0 {
		err = p.count()
	}
	total, a, b := p.starts[len(p.starts)-1], &p.anchors, &p.landing
	for i := 0; i < len(positions) && err == nil; i++ {
		number := total + steps
		if position := positions[i]; position < a.rows.len() {
			if err := p.load(a, position); err != nil {
				return err
			}
			number = a.first + int(a.before[position-a.from]) + steps
		}
		if positions[i] = -1; number < 0 || number >= total {
			continue
		}
		if number < b.first || number >= b.first+len(b.present) {
			if err := p.load(b, b.rows.starts[sort.SearchInts(p.starts, number+1)-1]); err != nil {
				return err
			}
		}
		positions[i] = b.from + int(b.present[number-b.first])
	}
	return err
}
