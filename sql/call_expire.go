package sql

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot/expire"
)

// keeperOptions are the options that a call of a keeper may override. Those on the last line mean nothing to Tarn.
const keeperOptions = `snapshot.num-retained.min snapshot.num-retained.max snapshot.time-retained snapshot.expire.limit
	snapshot.clean-empty-directories changelog.num-retained.min changelog.num-retained.max changelog.time-retained
	consumer.changelog-only partition.expiration-time partition.expiration-strategy partition.expiration-max-num
	partition.timestamp-formatter partition.timestamp-pattern manifest.target-file-size manifest.compression
	commit.max-retries commit.timeout commit.user-prefix ` + expire.WriterRetentionOption + `
	file-operation.thread-num partition.expiration-check-interval manifest.merge-min-count manifest.full-compaction-threshold-size write-only`

// overrides returns the argument options, and some pairs of an argument and the option that it sets.
func (c *call) overrides(pairs ...string) map[string]string {
	options, known := c.options("options"), strings.Fields(keeperOptions)
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(known, key) {
			c.faultf("options", "the option %q is not supported here%s", key, suggest.Hint(key, known))
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		if c.has(pair[0]) {
			options[pair[1]] = c.text(pair[0])
		}
	}
	return options
}

// keeper returns one for the table that the call names, unless an argument was at fault.
func (c *call) keeper(ctx context.Context, overrides map[string]string) (*expire.Keeper, error) {
	options := c.keeperOptions(overrides)
	table, err := c.table(ctx)
	return expire.New(table.Branch, options), err
}

func (c *call) keeperOptions(overrides map[string]string) expire.Options {
	return expire.Options{Commit: c.commit, Overrides: overrides, Zone: c.zone(), DryRun: c.flag("dry_run")}
}

// deleted answers with some rows or, in a dry run, with the files that would go.
func (c *call) deleted(done expire.Result, columns string, rows ...cells) error {
	c.result.notify(done.Notes...)
	if !c.flag("dry_run") {
		return c.answer(columns, rows...)
	}
	rows = nil
	for _, file := range done.Deleted {
		rows = append(rows, cells{types.BytesValue(file.Path.String()), integerCell(file.Size)})
	}
	c.result.notify(fmt.Sprintf("dry run: %d files of %d bytes would be deleted", len(rows), done.Bytes()))
	return c.answer("file #bytes", rows...)
}

func nameRows(names []string) (rows []cells) {
	for _, name := range names {
		rows = append(rows, cells{types.BytesValue(name)})
	}
	return rows
}

func (c *call) expireSnapshots(ctx context.Context) error {
	for _, name := range []string{"retain_max", "retain_min", "max_deletes"} {
		c.count(name)
	}
	overrides := c.overrides("retain_max", "snapshot.num-retained.max", "retain_min", "snapshot.num-retained.min", "max_deletes", "snapshot.expire.limit")
	if c.has("older_than") {
		overrides["snapshot.time-retained"] = strconv.FormatInt(max(0, time.Since(c.instant("older_than")).Milliseconds()), 10)
	}
	// Whoever says which snapshots are to go means it.
	if _, set := overrides[expire.WriterRetentionOption]; !set && (c.has("retain_max") || c.has("older_than")) {
		overrides[expire.WriterRetentionOption] = "0"
	}
	keeper, err := c.keeper(ctx, overrides)
	if err != nil {
		return err
	}
	done, err := keeper.ExpireSnapshots(ctx)
	if err != nil {
		return err
	}
	if !done.Next.IsZero() && !done.Next.After(time.Now()) && !c.has("max_deletes") {
		c.result.notify("more snapshots are due than one call expires; call again, or raise max_deletes")
	}
	return c.deleted(done, "#deleted_snapshots_count #deleted_files #deleted_bytes",
		cells{integerCell(len(done.Expired)), integerCell(len(done.Deleted)), integerCell(done.Bytes())})
}

func (c *call) expirePartitions(ctx context.Context) error {
	c.duration("expiration_time")
	c.count("max_expires")
	c.choice("expire_strategy", "values-time", "update-time")
	keeper, err := c.keeper(ctx, c.overrides("expiration_time", "partition.expiration-time", "expire_strategy", "partition.expiration-strategy",
		"timestamp_formatter", "partition.timestamp-formatter", "timestamp_pattern", "partition.timestamp-pattern",
		"max_expires", "partition.expiration-max-num"))
	if err != nil {
		return err
	}
	done, err := keeper.ExpirePartitions(ctx)
	if err != nil {
		return err
	}
	if c.result.notify(done.Notes...); c.flag("dry_run") {
		c.result.notify("dry run: no partition was dropped")
	}
	return c.answerNames("expired_partitions", done.Expired...)
}

func (c *call) removeOrphans(ctx context.Context) error {
	// How Flink would spread the work changes nothing in its outcome.
	c.count("parallelism")
	c.choice("mode", "distributed", "local")
	olderThan, options, name := c.instant("older_than"), c.keeperOptions(nil), c.splitTableName()
	tables, err := []string{name.Table}, c.err
	if err == nil && name.Table == "*" && name.Database != "" {
		tables, err = c.catalog.Tables(ctx, name.Database)
	}
	var all expire.Result
	for i := 0; i < len(tables) && err == nil; i++ {
		var table target
		if table, err = c.locate(ctx, catalog.Name{Database: name.Database, Table: tables[i]}); err == nil {
			var done expire.Result
			done, err = expire.New(table.Branch, options).RemoveOrphans(ctx, olderThan)
			all.Deleted = append(all.Deleted, done.Deleted...)
		}
	}
	if err != nil {
		return err
	}
	return c.deleted(all, "#deleted_files #deleted_bytes", cells{integerCell(len(all.Deleted)), integerCell(all.Bytes())})
}

func (c *call) compactManifest(ctx context.Context) error {
	if c.flag("manifest_sort_enabled") {
		c.refuse("Tarn does not sort manifests", "manifest_sort_enabled")
	}
	c.refuse("Tarn does not sort manifests", "manifest_sort_partition_field", "manifest_sort_max_rewrite_size")
	keeper, err := c.keeper(ctx, c.overrides())
	if err != nil {
		return err
	}
	done, err := keeper.CompactManifests(ctx)
	switch {
	case err != nil:
		return err
	case len(done.Created) == 0:
		return c.answerNames("result", "the manifests are compact already")
	case c.flag("dry_run"):
		return c.answerNames("result", "dry run: "+done.Notes[0])
	}
	return c.answerNames("result", "committed snapshot "+done.Created[0]+": "+done.Notes[0])
}
