package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Cause is why a table is left alone.
type Cause string

// The causes.
const (
	Unsupported  Cause = "unsupported"     // It has a feature that Tarn cannot preserve.
	UnsafeStore  Cause = "unsafe_store"    // A commit could be lost without a lock.
	NotWriteOnly Cause = "not_write_only"  // Another engine's writers compact it themselves.
	Rival        Cause = "other_compactor" // Another job has been compacting it.
)

// Refusal says why a table is left alone.
type Refusal struct {
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`

	until time.Time // When it may lapse though the table is unchanged, or zero.
}

func (r *Refusal) Error() string { return r.Reason }

// refusalOf returns the refusal that an error amounts to, or nil. Some features show only in a table's files.
func refusalOf(err error) *Refusal {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok && errors.Is(err, errors.ErrUnsupported) && !errors.As(err, new(syscall.Errno)) {
		return &Refusal{Cause: Unsupported, Reason: err.Error()}
	}
	return refusal
}

const (
	// batchTakeover is short because a batch job ends with its commit.
	batchTakeover = time.Minute
	// A stream that misses so many of its beats, and is quiet for minSilence, is taken to have stopped.
	missedBeats = 3
	minSilence  = 3 * time.Second
	// maxWait is how long one pass waits to see whether a stream has stopped.
	maxWait = 30 * time.Second
)

// checkTable refuses a table that Tarn cannot change safely, whoever else compacts it.
func (c *Config) checkTable(ctx context.Context, branch *snapshot.Branch, schema *snapshot.Schema, latest *snapshot.Snapshot) error {
	err := commit.CheckSchema(commit.Compacting, schema)
	if err == nil { // A writer checks the columns and their options, and touches nothing before its first row.
		_, err = datafile.NewWriter(datafile.Target{Schema: schema})
	}
	if err != nil {
		return &Refusal{Cause: Unsupported, Reason: err.Error()}
	}
	if _, shared := commit.LastOtherCommit(latest); latest == nil || c.DryRun && !shared && c.Commit.Lock == nil { // Trying a store out writes to it.
		return nil
	}
	err = commit.New(branch, c.Commit).CheckStore(ctx, latest)
	if unsafe, ok := errors.AsType[*commit.UnsafeStoreError](err); ok {
		refusal := &Refusal{Cause: UnsafeStore, Reason: unsafe.Error()}
		if c.Commit.Lock != nil { // The table may yet be registered in the lock's catalog.
			refusal.until = c.Clock.Now().Add(timedLook)
		}
		return refusal
	}
	return err
}

func (c *Config) writeOnly(schema *snapshot.Schema) bool {
	legacy := schema.Options.Bool("write.compaction-skip", false)
	return c.AssumeWriteOnly || snapshot.Options(c.Options).Bool("write-only", schema.Options.Bool("write-only", legacy))
}

// rivals remembers what a table's snapshots say of other compactors, so that each snapshot is read once.
type rivals struct {
	seen  *snapshot.Snapshot
	user  string
	until time.Time
}

// check refuses a table that another job compacts, or would as soon as it writes. Tarn's own writers are no rivals:
// they plan again after a conflict, whereas Flink restarts.
func (r *rivals) check(ctx context.Context, c *Config, branch *snapshot.Branch, schema *snapshot.Schema, latest *snapshot.Snapshot) error {
	if _, ever := commit.LastOtherCommit(latest); ever && !c.writeOnly(schema) {
		return &Refusal{Cause: NotWriteOnly, Reason: "another engine writes it without 'write-only' = 'true', and so compacts it too; " +
			"set that option and restart the job, or pass --assume-write-only if the job sets it in a hint"}
	}
	if err := r.catchUp(ctx, c, branch, latest); err != nil {
		return err
	}
	if c.Clock.Now().Before(r.until) {
		return &Refusal{Cause: Rival, until: r.until, Reason: fmt.Sprintf("the job %q compacts it, and a conflict would restart that job; "+
			"Tarn takes over once it has stopped for long enough (--takeover-after)", r.user)}
	}
	return nil
}

func (r *rivals) catchUp(ctx context.Context, c *Config, branch *snapshot.Branch, latest *snapshot.Snapshot) error {
	for s, err := range branch.Back(ctx, latest) {
		if err != nil {
			return err
		}
		if at, ever := commit.LastOtherCommit(s); !ever || c.Clock.Now().Sub(at) >= c.Takeover || same(s, r.seen) {
			break
		}
		if s.ByTarn() || s.Kind != snapshot.Compact {
			continue
		}
		period := c.Takeover
		if s.Identifier == snapshot.BatchIdentifier {
			period = min(period, batchTakeover)
		}
		if until := time.UnixMilli(s.TimeMillis).Add(period); until.After(r.until) {
			r.user, r.until = s.User, until
		}
		if period == c.Takeover {
			break
		}
	}
	r.seen = latest
	return nil
}

// same compares whole files, since ids are used again after a rollback or a re-creation.
func same(a, b *snapshot.Snapshot) bool {
	return a != nil && b != nil && slices.Equal(a.Stored, b.Stored)
}

// stream is another engine's streaming job that compacts a table.
type stream struct {
	newest  *snapshot.Snapshot
	stopped time.Time // By then it will have committed again, if it is running.
}

// compactingStream returns the stream whose silence would take the longest to tell, or the zero value if there is none.
func (c *Config) compactingStream(ctx context.Context, branch *snapshot.Branch, schema *snapshot.Schema, latest *snapshot.Snapshot) (last stream, err error) {
	commits, err := commit.New(branch, c.Commit).LiveStreams(ctx, latest)
	jobs := map[string][]*snapshot.Snapshot{}
	for _, s := range commits {
		jobs[s.User] = append(jobs[s.User], s)
	}
	for _, job := range jobs {
		if c.writeOnly(schema) && !slices.ContainsFunc(job, func(s *snapshot.Snapshot) bool { return s.Kind == snapshot.Compact }) {
			continue
		}
		newest, silence := job[0], minSilence
		if i := slices.IndexFunc(job, func(s *snapshot.Snapshot) bool { return s.Identifier != newest.Identifier }); i > 0 {
			silence = max(silence, missedBeats*time.Duration(newest.TimeMillis-job[i].TimeMillis)*time.Millisecond)
		}
		if stopped := time.UnixMilli(newest.TimeMillis).Add(silence); stopped.After(last.stopped) {
			last = stream{newest, stopped}
		}
	}
	return last, err
}

// awaitStreams refuses a table beside a running job that compacts it. One pass is over before a stopped job can be
// hurt by it, so it needs less proof than a watcher, and waits for that proof if it is near.
func (c *Config) awaitStreams(ctx context.Context, branch *snapshot.Branch, schema *snapshot.Schema, latest *snapshot.Snapshot, notify func(string)) error {
	job, err := c.compactingStream(ctx, branch, schema, latest)
	if err != nil || job.newest == nil {
		return err
	}
	wait := job.stopped.Sub(c.Clock.Now())
	if wait <= 0 {
		return nil
	}
	if wait <= maxWait {
		notify(fmt.Sprintf("waiting %v to see whether the job %q is still running", wait.Round(100*time.Millisecond), job.newest.User))
		select {
		case <-c.Clock.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if _, latest, err = branch.Latest(ctx); err != nil {
			return err
		}
		before := job.newest
		if job, err = c.compactingStream(ctx, branch, schema, latest); err != nil || job.newest == nil || same(job.newest, before) {
			return err
		}
	}
	return &Refusal{Cause: Rival, Reason: fmt.Sprintf("the streaming job %q compacts it and seems to be running, and a conflict would restart that job; "+
		"stop it, or pass --assume-write-only if it sets write-only in a hint, or --force to go ahead anyway", job.newest.User)}
}
