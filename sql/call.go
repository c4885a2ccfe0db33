package sql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

// procedure is one of Paimon's.
type procedure struct {
	name string
	// parameters are in Flink's order, followed by Tarn's. Other spellings follow a |. One with ! is required.
	parameters string
	run        func(*call, context.Context) error
}

// procedures are described in docs/maintenance.md.
func procedures() []procedure {
	return []procedure{
		{"compact", "table! partitions order_strategy order_by options where partition_idle_time compact_strategy buckets dry_run", (*call).compact},
		{
			"compact_database", "including_databases mode including_tables excluding_tables table_options|options " +
				"partition_idle_time compact_strategy dry_run", (*call).compactDatabase,
		},
		{
			"compact_manifest", "table! options dry_run manifest_sort_enabled manifest_sort_partition_field manifest_sort_max_rewrite_size",
			(*call).compactManifest,
		},
		{"create_branch", "table! branch! tag ignoreIfExists|ignore_if_exists", (*call).createBranch},
		{"create_tag", "table! tag! snapshot_id|snapshot time_retained", (*call).createTag},
		{"delete_branch", "table! branch!", (*call).deleteBranch},
		{"delete_tag", "table! tag! dry_run", (*call).deleteTag},
		{
			"expire_partitions", "table! expiration_time timestamp_formatter timestamp_pattern expire_strategy max_expires options dry_run",
			(*call).expirePartitions,
		},
		{"expire_snapshots", "table! retain_max retain_min older_than max_deletes options dry_run", (*call).expireSnapshots},
		{"expire_tags", "table! older_than dry_run", (*call).expireTags},
		{"remove_orphan_files", "table! older_than dry_run parallelism mode", (*call).removeOrphans},
		{"reset_consumer", "table! consumer_id!|consumerId next_snapshot_id|nextSnapshotId", (*call).resetConsumer},
		{"rewrite_file_index", "table! partitions where dry_run", (*call).rewriteFileIndex},
		{"rollback", "table! version snapshot_id|snapshot tag dry_run", (*call).rollback},
		{"rollback_to", "table! tag snapshot_id|snapshot version dry_run", (*call).rollback},
	}
}

// call is a procedure at work. A method that reads an argument records the first fault in err.
type call struct {
	*Session
	result    *Result
	at        syntax.Position
	arguments map[string]argument
	err       error
}

func (s *Session) call(ctx context.Context, statement *syntax.CallProcedure, result *Result) error {
	var names []string
	for _, p := range procedures() {
		if names = append(names, p.name); !strings.EqualFold(p.name, statement.Name.Text) {
			continue
		}
		c := &call{Session: s, result: result, at: statement.Name.Position}
		if err := c.bind(p, statement.Arguments); err != nil {
			return err
		}
		return blame(c.at, p.run(c, ctx))
	}
	return statement.Name.Errorf("unknown procedure sys.%s%s", statement.Name.Text,
		cmp.Or(suggest.Hint(statement.Name.Text, names), "; there are "+strings.Join(names, ", ")))
}

// target is the branch of a table that a procedure works on.
type target struct {
	*snapshot.Branch
	name catalog.Name
}

// splitTableName reads DATABASE.TABLE or TABLE, of which each part may be in backticks.
func (c *call) splitTableName() catalog.Name {
	parts, quoted := []string{""}, false
	for _, r := range c.text("table") {
		switch {
		case r == '`':
			quoted = !quoted
		case r == '.' && !quoted:
			parts = append(parts, "")
		default:
			parts[len(parts)-1] += string(r)
		}
	}
	c.require(len(parts) <= 2 && !quoted && !slices.Contains(parts, ""), "table", "'DATABASE.TABLE' or 'TABLE'")
	name := catalog.Name{Table: parts[len(parts)-1]}
	if len(parts) > 1 {
		name.Database = parts[0]
	}
	return name
}

// table finds the table that the call names, unless an argument was at fault.
func (c *call) table(ctx context.Context) (target, error) {
	name := c.splitTableName()
	if c.err != nil {
		return target{}, c.err
	}
	return c.locate(ctx, name)
}

func (c *call) locate(ctx context.Context, name catalog.Name) (target, error) {
	table, branch, branched := strings.Cut(name.Table, "$branch_")
	name, err := c.fullName(syntax.TableName{Database: name.Database, Name: table})
	if err == nil {
		_, _, err = catalog.Definition(ctx, c.catalog, name)
	}
	if err != nil {
		return target{}, err
	}
	path, err := c.catalog.Locate(ctx, name.Database, name.Table)
	found := target{snapshot.Main(path), name}
	if err != nil || !branched {
		return found, err
	}
	branches, err := found.Names(ctx, snapshot.Branches)
	if err == nil && branch != found.Name() && !slices.Contains(branches, branch) {
		err = fmt.Errorf("%s has no branch %q%s", name, branch, suggest.Hint(branch, branches))
	}
	return target{found.Named(branch), name}, err
}

// zone returns the session's time zone if the user has set one. The machine's says nothing about the table's writers.
func (c *call) zone() *time.Location {
	if c.variables.zone == time.Local {
		return nil
	}
	return c.variables.zone
}

// cells is a row of a procedure's result.
type cells = []types.Value

func integerCell[N int | int64](n N) types.Value { return types.IntValue(int64(n)) }

// answer sets the result. The name of a column of numbers starts with #.
func (c *call) answer(columns string, rows ...cells) error {
	batch := &vector.Batch{Len: len(rows)}
	for i, name := range strings.Fields(columns) {
		field := types.Field{Name: name, Type: types.Of(types.Varchar)}
		if name[0] == '#' {
			field = types.Field{Name: name[1:], Type: types.Of(types.BigInt)}
		}
		values := make([]types.Value, len(rows))
		for j, row := range rows {
			values[j] = row[i]
		}
		c.result.columns, batch.Columns = append(c.result.columns, field), append(batch.Columns, vector.FromValues(field.Type, values...))
	}
	c.result.source = func(_ context.Context, push func(int, *vector.Batch) error) error {
		if batch.Len == 0 {
			return nil
		}
		return push(0, batch)
	}
	return nil
}

// answerNames sets a result of one column.
func (c *call) answerNames(column string, names ...string) error {
	return c.list(c.result, textColumns(column), oneColumn(names), nil)
}
