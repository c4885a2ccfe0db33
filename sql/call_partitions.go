package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// pickPartitions returns a test for the partitions that the arguments partitions and where pick, or nil for all.
func (c *call) pickPartitions(ctx context.Context, table target) (func([]byte) bool, error) {
	if !c.has("partitions") && !c.has("where") {
		return nil, nil
	}
	schema, latest, err := table.Latest(ctx)
	if err != nil {
		return nil, err
	} else if len(schema.PartitionKeys) == 0 {
		return nil, errors.New("partitions and where pick partitions, and the table has no PARTITIONED BY columns")
	}
	var tests []func([]types.Value) (bool, error)
	for _, argument := range []struct {
		name    string
		compile func(*snapshot.Schema) (func([]types.Value) (bool, error), error)
	}{{"partitions", c.listedPartitions}, {"where", c.filteredPartitions}} {
		if c.has(argument.name) {
			test, err := argument.compile(schema)
			if err != nil {
				return nil, c.arguments[argument.name].Errorf("in %s, which takes only the partition columns (%s): %s",
					argument.name, strings.Join(schema.PartitionKeys, ", "), err.Error())
			}
			tests = append(tests, test)
		}
	}
	live, err := table.LiveFiles(ctx, latest, snapshot.Filter{})
	picked, some := map[string]bool{}, false
	for _, file := range live.Files {
		if _, seen := picked[string(file.Partition)]; !seen && err == nil {
			picked[string(file.Partition)], err = passes(schema, file.Partition, tests)
			some = some || picked[string(file.Partition)]
		}
	}
	if !some {
		c.result.notify("no partition matches")
	}
	return func(partition []byte) bool { return picked[string(partition)] }, err
}

func passes(schema *snapshot.Schema, partition []byte, tests []func([]types.Value) (bool, error)) (ok bool, err error) {
	tuple := make([]types.Value, len(schema.PartitionKeys))
	for i, t := range schema.Types(schema.PartitionFields()) {
		if tuple[i], err = binaryrow.Field(partition, i, t); err != nil {
			return false, err
		}
	}
	for _, test := range tests {
		if ok, err = test(tuple); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

// listedPartitions reads 'day=1,region=eu;day=2'. Spark puts strings in quotes, and Flink does not.
func (c *call) listedPartitions(schema *snapshot.Schema) (func([]types.Value) (bool, error), error) {
	var wanted []map[string]types.Value
	for spec := range strings.SplitSeq(strings.Trim(c.text("partitions"), "; "), ";") {
		values := map[string]types.Value{}
		for pair := range strings.SplitSeq(spec, ",") {
			key, text, found := strings.Cut(pair, "=")
			field, err := findColumn(schema, syntax.Name{Text: strings.Trim(key, " `")})
			if !found || err != nil || !slices.Contains(schema.PartitionFields(), field) {
				return nil, fmt.Errorf("expected column=value, found %q", pair)
			}
			if text = strings.TrimSpace(text); len(text) > 1 && strings.ContainsAny(text[:1], `'"`) && strings.Count(text, text[:1]) == 2 {
				text = strings.Trim(text, text[:1])
			}
			column, value := schema.Fields[field], types.Value{}
			if text != cmp.Or(schema.Options["partition.default-name"], "__DEFAULT_PARTITION__") {
				if value, found = types.ParseValue(text, column.Type, c.variables.zone); !found {
					return nil, fmt.Errorf("%q is not a value of type %s", text, column.Type)
				}
			}
			values[column.Name] = value
		}
		wanted = append(wanted, values)
	}
	return func(tuple []types.Value) (bool, error) {
		return slices.ContainsFunc(wanted, func(values map[string]types.Value) bool {
			_, matches := c.partitionName(schema, tuple, values)
			return matches
		}), nil
	}, nil
}

// filteredPartitions binds the condition to a table of the partition columns alone.
func (c *call) filteredPartitions(schema *snapshot.Schema) (func([]types.Value) (bool, error), error) {
	condition, err := syntax.ParseExpr(c.text("where"))
	if err != nil {
		return nil, err
	}
	keys, binding := plan.Table{Name: "partitions"}, c.bindContext(c.variables)
	for _, field := range schema.PartitionFields() {
		keys.Fields = append(keys.Fields, schema.Fields[field])
	}
	var hasSubquery bool
	if syntax.Subqueries(condition, func(*syntax.Select) { hasSubquery = true }); hasSubquery {
		return nil, errors.New("a condition on partitions cannot have a subquery")
	}
	binding.Open = func([]syntax.TableName) ([]plan.Table, error) { return []plan.Table{keys}, nil }
	query, err := plan.BindChange(&syntax.Table{Name: syntax.TableName{Database: "sys", Name: keys.Name}}, condition, nil, false, binding)
	if err != nil {
		return nil, err
	}
	bound := query.Root.(*plan.Project).Input.(*plan.Filter)
	read := bound.Input.(*plan.Scan).Read
	layout := make([]expr.ColumnID, len(read))
	for i, column := range read {
		layout[i] = column.ID
	}
	filter, err := expr.CompileFilter(binding.Env, bound.Condition, layout)
	return func(tuple []types.Value) (bool, error) {
		row := &vector.Batch{Len: 1}
		for _, column := range read {
			row.Columns = append(row.Columns, vector.FromValues(column.Type, tuple[column.Field]))
		}
		rows, err := filter.Select(row)
		return len(rows) > 0, err
	}, err
}
