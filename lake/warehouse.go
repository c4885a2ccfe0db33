// Package lake reads and writes Apache Paimon tables as Arrow record batches, from a local folder or S3.
//
// [Open] a warehouse, take a [Table] from it, and [Table.Scan] that, or start a [Writer].
// Warehouses, tables and predicates are safe
// for concurrent use, and hold nothing that needs closing. For SQL, see package sql.
package lake

import (
	"context"

	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/scan"
)

// Warehouse is a folder of databases of tables.
type Warehouse struct {
	catalog catalog.Catalog
	commit  CommitOptions
}

// Open opens the warehouse at a local path or at a file:, s3://, s3a:// or oss:// URL, and checks that it is there.
// options has Paimon's own keys, such as s3.endpoint, and may be nil; S3 also follows the usual AWS_* variables.
// With the option catalog, the URL of a REST catalog, location is the name of one of its warehouses.
func Open(ctx context.Context, location string, options map[string]string) (*Warehouse, error) {
	c, err := catalog.Connect(ctx, location, options)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{catalog: c}
	if _, err := w.Databases(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

// Databases returns the names of the databases, sorted.
func (w *Warehouse) Databases(ctx context.Context) ([]string, error) { return w.catalog.Databases(ctx) }

// Tables returns the names of a database's tables, sorted.
func (w *Warehouse) Tables(ctx context.Context, database string) ([]string, error) {
	return w.catalog.Tables(ctx, database)
}

// Table opens a table as it is now, or as some options say; open it again to see later commits.
// A name may end in that of a system table, such as $snapshots or $audit_log. With $ro it gives the table as of each
// bucket's last full compaction.
func (w *Warehouse) Table(ctx context.Context, database, name string, options ...ReadOption) (*Table, error) {
	joined, err := joinOptions(options)
	if err != nil {
		return nil, err
	}
	table, err := catalog.Open(ctx, w.catalog, database, name, scan.View{Options: joined})
	if err != nil {
		return nil, err
	}
	return &Table{table: table}, nil
}
