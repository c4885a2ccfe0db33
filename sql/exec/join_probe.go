package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// codedRows is the most rows of a partition whose numbers are passed on as codes. Strings always are.
const codedRows = 1024

// joinColumn is a column of the left input's batches, or a stored one of the right.
type joinColumn struct {
	types.Type
	isRight bool
	at      int
}

// side is some rows of one input of a join.
type side struct {
	batch *vector.Batch // Nil stands for NULLs.
	rows  []int32
	whole bool // Whether rows lists all of batch in order.
}

// assembler puts columns of both sides together.
type assembler struct {
	columns []joinColumn
	own     []*vector.Vector
	nulls   []*vector.Vector
	batch   vector.Batch
}

func newAssembler(columns []joinColumn) assembler {
	n := len(columns)
	return assembler{columns, vector.NewVectors(n), make([]*vector.Vector, n), vector.Batch{Columns: make([]*vector.Vector, n)}}
}

func (a *assembler) assemble(left, right side) *vector.Batch {
	a.batch.Len = max(len(left.rows), len(right.rows))
	for i, column := range a.columns {
		from, v := left, a.own[i]
		if column.isRight {
			from = right
		}
		if from.batch == nil {
			if a.nulls[i] == nil {
				a.nulls[i] = vector.FromValues(column.Type, types.Value{}).Freeze()
			}
			v.Repeat(a.nulls[i], a.batch.Len)
		} else if source := from.batch.Columns[column.at]; from.whole {
			v = source
		} else if column.isRight && source.Dict == nil && (source.Width == vector.Bytes || source.Len <= codedRows) {
			v.Refer(source, from.rows)
		} else {
			v.Take(source, from.rows)
		}
		a.batch.Columns[i] = v
	}
	return &a.batch
}

// prober is one worker's memory for probing a join's table.
type prober struct {
	join           *joinOperator
	condition      *expr.Filter // Nil if there is none.
	output, tested assembler
	router         router
	scratch        hashtable.Prober

	keys                    vector.Batch
	found, zeros            []int32
	leftRows, rightRows     []int32
	passedLeft, passedRight []int32
	matched                 []bool // Of the left batch, if the join keeps its other rows.
}

func (j *joinOperator) prepareProber(p *prober) (err error) {
	p.join, p.output, p.tested = j, newAssembler(j.output), newAssembler(j.tested)
	if j.node.Condition != nil {
		p.condition, err = expr.CompileFilter(j.Env, j.node.Condition, j.testedLayout)
	}
	return err
}

// probe pushes the rows that a batch of the left input gives.
func (j *joinOperator) probe(ctx context.Context, t *joinTable, worker int, batch *vector.Batch, out sink) error {
	p, err := j.probers.of(worker)
	if err != nil {
		return err
	}
	keys, err := j.leftKeys.evaluate(worker, batch)
	if err != nil {
		return err
	}
	if j.node.Kind.KeepsLeft() {
		p.matched = vector.Resize(p.matched, batch.Len)
		clear(p.matched)
	}
	m := matcher{p, batch, func(joined *vector.Batch) error { return out(ctx, worker, joined) }}
	switch count := len(t.partitions); {
	case j.leftScan != nil:
		err = m.match(ctx, t.partitions[j.leftScan.buckets[worker]%count], keys, nil)
	case j.node.Strategy == plan.Shuffle:
		p.router.byHash(keys.Columns, batch.Len, count)
		err = p.router.each(count, 0, func(partition int, rows []int32) error {
			return m.match(ctx, t.partitions[partition], take(&p.keys, keys, rows), rows)
		})
	default:
		err = m.match(ctx, t.partitions[0], keys, nil)
	}
	if err != nil {
		return err
	}
	return m.emitUnmatched()
}

// matcher joins one batch of the left input.
type matcher struct {
	*prober
	left *vector.Batch
	push func(*vector.Batch) error
}

// match finds keys in a partition. rows says which of the left rows they are, and is nil for all.
func (m matcher) match(ctx context.Context, p *joinPartition, keys *vector.Batch, rows []int32) error {
	if p.rows.Len == 0 {
		return nil
	}
	if len(keys.Columns) == 0 {
		m.found, m.zeros = vector.Sequence(m.found, 0, keys.Len), vector.Resize(m.zeros, keys.Len)
		return m.expand(ctx, p, m.found, m.zeros)
	}
	found, ids := p.index.Find(&m.scratch, keys.Columns, keys.Len)
	if rows != nil {
		found = gathered(&m.found, rows, found)
	}
	if len(p.starts) > 0 {
		return m.expand(ctx, p, found, ids)
	}
	if len(p.byKey) > 0 {
		ids = gathered(&m.rightRows, p.byKey, ids)
	}
	return m.emitPairs(p, side{m.left, found, len(found) == m.left.Len}, side{batch: p.rows, rows: ids})
}

func gathered(buffer *[]int32, values, positions []int32) []int32 {
	*buffer = vector.Resize(*buffer, len(positions))
	vector.Gather(*buffer, values, positions)
	return *buffer
}

// expand pairs each left row with all rows of its key, a batch at a time.
func (m matcher) expand(ctx context.Context, p *joinPartition, found, ids []int32) error {
	size := m.join.Settings.BatchSize
	m.leftRows, m.rightRows = vector.Resize(m.leftRows, size), vector.Resize(m.rightRows, size)
	lefts, rights, n := m.leftRows, m.rightRows, 0
	for i, id := range ids {
		for _, row := range p.byKey[p.starts[id]:p.starts[id+1]] {
			lefts[n], rights[n] = found[i], row
			if n++; n < size {
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := m.emitPairs(p, side{batch: m.left, rows: lefts}, side{batch: p.rows, rows: rights}); err != nil {
				return err
			}
			n = 0
		}
	}
	return m.emitPairs(p, side{batch: m.left, rows: lefts[:n]}, side{batch: p.rows, rows: rights[:n]})
}

// emitPairs pushes the pairs of rows that pass the condition.
func (m matcher) emitPairs(p *joinPartition, left, right side) error {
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
	if m.join.node.Kind.KeepsLeft() {
		for _, row := range left.rows {
			m.matched[row] = true
		}
	}
	if m.join.node.Kind.KeepsRight() {
		for _, row := range right.rows {
			if !p.isMatched(row) {
				p.matched[row>>5].Or(1 << (row & 31))
			}
		}
	}
	return m.push(m.output.assemble(left, right))
}

func (p *joinPartition) isMatched(row int32) bool { return p.matched[row>>5].Load()>>(row&31)&1 != 0 }

func (m matcher) emitUnmatched() error {
	m.leftRows = vector.Resize(m.leftRows, len(m.matched))
	n := 0
	for row, matched := range m.matched {
		m.leftRows[n] = int32(row)
		n += vector.Bit(!matched)
	}
	if n == 0 {
		return nil
	}
	return m.push(m.output.assemble(side{m.left, m.leftRows[:n], n == m.left.Len}, side{}))
}

func (j *joinOperator) emitUnmatchedRight(ctx context.Context, t *joinTable, out sink) error {
	if !j.node.Kind.KeepsRight() {
		return nil
	}
	all, size := t.all(), j.Settings.BatchSize
	return j.spread(ctx, j.node, len(all), func(ctx context.Context, worker, i int) error {
		p := all[i]
		state, err := j.probers.of(worker)
		for from := 0; from < p.rows.Len && err == nil; from += size {
			rows := state.rightRows[:0]
			for row := int32(from); int(row) < min(from+size, p.rows.Len); row++ {
				if p == t.strays || !p.isMatched(row) {
					rows = append(rows, row)
				}
			}
			if state.rightRows, err = rows, ctx.Err(); err == nil && len(rows) > 0 {
				err = out(ctx, worker, state.output.assemble(side{}, side{batch: p.rows, rows: rows}))
			}
		}
		return err
	})
}
