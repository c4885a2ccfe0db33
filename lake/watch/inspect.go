package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/snapshot"
)

// Mode is how a table's changes reach its readers.
type Mode string

// The modes.
const (
	Append       Mode = "append"
	CopyOnWrite  Mode = "copy-on-write"
	MergeOnWrite Mode = "merge-on-write"
	MergeOnRead  Mode = "merge-on-read"
)

// Inspection is the state of a table's files, as plain data.
type Inspection struct {
	Database    string `json:"database"`
	Table       string `json:"table"`
	Mode        Mode   `json:"mode"`
	MergeEngine string `json:"merge_engine,omitempty"`
	WriteOnly   bool   `json:"write_only"`
	// Latest is nil if nothing was ever committed.
	Latest *Commit `json:"latest_commit"`

	Tally
	// DeletedShare is the part of the records that are deleted or are deletions. Records that newer ones replace
	// cannot be counted without merging.
	DeletedShare  float64 `json:"deleted_share"`
	SmallFileSize int64   `json:"small_file_size"`
	// InvisibleRecords are at level 0 of a table whose readers skip that level.
	InvisibleRecords int64 `json:"invisible_records"`
	// OldestUncompacted is the oldest commit with files that no compaction has seen, or nil.
	OldestUncompacted *Commit `json:"oldest_uncompacted_commit"`

	// These are of a primary-key table.
	TopLevel      int        `json:"top_level,omitempty"`
	Trigger       int        `json:"compaction_trigger,omitempty"`
	Levels        []Level    `json:"levels,omitempty"`
	ReadOptimized *Staleness `json:"read_optimized,omitempty"`

	// Buckets are in the order of their partitions and numbers.
	Buckets []Bucket `json:"buckets"`
	// LeftAlone says why a watcher would not compact the table, or is nil.
	LeftAlone *Refusal `json:"left_alone"`
	Advice    []Advice `json:"advice"`
}

// Commit is a snapshot, and its age.
type Commit struct {
	Snapshot   int64     `json:"snapshot"`
	Time       time.Time `json:"time"`
	AgeSeconds float64   `json:"age_seconds"`
	// OrEarlier says that the snapshots before it have expired, and the commit may have been among them.
	OrEarlier bool `json:"or_earlier,omitempty"`
}

// Tally adds up some data files.
type Tally struct {
	Files      int64 `json:"files"`
	Bytes      int64 `json:"bytes"`
	SmallFiles int64 `json:"small_files"`
	SmallBytes int64 `json:"small_bytes"`
	Records    int64 `json:"records"`
	// Deleted counts records that a deletion vector hides and those that delete a key, as far as manifests tell.
	Deleted int64 `json:"deleted_records"`
}

// Level is the files at one level. Each file at level 0 is a sorted run, and so is each other level of a bucket.
type Level struct {
	Level int `json:"level"`
	Runs  int `json:"sorted_runs"`
	Tally
}

// Bucket is one bucket of one partition.
type Bucket struct {
	Partition string `json:"partition"`
	Bucket    int    `json:"bucket"`
	Runs      int    `json:"sorted_runs"`
	Tally
	// Levels has those with files, from 0 up.
	Levels []Level `json:"levels,omitempty"`
	// Urgency is idle, due, overdue or invisible.
	Urgency string `json:"urgency"`
	Reason  string `json:"reason,omitempty"`
	// Rank is 0 for the bucket that most needs compacting.
	Rank int `json:"rank"`
}

// Staleness says what a read of $ro, which is the top level, lacks.
type Staleness struct {
	Buckets int   `json:"stale_buckets"`
	Records int64 `json:"missing_records"`
	// Since is the oldest commit that it lacks, or nil if it is current.
	Since *Commit `json:"oldest_missing_commit"`
}

var urgencyNames = [...]string{compact.Idle: "idle", compact.Due: "due", compact.Overdue: "overdue", compact.Invisible: "invisible"}

// Inspect describes a table of the catalog in config, from its metadata alone. It writes nothing.
// The commands in its advice carry flags, which say how to reach the warehouse.
func Inspect(ctx context.Context, config Config, name catalog.Name, flags ...string) (*Inspection, error) {
	c := config.withDefaults()
	c.DryRun = true
	schema, latest, err := catalog.Definition(ctx, c.Catalog, name)
	if err != nil {
		return nil, err
	}
	path, err := c.Catalog.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return nil, err
	}
	branch := snapshot.Main(path)
	survey, err := compact.InspectAt(ctx, branch, schema, latest, compact.Request{})
	if err != nil {
		return nil, err
	}
	in := &Inspection{Database: name.Database, Table: name.Table, Mode: modeOf(schema), WriteOnly: c.writeOnly(schema), Buckets: []Bucket{}}
	if err := in.count(survey); err != nil {
		return nil, err
	}
	if err := in.date(ctx, branch, survey, c.Clock.Now()); err != nil {
		return nil, err
	}
	if err := (&table{config: c}).admit(ctx, branch, schema, latest); err != nil && !errors.As(err, &in.LeftAlone) {
		return nil, err
	}
	full, err := compact.InspectAt(ctx, branch, schema, latest, compact.Request{Mode: compact.Full})
	if err != nil {
		return nil, err
	}
	in.advise(survey, full, flags)
	return in, nil
}

func modeOf(schema *snapshot.Schema) Mode {
	switch {
	case len(schema.PrimaryKeys) == 0:
		return Append
	case compact.HidesLevelZero(schema):
		return MergeOnWrite
	case schema.Options.Int("full-compaction.delta-commits", 0) == 1:
		return CopyOnWrite
	}
	return MergeOnRead
}

func (in *Inspection) count(survey *compact.Survey) error {
	schema := survey.Schema
	if in.SmallFileSize = survey.SmallSize; in.Mode != Append {
		policy := lsm.PolicyOf(schema.Options, false)
		in.TopLevel, in.Trigger, in.ReadOptimized = policy.TopLevel, policy.Trigger, &Staleness{}
		in.MergeEngine = strings.ToLower(cmp.Or(schema.Options["merge-engine"], "deduplicate"))
	}
	// The survey is in order of urgency and runs, which append tables lack.
	plans := slices.SortedStableFunc(slices.Values(survey.Plans), func(a, b *compact.Plan) int {
		return cmp.Or(cmp.Compare(b.Urgency, a.Urgency), cmp.Compare(b.Runs, a.Runs), cmp.Compare(len(b.Files), len(a.Files)))
	})
	for rank, plan := range plans {
		partition, err := schema.PartitionName([]byte(plan.Bucket.Partition))
		if err != nil {
			return err
		}
		b := Bucket{Partition: partition, Bucket: plan.Bucket.Bucket, Runs: plan.Runs, Urgency: urgencyNames[plan.Urgency], Reason: plan.Reason, Rank: rank}
		b.add(plan.Files, in.SmallFileSize)
		in.add(plan.Files, in.SmallFileSize)
		if in.Mode != Append {
			in.countLevels(&b, plan.Files)
		}
		in.Buckets = append(in.Buckets, b)
	}
	slices.SortFunc(in.Buckets, func(a, b Bucket) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Bucket, b.Bucket))
	})
	in.DeletedShare = float64(in.Deleted) / float64(max(in.Records, 1))
	if in.Mode == MergeOnWrite && len(in.Levels) > 0 && in.Levels[0].Level == 0 {
		in.InvisibleRecords = in.Levels[0].Records
	}
	return nil
}

func (in *Inspection) countLevels(b *Bucket, files []*snapshot.Entry) {
	for _, run := range lsm.SortedRuns(files) {
		for _, level := range []*Level{levelAt(&b.Levels, run.Level), levelAt(&in.Levels, run.Level)} {
			level.Runs++
			level.add(run.Files, in.SmallFileSize)
		}
	}
	stale := false
	for _, level := range b.Levels {
		if level.Level != in.TopLevel {
			stale, in.ReadOptimized.Records = true, in.ReadOptimized.Records+level.Records
		}
	}
	if stale {
		in.ReadOptimized.Buckets++
	}
}

func levelAt(levels *[]Level, number int) *Level {
	i, found := slices.BinarySearchFunc(*levels, number, func(l Level, number int) int { return cmp.Compare(l.Level, number) })
	if !found {
		*levels = slices.Insert(*levels, i, Level{Level: number})
	}
	return &(*levels)[i]
}

func (t *Tally) add(files []*snapshot.Entry, smallSize int64) {
	for _, e := range files {
		t.Files, t.Bytes, t.Records = t.Files+1, t.Bytes+e.File.Size, t.Records+e.File.Rows
		if e.File.Size < smallSize {
			t.SmallFiles, t.SmallBytes = t.SmallFiles+1, t.SmallBytes+e.File.Size
		}
		if e.Deletions != nil {
			t.Deleted += max(e.Deletions.Cardinality, 0)
		}
		if e.File.Retractions != nil {
			t.Deleted += *e.File.Retractions
		}
	}
}

// date finds the commits that the inspection names.
func (in *Inspection) date(ctx context.Context, branch *snapshot.Branch, survey *compact.Survey, now time.Time) error {
	latest := survey.Snapshot
	if latest == nil {
		return nil
	}
	in.Latest = origin{id: latest.ID, time: time.UnixMilli(latest.TimeMillis)}.commit(now)
	oldest, err := origin{}.next(ctx, branch, latest, uncompacted(survey))
	if in.OldestUncompacted = oldest.commit(now); err == nil && in.ReadOptimized != nil && in.ReadOptimized.Buckets > 0 {
		oldest, err = search(ctx, branch, 1, latest, missingFromTop(survey.Plans, in.TopLevel))
		in.ReadOptimized.Since = oldest.commit(now)
	}
	return err
}

func (o origin) commit(now time.Time) *Commit {
	if o.time.IsZero() {
		return nil
	}
	return &Commit{Snapshot: o.id, Time: o.time.UTC(), AgeSeconds: o.age(now), OrEarlier: o.expired}
}
