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
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

var errNoDatabase = errors.New("no database is selected: name one, or run USE database first")

func (s *Session) showDatabases(ctx context.Context, show *syntax.ShowDatabases, result *Result) error {
	names, err := s.catalog.Databases(ctx)
	if err != nil {
		return err
	}
	return s.list(result, textColumns("Database"), oneColumn(names), show.Like)
}

func (s *Session) showTables(ctx context.Context, show *syntax.ShowTables, result *Result) error {
	database := cmp.Or(show.Database, s.database)
	if database == "" {
		return errNoDatabase
	}
	names, err := s.catalog.Tables(ctx, database)
	if err != nil {
		return err
	}
	return s.list(result, textColumns("Tables_in_"+database), oneColumn(names), show.Like)
}

func (s *Session) showVariables(show *syntax.ShowVariables, result *Result) error {
	var rows [][]string
	for _, v := range variableTable() {
		value, original := v.text(s.variables), v.defaultText()
		rows = append(rows, []string{v.name, value, original, choose(value != original, "1", "0")})
	}
	pattern := show.Like
	if pattern != nil {
		pattern = new(strings.ToLower(*pattern))
	}
	return s.list(result, textColumns("Variable_name", "Value", "Default_Value", "Changed"), rows, pattern)
}

func (s *Session) describe(ctx context.Context, name syntax.TableName, result *Result) error {
	if name.Database = cmp.Or(name.Database, s.database); name.Database == "" {
		return errNoDatabase
	}
	table, err := s.openTable(ctx, name, s.variables)
	if err != nil {
		return err
	}
	var rows [][]string
	schema := table.Schema()
	for i, field := range schema.Fields[:len(schema.Fields)-table.Hidden()] {
		rows = append(rows, []string{
			field.Name, field.Type.String(), choose(field.Type.NotNull, "No", "Yes"),
			choose(slices.Contains(schema.PrimaryKeys, field.Name), "true", "false"), roles(schema, i), field.Comment,
		})
	}
	return s.list(result, textColumns("Field", "Type", "Null", "Key", "Extra", "Comment"), rows, nil)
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
	env := s.bindContext(s.variables).Env
	for _, row := range rows {
		if pattern != nil {
			matches, err := expr.Call(env, "like", textLiteral(row[0]), textLiteral(*pattern))
			if err != nil {
				return err
			}
			if matches.Value != types.BoolValue(true) {
				continue
			}
		}
		kept = append(kept, row)
	}
	result.columns, result.source = columns, textSource(kept)
	return nil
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
