package exec

import (
	"context"
	"errors"
	"math"

	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

var errSeveralRows = errors.New("a scalar subquery gave more than one row")

// candidates is a range among the right rows of each key.
type candidates struct{ from, to int }

var allCandidates = candidates{0, math.MaxInt}

// eachPairs pairs each left row with some rows of its key, and visits those that pass the condition a batch at a time.
func (m matcher) eachPairs(
	ctx context.Context, p *joinPartition, l *lookup, found, ids []int32, some candidates, visit func(left, right side) error,
) error {
	if len(l.starts) == 0 {
		if len(l.byKey) > 0 {
			ids = gathered(&m.rightRows, l.byKey, ids)
		}
		return m.test(side{m.left, found, len(found) == m.left.Len}, side{batch: p.rows, rows: ids}, visit)
	}
	size := m.join.Settings.BatchSize
	m.leftRows, m.rightRows = vector.Resize(m.leftRows, size), vector.Resize(m.rightRows, size)
	lefts, rights, n := m.leftRows, m.rightRows, 0
	for i, id := range ids {
		rows := l.rowsOf(id)
		for rows = rows[some.from:min(some.to, len(rows))]; len(rows) > 0; {
			count := min(len(rows), size-n)
			pair(lefts[n:n+count], rights[n:n+count], found[i], rows[:count])
			if rows, n = rows[count:], n+count; n < size {
				break
			}
			if err := schedule.Yield(ctx); err != nil {
				return err
			}
			if err := m.test(side{batch: m.left, rows: lefts}, side{batch: p.rows, rows: rights}, visit); err != nil {
				return err
			}
			n = 0
		}
	}
	return m.test(side{batch: m.left, rows: lefts[:n]}, side{batch: p.rows, rows: rights[:n]}, visit)
}

func pair(lefts, rights []int32, left int32, rows []int32) {
	lefts, rights = lefts[:len(rows)], rights[:len(rows)]
	for i, row := range rows {
		lefts[i], rights[i] = left, row
	}
}

func (m matcher) test(left, right side, visit func(left, right side) error) error {
	if m.condition != nil && len(left.rows) > 0 {
		passed, err := m.condition.Select(m.tested.assemble(left, right))
		if err != nil {
			return err
		}
		if len(passed) < len(left.rows) {
			left.rows, left.whole = gathered(&m.passedLeft, left.rows, passed), false
			right.rows = gathered(&m.passedRight, right.rows, passed)
		}
	}
	if len(left.rows) == 0 {
		return nil
	}
	return visit(left, right)
}

// search raises to v the verdicts of the found rows that have a match. One match is enough, so it tries ever more
// candidates for the rows that are still open.
func (m matcher) search(ctx context.Context, p *joinPartition, l *lookup, found, ids []int32, v verdict) error {
	verdicts := m.verdicts
	raise := func(left, _ side) error {
		for _, row := range left.rows {
			verdicts[row] = max(verdicts[row], v)
		}
		return nil
	}
	if m.condition == nil {
		return raise(side{rows: found}, side{})
	} else if len(l.starts) == 0 {
		return m.eachPairs(ctx, p, l, found, ids, allCandidates, raise)
	}
	m.open, m.openKeys = vector.Resize(m.open, len(found)), vector.Resize(m.openKeys, len(found))
	for some := (candidates{0, 1}); len(found) > 0; some = (candidates{some.to, 2*some.to + 1}) {
		n := 0
		for i, row := range found {
			id := ids[i]
			m.open[n], m.openKeys[n] = row, id
			n += vector.Bit(verdicts[row] < v) & vector.Bit(int(l.starts[id+1]-l.starts[id]) > some.from)
		}
		found, ids = m.open[:n], m.openKeys[:n]
		if err := m.eachPairs(ctx, p, l, found, ids, some, raise); err != nil {
			return err
		}
	}
	return nil
}

// emitPairs pushes pairs of rows that match, and remembers that they did.
func (m matcher) emitPairs(p *joinPartition, left, right side) error {
	kind := m.join.node.Kind
	if kind.KeepsLeft() {
		for _, row := range left.rows {
			if kind == plan.LeftSingle && m.verdicts[row] == matched {
				return errSeveralRows
			}
			m.verdicts[row] = matched
		}
	}
	if m.join.emitsRight() {
		p.markMatched(right.rows)
	}
	if !kind.ShowsLeft() {
		return nil
	}
	return m.push(m.output.assemble(left, right))
}
