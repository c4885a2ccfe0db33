package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/optimize"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// amendment is one attempt at an UPDATE or a DELETE.
type amendment struct {
	*storing
	session *Session
	writer  *write.Writer
	result  *Result
	table   *syntax.Table
	where   syntax.Expr
	rows    atomic.Int64
}

// amend runs an UPDATE or, without Set, a DELETE.
func (s *Session) amend(ctx context.Context, update *syntax.Update, partition []syntax.ColumnValue, result *Result) error {
	target := &update.Table
	table, schema, err := s.writeTable(ctx, target.Name, result)
	if err != nil {
		return target.Errorf("%w", err)
	}
	p, err := s.newStoring(schema, result).fixedPartitions(partition)
	if err != nil {
		return err
	}
	var last *amendment
	outcome, err := table.Amend(ctx, write.Job{Static: p.static, Named: p.named, Zone: result.variables.zone}, func(w *write.Writer) error {
		last = &amendment{storing: s.newStoring(w.Schema(), result), session: s, writer: w, result: result, table: target, where: update.Where}
		if update.Set == nil {
			return last.delete(ctx)
		}
		return last.update(ctx, update.Set)
	})
	if err == nil {
		last.conclude(result, last.rows.Load(), outcome)
	}
	return err
}

// plan plans the query of some values of the rows to change, then of some of their fields, and last of their ids.
func (a *amendment) plan(ctx context.Context, values []syntax.Expr, fields []int, rowIDs bool) (statement exec.Statement, err error) {
	for _, field := range fields {
		values = append(values, &syntax.Column{Position: a.table.Position, Name: a.schema.Fields[field].Name})
	}
	rows, binding := a.writer.Rows(), a.Context
	others := &opener{session: a.session, variables: a.result.variables}
	binding.Open = func(names []syntax.TableName) ([]plan.Table, error) {
		if others.opened != nil { // The first call is for the target, and the rest are for subqueries.
			return others.openAll(ctx, names)
		}
		others.opened = []*scan.Table{rows}
		return []plan.Table{{Name: rows.Name(), Fields: a.schema.Fields}}, nil
	}
	statement = exec.Statement{Env: a.Env, Settings: a.result.variables.Settings, Budget: a.result.meter.budget}
	if statement.Query, err = plan.BindChange(a.table, a.where, values, rowIDs, binding); err != nil {
		return statement, err
	}
	statement.Files, err = optimize.Optimize(ctx, statement.Query, others.opened, a.Env, statement.Settings)
	a.result.meter.files = statement.Files
	return statement, err
}

// takesWholePartitions reports whether a query's filter looks at partition columns alone.
func (a *amendment) takesWholePartitions(query exec.Statement) bool {
	node := query.Query.Root
	if project, ok := node.(*plan.Project); ok {
		node = project.Input
	}
	read, ok := node.(*plan.Scan)
	isValue := func(field int) bool { return !slices.Contains(a.schema.PartitionFields(), field) }
	pruned := ok && query.Settings.Pruning && len(read.Filters) == 0 && !slices.ContainsFunc(read.Pruning.Columns(), isValue)
	return pruned || len(a.schema.PartitionKeys) == 0 && a.where == nil
}

func (a *amendment) delete(ctx context.Context) error {
	if a.writer.MayDropPartitions() {
		query, err := a.plan(ctx, nil, nil, false)
		if err != nil {
			return err
		} else if a.takesWholePartitions(query) {
			a.writer.DeletePartitions(targetFiles(query))
			return exec.Run(ctx, query, func(_ int, rows *vector.Batch) error {
				a.rows.Add(int64(rows.Len))
				return nil
			})
		}
	}
	change, err := a.writer.NewDelete()
	if err != nil {
		return err
	}
	return a.run(ctx, change, nil, nil)
}

func (a *amendment) update(ctx context.Context, set []syntax.ColumnValue) error {
	var fields, defaults []int
	var values []syntax.Expr
	for _, item := range set {
		field, err := findColumn(a.schema, item.Name)
		switch {
		case err != nil:
			return err
		case slices.Contains(fields, field), slices.Contains(defaults, field):
			return item.Name.Errorf("the column %q is set twice", item.Name.Text)
		case item.Value == nil:
			defaults = append(defaults, field)
		default:
			fields, values = append(fields, field), append(values, item.Value)
		}
	}
	change, err := a.writer.NewUpdate(slices.Concat(fields, defaults))
	if err != nil {
		return err
	}
	return a.run(ctx, change, fields, values)
}

// run gives a change each row that the statement is about, with the new values of some fields.
func (a *amendment) run(ctx context.Context, change *write.Amendment, fields []int, values []syntax.Expr) error {
	query, err := a.plan(ctx, values, change.Reads, change.ReadsRowIDs)
	if err != nil {
		return err
	}
	converters, err := a.newConverters(query, fields)
	if err != nil {
		return err
	}
	files := targetFiles(query)
	return exec.Run(ctx, query, func(worker int, rows *vector.Batch) error {
		first := a.rows.Add(int64(rows.Len)) - int64(rows.Len)
		old := &vector.Batch{Columns: rows.Columns[len(values):], Len: rows.Len}
		set := &vector.Batch{Columns: make([]*vector.Vector, len(a.schema.Fields)), Len: rows.Len}
		err := converters.fill(worker, set, rows.Columns, first)
		if err == nil {
			err = change.Apply(ctx, worker, first, files, old, set.Columns)
		}
		if bad, ok := errors.AsType[*write.RowError](err); ok && bad.Place >= first {
			return fmt.Errorf("%s: %w", change.Describe(old, int(bad.Place-first)), err)
		}
		return err
	})
}
