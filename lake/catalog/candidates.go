package catalog

import "context"

// Candidates returns the names that may be tables of a database. Unlike [Catalog.Tables], it looks into none of them.
func Candidates(ctx context.Context, c Catalog, database string) ([]string, error) {
	f, ok := foldersOf(c)
	if !ok {
		return c.Tables(ctx, database)
	}
	path, err := f.database(database)
	if err != nil {
		return nil, err
	}
	return subfolders(ctx, path)
}
