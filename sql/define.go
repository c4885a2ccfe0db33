package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/ddl"
	"github.com/tarnlake/tarn/sql/infoschema"
	"github.com/tarnlake/tarn/sql/syntax"
)

// changesDefinitions reports whether a statement is one for [Session.define].
func changesDefinitions(statement syntax.Statement) bool {
	switch statement.(type) {
	case *syntax.CreateDatabase, *syntax.DropDatabase, *syntax.CreateTable, *syntax.DropTable, *syntax.AlterTable,
		*syntax.RenameTable, *syntax.DropPartitions, *syntax.CreateView, *syntax.DropView:
		return true
	}
	return false
}

func (s *Session) define(ctx context.Context, statement syntax.Statement, result *Result) error {
	switch d := statement.(type) {
	case *syntax.CreateDatabase:
		if infoschema.Is(d.Name.Text) {
			return blame(d.Name.Position, excuse(fmt.Errorf("the database %q %w", d.Name.Text, catalog.ErrExists), catalog.ErrExists, d.IfNotExists))
		} else if d.Described {
			result.notify("a database is only a folder, so its comment and properties are not kept")
		}
		err := s.catalog.CreateDatabase(ctx, d.Name.Text)
		return blame(d.Name.Position, excuse(err, catalog.ErrExists, d.IfNotExists))
	case *syntax.DropDatabase:
		err := s.catalog.DropDatabase(ctx, d.Name.Text, d.Cascade)
		if err == nil && s.database == d.Name.Text {
			s.database = ""
		}
		return blame(d.Name.Position, excuse(err, catalog.ErrMissing, d.IfExists))
	case *syntax.CreateTable:
		return ddl.Blame(s.createTable(ctx, d, result), d.Table, d.Options, d.Columns)
	case *syntax.DropTable:
		return s.onTable(d.Table, d.IfExists, func(name catalog.Name) error {
			return catalog.BlameView(ctx, s.catalog, name, s.catalog.DropTable(ctx, name))
		})
	case *syntax.CreateView:
		return s.onTable(d.View, false, func(name catalog.Name) error { return s.createView(ctx, d, name, result) })
	case *syntax.DropView:
		return s.onTable(d.View, d.IfExists, func(name catalog.Name) error { return catalog.DropView(ctx, s.catalog, name) })
	case *syntax.AlterTable:
		return s.onTable(d.Table, d.IfExists, func(name catalog.Name) error {
			notices, err := catalog.Alter(ctx, s.catalog, name, s.commit, func(draft *tabledef.Draft) error {
				return ddl.Alter(draft, d.Changes, s.variables.zone)
			})
			result.notify(notices...)
			return ddl.Blame(err, d.Table, ddl.OptionsOf(d.Changes), nil)
		})
	case *syntax.RenameTable:
		return s.onTable(d.Table, false, func(from catalog.Name) error {
			if _, _, err := catalog.Definition(ctx, s.catalog, from); err != nil {
				return excuse(err, catalog.ErrMissing, d.IfExists)
			}
			if err := s.checkCatalog(d.To.Name.Catalog); err != nil {
				return err
			}
			to := catalog.Name{Database: cmp.Or(d.To.Name.Database, from.Database), Table: d.To.Name.Name}
			return catalog.Rename(ctx, s.catalog, from, to, s.commit)
		})
	default:
		drop := statement.(*syntax.DropPartitions)
		return s.onTable(drop.Table, false, func(name catalog.Name) error { return s.dropPartitions(ctx, name, drop, result) })
	}
}

// excuse drops an error that IF EXISTS or IF NOT EXISTS foresees.
func excuse(err, foreseen error, excused bool) error {
	if excused && errors.Is(err, foreseen) {
		return nil
	}
	return err
}

func blame(at syntax.Position, err error) error {
	return ddl.Blame(err, syntax.Table{Position: at}, nil, nil)
}

// fullName puts a table that is to be changed in the current database, unless it names another.
func (s *Session) fullName(name syntax.TableName) (catalog.Name, error) {
	full := catalog.Name{Database: cmp.Or(name.Database, s.database), Table: name.Name}
	if err := s.checkCatalog(name.Catalog); err != nil {
		return full, err
	} else if full.Database == "" {
		return full, fmt.Errorf("no database is selected for table %q: write database.%s, or run USE database first", name.Name, name.Name)
	} else if strings.Contains(name.Name, "$") || infoschema.Is(full.Database) {
		return full, fmt.Errorf("%s can only be read", full)
	}
	return full, nil
}

func (s *Session) onTable(table syntax.Table, ifExists bool, work func(catalog.Name) error) error {
	name, err := s.fullName(table.Name)
	if err == nil {
		err = excuse(work(name), catalog.ErrMissing, ifExists)
	}
	return blame(table.Position, err)
}

func (s *Session) definition(ctx context.Context, table syntax.Table) (schema *snapshot.Schema, err error) {
	err = s.onTable(table, false, func(name catalog.Name) (err error) {
		schema, _, err = catalog.Definition(ctx, s.catalog, name)
		return err
	})
	return schema, err
}

func (s *Session) createTable(ctx context.Context, c *syntax.CreateTable, result *Result) error {
	name, err := s.fullName(c.Table.Name)
	if err != nil {
		return err
	}
	if c.IfNotExists {
		if _, _, err := catalog.Definition(ctx, s.catalog, name); err == nil {
			return nil
		}
	}
	from, err := s.sources(ctx, c, result)
	if err != nil {
		return err
	}
	draft, err := ddl.Define(c, from)
	if err != nil {
		return err
	}
	notices, err := catalog.Create(ctx, s.catalog, name, draft.Schema, s.commit)
	if err != nil {
		return excuse(err, catalog.ErrExists, c.IfNotExists)
	}
	result.notify(append(draft.Notices, notices...)...)
	if c.Query == nil {
		return nil
	}
	err = s.insert(ctx, &syntax.Insert{Table: c.Table, Columns: ddl.Filled(draft.Schema, from.Query), Query: c.Query}, result)
	if err != nil {
		return errors.Join(err, s.catalog.AbandonTable(context.WithoutCancel(ctx), name))
	}
	return nil
}

func (s *Session) sources(ctx context.Context, c *syntax.CreateTable, result *Result) (from ddl.Sources, err error) {
	from.Zone = s.variables.zone
	if c.Like != nil {
		from.Like, err = s.definition(ctx, c.Like.Table)
	}
	if c.Query == nil {
		return from, err
	}
	statement, err := s.plan(ctx, c.Query, result)
	if err != nil {
		return from, err
	}
	from.Query = outputFields(statement.Query)
	return from, nil
}

func (s *Session) showCreateTable(ctx context.Context, table syntax.Table, result *Result) error {
	schema, err := s.definition(ctx, table)
	if name := table.Name; s.client.MySQL && (strings.Contains(name.Name, "$") || infoschema.Is(cmp.Or(name.Database, s.database))) {
		schema, err = s.namedSchema(ctx, name, result) // The client has no other way to learn the columns.
	}
	if errors.Is(err, catalog.ErrMissing) && s.showCreateView(ctx, table, result) == nil {
		return nil
	} else if err != nil {
		return err
	}
	render := ddl.Render
	if s.client.MySQL {
		render = ddl.RenderForMySQL
	}
	return s.listDefinition(result, "Table", table.Name.Name, render(table.Name.Name, schema, s.variables.zone))
}

func (s *Session) listDefinition(result *Result, kind, name, text string) error {
	var lines [][]string
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, []string{choose(lines == nil, name, ""), line})
	}
	result.asTable = textSource(lines)
	return s.list(result, textColumns(kind, "Create "+kind), [][]string{{name, text}}, nil)
}

func (s *Session) showGroups(ctx context.Context, result *Result) error {
	groups, err := catalog.Groups(ctx, s.catalog)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, group := range groups {
		tables := make([]string, len(group.Tables))
		for i, table := range group.Tables {
			tables[i] = table.String()
		}
		rows = append(rows, []string{
			strings.TrimPrefix(group.Database+"."+group.Name, "."), group.Name, strings.Join(tables, ", "), fmt.Sprint(group.Buckets),
			fmt.Sprint("tag.location.default: ", group.Replicas), group.TypeList(), choose(group.Fault == "", "true", "false"), group.Fault,
		})
	}
	columns := textColumns("GroupId", "GroupName", "TableIds", "BucketsNum", "ReplicaAllocation", "DistCols", "IsStable", "ErrorMsg")
	return s.list(result, columns, rows, nil)
}
