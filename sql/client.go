package sql

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql/infoschema"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// steers reports whether a statement is one for [Session.steer].
func steers(statement syntax.Statement) bool {
	switch statement.(type) {
	case *syntax.Set, *syntax.Use, *syntax.Switch, *syntax.Refresh, *syntax.Kill, *syntax.Transaction, *syntax.Prepare:
		return true
	}
	return false
}

// steer runs a statement that has no rows and changes no table.
func (s *Session) steer(ctx context.Context, statement syntax.Statement, result *Result) error {
	switch statement := statement.(type) {
	case *syntax.Set:
		return s.set(statement, result)
	case *syntax.Use:
		return s.Use(ctx, statement.Database)
	case *syntax.Switch:
		return s.checkCatalog(statement.Catalog)
	case *syntax.Refresh:
		return s.refresh(ctx, statement.Name, result)
	case *syntax.Prepare:
		return s.prepare(ctx, statement, result)
	case *syntax.Kill:
		return s.kill(statement, result)
	default:
		return s.mark(statement.(*syntax.Transaction))
	}
}

func (s *Session) set(set *syntax.Set, result *Result) error {
	changed, err := s.assigned(set.Assignments, result.parameters)
	if err != nil {
		return err
	}
	manual, isolation := !s.Autocommit(), s.variables.clientValue("transaction_isolation")
	if s.variables = changed; manual && s.Autocommit() {
		s.transaction = transaction{}
	}
	if asked := changed.clientValue("transaction_isolation"); asked != isolation && !strings.HasPrefix(asked, "READ-") {
		result.notify("each statement reads the latest commits, whatever the isolation level")
	}
	return nil
}

// refresh only checks the name: no statement is answered from anything stale.
func (s *Session) refresh(ctx context.Context, name syntax.TableName, result *Result) (err error) {
	switch {
	case name.Name != "":
		_, err = s.namedSchema(ctx, name, result)
	case name.Database != "":
		_, err = s.existingDatabase(ctx, name.Database)
	default:
		err = s.checkCatalog(name.Catalog)
	}
	return err
}

func (s *Session) kill(kill *syntax.Kill, result *Result) error {
	literal, err := plan.BindConstant(kill.ID, s.bindContext(s.variables, result.parameters...))
	if err != nil {
		return err
	}
	text := literalText(literal, s.variables.zone)
	id, isNumber := parseInteger(text)
	if !isNumber {
		return fmt.Errorf("%w %.40q", ErrNoProcess, text)
	}
	return s.Kill(id, kill.Connection)
}

// bareDatabase takes the catalog off a name such as paimon.shop.
func (w *Warehouse) bareDatabase(name string) string {
	if name = cmp.Or(strings.TrimPrefix(name, w.name+"."), name); infoschema.Is(name) {
		return infoschema.Name
	}
	return name
}

func (s *Session) existingDatabase(ctx context.Context, name string) (string, error) {
	switch name = s.warehouse.bareDatabase(name); name {
	case "":
		return "", errNoDatabase
	case infoschema.Name:
		return name, nil
	}
	return name, catalog.CheckDatabase(ctx, s.catalog, name)
}

// limited gives a query without LIMIT that of sql_select_limit.
func (s *Session) limited(query *syntax.Select) *syntax.Select {
	if s.variables.client == nil || query.Limit != nil {
		return query
	}
	if most := s.variables.clientNumber("sql_select_limit"); most < math.MaxInt64 {
		query = new(*query)
		query.Limit = &syntax.Limit{Count: most}
	}
	return query
}
