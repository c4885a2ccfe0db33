package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	databaseSuffix = ".db"
	// parallelChecks is how many folders are checked for a table at once.
	parallelChecks = 32
)

type filesystem struct{ root storage.Path }

// Filesystem returns Paimon's default catalog, in which a table is the folder root/DATABASE.db/TABLE.
func Filesystem(root storage.Path) Catalog { return filesystem{root} }

func (f filesystem) String() string { return f.root.String() }

func (f filesystem) Databases(ctx context.Context) ([]string, error) {
	folders, err := subfolders(ctx, f.root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.missing(ctx)
	} else if err != nil {
		return nil, err
	}
	var databases []string
	for _, folder := range folders {
		if name, ok := strings.CutSuffix(folder, databaseSuffix); ok && name != "" {
			databases = append(databases, name)
		}
	}
	if len(databases) == 0 {
		return nil, f.checkLevel(ctx, folders)
	}
	slices.Sort(databases)
	return databases, nil
}

// missing explains why the root cannot be listed. Its own failures only cost the hint.
func (f filesystem) missing(ctx context.Context) error {
	if isFile, _ := f.root.Exists(ctx); isFile {
		return fmt.Errorf("the warehouse %s is a file, not a folder", f.root)
	}
	siblings, _ := subfolders(ctx, f.root.Parent())
	return fmt.Errorf("the warehouse %s %w%s", f.root, ErrNoWarehouse, suggest.Hint(f.root.Base(), siblings))
}

// checkLevel tells an empty warehouse from a path that goes too deep.
func (f filesystem) checkLevel(ctx context.Context, folders []string) error {
	if database, ok := strings.CutSuffix(f.root.Base(), databaseSuffix); ok && len(folders) > 0 {
		return fmt.Errorf("%s is the database %q, not a warehouse; the warehouse is %s", f.root, database, f.root.Parent())
	}
	if !slices.Contains(folders, "schema") {
		return nil
	}
	if isTable, err := snapshot.Main(f.root).Exists(ctx); err != nil || !isTable {
		return err
	}
	parent := f.root.Parent()
	if database, ok := strings.CutSuffix(parent.Base(), databaseSuffix); ok {
		return fmt.Errorf("%s is the table %q, not a warehouse; the warehouse is %s", f.root, database+"."+f.root.Base(), parent.Parent())
	}
	return fmt.Errorf("%s is a table, not a warehouse; a warehouse holds its tables in DATABASE.db/TABLE", f.root)
}

func (f filesystem) Tables(ctx context.Context, database string) ([]string, error) {
	path, err := f.database(database)
	if err != nil {
		return nil, err
	}
	names, err := subfolders(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, CheckDatabase(ctx, f, database)
	} else if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelChecks)
	for i, name := range names {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			isTable, err := snapshot.Main(path.Join(name)).Exists(ctx)
			if !isTable {
				names[i] = ""
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}

func (f filesystem) Locate(_ context.Context, database, table string) (storage.Path, error) {
	path, err := f.database(database)
	if err != nil {
		return path, err
	}
	if path, err = path.Child(table); err != nil {
		return path, fmt.Errorf("%q is not a valid table name", table)
	}
	return path, nil
}

func (f filesystem) database(name string) (storage.Path, error) {
	path, err := f.root.Child(name + databaseSuffix)
	if err != nil || name == "" {
		return storage.Path{}, fmt.Errorf("%q is not a valid database name", name)
	}
	return path, nil
}

func subfolders(ctx context.Context, path storage.Path) (names []string, err error) {
	entries, err := path.List(ctx)
	for _, entry := range entries {
		if _, invalid := path.Child(entry.Name); entry.Dir && invalid == nil {
			names = append(names, entry.Name)
		}
	}
	return names, err
}
