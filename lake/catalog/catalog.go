// Package catalog finds a warehouse's databases and tables by name.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
)

// Catalog names the tables of a warehouse. Names are case-sensitive. It is safe for use by several goroutines.
type Catalog interface {
	// Databases returns the names of the databases, sorted.
	Databases(ctx context.Context) ([]string, error)
	// Tables returns the names of a database's tables, sorted.
	Tables(ctx context.Context, database string) ([]string, error)
	// Locate returns the folder that a table has if it exists.
	Locate(ctx context.Context, database, table string) (storage.Path, error)
	// String says where the warehouse is, for messages.
	String() string
}

// OpenTable opens a table, whose name may end in $ro. version is a tag, a snapshot id, or "" for the latest state.
func OpenTable(ctx context.Context, c Catalog, database, name, version string) (*scan.Table, error) {
	base, suffix, hasSuffix := strings.Cut(name, "$")
	if hasSuffix && !strings.EqualFold(suffix, "ro") {
		return nil, refuseSuffix(database+"."+name, suffix)
	}
	path, err := c.Locate(ctx, database, base)
	if err != nil {
		return nil, err
	}
	table, err := scan.Open(ctx, path, database+"."+name, scan.View{ReadOptimized: hasSuffix, Version: version})
	if !errors.Is(err, snapshot.ErrNoTable) {
		return table, err
	}
	tables, err := c.Tables(ctx, database)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("the table %q does not exist in the database %q%s", base, database, suggest.Hint(base, tables))
}

func refuseSuffix(name, suffix string) error {
	if strings.HasPrefix(suffix, "branch_") {
		return fmt.Errorf("%q: branches are not supported", name)
	}
	return fmt.Errorf("%q: the system table %q is not supported; only $ro is", name, "$"+suffix)
}

// CheckDatabase returns an error, with the nearest name, unless the database exists.
func CheckDatabase(ctx context.Context, c Catalog, database string) error {
	databases, err := c.Databases(ctx)
	if err != nil || slices.Contains(databases, database) {
		return err
	}
	hint := suggest.Hint(database, databases)
	switch bare := strings.TrimSuffix(database, databaseSuffix); {
	case database == "sys":
		return errors.New(`the system database "sys" is not supported`)
	case len(databases) == 0:
		hint = ", which has no databases (folders named NAME.db)"
	case slices.Contains(databases, bare):
		hint = fmt.Sprintf("; did you mean %q?", bare)
	}
	return fmt.Errorf("the database %q does not exist in the warehouse %s%s", database, c, hint)
}
