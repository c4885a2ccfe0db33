package lake

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/catalog/jdbc"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// ErrExists is matched by the error of creating a table that is already there.
var ErrExists = catalog.ErrExists

// CommitOptions say how commits are kept apart from those of other engines.
type CommitOptions = commit.Options

// Lock is the lock of Paimon's JDBC catalog. As the Lock of [CommitOptions], it keeps that catalog's rows current too.
type Lock = jdbc.Catalog

// OpenLock checks a URL such as postgresql://user:password@host/database, or Java's jdbc:mysql://host/database.
// The lock connects when a write needs it.
func OpenLock(url string) (*Lock, error) { return jdbc.Open(url) }

// WithCommitOptions returns the same warehouse, whose tables are created and written under some options.
func (w *Warehouse) WithCommitOptions(options CommitOptions) *Warehouse {
	changed := *w
	changed.catalog, changed.commit = catalog.Under(w.catalog, options), options
	return &changed
}

// CreateTable creates an empty table with Paimon's options, such as bucket, and its database if that is missing.
func (w *Warehouse) CreateTable(ctx context.Context, database, name string, schema Schema, options map[string]string) error {
	definition := &snapshot.Schema{PrimaryKeys: schema.PrimaryKey, PartitionKeys: schema.PartitionKeys, Options: options}
	for _, column := range schema.Columns {
		t, ok := snapshot.ParseType(column.Type)
		if !ok {
			return fmt.Errorf("column %q: %q is not a type as Paimon spells it, such as STRING or DECIMAL(10, 2)", column.Name, column.Type)
		}
		t.NotNull = !column.Nullable
		definition.Fields = append(definition.Fields, types.Field{Name: column.Name, Type: t, Comment: column.Comment})
	}
	if err := w.catalog.CreateDatabase(ctx, database); err != nil && !errors.Is(err, ErrExists) {
		return err
	}
	_, err := catalog.Create(ctx, w.catalog, catalog.Name{Database: database, Table: name}, definition.Clone(), w.commit)
	return err
}
