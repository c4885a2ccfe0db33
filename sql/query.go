package sql

import (
	"context"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/explain"
	"github.com/tarnlake/tarn/sql/optimize"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

func (s *Session) query(ctx context.Context, query *syntax.Select, result *Result) error {
	statement, err := s.plan(ctx, query, result)
	if err != nil {
		return err
	}
	for _, column := range statement.Query.Output {
		result.columns = append(result.columns, types.Field{Name: column.Name, Type: column.Type.Nullable()})
	}
	result.source = func(ctx context.Context, push func(int, *vector.Batch) error) error {
		return exec.Run(ctx, statement, push)
	}
	return nil
}

func (s *Session) explain(ctx context.Context, request *syntax.Explain, result *Result) error {
	statement, err := s.plan(ctx, request.Query, result)
	if err != nil {
		return err
	}
	result.columns = textColumns("Explain String")
	result.source = func(ctx context.Context, push func(int, *vector.Batch) error) error {
		var totals []string
		if request.Analyze {
			statement.Profile = exec.NewProfile()
			if err := exec.Run(ctx, statement, func(int, *vector.Batch) error { return nil }); err != nil {
				return err
			}
			totals = []string{"", result.Stats().String()}
		}
		lines := append(explain.Lines(statement.Query, statement.Files, statement.Profile), totals...)
		return textSource(oneColumn(lines))(ctx, push)
	}
	return nil
}

// plan binds and optimises a query under its hints, and ties what it reads to result.
func (s *Session) plan(ctx context.Context, query *syntax.Select, result *Result) (statement exec.Statement, err error) {
	if result.variables, err = s.assigned(query.Variables); err != nil {
		return statement, err
	}
	var opened []*scan.Table
	binding := s.bindContext(result.variables)
	binding.Open = func(names []syntax.TableName) (tables []plan.Table, err error) {
		opened, err = s.openTables(ctx, names, result.variables)
		for i, table := range opened {
			tables = append(tables, plan.Table{
				Index: i, Name: table.Name(), Fields: table.Schema().Fields, Schema: table.Schema(), Hidden: table.Hidden(),
			})
		}
		return tables, err
	}
	statement = exec.Statement{
		Env: binding.Env, Settings: result.variables.Settings, Budget: memory.NewBudget(result.variables.memoryLimit),
	}
	if statement.Query, err = plan.Bind(query, binding); err != nil {
		return statement, err
	}
	if statement.Files, err = optimize.Optimize(ctx, statement.Query, opened, statement.Env, statement.Settings); err != nil {
		return statement, err
	}
	result.meter.files, result.meter.budget = statement.Files, statement.Budget
	return statement, nil
}

// openTables opens all at once, and reports the first that fails in the order written.
func (s *Session) openTables(ctx context.Context, names []syntax.TableName, v variables) ([]*scan.Table, error) {
	tables, failures := make([]*scan.Table, len(names)), make([]error, len(names))
	open := func(i int) {
		defer fault.Recover(&failures[i])
		tables[i], failures[i] = s.openTable(ctx, names[i], v)
	}
	var others sync.WaitGroup
	for i := 1; i < len(names); i++ {
		others.Go(func() { open(i) })
	}
	open(0)
	others.Wait()
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, &plan.TableError{Index: i, Err: failures[i]}
	}
	return tables, nil
}
