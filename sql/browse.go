package sql

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/infoschema"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// CatalogName returns the first part of catalog.database.table.
func (s *Session) CatalogName() string { return s.warehouse.name }

// Databases returns the names of the databases, sorted.
func (s *Session) Databases(ctx context.Context) ([]string, error) { return s.catalog.Databases(ctx) }

// Relation is a table or a view.
type Relation = infoschema.Relation

// Relations lists a database's tables and views, by name.
func (s *Session) Relations(ctx context.Context, database string) ([]Relation, error) {
	names, tables, err := s.tablesAndViews(ctx, database)
	relations := make([]Relation, len(names))
	for i, name := range names {
		_, isTable := slices.BinarySearch(tables, name)
		relations[i] = Relation{Name: name, IsView: !isTable}
	}
	return relations, err
}

// Schema returns the definition of a table, or just the columns of a view. It is for Tarn's own front ends.
func (s *Session) Schema(ctx context.Context, database, name string) (*snapshot.Schema, error) {
	return s.visibleSchema(ctx, syntax.TableName{Database: database, Name: name}, new(Result))
}

// Fields returns the columns that a statement would give if its arguments were NULL, or else 1, without running it. They are nil
// for one that writes or has no rows. It is for Tarn's own front ends.
func (s *Session) Fields(ctx context.Context, statement *Statement) ([]types.Field, error) {
	if statement.Writes() || !statement.HasRows() {
		return nil, nil
	}
	fields, err := s.fieldsWith(ctx, statement, nil)
	if err != nil && statement.parameters > 0 {
		if fields, again := s.fieldsWith(ctx, statement, 1); again == nil {
			return fields, nil
		}
	}
	return fields, err
}

func (s *Session) fieldsWith(ctx context.Context, statement *Statement, argument any) (_ []types.Field, err error) {
	result := s.newResult(statement)
	if result.parameters, err = parameters(statement, slices.Repeat([]any{argument}, statement.parameters), s.variables.zone); err != nil {
		return nil, err
	}
	err = result.within(ctx, func(ctx context.Context) error {
		query, isQuery := statement.parsed.(*syntax.Select)
		if !isQuery || query.Variables != nil {
			return s.start(ctx, statement.parsed, result)
		}
		bound, err := plan.Bind(query, (&opener{session: s, variables: s.variables}).binding(ctx, result))
		if err == nil {
			result.columns = outputFields(bound)
		}
		return err
	})
	return result.columns, err
}
