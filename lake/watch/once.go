package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			result.Refusal = refusal
		} else if errors.Is(err, catalog.ErrMissing) && !result.named {
			continue
		} else {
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
	if keeper := c.keeper(snapshot.Main(path)); keeper != nil && err == nil {
		result.Duties = keeper.Run(ctx)
	}
	return err
}
