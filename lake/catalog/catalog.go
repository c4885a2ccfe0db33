// Package catalog finds, creates, alters and drops a warehouse's databases and tables by name.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Catalog names the tables of a warehouse. Names are case-sensitive. It is safe for use by several goroutines.
type Catalog interface {
	// Databases returns the names of the databases, sorted.
	Databases(ctx context.Context) ([]string, error)
	// Tables returns the names of a database's tables, sorted.
	Tables(ctx context.Context, database string) ([]string, error)
	// Locate returns the folder that a table has if it exists. If the catalog knows that it does not, the error
	// matches [ErrMissing].
	Locate(ctx context.Context, database, table string) (storage.Path, error)
	// String says where the warehouse is, for messages.
	String() string

	// CreateDatabase makes a database, and the warehouse if need be.
	CreateDatabase(ctx context.Context, name string) error
	// DropDatabase removes a database, which must be empty unless cascade is set.
	DropDatabase(ctx context.Context, name string, cascade bool) error
	// CreateTable stores a table's first schema, which [Create] has checked.
	CreateTable(ctx context.Context, name Name, schema *snapshot.Schema, options commit.Options) error
	// AlterTable stores a table's next schema, which [Alter] has checked. If a rival was first, the error matches
	// [commit.ErrConflict].
	AlterTable(ctx context.Context, name Name, schema *snapshot.Schema, options commit.Options) error
	// RenameTable gives a table another name, or refuses if it cannot do so in one step.
	RenameTable(ctx context.Context, from, to Name) error
	// DropTable removes a table with its files. Of a symbolic link it removes only the link.
	DropTable(ctx context.Context, name Name) error
	// AbandonTable undoes CreateTable, unless the table has been altered or written since.
	AbandonTable(ctx context.Context, name Name) error
}

func missingTable(ctx context.Context, c Catalog, name Name) error {
	tables, err := c.Tables(ctx, name.Database)
	if err != nil {
		return err
	}
	return fmt.Errorf("the table %q %w in the database %q%s", name.Table, ErrMissing, name.Database, suggest.Hint(name.Table, tables))
}

// CheckDatabase returns an error, with the nearest name, unless the database exists.
func CheckDatabase(ctx context.Context, c Catalog, database string) error {
	databases, err := c.Databases(ctx)
	if err != nil || slices.Contains(databases, database) {
		return err
	}
	if exists, err := withoutFolder(ctx, c, database); exists || err != nil {
		return err
	}
	hint := suggest.Hint(database, databases)
	switch bare := strings.TrimSuffix(database, databaseSuffix); {
	case database == "sys":
		return errors.New(`the system database "sys" is not supported`)
	case len(databases) == 0 && !IsServer(c):
		hint = ", which has no databases (folders named NAME.db)"
	case slices.Contains(databases, bare):
		hint = fmt.Sprintf("; did you mean %q?", bare)
	}
	return fmt.Errorf("the database %q %w in the warehouse %s%s", database, ErrMissing, c, hint)
}
