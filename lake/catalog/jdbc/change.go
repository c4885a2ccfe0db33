package jdbc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/tarnlake/tarn/snapshot"
)

// ErrTaken means that the catalog has a table of the name already.
var ErrTaken = errors.New("the name is taken")

// Files changes the warehouse. It is called under the table's lock, once the catalog has accepted the new rows, which
// take effect only if it succeeds.
type Files func(context.Context) error

// CreateTable registers a table.
func (c *Catalog) CreateTable(ctx context.Context, name Name, schema *snapshot.Schema, files Files) error {
	return c.change(ctx, []Name{name}, files, func(ctx context.Context, s session, copiesOptions bool) error {
		err := s.exec(ctx, "INSERT INTO "+tables+" (catalog_key, database_name, table_name) VALUES (?, ?, ?)", c.key, name.Database, name.Table)
		if err != nil || !copiesOptions {
			return err
		}
		return s.copyOptions(ctx, name, schema)
	})
}

// AlterTable rewrites the copy of a registered table's options.
func (c *Catalog) AlterTable(ctx context.Context, name Name, schema *snapshot.Schema, files Files) error {
	return c.change(ctx, []Name{name}, files, func(ctx context.Context, s session, copiesOptions bool) error {
		if err := s.requireTable(ctx, name); err != nil || !copiesOptions {
			return err
		}
		return s.copyOptions(ctx, name, schema)
	})
}

// RenameTable moves a registered table's rows.
func (c *Catalog) RenameTable(ctx context.Context, from, to Name, files Files) error {
	return c.change(ctx, []Name{from, to}, files, func(ctx context.Context, s session, copiesOptions bool) error {
		move := func(table string) error {
			return s.exec(ctx, "UPDATE "+table+" SET database_name = ?, table_name = ?"+ofTable, to.Database, to.Table, c.key, from.Database, from.Table)
		}
		if err := s.requireTable(ctx, from); err != nil {
			return err
		}
		if err := move(tables); err != nil || !copiesOptions {
			return err
		}
		return move(tableProperties)
	})
}

// change makes a change to rows and files under the locks of some tables.
func (c *Catalog) change(ctx context.Context, names []Name, files Files, rows func(ctx context.Context, s session, copiesOptions bool) error) error {
	return c.connect(ctx, func(s session) error {
		copiesOptions, err := s.has(ctx, tableProperties)
		if err != nil {
			return err
		}
		return s.locked(ctx, names, func(ctx context.Context) error {
			if err := rows(ctx, s, copiesOptions); isKind(err, duplicate) {
				return ErrTaken
			} else if err != nil {
				return err
			}
			if err := files(ctx); err != nil {
				return err
			}
			if err := s.commit(context.WithoutCancel(ctx), names); err != nil {
				return fmt.Errorf("the warehouse has changed, but the catalog may not have; docs/lock.md shows how to register its tables again: %w", err)
			}
			return nil
		})
	})
}

// commit keeps the transaction's changes, but not its locks.
func (s session) commit(ctx context.Context, locked []Name) error {
	for _, name := range locked {
		if err := s.exec(ctx, deleteLock, s.lockID(name)); err != nil {
			return err
		}
	}
	return s.exec(ctx, "COMMIT")
}

// copyOptions leaves out what the columns cannot hold: Java reads options from the schema, not from here.
func (s session) copyOptions(ctx context.Context, name Name, schema *snapshot.Schema) error {
	old, err := s.texts(ctx, "SELECT property_key FROM "+tableProperties+ofTable, s.key, name.Database, name.Table)
	// On MySQL, deleting a range would lock its neighbours, and deadlock with a change to another table.
	for i := 0; i < len(old) && err == nil; i++ {
		err = s.exec(ctx, "DELETE FROM "+tableProperties+ofTable+" AND property_key = ?", s.key, name.Database, name.Table, old[i])
	}
	if err != nil {
		return err
	}
	for key, value := range properties(schema) {
		if utf8.RuneCountInString(key) > maxName || utf8.RuneCountInString(value) > maxValue {
			continue
		}
		err := s.exec(ctx, "INSERT INTO "+tableProperties+" (catalog_key, database_name, table_name, property_key, property_value) "+
			"VALUES (?, ?, ?, ?, ?)", s.key, name.Database, name.Table, key, value)
		if err != nil && !isKind(err, duplicate) { // MySQL takes keys that differ in case for the same.
			return err
		}
	}
	return nil
}

// properties returns what Java copies of a schema.
func properties(schema *snapshot.Schema) map[string]string {
	var bucketKey []string
	for _, position := range schema.BucketKey() {
		bucketKey = append(bucketKey, schema.Fields[position].Name)
	}
	all := map[string]string{}
	maps.Copy(all, schema.Options)
	for key, names := range map[string][]string{"primary-key": schema.PrimaryKeys, "partition": schema.PartitionKeys, "bucket-key": bucketKey} {
		if len(names) > 0 {
			all[key] = strings.Join(names, ",")
		}
	}
	return all
}
