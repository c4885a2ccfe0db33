package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
)

// OpenTable is [Open] at a version, which is a tag, a snapshot id, or "" for the latest state.
func OpenTable(ctx context.Context, c Catalog, database, name, version string) (*scan.Table, error) {
	return Open(ctx, c, database, name, scan.View{Version: version})
}

// Open opens a view of a table. The name may go on with a branch and a system table, as in t$branch_b$files.
func Open(ctx context.Context, c Catalog, database, name string, view scan.View) (*scan.Table, error) {
	parts := strings.Split(name, "$")
	suffixes := parts[1:]
	if len(suffixes) > 0 {
		if branch, ok := strings.CutPrefix(suffixes[0], "branch_"); ok && branch != "" {
			view.Branch, suffixes = branch, suffixes[1:]
		}
	}
	if len(suffixes) > 1 || len(suffixes) == 1 && suffixes[0] == "" {
		return nil, fmt.Errorf("%q: a table's name can only go on as in t$files, t$branch_b or t$branch_b$files", database+"."+name)
	} else if len(suffixes) == 1 {
		view.System = suffixes[0]
	}
	ctx = ForStatement(ctx)
	path, err := c.Locate(ctx, database, parts[0])
	if err != nil {
		return nil, err
	}
	table, err := scan.Open(ctx, path, database+"."+name, view)
	if !errors.Is(err, snapshot.ErrNoTable) {
		return table, err
	}
	return nil, missingTable(ctx, c, Name{database, parts[0]})
}
