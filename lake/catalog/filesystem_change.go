package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// maxNameBytes leaves room for a database's suffix in a folder's name.
const maxNameBytes = 250

// checkNewName refuses a name that some engine could not find again.
func checkNewName(kind, name string) error {
	var reason string
	switch {
	case len(name) > maxNameBytes:
		reason = fmt.Sprintf("it is longer than %d bytes", maxNameBytes)
	case strings.ContainsAny(name, `$:\`):
		reason = `it may not hold $, : or \`
	case !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl):
		reason = "it holds a character that cannot be printed"
	case strings.TrimSpace(name) != name:
		reason = "it starts or ends with a space"
	case kind == "database" && name == "sys":
		reason = "Paimon keeps it for its system tables"
	default:
		return nil
	}
	return fmt.Errorf("%.300q is not a valid %s name: %s", name, kind, reason)
}

func (f filesystem) CreateDatabase(ctx context.Context, name string) error {
	path, err := f.database(name)
	if err = cmp.Or(err, checkNewName("database", name)); err != nil {
		return err
	}
	switch existing, err := f.Databases(ctx); {
	case slices.Contains(existing, name):
		return fmt.Errorf("the database %q %w", name, ErrExists)
	case err != nil && !errors.Is(err, ErrNoWarehouse):
		return err
	}
	return path.MakeFolder(ctx)
}

func (f filesystem) DropDatabase(ctx context.Context, name string, cascade bool) error {
	path, err := f.database(name)
	if err != nil {
		return err
	}
	tables, err := f.Tables(ctx, name)
	switch {
	case err != nil:
		return err
	case len(tables) > 0 && !cascade:
		return stillHasTables(name, tables)
	case path.IsLink():
		return path.Remove(ctx)
	}
	for _, table := range tables {
		if err := removeTable(ctx, path.Join(table)); err != nil {
			return err
		}
	}
	if !cascade {
		// A table that is being created, or a file of the user's, is not ours to delete.
		if member, err := firstFile(ctx, path); err != nil || member != "" {
			return cmp.Or(err, fmt.Errorf("the database %q still holds %s; add CASCADE to delete that too", name, member))
		}
		if !path.Remote() {
			return removeEmptyFolders(ctx, path)
		}
	}
	return path.RemoveAll(ctx)
}

func stillHasTables(database string, tables []string) error {
	return fmt.Errorf("the database %q still has tables, such as %q; drop them first, or add CASCADE", database, tables[0])
}

// place returns the folder for a table that is to be.
func (f filesystem) place(ctx context.Context, name Name) (storage.Path, error) {
	path, err := f.Locate(ctx, name.Database, name.Table)
	if err = cmp.Or(err, checkNewName("table", name.Table)); err != nil {
		return path, err
	}
	if err := CheckDatabase(ctx, f, name.Database); err != nil {
		return path, err
	}
	// Remains are looked for first, as a rival's table has a schema before it has anything else.
	remains, err := hasRemains(ctx, path)
	if err != nil {
		return path, err
	}
	if exists, err := snapshot.Main(path).Exists(ctx); err != nil || exists {
		return path, cmp.Or(err, existingTable(name))
	}
	if remains {
		return path, fmt.Errorf("%s holds the snapshots of a table that was partly dropped; DROP TABLE removes them", path)
	}
	return path, nil
}

// hasRemains reports whether a folder has history that a new table would take for its own.
func hasRemains(ctx context.Context, table storage.Path) (bool, error) {
	for _, folder := range []snapshot.Folder{snapshot.Snapshots, snapshot.Tags, snapshot.Changelogs, snapshot.Branches} {
		if members, err := table.Join(string(folder)).List(ctx); unlessMissing(err) != nil || len(members) > 0 {
			return len(members) > 0, err
		}
	}
	return false, nil
}

func (f filesystem) CreateTable(ctx context.Context, name Name, schema *snapshot.Schema, options commit.Options) error {
	path, err := f.place(ctx, name)
	if err != nil {
		return err
	}
	if err = commit.New(snapshot.Main(path), options).CreateSchema(ctx, schema); errors.Is(err, fs.ErrExist) {
		return existingTable(name)
	}
	return err
}

func (f filesystem) AlterTable(ctx context.Context, name Name, schema *snapshot.Schema, options commit.Options) error {
	path, err := f.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return err
	}
	branch := snapshot.Main(path)
	if err := commit.New(branch, options).CreateSchema(ctx, schema); errors.Is(err, snapshot.ErrNoTable) {
		return missingTable(ctx, f, name)
	} else if err != nil {
		return err
	}
	// Storing the schema must not bring back a table that was dropped or renamed meanwhile.
	if _, err := snapshot.Main(path).Schema(ctx, schema.ID-1); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(fmt.Errorf("the table %s was dropped or renamed meanwhile", name), removeSchema(ctx, branch, schema.ID))
}

func (f filesystem) RenameTable(ctx context.Context, from, to Name) error {
	source, err := f.Locate(ctx, from.Database, from.Table)
	if err != nil {
		return err
	}
	target, err := f.place(ctx, to)
	switch {
	case err != nil:
		return err
	case source.Remote():
		return fmt.Errorf("the table %s cannot be renamed: an object store cannot move a folder in one step; use CREATE TABLE AS", from)
	case source.IsLink() && from.Database != to.Database:
		return fmt.Errorf("the table %s cannot move to another database: its folder is a symbolic link", from)
	}
	if err = source.RenameFolder(ctx, target); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the table %s cannot be renamed: %s %w", from, target, ErrExists)
	}
	return err
}

func (f filesystem) DropTable(ctx context.Context, name Name) error {
	path, err := f.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return err
	}
	exists, err := snapshot.Main(path).Exists(ctx)
	if err == nil && !exists {
		_, _, err = snapshot.Main(path).Latest(ctx)
		if errors.Is(err, snapshot.ErrNoTable) {
			return missingTable(ctx, f, name)
		} else if errors.Is(err, fs.ErrNotExist) {
			err = nil // An earlier drop got no further than the schemas.
		}
	}
	if err != nil {
		return err
	}
	return removeTable(ctx, path)
}

func (f filesystem) AbandonTable(ctx context.Context, name Name) error {
	path, err := f.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return err
	}
	branch := snapshot.Main(path)
	if schema, latest, err := branch.Latest(ctx); err != nil || schema.ID > 0 || latest != nil {
		return err
	}
	return removeSchema(ctx, branch, 0)
}
