package sql

import (
	"context"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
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
	result.columns = outputFields(statement.Query)
	result.source = func(ctx context.Context, push func(int, *vector.Batch) error) error {
		return exec.Run(ctx, statement, push)
	}
	return nil
}

func outputFields(query *plan.Query) (fields []types.Field) {
	for _, column := range query.Output {
		fields = append(fields, types.Field{Name: column.Name, Type: column.Type.Nullable()})
	}
	return fields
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
	if result.variables, err = s.assigned(query.Variables, result.parameters); err != nil {
		return statement, err
	}
	tables := &opener{session: s, variables: result.variables}
	binding := tables.binding(ctx, result)
	statement = exec.Statement{Env: binding.Env, Settings: result.variables.Settings, Budget: result.budget()}
	if statement.Query, err = plan.Bind(query, binding); err != nil {
		return statement, err
	}
	statement.Files, err = optimize.Optimize(ctx, statement.Query, tables.opened, statement.Env, statement.Settings)
	result.meter.files = statement.Files
	return statement, err
}
