package jdbc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/snapshot/commit"
)

const (
	ofDatabase = " WHERE catalog_key = ? AND database_name = ?"
	ofTable    = ofDatabase + " AND table_name = ?"

	tables             = "paimon_tables"
	databaseProperties = "paimon_database_properties"
	// Older versions of Paimon have neither of these.
	tableProperties = "paimon_table_properties"
	views           = "paimon_views"

	// The lengths of the columns, in characters.
	maxName, maxValue = 255, 1000
)

// lookUp is texts for a table that the catalog may lack. On PostgreSQL that error would end a transaction.
func (s session) lookUp(ctx context.Context, query string, args ...any) ([]string, error) {
	texts, err := s.texts(ctx, query, args...)
	if isKind(err, missingTable) {
		return nil, nil
	}
	return texts, err
}

func (s session) has(ctx context.Context, table string) (bool, error) {
	counts, err := s.lookUp(ctx, "SELECT COUNT(*) FROM "+table+" WHERE 1 = 0")
	return len(counts) > 0, err
}

// spellings returns the databases that the server takes for a name. MySQL ignores case, but folders do not.
func (s session) spellings(ctx context.Context, database string) (names []string, err error) {
	for _, table := range []string{databaseProperties, tables, views} {
		if names, err = s.lookUp(ctx, "SELECT database_name FROM "+table+ofDatabase+" LIMIT 1", s.key, database); err != nil || len(names) > 0 {
			break
		}
	}
	return names, err
}

// HasDatabase reports whether a database is registered.
func (c *Catalog) HasDatabase(ctx context.Context, database string) (has bool, err error) {
	err = c.connect(ctx, func(s session) error {
		names, err := s.spellings(ctx, database)
		has = slices.Contains(names, database)
		return err
	})
	return has, err
}

func (s session) hasTable(ctx context.Context, name Name) (bool, error) {
	names, err := s.lookUp(ctx, "SELECT CONCAT(database_name, '/', table_name) FROM "+tables+ofTable, s.key, name.Database, name.Table)
	return slices.Contains(names, name.Database+"/"+name.Table), err
}

func (s session) requireTable(ctx context.Context, name Name) error {
	if has, err := s.hasTable(ctx, name); has || err != nil {
		return err
	}
	return s.Unregistered(fmt.Sprintf("the table %q", name.Database+"."+name.Table))
}

// RequireTable refuses a table that is not registered.
func (c *Catalog) RequireTable(ctx context.Context, name Name) error {
	return c.connect(ctx, func(s session) error { return s.requireTable(ctx, name) })
}

// Unregistered returns the refusal of a table or database, which is a [commit.UnsafeStoreError].
func (c *Catalog) Unregistered(what string) error {
	return commit.Unsafe(fmt.Sprintf("%s is not registered in %s under the catalog-key %q, and Flink on a filesystem catalog takes "+
		"no lock; docs/lock.md shows how to register a warehouse without copying it (CALL sys.repair)", what, c, c.key))
}

// CreateDatabase registers a database, unless it is already. It sets up a catalog that Java has not opened yet.
func (c *Catalog) CreateDatabase(ctx context.Context, database, location string) (created bool, err error) {
	err = c.connect(ctx, func(s session) error {
		if err := s.setUp(ctx); err != nil {
			return err
		}
		if names, err := s.spellings(ctx, database); err != nil || slices.Contains(names, database) {
			return err
		} else if len(names) > 0 {
			return fmt.Errorf("%s cannot tell the database %q from its database %q", c, database, names[0])
		}
		err := s.exec(ctx, "INSERT INTO "+databaseProperties+" (catalog_key, database_name, property_key, property_value) "+
			"VALUES (?, ?, 'exists', 'true'), (?, ?, 'location', ?)", c.key, database, c.key, database, location)
		if created = err == nil; isKind(err, duplicate) {
			return nil
		}
		return err
	})
	return created, err
}

// setUp creates the catalog's tables as Java defines them. The table of tables comes last, as it stands for all.
func (s session) setUp(ctx context.Context) error {
	if has, err := s.has(ctx, tables); has || err != nil {
		return err
	}
	const (
		name     = " VARCHAR(255) NOT NULL, "
		database = " (catalog_key" + name + "database_name" + name
		property = "property_key" + name + "property_value VARCHAR(1000), "
		key      = "PRIMARY KEY (catalog_key, database_name, "
	)
	for _, definition := range []string{
		"paimon_distributed_locks (lock_id" + name + "acquired_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL, " +
			"expire_time_seconds BIGINT DEFAULT 0 NOT NULL, PRIMARY KEY (lock_id))",
		databaseProperties + database + property + key + "property_key))",
		tableProperties + database + "table_name" + name + property + key + "table_name, property_key))" + s.dialect.wideKey,
		views + database + "view_name" + name + "view_schema TEXT NOT NULL, " + key + "view_name))",
		tables + database + "table_name" + name + key + "table_name))",
	} {
		if err := s.exec(ctx, "CREATE TABLE IF NOT EXISTS "+definition); err != nil && !isKind(err, duplicate) {
			return err
		}
	}
	return nil
}

// Tables returns the names of a database's tables.
func (c *Catalog) Tables(ctx context.Context, database string) ([]string, error) {
	return c.list(ctx, "SELECT table_name FROM "+tables+ofDatabase, database)
}

// Views returns the names of a database's views.
func (c *Catalog) Views(ctx context.Context, database string) ([]string, error) {
	return c.list(ctx, "SELECT view_name FROM "+views+ofDatabase, database)
}

// Location returns where a database was when it was registered, or "".
func (c *Catalog) Location(ctx context.Context, database string) (string, error) {
	locations, err := c.list(ctx, "SELECT COALESCE(property_value, '') FROM "+databaseProperties+ofDatabase+" AND property_key = 'location'", database)
	return cmp.Or(locations...), err
}

func (c *Catalog) list(ctx context.Context, query, database string) (texts []string, err error) {
	err = c.connect(ctx, func(s session) error {
		texts, err = s.lookUp(ctx, query, c.key, database)
		return err
	})
	return texts, err
}

// DropDatabase deletes all rows of a database.
func (c *Catalog) DropDatabase(ctx context.Context, database string) error {
	return c.delete(ctx, []string{tableProperties, tables, views, databaseProperties}, ofDatabase, c.key, database)
}

// DropTable deletes all rows of a table.
func (c *Catalog) DropTable(ctx context.Context, name Name) error {
	return c.delete(ctx, []string{tableProperties, tables}, ofTable, c.key, name.Database, name.Table)
}

// delete can be repeated if it is cut short.
func (c *Catalog) delete(ctx context.Context, from []string, where string, args ...any) error {
	return c.connect(ctx, func(s session) error {
		for _, table := range from {
			if err := s.exec(ctx, "DELETE FROM "+table+where, args...); err != nil && !isKind(err, missingTable) {
				return err
			}
		}
		return nil
	})
}
