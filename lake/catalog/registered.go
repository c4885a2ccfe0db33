package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tarnlake/tarn/lake/catalog/jdbc"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// registered is a warehouse whose tables a JDBC catalog lists too. Reads go by the folders, so that they need no
// database; changes go to both.
type registered struct {
	filesystem
	rows *jdbc.Catalog
}

// Under returns the catalog to use with some commit options: if their lock is a JDBC catalog's, it keeps the rows of
// that catalog current.
func Under(c Catalog, options commit.Options) Catalog {
	folders, ok := foldersOf(c)
	if !ok {
		return c
	}
	if rows, ok := options.Lock.(*jdbc.Catalog); ok {
		return registered{folders, rows}
	}
	return folders
}

func foldersOf(c Catalog) (filesystem, bool) {
	if r, ok := c.(registered); ok {
		return r.filesystem, true
	}
	folders, ok := c.(filesystem)
	return folders, ok
}

// withoutFolder reports whether a database is only registered. Java makes its folder with its first table.
func withoutFolder(ctx context.Context, c Catalog, database string) (bool, error) {
	if r, ok := c.(registered); ok {
		return r.rows.HasDatabase(ctx, database)
	}
	return false, nil
}

func (r registered) Tables(ctx context.Context, database string) ([]string, error) {
	tables, err := r.filesystem.Tables(ctx, database)
	if errors.Is(err, ErrMissing) {
		err = CheckDatabase(ctx, r, database)
	}
	return tables, err
}

func (r registered) CreateDatabase(ctx context.Context, name string) error {
	path, err := r.database(name)
	if err = cmp.Or(err, checkNewName("database", name)); err != nil {
		return err
	}
	if _, err := r.Databases(ctx); err != nil && !errors.Is(err, ErrNoWarehouse) {
		return err
	}
	location := path.String()
	if !path.Remote() {
		if location, err = filepath.Abs(location); err != nil {
			return err
		}
	}
	if created, err := r.rows.CreateDatabase(ctx, name, location); err != nil || !created {
		return cmp.Or(err, fmt.Errorf("the database %q %w", name, ErrExists))
	}
	return path.MakeFolder(ctx)
}

// requireDatabase refuses a database that is not registered, or is in another warehouse.
func (r registered) requireDatabase(ctx context.Context, name string) error {
	if has, err := r.rows.HasDatabase(ctx, name); err != nil {
		return err
	} else if has {
		return r.checkWarehouse(ctx, name)
	}
	return cmp.Or(CheckDatabase(ctx, r.filesystem, name), r.rows.Unregistered(fmt.Sprintf("the database %q", name)))
}

// DropDatabase removes the rows last, like DropTable, so that a drop that is cut short can be repeated.
func (r registered) DropDatabase(ctx context.Context, name string, cascade bool) error {
	if err := r.requireDatabase(ctx, name); err != nil {
		return err
	}
	check := r.checkEmpty
	if cascade {
		check = r.checkAllRegistered
	}
	if err := check(ctx, name); err != nil {
		return err
	}
	if err := r.filesystem.DropDatabase(ctx, name, cascade); err != nil && !errors.Is(err, ErrMissing) {
		return err
	}
	return r.rows.DropDatabase(context.WithoutCancel(ctx), name)
}

func (r registered) checkEmpty(ctx context.Context, database string) error {
	names, err := r.rows.Tables(ctx, database)
	if err == nil && len(names) == 0 {
		names, err = r.rows.Views(ctx, database)
	}
	if len(names) > 0 {
		return fmt.Errorf("the database %q still has tables or views, such as %q; drop them first, or add CASCADE", database, names[0])
	}
	return err
}

func (r registered) checkAllRegistered(ctx context.Context, database string) error {
	tables, err := r.Tables(ctx, database)
	for i := 0; i < len(tables) && err == nil; i++ {
		err = r.rows.RequireTable(ctx, jdbc.Name{Database: database, Table: tables[i]})
	}
	return err
}

// prepare makes sure that a new table has a database with a folder, and no view of its name.
func (r registered) prepare(ctx context.Context, name Name) error {
	if err := cmp.Or(checkNewName("table", name.Table), r.requireDatabase(ctx, name.Database)); err != nil {
		return err
	}
	if views, err := r.rows.Views(ctx, name.Database); err != nil || slices.Contains(views, name.Table) {
		return cmp.Or(err, fmt.Errorf("the view %q %w in the database %q", name.Table, ErrExists, name.Database))
	}
	if err := r.filesystem.CreateDatabase(ctx, name.Database); !errors.Is(err, ErrExists) {
		return err
	}
	return nil
}

func (r registered) CreateTable(ctx context.Context, name Name, schema *snapshot.Schema, options commit.Options) error {
	if err := r.prepare(ctx, name); err != nil {
		return err
	}
	return explainTaken(name, r.rows.CreateTable(ctx, jdbc.Name(name), schema, func(ctx context.Context) error {
		return r.filesystem.CreateTable(ctx, name, schema, options)
	}))
}

func explainTaken(name Name, err error) error {
	if errors.Is(err, jdbc.ErrTaken) {
		return existingTable(name)
	}
	return err
}

func (r registered) AlterTable(ctx context.Context, name Name, schema *snapshot.Schema, options commit.Options) error {
	return r.rows.AlterTable(ctx, jdbc.Name(name), schema, func(ctx context.Context) error {
		return r.filesystem.AlterTable(ctx, name, schema, options)
	})
}

func (r registered) RenameTable(ctx context.Context, from, to Name) error {
	if err := r.prepare(ctx, to); err != nil {
		return err
	}
	return explainTaken(to, r.rows.RenameTable(ctx, jdbc.Name(from), jdbc.Name(to), func(ctx context.Context) error {
		return r.filesystem.RenameTable(ctx, from, to)
	}))
}

func (r registered) DropTable(ctx context.Context, name Name) error {
	if refusal := r.rows.RequireTable(ctx, jdbc.Name(name)); refusal != nil {
		if _, _, err := Definition(ctx, r, name); errors.Is(err, ErrMissing) && errors.As(refusal, new(*commit.UnsafeStoreError)) {
			return err
		}
		return refusal
	}
	if err := r.checkWarehouse(ctx, name.Database); err != nil {
		return err
	}
	if err := r.filesystem.DropTable(ctx, name); err != nil && !errors.Is(err, ErrMissing) {
		return err
	}
	return r.rows.DropTable(context.WithoutCancel(ctx), jdbc.Name(name))
}

func (r registered) AbandonTable(ctx context.Context, name Name) error {
	if err := r.filesystem.AbandonTable(ctx, name); err != nil {
		return err
	}
	if _, _, err := Definition(ctx, r, name); !errors.Is(err, ErrMissing) {
		return err
	}
	return r.rows.DropTable(ctx, jdbc.Name(name))
}
