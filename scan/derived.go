package scan

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/systemtable"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// derived is rows that are made from a table's metadata or from its stored rows. They are filtered like any others.
type derived struct {
	rows   int64 // An estimate.
	stored *Plan // Nil if no data file is read.
	// start begins a read of the request's fields, without its filters.
	start func(context.Context, Request) (producers, error)
}

// producers is a running read of derived rows.
type producers interface {
	// producer adds one for a goroutine.
	producer() producer
	Close()
}

// producer returns batches like [Reader.Next].
type producer func() (*vector.Batch, error)

// shape returns the table that the view's name stands for.
func (t *Table) shape() (*Table, error) {
	switch name := t.view.System; {
	case name == "audit_log", name == "binlog":
		return t.log(name == "binlog")
	case name == "row_tracking" && t.hidden == 0:
		return nil, fmt.Errorf("$%s needs the option row-tracking.enabled", name)
	case name == "row_tracking":
		t.hidden = 0
	case name != "" && name != "ro":
		return t.system(name)
	}
	if t.main.span != nil && t.main.keyed() {
		return t.withoutKey(), nil
	}
	return t, nil
}

func (t *Table) derivedAs(schema *snapshot.Schema, derive func(context.Context, Pruning) (*derived, error)) *Table {
	return &Table{name: t.name, path: t.path, main: &state{schema: schema}, derive: derive}
}

// planDerived shares the tally of the stored rows, if there are any.
func (p *Plan) planDerived(ctx context.Context, pruning Pruning) (err error) {
	if p.derived, err = p.table.derive(ctx, pruning); err == nil && p.derived.stored != nil {
		p.tally, p.hidden = p.derived.stored.tally, p.derived.stored.hidden
	}
	return err
}

// nextDerived is [Reader.Next] for derived rows.
func (r *Reader) nextDerived() (_ *vector.Batch, err error) {
	if r.produce == nil {
		if r.steps, err = r.scan.newSteps(); err != nil {
			return nil, err
		}
		r.produce = r.scan.producers.producer()
	}
	for err = schedule.Yield(r.scan.ctx); err == nil; err = schedule.Yield(r.scan.ctx) {
		if r.produced, err = r.produce(); r.produced == nil || err != nil {
			return nil, err
		}
		window := rowset.Range{To: int64(r.produced.Len)}
		r.start(window, rowset.Set{window})
		if err := r.apply(r.steps); err != nil {
			return nil, err
		}
		if r.count() > 0 {
			for i, field := range r.scan.request.Fields {
				r.batch.Columns[i] = r.readProduced(field)
			}
			r.batch.Len = r.count()
			return &r.batch, nil
		}
	}
	return nil, err
}

func (r *Reader) readProduced(field int) *vector.Vector {
	slot := r.scan.slots[field]
	if r.rows == nil {
		return r.produced.Columns[slot]
	}
	if r.taken == nil {
		r.taken = vector.NewVectors(len(r.scan.fields))
	}
	r.taken[slot].Take(r.produced.Columns[slot], r.rows)
	return r.taken[slot]
}

// system returns a table that describes t.
func (t *Table) system(name string) (*Table, error) {
	table, ok := systemtable.Find(name)
	if !ok {
		names := append(systemtable.Names(), "audit_log", "binlog", "ro", "row_tracking")
		return nil, fmt.Errorf("there is no system table %.80q%s", "$"+name, suggest.Hint(name, names))
	}
	subject := &systemtable.Subject{State: t.main.describe(), Stored: t.main.stored, Zone: t.view.Zone, Files: t.allFiles}
	subject.States = func(ctx context.Context) (described []systemtable.State, _ error) {
		states, err := t.states(ctx)
		for _, s := range states {
			described = append(described, s.describe())
		}
		return described, err
	}
	return t.derivedAs(&snapshot.Schema{Fields: table.Fields}, func(ctx context.Context, _ Pruning) (*derived, error) {
		rows, err := table.Load(ctx, subject)
		if err != nil {
			return nil, t.blame(err)
		}
		return &derived{rows: int64(rows.Count), start: func(_ context.Context, request Request) (producers, error) {
			return &listing{Rows: rows, fields: table.Fields, request: request}, nil
		}}, nil
	}), nil
}

func (s *state) describe() systemtable.State {
	return systemtable.State{Branch: s.branch, Schema: s.schema, Snapshot: s.snapshot}
}

// allFiles also lists level 0 where reads do not show it yet, but that gives a branch no claim to a partition.
func (t *Table) allFiles(ctx context.Context) (all []systemtable.Files, _ error) {
	states, err := t.states(ctx)
	taken := map[string]bool{}
	for _, s := range states {
		selected, err := s.fileSelection(t.view.Zone)
		if err != nil {
			return nil, err
		}
		found, err := s.entries(ctx, snapshot.Filter{})
		if err != nil {
			return nil, err
		}
		entries := slices.DeleteFunc(found.Files, func(e *snapshot.Entry) bool {
			return found.before[e] || e.Bucket < 0 || !selected(e) || taken[string(e.Partition)]
		})
		visible := t.visibility(s)
		for _, e := range entries {
			taken[string(e.Partition)] = taken[string(e.Partition)] || visible(e)
		}
		all = append(all, systemtable.Files{State: s.describe(), Entries: entries})
	}
	return all, err
}

// listing gives the rows of a system table to one reader, so that they keep their order.
type listing struct {
	systemtable.Rows
	fields  []types.Field
	request Request
	taken   atomic.Bool
}

func (l *listing) Close() {}

func (l *listing) producer() producer {
	next := 0
	if l.taken.Swap(true) {
		next = l.Count
	}
	return func() (*vector.Batch, error) {
		values := make([]types.Value, min(l.Count-next, l.request.BatchSize))
		if len(values) == 0 {
			return nil, nil
		}
		batch := &vector.Batch{Len: len(values)}
		for _, field := range l.request.Fields {
			for i := range values {
				values[i] = l.Value(next+i, field)
			}
			batch.Columns = append(batch.Columns, vector.FromValues(l.fields[field].Type, values...))
		}
		next += batch.Len
		return batch, nil
	}
}
