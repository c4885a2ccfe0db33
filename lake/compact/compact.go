// Package compact rewrites a table's files into fewer and better ones, as Paimon's compactor would.
//
// [AfterWrite] adds the compaction that a writer owes to its change. [Table] plans, rewrites and commits on its own.
// Both plan each bucket from its metadata, as tasks that each yield one sequence of files. A task is cut into pieces,
// which threads encode at the same time and append in order.
package compact

import (
	"context"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Resources bound a compaction.
type Resources struct {
	Threads int            // All cores if 0.
	Budget  *memory.Budget // No limit if nil.
}

// Mode says how much to compact.
type Mode uint8

// The modes.
const (
	// Minor does what the table's compaction options ask for.
	Minor Mode = iota
	// Full leaves each bucket of a primary-key table as one run at the top level, and joins all small files of an append table.
	Full
	// Indexes rebuilds file indexes, and rewrites no data.
	Indexes
)

// Shard is one of Count parts of a table's buckets, counted from 0. The zero value is all of them.
type Shard struct{ Index, Count int }

// Request says what to compact in a table.
type Request struct {
	Resources
	Mode Mode
	// Partitions, if not nil, picks partitions by their serialised BinaryRow. It is called from several goroutines.
	Partitions func(partition []byte) bool
	// Buckets, if not nil, picks buckets likewise.
	Buckets func(snapshot.BucketID) bool
	Shard   Shard
	// Options override the table's, and are not stored.
	Options map[string]string
	Commit  commit.Options
	// Admit, if not nil, sees the table before each plan, such as after a conflict. An error ends the compaction.
	Admit func(context.Context, *snapshot.Branch, *snapshot.Schema, *snapshot.Snapshot) error
	// DryRun only plans.
	DryRun bool
	// Progress, if not nil, is told the input rows that are done, and those of the plan. Calls do not overlap.
	Progress func(done, total int64)
}

// Urgency ranks buckets. The higher comes first.
type Urgency uint8

// The urgencies.
const (
	Idle      Urgency = iota // There is nothing to do.
	Due                      // Reads would be faster.
	Overdue                  // There are more runs than num-sorted-run.stop-trigger.
	Invisible                // Level 0 of a lookup table holds rows that readers, or the changelog, lack.
)

// Plan is the state of a bucket, and what a compaction would do to it.
type Plan struct {
	Bucket  snapshot.BucketID
	Files   []*snapshot.Entry // All of the bucket's.
	Runs    int               // The sorted runs of a primary-key table.
	Urgency Urgency
	Reason  string // Why it is compacted, for people.
	// Rewrite are the files that would be rewritten, and Upgrade those that would only move to Level.
	Rewrite, Upgrade []*snapshot.Entry
	Level            int

	tasks   []*task
	settled bool // Afterwards, all files are at the top level.
}

// Survey is the plans for a table's buckets.
type Survey struct {
	Schema    *snapshot.Schema   // With the request's options.
	Snapshot  *snapshot.Snapshot // Nil if the table has none.
	Plans     []*Plan            // The most urgent first; idle buckets too.
	SmallSize int64              // Files below this size are worth joining.

	table   *table
	settles bool // Carrying out the plans leaves the whole table fully compacted.
}

// Summary is what a compaction did or, in a dry run, would do as far as that is known.
type Summary struct {
	Plans                                     []*Plan // Those that were carried out.
	Snapshots                                 []*snapshot.Snapshot
	FilesRewritten, FilesUpgraded, FilesAdded int
	BytesRewritten, BytesAdded                int64
	RowsRewritten, RowsAdded, ChangelogRows   int64
	Conflicts                                 int
	Elapsed                                   time.Duration
}

// HidesLevelZero reports whether readers of a table skip its level-0 files, so that rows show only once compacted.
func HidesLevelZero(schema *snapshot.Schema) bool {
	e, _ := engine.Of(schema) // The name is known even so.
	return len(schema.PrimaryKeys) > 0 && (e.Name == engine.FirstRow || schema.Options.Bool(vectorsOption, false))
}
