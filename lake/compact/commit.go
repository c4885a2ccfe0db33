package compact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// A commit takes buckets until it has so many, or so much to rewrite: that is what a conflict wastes.
const batchBuckets, batchBytes = 256, 1 << 30

// tableRun is one call of [Table].
type tableRun struct {
	branch    *snapshot.Branch
	committer *commit.Committer
	request   Request
	summary   Summary
	finished  map[snapshot.BucketID]bool

	mu                  sync.Mutex
	done, limit, target int64 // In rows: so far, by the end of this batch, and by the end of all.
}

// Table compacts a table, the most urgent buckets first and many in one commit, and plans again after a conflict.
// With an error, the summary still tells what was committed; the other new files are gone.
func Table(ctx context.Context, branch *snapshot.Branch, request Request) (Summary, error) {
	start := time.Now()
	r := &tableRun{branch: branch, committer: commit.New(branch, request.Commit), request: request, finished: map[snapshot.BucketID]bool{}}
	schema, latest, err := r.committer.Settled(ctx)
	if err != nil {
		return Summary{}, err
	}
	err = commit.Replan(ctx, schema.Options, func() error {
		if r.summary.Conflicts > 0 {
			// The table may have been created again, with other schemas under the same ids.
			r.branch = branch.Named(branch.Name())
			if schema, latest, err = r.committer.Settled(ctx); err != nil {
				return err
			}
		}
		err := r.explain(ctx, latest, r.attempt(ctx, schema, latest))
		if errors.Is(err, commit.ErrConflict) {
			r.summary.Conflicts++
		}
		return err
	})
	r.summary.Elapsed = time.Since(start)
	return r.summary, err
}

// explain takes a missing file for a conflict if the table has moved on, since the plan's snapshot may have expired.
func (r *tableRun) explain(ctx context.Context, base *snapshot.Snapshot, err error) error {
	const attempts = 3
	if errors.Is(err, fs.ErrNotExist) && !errors.Is(err, commit.ErrUnknownOutcome) && base != nil && r.summary.Conflicts < attempts {
		r.branch.Recheck(ctx)
		if _, latest, _ := r.branch.Latest(ctx); latest != nil && latest.ID != base.ID {
			return fmt.Errorf("%w: %w", commit.ErrConflict, err)
		}
	}
	return err
}

func (r *tableRun) attempt(ctx context.Context, schema *snapshot.Schema, latest *snapshot.Snapshot) error {
	if admit := r.request.Admit; admit != nil {
		if err := admit(ctx, r.branch, schema, latest); err != nil {
			return err
		}
	}
	s, err := InspectAt(ctx, r.branch, schema, latest, r.request)
	if err == nil {
		err = s.table.check()
	}
	if err != nil {
		return err
	}
	var plans []*Plan
	r.target = r.done
	for _, p := range s.Plans {
		if p.Urgency != Idle && r.finished[p.Bucket] {
			s.settles = false
		} else if p.Urgency != Idle {
			plans, r.target = append(plans, p), r.target+p.rows()
		}
	}
	if r.request.DryRun || len(plans) == 0 {
		r.summary.addPlans(plans)
		return nil
	}
	err = r.committer.Check(ctx, commit.Compacting, s.Schema, latest)
	for len(plans) > 0 && err == nil {
		count := r.batchOf(plans)
		err, plans = r.commitBatch(ctx, s, plans[:count], count == len(plans)), plans[count:]
	}
	return err
}

// batchOf returns how many plans the next commit takes. Rows that are invisible wait for no others.
func (r *tableRun) batchOf(plans []*Plan) (count int) {
	most, size := max(batchBuckets>>min(2*r.summary.Conflicts, 16), 1), int64(0)
	for ; count < min(len(plans), most) && size < batchBytes; count++ {
		if (plans[count].Urgency == Invisible) != (plans[0].Urgency == Invisible) {
			break
		}
		for _, e := range plans[count].Rewrite {
			size += e.File.Size
		}
	}
	return count
}

func (r *tableRun) commitBatch(ctx context.Context, s *Survey, plans []*Plan, last bool) (err error) {
	r.limit = r.done
	for _, p := range plans {
		r.limit += p.rows()
	}
	change := commit.Change{Schema: s.Schema, Base: s.Snapshot, FullCompaction: last && s.settles}
	if r.request.Mode != Indexes {
		change.Compaction, err = s.table.carryOut(ctx, plans, r.request.Resources, r.advance)
	} else if change.Compaction, err = s.table.newRun(r.request.Resources, r.advance).reindex(ctx, plans); err != nil {
		r.committer.Discard(ctx, change)
	}
	if err != nil {
		return err
	}
	result, err := r.committer.Commit(ctx, change)
	if err != nil {
		return err
	}
	for _, p := range plans {
		r.finished[p.Bucket] = true
	}
	if r.request.Mode == Indexes {
		plans = reindexed(plans, change.Compaction.Removed)
	}
	r.summary.addPlans(plans)
	r.summary.addResult(change.Compaction, result.Snapshot)
	r.advance(r.limit - r.done)
	return nil
}

// reindexed narrows plans to the files that did get new indexes.
func reindexed(plans []*Plan, changed []*snapshot.Entry) (narrowed []*Plan) {
	for _, files := range byBucket(changed) {
		p := plans[slices.IndexFunc(plans, func(p *Plan) bool { return p.Bucket == files[0].BucketID() })]
		p.Rewrite, narrowed = files, append(narrowed, p)
	}
	return narrowed
}

func (r *tableRun) advance(rows int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done = min(r.done+rows, r.limit); r.request.Progress != nil {
		r.request.Progress(r.done, r.target)
	}
}

func (p *Plan) rows() (rows int64) {
	for _, e := range slices.Concat(p.Rewrite, p.Upgrade) {
		rows += e.File.Rows
	}
	return rows
}

func (s *Summary) addPlans(plans []*Plan) {
	s.Plans = append(s.Plans, plans...)
	for _, p := range plans {
		s.FilesRewritten, s.FilesUpgraded = s.FilesRewritten+len(p.Rewrite), s.FilesUpgraded+len(p.Upgrade)
		for _, e := range p.Rewrite {
			s.BytesRewritten, s.RowsRewritten = s.BytesRewritten+e.File.Size, s.RowsRewritten+e.File.Rows
		}
	}
}

func (s *Summary) addResult(files commit.Files, made *snapshot.Snapshot) {
	if made != nil {
		s.Snapshots = append(s.Snapshots, made)
	}
	old := map[string]bool{}
	for _, e := range files.Removed {
		old[e.File.Name] = true
	}
	for _, e := range files.Added {
		if !old[e.File.Name] {
			s.FilesAdded, s.BytesAdded, s.RowsAdded = s.FilesAdded+1, s.BytesAdded+e.File.Size, s.RowsAdded+e.File.Rows
		}
	}
	for _, e := range files.Changelog {
		s.ChangelogRows += e.File.Rows
	}
}
