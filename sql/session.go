package sql

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Session holds a current database and variables. It belongs to one goroutine at a time; its results are independent
// of it and of each other.
type Session struct {
	warehouse *Warehouse
	catalog   catalog.Catalog
	database  string
	variables variables
	commit    CommitOptions

	client   Client
	id       int64
	activity atomic.Pointer[activity]

	transaction transaction
	diagnostics diagnostics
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

// Use changes the current database, as USE does. Its name may start with the catalog's and a dot.
func (s *Session) Use(ctx context.Context, database string) error {
	database, err := s.existingDatabase(ctx, database)
	if err == nil {
		s.database = database
	}
	return err
}

// Zone returns the session's time_zone.
func (s *Session) Zone() *time.Location { return s.variables.zone }

// Query parses exactly one statement and gives it to [Session.Run].
func (s *Session) Query(ctx context.Context, text string, arguments ...any) (*Result, error) {
	statement, err := Prepare(text)
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, statement, arguments...)
}

// Run carries out SET, USE and writes at once. A query is planned against the tables as they are now, and runs when its
// result is read. A statement that fails leaves the session as it was.
//
// Each ? takes an argument: nil, a bool, an integer, a float, a string, a []byte, a [time.Time], a [Number] or a [Typed].
func (s *Session) Run(ctx context.Context, statement *Statement, arguments ...any) (_ *Result, err error) {
	defer fault.Recover(&err)
	if execute, ok := statement.parsed.(*syntax.Execute); ok {
		return s.execute(ctx, execute)
	} else if statement.Writes() {
		if err := s.checkWritable(); err != nil {
			return nil, err
		}
	}
	result := s.newResult(statement)
	if result.parameters, err = parameters(statement, arguments, s.variables.zone); err != nil {
		return nil, err
	}
	s.note(result)
	err = result.within(ctx, func(ctx context.Context) error { return s.start(ctx, statement.parsed, result) })
	if statement.Writes() && !changesDefinitions(statement.parsed) {
		s.noteWrite(err)
	}
	if !showsDiagnostics(statement.parsed) {
		s.diagnostics = diagnostics{result, err}
	}
	if err != nil || !statement.HasRows() {
		result.meter.stop()
		result.tally(err)
		s.note(result)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (s *Session) start(ctx context.Context, statement syntax.Statement, result *Result) error {
	if changesRows(statement) {
		return s.change(ctx, statement, result)
	} else if changesDefinitions(statement) {
		return s.define(ctx, statement, result)
	} else if steers(statement) {
		return s.steer(ctx, statement, result)
	}
	switch statement := statement.(type) {
	case *syntax.Select:
		return s.query(ctx, s.limited(statement), result)
	case *syntax.Explain:
		return s.explain(ctx, statement, result)
	case *syntax.CallProcedure:
		return s.call(ctx, statement, result)
	case *syntax.Filtered:
		return s.showWhere(ctx, statement, result)
	case *syntax.ShowListing:
		return s.showListing(ctx, statement, result)
	case *syntax.ShowDatabases:
		return s.showDatabases(ctx, statement, result)
	case *syntax.ShowTables:
		return s.showTables(ctx, statement, result)
	case *syntax.ShowViews:
		return s.showViews(ctx, statement, result)
	case *syntax.ShowCreateView:
		return s.showCreateView(ctx, statement.View, result)
	case *syntax.ShowFunctions:
		return s.showFunctions(statement, result)
	case *syntax.ShowVariables:
		return s.showVariables(statement, result)
	case *syntax.ShowCreateTable:
		return s.showCreateTable(ctx, statement.Table, result)
	case *syntax.ShowPartitions:
		return s.showPartitions(ctx, statement, result)
	case *syntax.ShowGroups:
		return s.showGroups(ctx, result)
	case *syntax.Describe:
		return s.describe(ctx, statement, result)
	default:
		return fmt.Errorf("a session cannot run a %T", statement)
	}
}

// assigned returns the session's variables with assignments made in order.
func (s *Session) assigned(assignments []syntax.Assignment, parameters []*expr.Expr) (variables, error) {
	changed := s.variables
	for _, assignment := range assignments {
		if err := s.assign(&changed, assignment, parameters); err != nil {
			return changed, err
		}
	}
	return changed, nil
}

func (s *Session) assign(values *variables, assignment syntax.Assignment, parameters []*expr.Expr) (err error) {
	var literal *expr.Expr
	if assignment.Value != nil {
		if literal, err = plan.BindConstant(assignment.Value, s.bindContext(*values, parameters...)); err != nil {
			return err
		}
	}
	if strings.HasPrefix(assignment.Name, syntax.UserPrefix) {
		values.named, err = values.named.with(assignment.Name, literal)
		return err
	}
	v, err := findVariable(assignment.Name)
	if err == nil && literal == nil {
		err = v.assign(values, v.text(s.initialVariables()))
	} else if err == nil {
		err = v.assign(values, literalText(literal, values.zone))
	}
	if err != nil {
		return assignment.Errorf("%w", err)
	}
	return nil
}

func (s *Session) bindContext(v variables, parameters ...*expr.Expr) plan.Context {
	env := &function.Env{
		Zone: v.zone, Now: time.Now(), Database: s.database, User: s.client.User, ConnectionID: s.id,
		MemoryLimit: min(v.memoryLimit, s.warehouse.mostMemory), StrictCast: v.strictCast,
	}
	variable := func(name string) (*expr.Expr, error) { return s.variable(v, name) }
	return plan.Context{Env: env, Variable: variable, Parameters: parameters, Catalog: s.warehouse.name}
}

// checkCatalog refuses the name of another catalog.
func (s *Session) checkCatalog(name string) error {
	if name == "" || name == s.warehouse.name {
		return nil
	}
	return fmt.Errorf("the catalog %q %w; this warehouse is the catalog %q", name, catalog.ErrMissing, s.warehouse.name)
}
