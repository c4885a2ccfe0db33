package commit

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// otherEngineProperty holds the time of the last commit by another engine. Each of Tarn's snapshots takes it from the
// one before, so it outlasts their expiry.
const otherEngineProperty = "tarn.other-engine.commit-millis"

// Nothing says that a job has stopped, so it counts as live for a while after each commit.
const (
	minLiveTime   = time.Minute
	firstLiveTime = 5 * time.Minute // After a stream's only commit, whose rhythm is unknown.
	maxLiveTime   = 15 * time.Minute
	liveIntervals = 3
)

// LastOtherCommit returns when another engine last committed, as of a snapshot that may be nil.
func LastOtherCommit(s *snapshot.Snapshot) (at time.Time, ever bool) {
	switch {
	case s == nil:
		return time.Time{}, false
	case !s.ByTarn():
		return time.UnixMilli(s.TimeMillis), true
	}
	text, ever := s.Properties[otherEngineProperty]
	millis, _ := strconv.ParseInt(text, 10, 64)
	return time.UnixMilli(millis), ever
}

func otherCommitWithin(s *snapshot.Snapshot, period time.Duration) bool {
	at, ever := LastOtherCommit(s)
	return ever && time.Since(at) < period
}

// UnsafeStoreError is the refusal of [Committer.CheckStore].
type UnsafeStoreError struct{ reason string }

func (e *UnsafeStoreError) Error() string { return e.reason }

// Unsafe returns an [UnsafeStoreError], for a [Registry].
func Unsafe(reason string) error { return &UnsafeStoreError{reason} }

func (c *Committer) unprotected(reason string) error {
	return c.describe(Unsafe(reason + "; pass --sole-writer if nothing else is writing the table, or --lock to share the lock of Paimon's JDBC catalog"))
}

// CheckStore refuses an object store on which a commit could be lost, given the table's latest snapshot, if any,
// and a table that the lock does not protect.
func (c *Committer) CheckStore(ctx context.Context, latest *snapshot.Snapshot) error {
	if c.branch.Authority() != nil && c.options.Lock != nil {
		return c.describe(Unsafe("Java takes no lock under a REST catalog, so --lock protects nothing; leave it out"))
	} else if c.arbiter() != nil {
		return nil
	}
	if registry, ok := c.options.Lock.(Registry); ok {
		return registry.Admit(ctx, c.branch.Table())
	}
	if !c.branch.Table().Remote() || c.options.SoleWriter || c.options.Lock != nil {
		return nil
	}
	if _, ever := LastOtherCommit(latest); ever {
		return c.unprotected("another engine has written the table, and on an object store its commits can replace Tarn's")
	}
	rejects, err := c.branch.Table().RejectsSecondCreate(ctx)
	if err == nil && !rejects {
		err = c.unprotected("the store ignores conditional writes (If-None-Match, or x-oss-forbid-overwrite), so two commits could replace each other")
	}
	return err
}

// streams remembers the recent commits of other engines' live streaming jobs, which take a walk through the
// snapshots to find. A job that starts later is caught by its latest commit, or by the conflict that it causes.
type streams struct {
	commits []*snapshot.Snapshot
	found   bool
	cleared bool // They do not write our buckets.
}

// LiveStreams returns the recent commits of other engines' streaming jobs that may still be running, each job's newest first.
func (c *Committer) LiveStreams(ctx context.Context, latest *snapshot.Snapshot) ([]*snapshot.Snapshot, error) {
	return c.liveStreams(ctx, &streams{}, latest)
}

func (c *Committer) liveStreams(ctx context.Context, memo *streams, latest *snapshot.Snapshot) ([]*snapshot.Snapshot, error) {
	if memo.found {
		return memo.commits, nil
	}
	jobs := map[string][]*snapshot.Snapshot{}
	for s, err := range c.branch.Back(ctx, latest) {
		if err != nil {
			return nil, err
		}
		if !otherCommitWithin(s, maxLiveTime) {
			break
		}
		if !s.ByTarn() {
			jobs[s.User] = append(jobs[s.User], s)
		}
	}
	for _, commits := range jobs {
		memo.commits = append(memo.commits, whileLive(commits)...)
	}
	memo.found = true
	return memo.commits, nil
}

// CheckUnused refuses a table that another engine's streaming job is writing, unless Tarn is its sole writer.
func (c *Committer) CheckUnused(ctx context.Context, latest *snapshot.Snapshot) error {
	commits, err := c.liveStreams(ctx, new(streams), latest)
	if err != nil || len(commits) == 0 || c.options.SoleWriter {
		return err
	}
	return c.describe(fmt.Errorf("the streaming job %q is writing the table; stop it and pass --sole-writer", commits[0].User))
}

// whileLive returns the recent ones among a job's commits, newest first, or none if the job has ended or gone quiet.
func whileLive(commits []*snapshot.Snapshot) []*snapshot.Snapshot {
	newest, period := commits[0], firstLiveTime
	before := func(s *snapshot.Snapshot) time.Duration {
		return time.Duration(newest.TimeMillis-s.TimeMillis) * time.Millisecond
	}
	if i := slices.IndexFunc(commits, func(s *snapshot.Snapshot) bool { return s.Identifier != newest.Identifier }); i > 0 {
		period = max(minLiveTime, liveIntervals*before(commits[i]))
	}
	if newest.Identifier == snapshot.BatchIdentifier || !otherCommitWithin(newest, period) {
		return nil
	}
	return slices.DeleteFunc(commits, func(s *snapshot.Snapshot) bool { return before(s) > period })
}

// exposed reports whether a live writer could replace a file that we create after a snapshot.
func (c *Committer) exposed(ctx context.Context, memo *streams, latest *snapshot.Snapshot) (bool, error) {
	if c.branch.Table().Remote() || c.options.SoleWriter || c.options.Lock != nil || c.arbiter() != nil {
		return false, nil
	}
	if otherCommitWithin(latest, minLiveTime) {
		return true, nil
	}
	commits, err := c.liveStreams(ctx, memo, latest)
	return len(commits) > 0, err
}

// checkStreams refuses new rows for a bucket whose sequence numbers a running job counts in its memory.
func (c *Committer) checkStreams(ctx context.Context, s *step, latest *snapshot.Snapshot) error {
	if s.streams.cleared || c.options.SoleWriter || s.kind == snapshot.Compact || len(s.schema.PrimaryKeys) == 0 || len(s.files.Added) == 0 {
		return nil
	}
	commits, err := c.liveStreams(ctx, &s.streams, latest)
	if err != nil {
		return err
	}
	buckets, partitions, dynamic := bucketsOf(s.files.Added), PartitionsOf(s.files.Added), hasDynamicBuckets(s.schema)
	shared := snapshot.Filter{Entry: func(partition []byte, bucket, _, _ int) bool {
		return buckets[snapshot.BucketID{Partition: string(partition), Bucket: bucket}] || dynamic && partitions(partition)
	}}
	for _, other := range commits {
		if other.Kind == snapshot.Compact {
			continue
		}
		entries, err := c.branch.ListEntries(ctx, other.Delta, shared)
		if err = unlessMissing(err); err != nil {
			return err
		}
		if len(entries) > 0 {
			return c.describe(fmt.Errorf("the streaming job %q wrote the same buckets %v ago, and its sequence numbers would not "+
				"follow Tarn's; send the rows through that job, or stop it and pass --sole-writer",
				other.User, time.Since(time.UnixMilli(other.TimeMillis)).Round(time.Second)))
		}
	}
	s.streams.cleared = true
	return nil
}
