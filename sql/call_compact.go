package sql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
)

const compactionColumns = "table #buckets #files_rewritten #files_upgraded #files_added #bytes_rewritten #bytes_added #snapshot_id"

func (c *call) compactRequest(ctx context.Context, options string) compact.Request {
	c.refuse("Tarn does not pick partitions by their age; use partitions or where", "partition_idle_time")
	c.result.meter.budget = memory.NewBudget(schedule.TakePlace(ctx, c.variables.memoryLimit))
	request := compact.Request{
		Resources: compact.Resources{Threads: c.variables.Threads, Budget: c.result.meter.budget},
		Options:   c.options(options), Commit: c.commit, DryRun: c.flag("dry_run"),
	}
	if c.choice("compact_strategy", "full", "minor") == "full" {
		request.Mode = compact.Full
	}
	if request.DryRun {
		c.result.notify("dry run: nothing was written")
	}
	return request
}

func (c *call) compact(ctx context.Context) error {
	if !strings.EqualFold(c.text("order_strategy"), "none") {
		c.refuse("Tarn does not recluster a table", "order_strategy")
	}
	c.refuse("Tarn does not recluster a table", "order_by")
	c.refuse("use tarn compact --shard to divide the buckets", "buckets")
	return c.compactNamed(ctx, c.compactRequest(ctx, "options"))
}

func (c *call) rewriteFileIndex(ctx context.Context) error {
	request := c.compactRequest(ctx, "options")
	request.Mode = compact.Indexes
	return c.compactNamed(ctx, request)
}

func (c *call) compactNamed(ctx context.Context, request compact.Request) error {
	table, err := c.table(ctx)
	if err == nil {
		request.Partitions, err = c.pickPartitions(ctx, table)
	}
	if err != nil {
		return err
	}
	row, err := compactTable(ctx, table, request)
	if err != nil {
		return err
	}
	return c.answer(compactionColumns, row)
}

func compactTable(ctx context.Context, table target, request compact.Request) (cells, error) {
	done, err := compact.Table(ctx, table.Branch, request)
	last := types.Value{}
	for _, made := range done.Snapshots {
		last = integerCell(made.ID)
	}
	return cells{
		types.BytesValue(table.name.String()), integerCell(len(done.Plans)), integerCell(done.FilesRewritten), integerCell(done.FilesUpgraded),
		integerCell(done.FilesAdded), integerCell(done.BytesRewritten), integerCell(done.BytesAdded), last,
	}, err
}

// matcher reads an argument that is a regular expression for whole names. If it is not given, the answer is fallback.
func (c *call) matcher(argument string, fallback bool) func(names ...string) bool {
	pattern, err := regexp.Compile(c.text(argument))
	if c.require(err == nil, argument, "a regular expression"); err != nil || !c.has(argument) {
		return func(...string) bool { return fallback }
	}
	pattern.Longest()
	return func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return pattern.FindString(name) == name })
	}
}

// compactDatabase goes on after a table that fails, and reports the first such.
func (c *call) compactDatabase(ctx context.Context) error {
	c.choice("mode", "divided", "combined") // It only shapes Flink's job.
	request := c.compactRequest(ctx, "table_options")
	inDatabase, included, excluded := c.matcher("including_databases", true), c.matcher("including_tables", true), c.matcher("excluding_tables", false)
	databases, err := c.catalog.Databases(ctx)
	if err = cmp.Or(c.err, err); err != nil {
		return err
	}
	var rows []cells
	var failures []error
	for _, database := range slices.DeleteFunc(databases, func(name string) bool { return !inDatabase(name) }) {
		tables, err := c.catalog.Tables(ctx, database)
		if err != nil {
			return err
		}
		for _, table := range tables {
			name := catalog.Name{Database: database, Table: table}
			if !included(name.String(), table) || excluded(name.String(), table) {
				continue
			}
			var row cells
			found, err := c.locate(ctx, name)
			if err == nil {
				row, err = compactTable(ctx, found, request)
			}
			if rows = append(rows, row); err != nil {
				failures = append(failures, err)
			}
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d of %d tables could not be compacted, first %w", len(failures), len(rows), failures[0])
	}
	return c.answer(compactionColumns, rows...)
}
