package write

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// planCompaction adds to the change the compaction that it owes.
//
// The files of a bucket that was empty are one sorted run already. They only move to the top level, where the
// compactor would join them if they were written in parallel and so are small.
func (a *attempt) planCompaction(ctx context.Context, live bucketFiles) error {
	var moves commit.Files
	rest, policy := a.change, lsm.PolicyOf(a.now.schema.Options, false)
	for _, g := range a.router.groups {
		if len(live[g.bucketID()]) == 0 && a.mayMove(g.files.Added, policy) {
			for _, e := range g.files.Added {
				moved := *e
				moved.File.Level = policy.TopLevel
				moves.Removed, moves.Added = append(moves.Removed, e), append(moves.Added, &moved)
			}
		}
	}
	rest.Data.Added = slices.DeleteFunc(slices.Clone(rest.Data.Added), func(e *snapshot.Entry) bool { return slices.Contains(moves.Removed, e) })
	if err := compact.AfterWrite(ctx, snapshot.Main(a.table.Path), &rest, a.resources()); err != nil {
		return err
	}
	a.change.Compaction, a.change.FullCompaction = rest.Compaction, rest.FullCompaction || len(rest.Data.Added) == 0 && a.compactsFully()
	a.change.Compaction.Include(moves)
	return nil
}

func (a *attempt) mayMove(files []*snapshot.Entry, policy lsm.Policy) bool {
	options := a.now.schema.Options
	needsWork := func(e *snapshot.Entry) bool {
		return e.File.Level > 0 || e.File.Retractions == nil || *e.File.Retractions > 0
	}
	if !a.keyed() || len(files) < 2 || a.writeOnly() || slices.ContainsFunc(files, needsWork) ||
		a.producer() != "" && a.producer() != "input" || options["record-level.expire-time"] != "" {
		return false
	}
	period := options.Int("full-compaction.delta-commits", 0)
	return period == 1 || period < 1 && (compact.HidesLevelZero(a.now.schema) || len(files) >= policy.Trigger)
}

func (a *attempt) writeOnly() bool { return compact.IsWriteOnly(a.now.schema) }

// compactsFully reports whether each commit leaves its buckets fully compacted.
func (a *attempt) compactsFully() bool {
	period := a.now.schema.Options.Int("full-compaction.delta-commits", 0)
	return a.keyed() && (period > 0 || a.producer() == "full-compaction")
}

func (a *attempt) resources() compact.Resources {
	return compact.Resources{Threads: a.table.Threads, Budget: a.table.Budget}
}
