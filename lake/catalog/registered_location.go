package catalog

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
)

// checkWarehouse keeps DDL on a copy of a warehouse, or on another one, from changing the rows of the original.
func (r registered) checkWarehouse(ctx context.Context, database string) error {
	folder, err := r.database(database)
	if err != nil {
		return err
	}
	location, err := r.rows.Location(ctx, database)
	if err == nil && isElsewhere(location, folder) {
		err = fmt.Errorf("%s has the database %q in another warehouse, at %s; if it has moved, change its location in paimon_database_properties",
			r.rows, database, location)
	}
	return err
}

// isElsewhere reports whether the location that Java recorded for a database is certainly not a folder. A local path
// that this machine lacks may be another machine's name for it.
func isElsewhere(location string, folder storage.Path) bool {
	if !strings.HasSuffix(location, "/"+folder.Base()) {
		return false // Java lets users set any location, but keeps the tables in the warehouse.
	}
	scheme, rest, _ := strings.Cut(location, "://")
	if strings.HasPrefix(scheme, "s3") || scheme == "oss" {
		_, ours, _ := strings.Cut(folder.String(), "://")
		return rest != ours
	}
	theirs, err := os.Stat(strings.TrimPrefix(location, "file:"))
	if err != nil {
		return false
	}
	ours, err := os.Stat(folder.String())
	return err != nil || !os.SameFile(theirs, ours)
}
