package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/expire"
)

// Result is what one pass did to a table or, in a dry run, would do.
type Result struct {
	Table      catalog.Name
	Schema     *snapshot.Schema // Nil if it could not be read.
	Compaction compact.Summary
	Duties     expire.Report
	// Refusal says why the table was left alone, and Err why its compaction failed.
	Refusal *Refusal
	Err     error

	named bool
}

// Failed reports whether the pass did not do what was asked. A table that is left alone counts only if it was named.
func (r *Result) Failed() bool {
	return r.Err != nil || r.Refusal != nil && r.named ||
		slices.ContainsFunc(r.Duties, func(o expire.Outcome) bool { return o.Status == expire.Failed })
}

// Observer follows a pass. Its calls do not overlap.
type Observer interface {
	// Notice says why a table is held up.
	Notice(table catalog.Name, text string)
	// Progress counts a table's input rows.
	Progress(table catalog.Name, done, total int64)
	Done(*Result)
}

// Once compacts each table in turn, and does its duties. A table that fails does not stop the others: that is in its
// result. The error is for a warehouse that cannot be listed, a pattern that picks nothing, or the end of ctx.
func Once(ctx context.Context, config Config, observer Observer) error {
	c := config.withDefaults()
	if err := c.Check(); err != nil {
		return err
	}
	names, listErr := c.find(ctx, c.Catalog)
	if listErr == nil && len(names) == 0 && len(c.Include) > 0 {
		return fmt.Errorf("no table of %s matches the patterns %q", c.Catalog, c.Include)
	}
	for _, name := range names {
		result := &Result{Table: name, named: slices.Contains(c.Tables, name)}
		err := c.pass(ctx, result, observer)
		if errors.Is(err, catalog.ErrMissing) && !result.named {
			continue
		}
		if result.Refusal = refusalOf(err); result.Refusal == nil {
			result.Err = err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		observer.Done(result)
	}
	return listErr
}

func (c *Config) pass(ctx context.Context, result *Result, observer Observer) (err error) {
	defer fault.Recover(&err)
	name := result.Table
	schema, latest, err := catalog.Definition(ctx, c.Catalog, name)
	if err != nil {
		return err
	}
	path, err := c.Catalog.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return err
	}
	result.Schema = schema
	if err := c.checkTable(ctx, snapshot.Main(path), schema, latest); err != nil {
		return err
	}
	request := c.request()
	request.DryRun, request.Progress = c.DryRun, func(done, total int64) { observer.Progress(name, done, total) }
	if c.Full {
		request.Mode = compact.Full
	}
	if !c.Force {
		request.Admit = func(ctx context.Context, branch *snapshot.Branch, schema *snapshot.Schema, latest *snapshot.Snapshot) error {
			return c.awaitStreams(ctx, branch, schema, latest, func(text string) { observer.Notice(name, text) })
		}
	}
	result.Compaction, err = compact.Table(ctx, snapshot.Main(path), request)
	keeper := c.keeper(path, c.expiryOptions(schema, len(result.Compaction.Plans) > 0))
	if keeper != nil && ctx.Err() == nil && refusalOf(err) == nil {
		result.Duties = keeper.Run(ctx)
	}
	return err
}

// expiryOptions returns the overrides for the duties of one pass.
func (c *Config) expiryOptions(schema *snapshot.Schema, compacts bool) map[string]string {
	const limit, least, most = "snapshot.expire.limit", "snapshot.num-retained.min", "snapshot.num-retained.max"
	// The default limit suits a job that expires after every commit. A pass has to catch up with all since the last.
	options := snapshot.Options{limit: strconv.Itoa(math.MaxInt32)}
	maps.Copy(options, schema.Options)
	maps.Copy(options, c.Options)
	overrides := map[string]string{limit: options[limit]}
	maps.Copy(overrides, c.Options)
	// A dry run leaves room for the snapshot that it did not commit.
	if kept := options.Int(least, 10); c.DryRun && compacts && kept > 1 &&
		options["changelog.num-retained.min"] == "" && options["changelog.num-retained.max"] == "" {
		overrides[least], overrides[most] = strconv.Itoa(kept-1), strconv.Itoa(options.Int(most, math.MaxInt32)-1)
	}
	return overrides
}
