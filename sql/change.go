package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// changesRows reports whether a statement is one for [Session.change].
func changesRows(statement syntax.Statement) bool {
	switch statement.(type) {
	case *syntax.Insert, *syntax.Update, *syntax.Delete, *syntax.Truncate:
		return true
	}
	return false
}

func (s *Session) change(ctx context.Context, statement syntax.Statement, result *Result) error {
	switch statement := statement.(type) {
	case *syntax.Insert:
		return s.insert(ctx, statement, result)
	case *syntax.Update:
		return s.amend(ctx, statement, nil, result)
	case *syntax.Delete:
		return s.amend(ctx, &syntax.Update{Table: statement.Table, Where: statement.Where}, statement.Partition, result)
	default:
		return s.truncate(ctx, statement.(*syntax.Truncate), result)
	}
}

// writeTable finds a table to write with a result's threads and memory, and returns its current schema too.
func (s *Session) writeTable(ctx context.Context, name syntax.TableName, result *Result) (write.Table, *snapshot.Schema, error) {
	full, err := s.fullName(name)
	if err != nil {
		return write.Table{}, nil, err
	}
	schema, _, err := catalog.Definition(ctx, s.catalog, full)
	if err != nil {
		return write.Table{}, nil, catalog.BlameView(ctx, s.catalog, full, err)
	}
	path, err := s.catalog.Locate(ctx, full.Database, full.Table)
	return write.Table{
		Path: path, Name: full.String(), Commit: s.commit, Threads: result.variables.Threads, Budget: result.budget(),
	}, schema, err
}

func findColumn(schema *snapshot.Schema, name syntax.Name) (int, error) {
	field, err := tabledef.Find(schema.Fields, name.Text)
	if err != nil {
		return 0, name.Errorf("%w", err)
	}
	return field, nil
}

// storing converts a statement's values for a table's columns.
type storing struct {
	plan.Context
	schema *snapshot.Schema

	mu      sync.Mutex
	rounded map[int]string // A notice for each field.
}

func (s *Session) newStoring(schema *snapshot.Schema, result *Result) *storing {
	return &storing{Context: s.bindContext(result.variables, result.parameters...), schema: schema, rounded: map[int]string{}}
}

// converter is one goroutine's conversion of one type for one field.
type converter struct {
	*storing
	*function.Assignment
	from  types.Type
	field int
}

func (s *storing) converter(from types.Type, field int) (*converter, error) {
	f := s.schema.Fields[field]
	assignment, err := function.NewAssignment(s.Env, from, f.Type)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", f.Name, err)
	}
	return &converter{s, assignment, from, field}, nil
}

// convert blames a misfit on its place, counted from first.
func (c *converter) convert(in *vector.Vector, first int64) (*vector.Vector, error) {
	out, err := c.Apply(in)
	f := c.schema.Fields[c.field]
	if err != nil {
		return nil, err
	} else if out.Misfit >= 0 {
		return nil, &write.RowError{
			Place: first + int64(out.Misfit), Column: f.Name,
			Reason: fmt.Sprintf("%s cannot be stored as %s", write.Spell(in, out.Misfit, c.from, c.Env.Zone), f.Type),
		}
	}
	if row := out.Rounded; row >= 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.rounded[c.field] = cmp.Or(c.rounded[c.field], fmt.Sprintf("column %q: values were rounded to fit %s, such as %s to %s",
			f.Name, f.Type, write.Spell(in, row, c.from, c.Env.Zone), write.Spell(out.Values, row, f.Type, c.Env.Zone)))
	}
	return out.Values, nil
}

// conclude reports a change that took effect.
func (s *storing) conclude(result *Result, rows int64, outcome write.Result) {
	for field := range s.schema.Fields {
		if notice := s.rounded[field]; notice != "" {
			result.notify(notice)
		}
	}
	result.notify(outcome.Notices...)
	result.meter.affected.Store(&rows)
}

// partitions is a PARTITION clause.
type partitions struct {
	static map[string]types.Value
	named  []string
}

func (s *storing) partitions(items []syntax.ColumnValue) (p partitions, err error) {
	p.static = map[string]types.Value{}
	for _, item := range items {
		field, err := findColumn(s.schema, item.Name)
		isKey := err == nil && slices.Contains(s.schema.PartitionFields(), field)
		switch {
		case item.Value == nil && !isKey:
			p.named = append(p.named, item.Name.Text)
		case err != nil:
			return p, err
		case !isKey:
			return p, item.Name.Errorf("%q is not a partition column", item.Name.Text)
		case item.Value != nil:
			name := s.schema.Fields[field].Name
			if _, repeated := p.static[name]; repeated {
				return p, item.Name.Errorf("the column %q is named twice", name)
			}
			column, err := s.values(field, []syntax.Expr{item.Value}, nil)
			if err != nil {
				return p, atValue(err, item.Value.Pos(), "")
			}
			p.static[name] = column.Value(0)
		}
	}
	if len(p.named) > 0 && len(p.named) < len(items) || len(p.named) > 1 && slices.Contains(p.named, write.WrittenPartitions) {
		return p, items[0].Name.Errorf("PARTITION takes partition columns, or the names of RANGE or LIST partitions, or *")
	}
	return p, nil
}

// fixedPartitions is for a statement that brings no rows to choose partitions by.
func (s *storing) fixedPartitions(items []syntax.ColumnValue) (partitions, error) {
	p, err := s.partitions(items)
	if err == nil && (len(p.static)+len(p.named) < len(items) || slices.Contains(p.named, write.WrittenPartitions)) {
		err = items[0].Name.Errorf("PARTITION needs a value for each column here, and takes no *")
	}
	return p, err
}

// atValue gives an error about a value its position, unless it has one.
func atValue(err error, at syntax.Position, prefix string) error {
	if errors.As(err, new(*syntax.Error)) {
		return err
	}
	return at.Errorf("%s%w", prefix, err)
}

func (s *Session) truncate(ctx context.Context, truncate *syntax.Truncate, result *Result) error {
	table, schema, err := s.writeTable(ctx, truncate.Table.Name, result)
	if err != nil {
		return truncate.Table.Errorf("%w", err)
	}
	p, err := s.newStoring(schema, result).fixedPartitions(truncate.Partition)
	var outcome write.Result
	switch {
	case err != nil:
	case len(p.named) > 0:
		outcome, err = table.Write(ctx, write.Job{Overwrite: true, Named: p.named}, func(*write.Writer) error { return nil })
	default:
		outcome, err = table.Truncate(ctx, p.static)
	}
	result.notify(outcome.Notices...)
	return err
}
