package scan

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
)

// log shows a table's records, which may share keys: an incremental read, $audit_log or $binlog.
type log struct {
	table   *Table
	leading []int // The fields of the data files that come before the table's own.
	arrays  bool
}

// withoutKey returns the rows of an incremental read, which must not be taken for unique or sorted.
func (t *Table) withoutKey() *Table {
	schema := &snapshot.Schema{Fields: t.Schema().Fields, PartitionKeys: t.Schema().PartitionKeys}
	return t.derivedAs(schema, log{table: t}.plan)
}

// log returns $audit_log or, with arrays, $binlog.
func (t *Table) log(arrays bool) (*Table, error) {
	t.retractions = true
	stored, l := t.Schema(), log{table: t, leading: []int{datafile.Kind}, arrays: arrays}
	schema := &snapshot.Schema{Fields: []types.Field{{Name: "rowkind", Type: types.Of(types.Varchar)}}}
	if stored.Options.Bool(sequenceOption, false) && t.main.keyed() {
		l.leading = append(l.leading, datafile.Sequence)
		schema.Fields = append(schema.Fields, types.Field{Name: "_SEQUENCE_NUMBER", Type: types.Of(types.BigInt)})
	}
	for _, field := range stored.Fields {
		if schema.Position(field.Name) >= 0 {
			return nil, fmt.Errorf("the table has a column %q of its own", field.Name)
		}
		if arrays {
			field.Type = types.ArrayOf(field.Type.Nullable())
		}
		schema.Fields = append(schema.Fields, field)
	}
	if !arrays {
		schema.PartitionKeys = stored.PartitionKeys
	}
	return t.derivedAs(schema, l.plan), nil
}

func (l log) plan(ctx context.Context, pruning Pruning) (*derived, error) {
	wanted := pruning.Predicate.Map(func(column int, domain predicate.Domain) predicate.Predicate {
		if column < len(l.leading) || l.arrays {
			return predicate.True()
		}
		return predicate.In(column-len(l.leading), domain)
	})
	plan, err := l.table.Plan(ctx, Pruning{Predicate: wanted, Partitions: pruning.Partitions, Off: pruning.Off})
	if err != nil {
		return nil, err
	}
	return &derived{rows: plan.Rows(), stored: plan, start: func(ctx context.Context, request Request) (producers, error) {
		return l.start(ctx, plan, request)
	}}, nil
}

// logScan is a running read of a log.
type logScan struct {
	producers
	log
	fields []int // Of the stored table, for each column of a batch.
	read   []int
	pairs  bool
}

func (l log) start(ctx context.Context, plan *Plan, request Request) (_ producers, err error) {
	s, keyed := &logScan{log: l}, l.table.main.keyed()
	for _, field := range request.Fields {
		if field < len(l.leading) {
			s.fields = append(s.fields, l.leading[field])
		} else {
			s.fields = append(s.fields, field-len(l.leading))
		}
	}
	s.read = slices.DeleteFunc(slices.Clone(s.fields), func(field int) bool { return field == datafile.Kind && !keyed })
	span := l.table.main.span
	if s.pairs = l.arrays && keyed && span != nil && !span.diff; s.pairs && !slices.Contains(s.read, datafile.Kind) {
		s.read = append(s.read, datafile.Kind)
	}
	if request.Fields = s.read; s.pairs {
		s.producers, err = startInOrder(ctx, plan, request)
		return s, err
	}
	running, err := plan.Start(ctx, request)
	s.producers = running
	return s, err
}

func (s *Scan) producer() producer { return s.Reader().Next }

func (s *logScan) producer() producer {
	w := &logWriter{logScan: s, next: s.producers.producer(), own: vector.NewVectors(len(s.fields))}
	w.batch.Columns = make([]*vector.Vector, len(s.fields))
	w.kindNames = vector.FromValues(types.Of(types.Varchar),
		types.BytesValue("+I"), types.BytesValue("-U"), types.BytesValue("+U"), types.BytesValue("-D")).Freeze()
	return w.produce
}

// logWriter turns one goroutine's records into rows.
type logWriter struct {
	*logScan
	next      producer
	kindNames *vector.Vector
	batch     vector.Batch
	own       []*vector.Vector
	scratch   vector.Vector

	// The first and last record of each row. They differ where a -U is fused with its successor.
	firsts, lasts []int32
}

func (w *logWriter) produce() (*vector.Batch, error) {
	records, err := w.next()
	if records == nil || err != nil {
		return nil, err
	}
	var kinds []int8
	if at := slices.Index(w.read, datafile.Kind); at >= 0 {
		kinds = vector.Values[int8](records.Columns[at].As(vector.Int8, &w.scratch))
	}
	w.findRows(records.Len, kinds)
	for i, field := range w.fields {
		switch w.batch.Columns[i] = w.own[i]; {
		case field == datafile.Kind:
			w.spellKinds(w.own[i], kinds)
		case field == datafile.Sequence:
			w.own[i].Take(records.Columns[slices.Index(w.read, field)], w.firsts)
		case w.arrays:
			w.wrap(w.own[i], records.Columns[slices.Index(w.read, field)])
		default:
			w.batch.Columns[i] = records.Columns[slices.Index(w.read, field)]
		}
	}
	w.batch.Len = len(w.firsts)
	return &w.batch, nil
}

func (w *logWriter) findRows(records int, kinds []int8) {
	w.firsts, w.lasts = w.firsts[:0], w.lasts[:0]
	for i := int32(0); i < int32(records); i++ {
		if w.firsts = append(w.firsts, i); w.pairs && kinds[i] == engine.UpdateBefore && int(i)+1 < records {
			i++
		}
		w.lasts = append(w.lasts, i)
	}
}

// spellKinds takes nil for the records of an append table.
func (w *logWriter) spellKinds(into *vector.Vector, kinds []int8) {
	codes := into.ResetCodes(w.kindNames, len(w.lasts))
	if clear(codes); kinds != nil {
		for i, record := range w.lasts {
			codes[i] = int32(kinds[record] & 3)
		}
	}
}

func (w *logWriter) wrap(into, values *vector.Vector) {
	into.Reset(vector.List, len(w.firsts))
	into.SetChildren(values)
	spans := vector.Values[vector.Span](into)
	for i, first := range w.firsts {
		spans[i] = vector.NewSpan(int(first), int(w.lasts[i]-first)+1)
	}
}
