package sql

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/infoschema"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

var errNoDatabase = errors.New("no database is selected: name one, or run USE database first")

func (s *Session) showDatabases(ctx context.Context, show *syntax.ShowDatabases, result *Result) error {
	if err := s.checkCatalog(show.Catalog); err != nil {
		return err
	}
	names, err := s.catalog.Databases(ctx)
	if err != nil {
		return err
	} else if s.client.MySQL {
		names = slices.Compact(slices.Sorted(slices.Values(append(names, infoschema.Name))))
	}
	return s.list(result, textColumns("Database"), oneColumn(names), show.Like)
}

func (s *Session) showTables(ctx context.Context, show *syntax.ShowTables, result *Result) error {
	database := s.warehouse.bareDatabase(cmp.Or(show.Database, s.database))
	if database == "" {
		return errNoDatabase
	}
	relations, err := s.Relations(ctx, database)
	if err != nil {
		return err
	}
	columns := textColumns("Tables_in_" + database)
	if show.Full {
		columns = append(columns, textColumns("Table_type")...)
	}
	var rows [][]string
	for _, relation := range relations {
		rows = append(rows, []string{relation.Name, infoschema.TableType(database, relation)}[:len(columns)])
	}
	return s.list(result, columns, rows, show.Like)
}

func (s *Session) showFunctions(show *syntax.ShowFunctions, result *Result) error {
	var rows [][]string
	for _, f := range append(function.List(), aggregate.List()...) {
		rows = append(rows, []string{f.Name, f.Kind, f.Signature, strings.ReplaceAll(f.Summary, "`", "")})
	}
	slices.SortFunc(rows, slices.Compare)
	return s.list(result, textColumns("Function Name", "Kind", "Signature", "Description"), rows, lowered(show.Like))
}

func lowered(pattern *string) *string {
	if pattern == nil {
		return nil
	}
	return new(strings.ToLower(*pattern))
}

func (s *Session) showVariables(show *syntax.ShowVariables, result *Result) error {
	var rows [][]string
	initial, current := s.initialVariables(), s.variables
	if show.Global {
		current = initial
	}
	for _, v := range allVariables() {
		value, original := v.text(current), v.text(initial)
		rows = append(rows, []string{v.name, value, original, choose(value != original, "1", "0")})
	}
	return s.list(result, textColumns("Variable_name", "Value", "Default_Value", "Changed"), rows, lowered(show.Like))
}

func (s *Session) describe(ctx context.Context, describe *syntax.Describe, result *Result) error {
	schema, err := s.namedSchema(ctx, describe.Table, result)
	if err != nil {
		return err
	} else if describe.Full || s.client.MySQL {
		return s.listLike(result, s.information(result).Describe(schema, describe.Full), describe.Like)
	}
	var rows [][]string
	for i, field := range schema.Fields {
		rows = append(rows, []string{
			field.Name, field.Type.String(), choose(field.Type.NotNull, "No", "Yes"),
			choose(slices.Contains(schema.PrimaryKeys, field.Name), "true", "false"), roles(schema, i), field.Comment,
		})
	}
	return s.list(result, textColumns("Field", "Type", "Null", "Key", "Extra", "Comment"), rows, describe.Like)
}

// namedSchema is visibleSchema for a name as it was written.
func (s *Session) namedSchema(ctx context.Context, name syntax.TableName, result *Result) (*snapshot.Schema, error) {
	if name.Database = s.warehouse.bareDatabase(cmp.Or(name.Database, s.database)); name.Database == "" {
		return nil, errNoDatabase
	}
	if err := s.checkCatalog(name.Catalog); err != nil {
		return nil, err
	}
	return s.visibleSchema(ctx, name, result)
}

// visibleSchema returns a table's schema without its hidden columns, or a schema of just a view's columns.
func (s *Session) visibleSchema(ctx context.Context, name syntax.TableName, result *Result) (*snapshot.Schema, error) {
	tables := &opener{session: s, variables: s.variables}
	table, _, err := tables.open(ctx, name)
	if err != nil {
		return nil, err
	} else if table.View == nil {
		schema := *table.Schema
		schema.Fields = schema.Fields[:len(schema.Fields)-table.Hidden]
		return &schema, nil
	}
	all, err := syntax.Parse("SELECT * FROM " + syntax.QuoteName(name.Database) + "." + syntax.QuoteName(name.Name))
	if err != nil {
		return nil, err
	}
	query, err := plan.Bind(all.(*syntax.Select), tables.binding(ctx, result))
	if err != nil {
		return nil, err
	}
	return &snapshot.Schema{Fields: outputFields(query)}, nil
}

// roles says how a column places rows in folders.
func roles(schema *snapshot.Schema, position int) string {
	var roles []string
	if slices.Contains(schema.PartitionFields(), position) {
		roles = append(roles, "partition key")
	}
	if buckets, _ := parseInteger(schema.Options["bucket"]); buckets > 0 && slices.Contains(schema.BucketKey(), position) {
		roles = append(roles, "bucket key")
	}
	return strings.Join(roles, ", ")
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// list makes result the rows whose first cell is LIKE pattern, if there is one.
func (s *Session) list(result *Result, columns []types.Field, rows [][]string, pattern *string) error {
	var kept [][]string
	for _, row := range rows {
		if matches, err := s.like(row[0], pattern); err != nil {
			return err
		} else if matches {
			kept = append(kept, row)
		}
	}
	result.columns, result.source = columns, textSource(kept)
	return nil
}

func (s *Session) like(text string, pattern *string) (bool, error) {
	if pattern == nil {
		return true, nil
	}
	matches, err := expr.Call(s.bindContext(s.variables).Env, "like", textLiteral(text), textLiteral(*pattern))
	return err == nil && matches.Value == types.BoolValue(true), err
}

func textLiteral(text string) *expr.Expr {
	return expr.Literal(types.BytesValue(text), types.Of(types.Varchar))
}

func textColumns(names ...string) []types.Field {
	columns := make([]types.Field, len(names))
	for i, name := range names {
		columns[i] = types.Field{Name: name, Type: types.Of(types.Varchar)}
	}
	return columns
}

func oneColumn(cells []string) [][]string { return slices.Collect(slices.Chunk(cells, 1)) }

func textSource(rows [][]string) arrowbatch.Source {
	return func(_ context.Context, push func(int, *vector.Batch) error) error {
		if len(rows) == 0 {
			return nil
		}
		batch := &vector.Batch{Columns: vector.NewVectors(len(rows[0])), Len: len(rows)}
		for i, column := range batch.Columns {
			column.Reset(vector.Bytes, len(rows))
			for j, row := range rows {
				column.SetBytes(j, []byte(row[i]))
			}
		}
		return push(0, batch)
	}
}
