package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

func (s *Session) insert(ctx context.Context, insert *syntax.Insert, result *Result) (err error) {
	var query exec.Statement
	if insert.Query != nil {
		if query, err = s.plan(ctx, insert.Query, result); err != nil {
			return err
		}
	}
	table, schema, err := s.writeTable(ctx, insert.Table.Name, result)
	if err != nil {
		return insert.Table.Errorf("%w", err)
	}
	store := s.newStoring(schema, result)
	p, err := store.partitions(insert.Partition)
	if err != nil {
		return err
	}
	job := write.Job{Overwrite: insert.Overwrite, Static: p.static, Named: p.named, Zone: store.Env.Zone}
	outcome, err := table.Write(ctx, job, func(w *write.Writer) error {
		if store.schema = w.Schema(); store.schema.ID != schema.ID && len(p.static) > 0 {
			return fmt.Errorf("the table %s was altered just now; run the statement again", table.Name)
		}
		target := insertion{storing: store, writer: w, static: p.static}
		if target.fields, err = insertedFields(w.Schema(), insert.Columns, p.static); err != nil {
			return err
		} else if insert.Query != nil {
			return target.fromQuery(ctx, insert.Query.Position, query)
		}
		return target.fromValues(ctx, insert.Rows)
	})
	if err == nil {
		store.conclude(result, outcome.Rows, outcome)
	}
	return err
}

// insertedFields returns where each value of a row goes.
func insertedFields(schema *snapshot.Schema, columns []syntax.Name, static map[string]types.Value) (fields []int, err error) {
	taken := make([]bool, len(schema.Fields))
	for field, f := range schema.Fields {
		if _, taken[field] = static[f.Name]; columns == nil && !taken[field] {
			fields = append(fields, field)
		}
	}
	for _, name := range columns {
		field, err := findColumn(schema, name)
		if err != nil {
			return nil, err
		} else if taken[field] {
			return nil, name.Errorf("the column %q is named twice", name.Text)
		}
		fields, taken[field] = append(fields, field), true
	}
	return fields, nil
}

// insertion is where an INSERT's values go.
type insertion struct {
	*storing
	writer *write.Writer
	static map[string]types.Value
	fields []int
}

// batch returns rows that have only their static partition values so far.
func (in insertion) batch(rows int) *vector.Batch {
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(in.schema.Fields)), Len: rows}
	for name, value := range in.static {
		field := in.schema.Position(name)
		batch.Columns[field] = new(vector.Vector)
		batch.Columns[field].Repeat(vector.FromValues(in.schema.Fields[field].Type, value), rows)
	}
	return batch
}

func (in insertion) checkCount(at syntax.Position, what string, count int) error {
	if count == len(in.fields) {
		return nil
	}
	var names []string
	for _, field := range in.fields {
		names = append(names, in.schema.Fields[field].Name)
	}
	return at.Errorf("expected a value for each of the %d columns %.20q, but %s has %d", len(names), names[:min(len(names), 20)], what, count)
}

func (in insertion) fromQuery(ctx context.Context, at syntax.Position, query exec.Statement) error {
	if err := in.checkCount(at, "the query", len(query.Query.Output)); err != nil {
		return err
	}
	converters, err := in.newConverters(query, in.fields)
	if err != nil {
		return at.Errorf("%w", err)
	}
	var next atomic.Int64 // An ordered query has one worker, so its rows keep their order.
	err = exec.Run(ctx, query, func(worker int, values *vector.Batch) error {
		first, rows := next.Add(int64(values.Len))-int64(values.Len), in.batch(values.Len)
		if err := converters.fill(worker, rows, values.Columns, first); err != nil {
			return err
		}
		return in.writer.Write(ctx, worker, first, rows)
	})
	if bad, ok := errors.AsType[*write.RowError](err); ok {
		return fmt.Errorf("row %d of the query: %w", bad.Place+1, err)
	}
	return err
}

// converters has, for each worker, those of a query's first columns.
type converters [][]*converter

func (s *storing) newConverters(query exec.Statement, fields []int) (converters, error) {
	all := make(converters, query.Settings.Threads)
	for worker := range all {
		for i, field := range fields {
			c, err := s.converter(query.Query.Output[i].Type, field)
			if err != nil {
				return nil, err
			}
			all[worker] = append(all[worker], c)
		}
	}
	return all, nil
}

func (all converters) fill(worker int, rows *vector.Batch, values []*vector.Vector, first int64) (err error) {
	for i, c := range all[worker] {
		if rows.Columns[c.field], err = c.convert(values[i], first); err != nil {
			return err
		}
	}
	return nil
}

func (in insertion) fromValues(ctx context.Context, rows []syntax.Row) (err error) {
	for i, row := range rows {
		if len(row.Values) != len(in.fields) {
			return in.checkCount(row.Position, fmt.Sprint("row ", i+1), len(row.Values))
		}
	}
	batch, cells := in.batch(len(rows)), make([]syntax.Expr, len(rows))
	for i := 0; i < len(in.fields) && err == nil; i++ {
		for r, row := range rows {
			cells[r] = row.Values[i]
		}
		batch.Columns[in.fields[i]], err = in.values(in.fields[i], cells, in.writer)
	}
	if err == nil {
		err = in.writer.Write(ctx, 0, 0, batch)
	}
	bad, ok := errors.AsType[*write.RowError](err)
	if !ok {
		return err
	}
	row := rows[bad.Place]
	if i := slices.Index(in.fields, in.schema.Position(bad.Column)); i >= 0 && row.Values[i] != nil {
		row.Position = row.Values[i].Pos()
	}
	return atValue(err, row.Position, fmt.Sprintf("row %d: ", bad.Place+1))
}

// sameType is some of a column's values, which are converted at once.
type sameType struct {
	t        types.Type
	rows     []int32
	literals []types.Value
	computed *vector.Vector // In place of literals.
}

// values returns a field's value in each row. w gives the default for a nil cell.
func (s *storing) values(field int, cells []syntax.Expr, w *write.Writer) (*vector.Vector, error) {
	parts, err := s.byType(cells, func() (*sameType, error) {
		value, err := w.Default(field)
		return &sameType{t: s.schema.Fields[field].Type, computed: value}, err
	})
	if err != nil {
		return nil, err
	}
	var all, column, scratch vector.Vector
	order := make([]int32, len(cells))
	for _, part := range parts {
		if part.computed == nil {
			part.computed = vector.FromValues(part.t, part.literals...)
		}
		c, err := s.converter(part.t, field)
		if err != nil {
			return nil, atValue(err, cells[part.rows[0]].Pos(), fmt.Sprintf("row %d: ", part.rows[0]+1))
		}
		converted, err := c.convert(part.computed, 0)
		if bad, ok := errors.AsType[*write.RowError](err); ok {
			bad.Place = int64(part.rows[bad.Place])
		}
		if err != nil {
			return nil, err
		}
		for i, row := range part.rows {
			order[row] = int32(all.Len + min(i, converted.Len-1))
		}
		all.Append(converted, &scratch)
	}
	column.Take(&all, order)
	return &column, nil
}

func (s *storing) byType(cells []syntax.Expr, defaultPart func() (*sameType, error)) (parts []*sameType, err error) {
	literals := map[[3]int]*sameType{}
	var defaults *sameType
	for row, cell := range cells {
		part := defaults
		if cell != nil {
			part, err = s.partOf(cell, literals)
		} else if defaults == nil {
			defaults, err = defaultPart()
			part = defaults
		}
		if err != nil {
			return nil, err
		}
		if part.rows = append(part.rows, int32(row)); len(part.rows) == 1 {
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// partOf adds a literal to those of its type, or computes any other value.
func (s *storing) partOf(cell syntax.Expr, literals map[[3]int]*sameType) (*sameType, error) {
	value, err := plan.BindValue(cell, s.Context)
	if err != nil {
		return nil, err
	}
	if t := value.Type; value.Op == expr.LiteralOp && t.IsScalar() {
		key := [3]int{int(t.Kind), t.Precision, t.Scale}
		if literals[key] == nil {
			t.Length = types.Unbounded * min(t.Length, 1)
			literals[key] = &sameType{t: t}
		}
		literals[key].literals = append(literals[key].literals, value.Value)
		return literals[key], nil
	}
	evaluator, err := expr.Compile(s.Env, []*expr.Expr{value}, nil)
	if err != nil {
		return nil, cell.Pos().Errorf("%w", err)
	}
	computed, err := evaluator.Evaluate(&vector.Batch{Len: 1})
	if err != nil {
		return nil, cell.Pos().Errorf("%w", err)
	}
	return &sameType{t: value.Type, computed: computed[0]}, nil
}
