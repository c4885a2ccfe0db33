package sql

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

// CatalogName returns the first part of catalog.database.table.
func (s *Session) CatalogName() string { return s.warehouse.name }

// Databases returns the names of the databases, sorted.
func (s *Session) Databases(ctx context.Context) ([]string, error) { return s.catalog.Databases(ctx) }

// Relation is a table or a view.
type Relation struct {
	Name   string
	IsView bool
}

// Relations lists a database's tables and views, by name.
func (s *Session) Relations(ctx context.Context, database string) ([]Relation, error) {
	names, tables, err := s.tablesAndViews(ctx, database)
	relations := make([]Relation, len(names))
	for i, name := range names {
		_, isTable := slices.BinarySearch(tables, name)
		relations[i] = Relation{name, !isTable}
	}
	return relations, err
}

// Schema returns the definition of a table, or just the columns of a view. It is for Tarn's own front ends.
func (s *Session) Schema(ctx context.Context, database, name string) (*snapshot.Schema, error) {
	return s.visibleSchema(ctx, syntax.TableName{Database: database, Name: name}, new(Result))
}

// Fields returns the columns that a statement would give if its arguments were NULL, without running it. They are nil
// for one that writes or has no rows. It is for Tarn's own front ends.
func (s *Session) Fields(ctx context.Context, statement *Statement) ([]types.Field, error) {
	if statement.Writes() || !statement.HasRows() {
		return nil, nil
	}
	result, err := s.Run(ctx, statement, make([]any, statement.parameters)...)
	if err != nil {
		return nil, err
	}
	result.meter.stop()
	return result.columns, nil
}
