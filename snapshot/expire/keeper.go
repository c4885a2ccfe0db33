// Package expire looks after a table's history: it expires snapshots, consumers, partitions and tags, removes orphan
// files, and makes tags, branches and rollbacks.
//
// Each duty first reads all that refers to the files in question, in every branch, and deletes nothing if it cannot.
// A snapshot or tag goes before its files, so whatever is listed can be read. A journal names those files meanwhile,
// so that a later pass can finish what a crash cut short.
package expire

import (
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Options say how a table is looked after.
type Options struct {
	Commit commit.Options
	// Overrides replace the table's options, and are not stored.
	Overrides map[string]string
	// Zone is the local time of the table's Java jobs. If it is nil, only what is due in every zone is done.
	Zone *time.Location
	// Now is the clock; time.Now if nil.
	Now func() time.Time
	// DryRun reports what would be done, and changes nothing.
	DryRun bool
	// OrphanInterval is how often [Keeper.Run] looks for orphans, which lists the whole table. 0 means never.
	OrphanInterval time.Duration
}

// Keeper looks after one branch of a table. It may be kept for as long as the table is watched: it reads the table
// afresh in each call, and remembers only when its periodic duties last ran. Calls must not overlap.
type Keeper struct {
	branch  *snapshot.Branch
	options Options

	lastRun, orphansDue time.Time
	partitions          partitionCheck
	silentUntil         map[string]int64 // A stopped writer has no snapshot after its last one, up to this id.
}

// New returns a keeper. It reads nothing.
func New(branch *snapshot.Branch, options Options) *Keeper {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Keeper{branch: branch, options: options, silentUntil: map[string]int64{}}
}

// Duty is one of the jobs of [Keeper.Run].
type Duty string

// The duties, in the order in which they run.
const (
	Tags       Duty = "tags"
	Partitions Duty = "partitions"
	Consumers  Duty = "consumers"
	Snapshots  Duty = "snapshots"
	Manifests  Duty = "manifests"
	Orphans    Duty = "orphans"
)

// Status says how a duty ended.
type Status string

// The statuses.
const (
	Done    Status = "done"    // Also if there was nothing to do.
	Skipped Status = "skipped" // The table asks for something that Tarn cannot do safely.
	Failed  Status = "failed"
)

// File is a file that is deleted.
type File struct {
	Path storage.Path
	Size int64 // 0 if it is not on record.
}

// Result is what was done or, in a dry run, would be. It also comes with an error, for what was done before that.
type Result struct {
	// Expired and Created name snapshots, tags, consumers or partitions.
	Expired, Created []string
	Deleted          []File
	// Notes say what was kept back, and why.
	Notes []string
	// Next is when there may be more to do even if nobody commits. It is zero if there will not be.
	Next time.Time
}

// Empty reports whether nothing was done.
func (r *Result) Empty() bool { return len(r.Expired)+len(r.Created)+len(r.Deleted) == 0 }

// Bytes adds up the sizes of the deleted files.
func (r *Result) Bytes() (sum int64) {
	for _, file := range r.Deleted {
		sum += file.Size
	}
	return sum
}

// Outcome is how one duty went.
type Outcome struct {
	Result
	Duty   Duty
	Status Status
	Err    error // Why it was skipped or failed.
}

// Report has the outcome of each duty, in order.
type Report []Outcome

// Next returns when [Keeper.Run] should be called again if the table gets no new snapshot or schema, or zero for
// never. After a failure, that is a minute later.
func (r Report) Next() (next time.Time) {
	for i := range r {
		next = sooner(next, r[i].Next)
	}
	return next
}

// sooner returns the earlier of two times, of which zero means never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
