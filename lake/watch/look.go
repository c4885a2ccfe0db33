package watch

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
)

// timedOptions make a compaction due as time passes, so tables that have one are looked at every timedLook.
var timedOptions = []string{"full-compaction.delta-commits", "compaction.optimization-interval"}

const timedLook = time.Minute

// view is what a watcher keeps of a table: little, whatever the number of its files.
type view struct {
	schemaID int64
	latest   *snapshot.Snapshot // Nil if there is none.
	lapses   time.Time          // When to look again even if nothing changes, or zero.
	refusal  *Refusal

	urgency   compact.Urgency // Of the most urgent bucket.
	runs, due int             // The most sorted runs of a bucket, and the buckets that are due.
	oldest    origin          // Of the files that no compaction has seen.
}

// changed reports whether a table differs from the view. It asks whether there is a next snapshot and, in two turns
// out of three, one more question. The third leaves room to list the warehouse.
func (v *view) changed(ctx context.Context, path storage.Path, turn int) (bool, error) {
	branch, next := snapshot.Main(path), int64(1)
	if v.latest != nil {
		next = v.latest.ID + 1
	}
	if found, err := exists(branch.Snapshot(ctx, next)); found || err != nil {
		return found, err
	}
	switch {
	case turn%3 == 0:
		return exists(branch.Schema(ctx, v.schemaID+1))
	case turn%3 == 1 && v.latest == nil:
		ids, err := branch.IDs(ctx, snapshot.Snapshots)
		return len(ids) > 0, err
	case turn%3 == 1: // It may have been dropped, made again or rolled back, or others may have expired the next one.
		again, err := branch.Snapshot(ctx, v.latest.ID)
		_, err = exists(again, err)
		return !same(again, v.latest), err
	}
	return false, nil
}

func exists[T any](_ T, err error) (bool, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// admit refuses a table that a watcher must leave alone.
func (t *table) admit(ctx context.Context, branch *snapshot.Branch, schema *snapshot.Schema, latest *snapshot.Snapshot) error {
	if err := t.config.checkTable(ctx, branch, schema, latest); err != nil {
		return err
	}
	return t.rivals.check(ctx, t.config, branch, schema, latest)
}

// look reads a table afresh. old may be nil.
func (t *table) look(ctx context.Context, old *view) (*view, error) {
	branch := snapshot.Main(t.path)
	schema, latest, err := branch.Latest(ctx)
	if err != nil {
		return nil, err
	}
	v := &view{schemaID: schema.ID, latest: latest}
	var survey *compact.Survey
	if err = t.admit(ctx, branch, schema, latest); err == nil {
		survey, err = compact.InspectAt(ctx, branch, schema, latest, t.config.request())
	}
	if v.refusal = refusalOf(err); v.refusal != nil {
		v.lapses = v.refusal.until
		return v, nil
	} else if err != nil {
		return nil, err
	}
	for _, plan := range survey.Plans {
		if v.urgency, v.runs = max(v.urgency, plan.Urgency), max(v.runs, plan.Runs); plan.Urgency != compact.Idle {
			v.due++
		}
	}
	if waitsForTime(survey) {
		v.lapses = t.config.Clock.Now().Add(timedLook)
	}
	if old != nil {
		v.oldest = old.oldest
	}
	v.oldest, err = v.oldest.next(ctx, branch, latest, uncompacted(survey))
	return v, err
}

func waitsForTime(survey *compact.Survey) bool {
	return slices.ContainsFunc(timedOptions, func(key string) bool { return survey.Schema.Options[key] != "" }) &&
		slices.ContainsFunc(survey.Plans, func(p *compact.Plan) bool {
			return p.Runs > 1 || slices.ContainsFunc(p.Files, func(e *snapshot.Entry) bool { return e.File.Source != snapshot.CompactSource && e.File.Level == 0 })
		})
}
