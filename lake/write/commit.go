package write

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Commit makes all rows visible, or none. No Write may be running.
func (w *Writer) Commit(ctx context.Context) (result Result, err error) {
	defer fault.Recover(&err)
	if w.ended || w.failed.Load() {
		return result, errEnded
	}
	w.ended = true
	if w.streams != nil {
		if err := w.streams.close(ctx); err != nil {
			return result, err
		}
	}
	if err := w.planReplacement(); err != nil {
		return result, err
	}
	var last *attempt
	var final error // One that planning again would not cure.
	err = commit.Replan(ctx, w.schema.Options, func() (err error) {
		if last, err = w.nextAttempt(ctx, last); err != nil {
			final = err
			return nil
		}
		return last.run(ctx)
	})
	if err != nil || final != nil {
		return result, errors.Join(err, final)
	}
	w.freeRows()
	result = last.conclude(ctx)
	last.expireSnapshots(ctx, &result)
	return result, nil
}

// attempt is one plan, and its commit.
type attempt struct {
	*Writer
	now     state
	round   int
	change  commit.Change
	outcome commit.Result
	owes    bool // The change went without its compaction.
}

// nextAttempt fails if the rows no longer suit the table.
func (w *Writer) nextAttempt(ctx context.Context, last *attempt) (*attempt, error) {
	now, err := w.table.latest(ctx)
	if err != nil {
		return nil, err
	}
	a := &attempt{Writer: w, now: now}
	if last != nil {
		a.round = last.round + 1
	}
	if fits, err := w.fits(ctx, now.schema); err != nil {
		return nil, err
	} else if !fits {
		return nil, fmt.Errorf("table %s: %w: it was altered or created again; nothing was written", w.table.Name, commit.ErrConflict)
	}
	switch {
	case !w.amends:
	case last == nil:
		a.now.snapshot = w.base
	case w.replaced == nil && (!w.keyed() || !w.onlyCompactedSince(ctx, now.snapshot)):
		return nil, fmt.Errorf("table %s: %w: the rows that were read are no longer the latest", w.table.Name, commit.ErrConflict)
	}
	return a, nil
}

// fits reports whether files of the writer's schema can join a table that now has another.
func (w *Writer) fits(ctx context.Context, now *snapshot.Schema) (bool, error) {
	ours := w.schema
	if now.ID <= ours.ID {
		return now.ID == ours.ID && now.TimeMillis == ours.TimeMillis && reflect.DeepEqual(now.Fields, ours.Fields), nil
	}
	stored, err := snapshot.Main(w.table.Path).Schema(ctx, ours.ID)
	if err != nil {
		return false, err
	}
	changed := func(option string) bool { return now.Options[option] != ours.Options[option] }
	newlyRequired := func(f types.Field) bool {
		return f.Type.NotNull && !slices.ContainsFunc(ours.Fields, func(old types.Field) bool { return old.ID == f.ID && old.Type.NotNull })
	}
	return !w.amends && w.purged.IsFalse() && stored.TimeMillis == ours.TimeMillis && !slices.ContainsFunc(now.Fields, newlyRequired) &&
		!slices.ContainsFunc([]string{"bucket", "sequence.field", "changelog-producer", "num-levels", doris.PartitionsOption}, changed), nil
}

func (w *Writer) onlyCompactedSince(ctx context.Context, latest *snapshot.Snapshot) bool {
	for s, err := range snapshot.Main(w.table.Path).Back(ctx, latest) {
		if err != nil || w.base == nil {
			break
		} else if s.ID == w.base.ID {
			return s.UUID == w.base.UUID
		} else if s.Kind != snapshot.Compact {
			break
		}
	}
	return false
}

func (a *attempt) run(ctx context.Context) error {
	if a.job.User != "" {
		repeated, err := a.committer.Committed(ctx, a.now.snapshot, a.job.User, a.job.Identifier)
		if a.outcome.Repeated = repeated; repeated || err != nil {
			return err
		}
	}
	a.change = commit.Change{
		Schema: a.now.schema, Base: a.now.snapshot, Overwrite: a.replaced,
		User: a.job.User, Identifier: a.job.Identifier, KeepOnConflict: true,
	}
	var own commit.Files // What no other attempt can use.
	err := a.plan(ctx, &own)
	if errors.Is(err, fs.ErrNotExist) && a.superseded(ctx) {
		err = fmt.Errorf("%w: %w", commit.ErrConflict, err) // Files expired while they were being read.
	}
	if err == nil {
		a.handedOver = true
		if a.outcome, err = a.committer.Commit(ctx, a.change); !errors.Is(err, commit.ErrConflict) {
			return err
		}
		a.handedOver = false
	}
	a.committer.Discard(ctx, commit.Change{Schema: a.now.schema, Base: a.now.snapshot, Data: own, Compaction: a.change.Compaction})
	return err
}

func (a *attempt) superseded(ctx context.Context) bool {
	now, err := a.table.latest(ctx)
	return err == nil && now.snapshot != nil && a.now.snapshot != nil && now.snapshot.ID != a.now.snapshot.ID
}

func (a *attempt) plan(ctx context.Context, own *commit.Files) error {
	live, err := a.planRows(ctx, a.now, a.round)
	if err != nil {
		return err
	}
	if err := a.writeHashes(ctx, own); err != nil {
		return err
	}
	if err := a.planRemoval(ctx, a.now, own); err != nil {
		return err
	}
	a.change.Data.Include(*own)
	for _, g := range a.router.groups {
		a.change.Data.Include(g.files)
	}
	// Among rivals, a compaction would only make each attempt longer and so less likely to win.
	if a.owes = a.keyed() && (a.round > 0 || len(own.RemovedIndexes) > 0); a.owes || a.change.Data.Empty() {
		return nil
	}
	err = a.planCompaction(ctx, live)
	if err != nil && ctx.Err() == nil && !compact.HidesLevelZero(a.now.schema) && !a.compactsFully() {
		a.owes, err = true, nil
	}
	return err
}

// conclude makes up for a compaction that was not committed with the data. The write has taken effect whatever happens.
func (a *attempt) conclude(ctx context.Context) Result {
	result := Result{Rows: a.rows.Load(), Snapshot: a.outcome.Snapshot, Repeated: a.outcome.Repeated}
	added, hides := a.change.Data.Added, a.keyed() && compact.HidesLevelZero(a.now.schema)
	if a.writeOnly() {
		if hides && !result.Repeated && slices.ContainsFunc(added, func(e *snapshot.Entry) bool { return e.File.Level == 0 }) {
			result.Notices = []string{fmt.Sprintf("table %s is write-only, so the change is not visible until tarn compact has run", a.table.Name)}
		}
		return result
	}
	// The process that first committed a repeated change may have died before its compaction.
	if !a.keyed() && a.buckets < 0 || !result.Repeated && (len(added) == 0 || !a.owes && a.outcome.CompactionErr == nil) {
		return result
	}
	buckets := map[snapshot.BucketID]bool{}
	for _, g := range a.router.groups {
		buckets[g.bucketID()] = true
	}
	request := compact.Request{
		Resources: a.resources(), Buckets: func(b snapshot.BucketID) bool { return buckets[b] }, Options: a.table.Options, Commit: a.table.Commit,
	}
	if a.compactsFully() {
		request.Mode = compact.Full
	}
	summary, err := compact.Table(ctx, snapshot.Main(a.table.Path), request)
	switch {
	case err != nil && hides:
		result.Notices = []string{fmt.Sprintf("the change to %s is committed, but not visible until tarn compact has run: %v", a.table.Name, err)}
	case err != nil:
		result.Notices = []string{fmt.Sprintf("the change to %s is committed, but not compacted: %v", a.table.Name, err)}
	case len(summary.Snapshots) > 0 && !result.Repeated:
		result.Snapshot = summary.Snapshots[len(summary.Snapshots)-1]
	}
	return result
}
