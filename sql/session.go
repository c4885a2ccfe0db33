package sql

import (
	"context"
	"fmt"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Session holds a current database and variables. It belongs to one goroutine at a time; its results are independent
// of it and of each other.
type Session struct {
	catalog   catalog.Catalog
	database  string
	variables variables
	commit    CommitOptions
}

// Database returns the current database, or "" if there is none.
func (s *Session) Database() string { return s.database }

// Set gives a variable a value, as SET does. The value is plain text, without quotes.
func (s *Session) Set(name, value string) error {
	v, err := findVariable(name)
	if err != nil {
		return err
	}
	return v.assign(&s.variables, value)
}

// Query parses exactly one statement and gives it to [Session.Run].
func (s *Session) Query(ctx context.Context, text string) (*Result, error) {
	statement, err := parse(func() (syntax.Statement, error) { return syntax.Parse(text) })
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, statement)
}

// Run carries out SET and USE at once. A query is planned against the tables as they are now, and runs when its
// result is read. A statement that fails leaves the session as it was.
func (s *Session) Run(ctx context.Context, statement *Statement) (_ *Result, err error) {
	defer fault.Recover(&err)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := newResult(s.variables, time.Now().Add(-statement.parsing))
	if err := s.start(result.meter.counted(ctx), statement.parsed, result); err != nil {
		return nil, err
	}
	if !statement.HasRows() {
		result.meter.stop()
	}
	return result, nil
}

func (s *Session) start(ctx context.Context, statement syntax.Statement, result *Result) error {
	if changesRows(statement) {
		return s.change(ctx, statement, result)
	} else if changesDefinitions(statement) {
		return s.define(ctx, statement, result)
	}
	switch statement := statement.(type) {
	case *syntax.Select:
		return s.query(ctx, statement, result)
	case *syntax.Explain:
		return s.explain(ctx, statement, result)
	case *syntax.CallProcedure:
		return s.call(ctx, statement, result)
	case *syntax.Use:
		return s.use(ctx, statement.Database)
	case *syntax.Set:
		changed, err := s.assigned(statement.Assignments)
		if err == nil {
			s.variables = changed
		}
		return err
	case *syntax.ShowDatabases:
		return s.showDatabases(ctx, statement, result)
	case *syntax.ShowTables:
		return s.showTables(ctx, statement, result)
	case *syntax.ShowVariables:
		return s.showVariables(statement, result)
	case *syntax.ShowCreateTable:
		return s.showCreateTable(ctx, statement.Table, result)
	case *syntax.ShowPartitions:
		return s.showPartitions(ctx, statement, result)
	case *syntax.ShowGroups:
		return s.showGroups(ctx, result)
	case *syntax.Describe:
		return s.describe(ctx, statement.Table, result)
	default:
		return fmt.Errorf("a session cannot run a %T", statement)
	}
}

func (s *Session) use(ctx context.Context, database string) error {
	if err := catalog.CheckDatabase(ctx, s.catalog, database); err != nil {
		return err
	}
	s.database = database
	return nil
}

// assigned returns the session's variables with assignments made in order.
func (s *Session) assigned(assignments []syntax.Assignment) (variables, error) {
	changed := s.variables
	for _, assignment := range assignments {
		v, err := findVariable(assignment.Name)
		if err != nil {
			return changed, assignment.Errorf("%w", err)
		}
		value := v.defaultText()
		if assignment.Value != nil {
			literal, err := plan.BindConstant(assignment.Value, s.bindContext(changed))
			if err != nil {
				return changed, err
			}
			value = literalText(literal, changed.zone)
		}
		if err := v.assign(&changed, value); err != nil {
			return changed, assignment.Errorf("%w", err)
		}
	}
	return changed, nil
}

func (s *Session) bindContext(v variables) plan.Context {
	return plan.Context{
		Env:      &function.Env{Zone: v.zone, Now: time.Now(), Database: s.database, StrictCast: v.strictCast},
		Variable: v.literal,
	}
}
