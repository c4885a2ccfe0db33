package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	// A view is a plain file in its database's folder, where Java looks only at folders.
	viewSuffix  = ".tarn-view"
	viewVersion = 1
)

// View is a stored query. docs/sql.md describes its file.
type View struct {
	Version  int          `json:"version"`
	Query    string       `json:"query"`
	Database string       `json:"database"` // Of the tables that Query names without one.
	Selected []string     `json:"selected"` // The names of the query's columns when the view was made.
	Columns  []ViewColumn `json:"columns,omitempty"`
	Comment  string       `json:"comment,omitempty"`
}

// ViewColumn renames a column of a view's query.
type ViewColumn struct {
	Name    string `json:"name"`
	Comment string `json:"comment,omitempty"`
}

func viewPath(c Catalog, name Name) (storage.Path, error) {
	folders, ok := foldersOf(c)
	if !ok {
		return storage.Path{}, fmt.Errorf("the view %q %w: views cannot be kept in the catalog %s", name.Table, ErrMissing, c)
	}
	path, err := folders.database(name.Database)
	if err != nil {
		return path, err
	}
	if path, err = path.Child(name.Table + viewSuffix); err != nil || name.Table == "" {
		return path, fmt.Errorf("%q is not a valid view name", name.Table)
	}
	return path, nil
}

// Views returns the names of a database's views, sorted.
func Views(ctx context.Context, c Catalog, database string) (names []string, err error) {
	folders, ok := foldersOf(c)
	if !ok {
		return nil, nil
	}
	path, err := folders.database(database)
	if err != nil {
		return nil, err
	}
	entries, err := path.List(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, CheckDatabase(ctx, c, database)
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name, viewSuffix); ok && !entry.Dir && name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

// ReadView returns a view. If there is none, the error matches [ErrMissing].
func ReadView(ctx context.Context, c Catalog, name Name) (*View, error) {
	path, err := viewPath(c, name)
	if err != nil {
		return nil, err
	}
	if len(name.Table)+len(viewSuffix) > maxNameBytes {
		return nil, missingView(ctx, c, name)
	}
	data, err := path.ReadAll(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingView(ctx, c, name)
	} else if err != nil {
		return nil, err
	}
	view := new(View)
	if err := json.Unmarshal(data, view); err != nil {
		return nil, fmt.Errorf("%s: the view cannot be read: %w", path, err)
	} else if view.Version != viewVersion {
		return nil, fmt.Errorf("%s: views of version %d are not supported", path, view.Version)
	}
	return view, nil
}

func missingView(ctx context.Context, c Catalog, name Name) error {
	views, err := Views(ctx, c, name.Database)
	if err != nil {
		return err
	}
	return fmt.Errorf("the view %q %w in the database %q%s", name.Table, ErrMissing, name.Database, suggest.Hint(name.Table, views))
}

// CreateView stores a view. Unless it may replace another, that makes the error match [ErrExists], as a table does.
func CreateView(ctx context.Context, c Catalog, name Name, view View, replace bool) error {
	if IsServer(c) {
		return fmt.Errorf("views are not supported in the warehouse %s", c)
	}
	path, err := viewPath(c, name)
	if err = cmp.Or(err, checkNewName("view", name.Table+viewSuffix), checkNewName("view", name.Table)); err != nil {
		return err
	}
	if err := CheckDatabase(ctx, c, name.Database); err != nil {
		return err
	}
	table, err := c.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return err
	}
	if exists, err := snapshot.Main(table).Exists(ctx); err != nil || exists {
		return cmp.Or(err, existingTable(name))
	}
	view.Version = viewVersion
	data, err := json.MarshalIndent(view, "", "  ")
	if err != nil {
		return err
	} else if replace {
		return path.Replace(ctx, data)
	}
	if err = path.CreateExclusive(ctx, data); errors.Is(err, fs.ErrExist) {
		return existingView(name)
	}
	return err
}

func existingView(name Name) error {
	return fmt.Errorf("the view %q %w in the database %q", name.Table, ErrExists, name.Database)
}

// hasView does not read the file, so that a damaged view can be dropped.
func hasView(ctx context.Context, c Catalog, name Name) (storage.Path, bool, error) {
	path, err := viewPath(c, name)
	if err != nil || len(name.Table)+len(viewSuffix) > maxNameBytes {
		return path, false, nil //nolint:nilerr // No view can have such a name.
	}
	exists, err := path.Exists(ctx)
	return path, exists, err
}

// checkNoView refuses a table's name that a view has.
func checkNoView(ctx context.Context, c Catalog, name Name) error {
	if _, exists, err := hasView(ctx, c, name); !exists {
		return err
	}
	return existingView(name)
}

// BlameView replaces the error about a missing table, if a view has its name.
func BlameView(ctx context.Context, c Catalog, name Name, err error) error {
	if errors.Is(err, ErrMissing) && errors.Is(checkNoView(ctx, c, name), ErrExists) {
		return fmt.Errorf("%s is a view, not a table", name)
	}
	return err
}

// DropView removes a view.
func DropView(ctx context.Context, c Catalog, name Name) error {
	path, exists, err := hasView(ctx, c, name)
	switch {
	case err != nil:
		return err
	case exists:
		return path.Remove(ctx)
	}
	if _, _, err := Definition(ctx, c, name); err == nil {
		return fmt.Errorf("%s is a table, not a view; use DROP TABLE", name)
	}
	return missingView(ctx, c, name)
}
