// Package infoschema describes a warehouse and its sessions in MySQL's terms: information_schema, and the forms of SHOW
// that repeat it.
package infoschema

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/systemtable"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
)

// Name is that of the database.
const Name = "information_schema"

// Is reports whether a database is this one. Unlike others, its names may be written in any case.
func Is(database string) bool { return strings.EqualFold(database, Name) }

// Relation is a table or a view.
type Relation struct {
	Name   string
	IsView bool
}

// Source is what a session knows. Its functions may be called from several goroutines.
type Source struct {
	Catalog, User        string
	ReadOnly             bool
	Databases            func(context.Context) ([]string, error)
	Relations            func(_ context.Context, database string) ([]Relation, error)
	Schema               func(_ context.Context, database, name string) (*snapshot.Schema, error)
	View                 func(context.Context, catalog.Name) (*catalog.View, error)
	Processes, Variables func() []Row
	Warn                 func(...string)
}

// request is one read of a table.
type request struct {
	*Source
	databases, tables predicate.Domain // The names that are wanted.
	comments          bool
}

// table has columns as [List] takes them. Without load, it has no rows.
type table struct {
	columns string
	load    func(context.Context, request) ([]Row, error)
}

var tables = sync.OnceValue(func() map[string]table {
	all := relationTables()
	maps.Copy(all, serverTables())
	return all
})

// Tables returns the names of the tables, sorted.
func Tables() []string { return slices.Sorted(maps.Keys(tables())) }

// Open returns a table. Conditions on its columns TABLE_SCHEMA and TABLE_NAME limit what is listed and opened.
func (s *Source) Open(name string) (*scan.Table, error) {
	t, found := tables()[strings.ToUpper(name)]
	if !found {
		return nil, fmt.Errorf("the table %q %w in the database %q%s", name, catalog.ErrMissing, Name, suggest.Hint(name, Tables()))
	}
	columns := List(t.columns)
	return scan.Listed(Name+"."+name, columns.Fields, func(ctx context.Context, p predicate.Predicate, read []int) (systemtable.Rows, error) {
		listing, err := t.list(ctx, request{
			Source: s, databases: p.DomainOf(columns.position("TABLE_SCHEMA")), tables: p.DomainOf(columns.position("TABLE_NAME")),
			comments: slices.Contains(read, columns.position("TABLE_COMMENT")),
		})
		return listing.Values(), err
	}), nil
}

func (t table) list(ctx context.Context, r request) (listing Listing, err error) {
	if listing = List(t.columns); t.load != nil {
		listing.Rows, err = t.load(ctx, r)
	}
	return listing, err
}
