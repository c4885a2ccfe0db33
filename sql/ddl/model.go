package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Doris's defaults.
const (
	defaultBuckets     = 10
	maxDefaultKey      = 3
	maxDefaultKeyBytes = 36
	withoutKeyProperty = "enable_duplicate_without_keys_by_default"
)

// restatesKey reports whether a table's PRIMARY KEY is its UNIQUE or AGGREGATE KEY, as in [RenderForMySQL].
func restatesKey(c *syntax.CreateTable) bool {
	return c.Model.Kind != "DUPLICATE" && slices.EqualFunc(c.PrimaryKey, c.Model.Columns, func(a, b syntax.Name) bool { return a.Text == b.Text })
}

// defineModel maps DUPLICATE KEY to sorted files, UNIQUE KEY to deletion vectors and AGGREGATE KEY to aggregation.
func (e editor) defineModel(c *syntax.CreateTable) error {
	keyed := len(e.PrimaryKeys) > 0 || e.Options["primary-key"] != ""
	model := c.Model
	if model != nil && keyed && !restatesKey(c) {
		return model.Errorf("a table cannot have both a primary key and %s KEY", model.Kind)
	} else if model == nil && c.Doris && c.Like == nil && !keyed {
		model = e.impliedModel(c)
	}
	if model == nil {
		return nil
	}
	key, err := e.resolve(model.Columns)
	if err != nil {
		return err
	}
	if err := e.checkAggregates(c, model.Kind, key); err != nil {
		return err
	}
	switch model.Kind {
	case "DUPLICATE":
		return e.fixList(model.Position, doris.SortKeyOption, key)
	case "AGGREGATE":
		e.PrimaryKeys = key
		return e.fix(model.Position, "merge-engine", "aggregation")
	}
	e.PrimaryKeys = key
	if !slices.ContainsFunc(c.Options, func(o syntax.Option) bool { return o.Key == vectorsOption || o.Key == mergeOnWriteProperty }) {
		e.Options[vectorsOption] = "true"
	}
	return nil
}

// impliedModel aggregates by the plain columns if any other has an aggregate, and else sorts by the first few.
func (e editor) impliedModel(c *syntax.CreateTable) *syntax.Model {
	model := &syntax.Model{Position: c.Table.Position, Kind: "DUPLICATE"}
	if slices.ContainsFunc(c.Columns, func(column syntax.ColumnDefinition) bool { return column.Aggregate != nil }) {
		model.Kind = "AGGREGATE"
		for _, column := range c.Columns {
			if column.Aggregate == nil {
				model.Columns = append(model.Columns, column.Name)
			}
		}
		return model
	}
	if e.Options.Bool(withoutKeyProperty, false) || e.Options[doris.SortKeyOption] != "" {
		return nil
	}
	size := 0
	for _, field := range e.Fields[:min(len(e.Fields), maxDefaultKey)] {
		t := field.Type
		size += keyBytes(t)
		if !t.IsScalar() || t.IsFloat() || t.Length == types.Unbounded || size > maxDefaultKeyBytes && !t.IsString() || strings.Contains(field.Name, ",") {
			break
		}
		model.Columns = append(model.Columns, syntax.Name{Position: model.Position, Text: field.Name})
		if t.Kind == types.Varchar || size > maxDefaultKeyBytes {
			break
		}
	}
	return model
}

// keyBytes is about what a value takes in Doris's prefix index.
func keyBytes(t types.Type) int {
	switch {
	case t.Class() == types.BytesClass:
		return min(t.Length, maxDefaultKeyBytes)
	case t.Kind == types.Decimal && t.Precision > 18:
		return 16
	case t.Kind <= types.Int, t.Kind == types.Date:
		return 4
	}
	return 8
}

func (e editor) checkAggregates(c *syntax.CreateTable, model string, key []string) error {
	if model == "AGGREGATE" && len(key) == 0 {
		return c.Table.Errorf("the table needs a column without an aggregate, as its key")
	}
	for _, column := range c.Columns {
		name := column.Name.Text
		isKey := slices.Contains(key, name)
		switch {
		case column.Aggregate == nil:
		case isKey:
			return column.Aggregate.Errorf("the key column %q cannot have an aggregate", name)
		case model == "UNIQUE" && column.Aggregate.Text == "REPLACE":
			delete(e.Options, tabledef.FunctionOption(name))
		case model != "AGGREGATE":
			return column.Aggregate.Errorf("the column %q has an aggregate, which needs AGGREGATE KEY, not %s KEY", name, model)
		}
		if isKey && column.Nullable && model != "DUPLICATE" && !e.Options.Bool("primary-key.nullable", false) {
			e.Noticef("the key column %q is NOT NULL, as Paimon's keys are", name)
		}
	}
	for _, field := range e.Fields {
		if model == "AGGREGATE" && !slices.Contains(key, field.Name) && !e.isAggregated(field.Name) {
			return needsAggregate(field.Name)
		}
	}
	return nil
}

func (e editor) isAggregated(column string) bool {
	return cmp.Or(e.Options[tabledef.FunctionOption(column)], e.Options["fields.default-aggregate-function"]) != ""
}

func needsAggregate(column string) error {
	return &tabledef.Fault{
		Column:  column,
		Message: "the column " + strconv.Quote(column) + " is not in the AGGREGATE KEY, so it needs SUM, MIN, MAX, REPLACE or REPLACE_IF_NOT_NULL",
	}
}

func (e editor) defineDistribution(c *syntax.CreateTable) error {
	d, keyed := c.Distribution, len(e.PrimaryKeys) > 0 || e.Options["primary-key"] != ""
	if d == nil {
		return nil
	}
	if c.Like != nil {
		delete(e.Options, "bucket")
		delete(e.Options, "bucket-key")
	}
	switch {
	case d.Random && e.Options[doris.GroupOption] != "":
		return d.Errorf("a table in a colocation group needs DISTRIBUTED BY HASH")
	case d.Random && keyed && e.Options["merge-engine"] != "aggregation":
		return d.Errorf("a table with a unique key needs DISTRIBUTED BY HASH")
	case d.Random && (!keyed || d.Buckets == 0):
		return nil
	}
	key, err := e.resolve(d.Columns)
	if err != nil {
		return err
	}
	for i, name := range key {
		if len(e.PrimaryKeys) > 0 && !slices.Contains(e.PrimaryKeys, name) {
			return d.Columns[i].Errorf("the distribution column %q must be part of the table's key", name)
		}
	}
	buckets := cmp.Or(d.Buckets, e.Options.Int("bucket", defaultBuckets))
	return cmp.Or(e.fix(d.Position, "bucket", strconv.Itoa(buckets)), e.fixList(d.Position, "bucket-key", key))
}

// fix sets the option that a clause stands for, unless the statement gives it another value.
func (e editor) fix(clause syntax.Position, key, value string) error {
	if given, ok := e.Options[key]; ok && !strings.EqualFold(given, value) {
		return clause.Errorf("this clause means '%s' = %q, but the option is %.60q", key, value, given)
	}
	e.Options[key] = value
	return nil
}

func (e editor) fixList(clause syntax.Position, key string, columns []string) error {
	if len(columns) == 0 {
		return nil
	}
	for _, name := range columns {
		if strings.Contains(name, ",") || strings.TrimSpace(name) != name {
			return clause.Errorf("the column %q cannot be used here: its name has a comma, or a space at an end", name)
		}
	}
	return e.fix(clause, key, strings.Join(columns, ","))
}
