package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// codedRows is the most rows of a partition whose numbers are passed on as codes. Strings always are.
const codedRows = 1024

// joinColumn is a carried column of the left input, a stored one of the right, or the mark.
type joinColumn struct {
	types.Type
	origin origin
	at     int
}

type origin uint8

const (
	fromLeft origin = iota
	fromRight
	fromMark
)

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
	mark    vector.Vector
	batch   vector.Batch
}

func newAssembler(columns []joinColumn) assembler {
	n := len(columns)
	return assembler{
		columns: columns, own: vector.NewVectors(n), nulls: make([]*vector.Vector, n),
		batch: vector.Batch{Columns: make([]*vector.Vector, n)},
	}
}

func (a *assembler) assemble(left, right side) *vector.Batch {
	a.batch.Len = max(len(left.rows), len(right.rows))
	for i, column := range a.columns {
		from, v := left, a.own[i]
		if column.origin == fromRight {
			from = right
		}
		if column.origin == fromMark {
			v = &a.mark
		} else if from.batch == nil {
			if a.nulls[i] == nil {
				a.nulls[i] = vector.FromValues(column.Type, types.Value{}).Freeze()
			}
			v.Repeat(a.nulls[i], a.batch.Len)
		} else if source := from.batch.Columns[column.at]; from.whole {
			v = source
		} else if column.origin == fromRight && source.Dict == nil && (source.Width == vector.Bytes || source.Len <= codedRows) {
			v.Refer(source, from.rows)
		} else {
			v.Take(source, from.rows)
		}
		a.batch.Columns[i] = v
	}
	return &a.batch
}

// emitLeft pushes the left rows that their verdicts call for, once these are final.
func (m matcher) emitLeft() error {
	switch kind := m.join.node.Kind; {
	case kind == plan.LeftMark:
		m.setMark()
		m.leftRows = vector.Sequence(m.leftRows, 0, m.left.Len)
	case kind == plan.LeftSemi:
		m.leftRows = selectEqual(m.leftRows, m.verdicts, matched)
	case kind.KeepsLeft():
		m.leftRows = selectEqual(m.leftRows, m.verdicts, unmatched)
	default:
		return nil
	}
	return m.pushLeft(m.leftRows)
}

func (m matcher) pushLeft(rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	return m.push(m.output.assemble(side{m.left, rows, len(rows) == m.left.Len}, side{}))
}

func (m matcher) setMark() {
	mark := &m.output.mark
	mark.Reset(vector.Int8, m.left.Len)
	values := vector.Values[int8](mark)
	for i, v := range m.verdicts {
		values[i] = int8(vector.Bit(v == matched))
	}
	if slices.Contains(m.verdicts, unknown) {
		nulls := mark.OwnNulls()
		for i, v := range m.verdicts {
			nulls[i] = v == unknown
		}
	}
}

// emitRight pushes the right rows that the join keeps for having, or for lacking, a match.
func (j *joinOperator) emitRight(ctx context.Context, partitions []*joinPartition, out sink) error {
	if !j.emitsRight() {
		return nil
	}
	for _, p := range partitions {
		if err := j.emitRightOf(ctx, p, j.allWorkers, out); err != nil {
			return err
		}
	}
	return nil
}

func (j *joinOperator) emitRightOf(ctx context.Context, p *joinPartition, share crew, out sink) error {
	size, wanted := j.Settings.BatchSize, j.node.Kind == plan.RightSemi
	return share(ctx, (p.rows.Len+size-1)/size, func(ctx context.Context, worker, i int) error {
		state, err := j.probers.of(worker)
		if err != nil {
			return err
		}
		state.rightRows = vector.Resize(state.rightRows, size)
		rows, n := state.rightRows, 0
		for row := int32(i * size); int(row) < min((i+1)*size, p.rows.Len); row++ {
			rows[n] = row
			n += vector.Bit(p.isMatched(row) == wanted)
		}
		if n == 0 {
			return nil
		}
		return out(ctx, worker, state.output.assemble(side{}, side{batch: p.rows, rows: rows[:n]}))
	})
}

func (j *joinOperator) emitStrays(ctx context.Context, strays []spill.Block, out sink) error {
	if len(strays) == 0 {
		return nil
	}
	return j.replay(ctx, j.node, strays, func(ctx context.Context, worker int, batch *vector.Batch) error {
		state, err := j.probers.of(worker)
		if err != nil {
			return err
		}
		state.rightRows = vector.Sequence(state.rightRows, 0, batch.Len)
		return out(ctx, worker, state.output.assemble(side{}, side{batch, state.rightRows, true}))
	})
}
