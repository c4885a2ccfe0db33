package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// verdict is what is known of a left row's matches. It only rises.
type verdict = int8

const (
	unmatched verdict = iota
	unknown           // The comparison of an IN was NULL for a match.
	matched
)

// prober is one worker's memory for probing a join's table.
type prober struct {
	join           *joinOperator
	condition      *expr.Filter // Nil if there is none.
	output, tested assembler
	router         router
	scratch        hashtable.Prober

	keys, routed, vagueKeys vector.Batch
	found, zeros            []int32
	open, openKeys, vague   []int32
	leftRows, rightRows     []int32
	passedLeft, passedRight []int32
	verdicts                []verdict // Of the left batch. Empty if the join does not ask.
}

func (j *joinOperator) prepareProber(p *prober) (err error) {
	p.join, p.output, p.tested = j, newAssembler(j.output), newAssembler(j.tested)
	if j.node.Condition != nil {
		p.condition, err = expr.CompileFilter(j.Env, j.node.Condition, j.testedLayout)
	}
	return err
}

// matcher joins one batch of the left input's carried columns.
type matcher struct {
	*prober
	left *vector.Batch
	push func(*vector.Batch) error
}

func (j *joinOperator) judgesLeft() bool {
	return j.node.Kind.KeepsLeft() || j.node.Kind == plan.LeftSemi
}

func (j *joinOperator) newMatcher(ctx context.Context, worker int, batch *vector.Batch, out sink) (matcher, error) {
	p, err := j.probers.of(worker)
	if err != nil {
		return matcher{}, err
	}
	if pick(&p.keys, batch, j.leftKeys); j.judgesLeft() {
		p.verdicts = vector.Resize(p.verdicts, batch.Len)
		clear(p.verdicts)
	}
	return matcher{p, batch, func(joined *vector.Batch) error { return out(ctx, worker, joined) }}, nil
}

// probe pushes the rows that a batch of the left input gives.
func (j *joinOperator) probe(ctx context.Context, partitions []*joinPartition, worker int, batch *vector.Batch, out sink) error {
	m, err := j.newMatcher(ctx, worker, batch, out)
	if err != nil {
		return err
	}
	if count := len(partitions); count > 1 && j.leftScan == nil {
		m.router.byHash(m.keys.Columns[:len(j.node.Keys)], batch.Len, count)
		err = m.router.each(count, 0, func(partition int, rows []int32) error {
			return m.match(ctx, partitions[partition], take(&m.routed, &m.keys, rows), rows)
		})
	} else {
		p := partitions[0]
		if count > 1 {
			p = partitions[j.leftScan.buckets[worker]%count]
		}
		if j.node.Kind == plan.LeftSemi && m.condition == nil {
			found, _ := m.find(&p.exact, &m.keys, nil)
			return m.pushLeft(found)
		}
		err = m.match(ctx, p, &m.keys, nil)
	}
	if err != nil {
		return err
	}
	return m.emitLeft()
}

// match finds keys in a partition. rows says which of the left rows they are, and is nil for all.
func (m matcher) match(ctx context.Context, p *joinPartition, keys *vector.Batch, rows []int32) error {
	if p.rows.Len == 0 {
		return nil
	}
	if m.join.node.In != nil {
		return m.matchIn(ctx, p, keys, rows)
	}
	found, ids := m.find(&p.exact, keys, rows)
	switch kind := m.join.node.Kind; {
	case !kind.ShowsRight():
		return m.search(ctx, p, &p.exact, found, ids, matched)
	case !kind.ShowsLeft() && m.condition == nil && len(p.exact.starts) > 0:
		for _, id := range ids {
			if all := p.exact.rowsOf(id); !p.isMatched(all[0]) {
				p.markMatched(all)
			}
		}
		return nil
	}
	return m.eachPairs(ctx, p, &p.exact, found, ids, allCandidates, func(left, right side) error { return m.emitPairs(p, left, right) })
}

// find returns the left rows whose keys are in l, and the numbers of those keys if the join needs them.
func (m matcher) find(l *lookup, keys *vector.Batch, rows []int32) (found, ids []int32) {
	switch {
	case l.rows == 0:
		return nil, nil
	case len(keys.Columns) == 0:
		m.open, m.zeros = vector.Sequence(m.open, 0, keys.Len), vector.Resize(m.zeros, keys.Len)
		found, ids = m.open, m.zeros
	case m.join.needsPairs():
		found, ids = l.index.Find(&m.scratch, keys.Columns, keys.Len)
	default:
		found = l.index.Select(&m.scratch, keys.Columns, keys.Len)
	}
	if rows != nil {
		found = gathered(&m.found, rows, found)
	}
	return found, ids
}

// matchIn judges the rows by the comparison of an IN, which is their last key.
func (m matcher) matchIn(ctx context.Context, p *joinPartition, keys *vector.Batch, rows []int32) error {
	plain := &vector.Batch{Columns: keys.Columns[:len(keys.Columns)-1], Len: keys.Len}
	nulls := keys.Columns[len(plain.Columns)].Nulls
	judge := func(l *lookup, keys *vector.Batch, isNull bool, v verdict) error {
		among := rows
		if nulls != nil {
			m.vague = selectEqual(m.vague, nulls, isNull)
			if keys, among = take(&m.vagueKeys, keys, m.vague), m.vague; rows != nil {
				vector.Gather(among, rows, among)
			}
		}
		if keys.Len == 0 {
			return nil
		} else if isNull {
			l = m.join.looseLookup(p)
		}
		found, ids := m.find(l, keys, among)
		return m.search(ctx, p, l, found, ids, v)
	}
	if err := judge(&p.exact, keys, false, matched); err != nil {
		return err
	}
	if err := judge(&p.vague, plain, false, unknown); err != nil || nulls == nil {
		return err
	}
	return judge(nil, plain, true, unknown)
}

func gathered(buffer *[]int32, values, positions []int32) []int32 {
	*buffer = vector.Resize(*buffer, len(positions))
	vector.Gather(*buffer, values, positions)
	return *buffer
}
