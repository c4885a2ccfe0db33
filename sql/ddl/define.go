// Package ddl turns the statements of Paimon's and Doris's dialects into table definitions, and definitions into text.
package ddl

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Sources are what a CREATE TABLE builds on.
type Sources struct {
	Like  *snapshot.Schema
	Query []types.Field  // The columns of AS SELECT.
	Zone  *time.Location // Of zoned timestamps in partition bounds.
}

// editor applies a statement to a draft.
type editor struct {
	*tabledef.Draft
	zone *time.Location
}

// isDoris reports whether the table was defined in Doris's dialect.
func isDoris(schema *snapshot.Schema) bool { return schema.Options[doris.ByteLengthsOption] == "bytes" }

// Define returns the definition that a statement gives, which is yet to be checked.
func Define(c *syntax.CreateTable, from Sources) (*tabledef.Draft, error) {
	e := editor{&tabledef.Draft{Schema: copied(from.Like, c.Like)}, from.Zone}
	if c.Doris && c.Like == nil {
		e.Options[doris.ByteLengthsOption] = "bytes"
	}
	if c.Comment != nil {
		e.setComment(*c.Comment)
	}
	if err := e.defineColumns(c, from.Query); err != nil {
		return nil, err
	}
	for _, step := range []func(*syntax.CreateTable) error{
		e.defineKeys, func(c *syntax.CreateTable) error { return e.setOptions(c.Options) },
		e.defineModel, e.defineDistribution, e.definePartitions, e.defineIndexes,
	} {
		if err := step(c); err != nil {
			return nil, err
		}
	}
	return e.Draft, nil
}

// copied returns what LIKE takes from a table.
func copied(source *snapshot.Schema, like *syntax.Like) *snapshot.Schema {
	if source == nil {
		return &snapshot.Schema{Options: snapshot.Options{}}
	}
	schema := source.Clone()
	schema.Options = portableOptions(schema)
	delete(schema.Options, "manifest.format") // Neither Tarn nor Paimon 2.1 writes any but Avro.
	if like.Excluded["OPTIONS"] {
		clear(schema.Options)
	}
	if like.Excluded["CONSTRAINTS"] {
		schema.PrimaryKeys = nil
	}
	if like.Excluded["PARTITIONS"] {
		schema.PartitionKeys = nil
		delete(schema.Options, doris.PartitionsOption)
	}
	return schema
}

// portableOptions leaves out the options that tie a table to its folder and its branches.
func portableOptions(schema *snapshot.Schema) snapshot.Options {
	options := schema.Clone().Options
	for _, key := range []string{"path", "branch", "scan.fallback-branch", "scan.primary-branch"} {
		delete(options, key)
	}
	return options
}

func (e editor) setComment(text string) {
	if e.Comment = &text; text == "" {
		e.Comment = nil
	}
}

// defineColumns puts a query's columns last. The statement may rename all of them, or define some anew.
func (e editor) defineColumns(c *syntax.CreateTable, query []types.Field) error {
	query = slices.Clone(query)
	renames := len(c.Columns) > 0 && c.Columns[0].Type.Kind == types.Null
	if renames && query != nil && len(c.Columns) != len(query) {
		return c.Columns[0].Name.Errorf("the statement names %d columns, but the query has %d", len(c.Columns), len(query))
	} else if len(c.Columns) > tabledef.MaxFields {
		return c.Table.Errorf("the table has more than the limit of %d columns", tabledef.MaxFields)
	}
	for i, column := range c.Columns {
		if untyped := column.Type.Kind == types.Null; untyped && renames && query != nil {
			query[i].Name = column.Name.Text
			continue
		} else if untyped || renames {
			return column.Name.Errorf("the column %q needs a type, unless all are named for a query", column.Name.Text)
		}
		field := types.Field{Name: column.Name.Text, Type: e.typeOf(column)}
		if err := e.describe(&field, column, true); err != nil {
			return err
		}
		if at := slices.IndexFunc(query, func(f types.Field) bool { return strings.EqualFold(f.Name, field.Name) }); at >= 0 {
			query[at] = field
		} else {
			e.Fields = append(e.Fields, field)
		}
	}
	e.Fields = append(e.Fields, query...)
	return nil
}

// Filled returns the columns into which the query of CREATE TABLE AS goes.
func Filled(schema *snapshot.Schema, query []types.Field) (names []syntax.Name) {
	for _, field := range schema.Fields[len(schema.Fields)-len(query):] {
		names = append(names, syntax.Name{Text: field.Name})
	}
	return names
}

func (e editor) defineKeys(c *syntax.CreateTable) (err error) {
	if c.PrimaryKey != nil {
		e.PrimaryKeys, err = e.resolve(c.PrimaryKey)
	}
	if c.PartitionedBy != nil && err == nil {
		e.PartitionKeys, err = e.resolve(c.PartitionedBy)
	}
	return err
}

// resolve returns names as their columns spell them.
func (e editor) resolve(names []syntax.Name) ([]string, error) {
	resolved := make([]string, 0, len(names))
	for _, name := range names {
		position, err := tabledef.Find(e.Fields, name.Text)
		if err != nil {
			return nil, name.Errorf("%w", err)
		} else if slices.Contains(resolved, e.Fields[position].Name) {
			return nil, name.Errorf("the column %q is named twice", name.Text)
		}
		resolved = append(resolved, e.Fields[position].Name)
	}
	return resolved, nil
}

// Blame gives an error of a statement's the position of the option or column that it is about, or else of the table.
func Blame(err error, table syntax.Table, options []syntax.Option, columns []syntax.ColumnDefinition) error {
	if err == nil || errors.As(err, new(*syntax.Error)) {
		return err
	}
	at := table.Position
	if fault, ok := errors.AsType[*tabledef.Fault](err); ok {
		for _, column := range columns {
			if column.Name.Text == fault.Column {
				at = column.Name.Position
			}
		}
		for _, option := range options {
			if option.Key == fault.Option {
				at = option.Position
			}
		}
	}
	return at.Errorf("%w", err)
}
