// Package watch keeps a warehouse's tables compacted, in place of a dedicated Flink job.
//
// [Once] goes through the tables one time. A [Watcher] polls them for as long as it runs. [Inspect] describes one.
package watch

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
	"github.com/tarnlake/tarn/snapshot/expire"
)

// The defaults of [Config].
const (
	DefaultInterval = 2 * time.Second
	DefaultTakeover = 10 * time.Minute
)

// orphanInterval is long because the search lists the whole table, and spares files for a day anyway.
const orphanInterval = 24 * time.Hour

// Config says which tables are looked after, and how.
type Config struct {
	Catalog catalog.Catalog
	Selection
	// Resources are for each compaction, but those that run at once share the budget.
	compact.Resources
	// Shard divides the buckets between processes. Only shard 0 does the duties.
	Shard compact.Shard
	// Options override each table's, and are not stored.
	Options map[string]string
	Commit  commit.Options
	// AssumeWriteOnly is the user's word that other engines' writers set write-only, though the tables do not.
	AssumeWriteOnly bool

	// NoDuties leaves out what a compactor does besides compacting: expiry and tags.
	NoDuties bool
	// RemoveOrphans adds the removal of orphan files to the duties.
	RemoveOrphans bool
	// Zone is the local time of the Java jobs. If it is nil, only what is due in every zone is done.
	Zone *time.Location

	// Full, DryRun and Force are for [Once]. Force goes ahead beside a running job that compacts too.
	Full, DryRun, Force bool

	// Interval is the time between a watcher's polls.
	Interval time.Duration
	// Takeover is how long a watcher leaves a table alone after another job has compacted it.
	Takeover time.Duration
	// Log is a watcher's; nil discards it.
	Log *slog.Logger
	// Rest, if not nil, is called when a watcher has run out of work, so that the process can give memory back.
	Rest func()

	Clock Clock // The system's if nil.
}

// Clock tells and passes the time.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

func (c Config) withDefaults() *Config {
	c.Interval, c.Takeover = cmp.Or(c.Interval, DefaultInterval), cmp.Or(c.Takeover, DefaultTakeover)
	if c.Clock == nil {
		c.Clock = systemClock{}
	}
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	return &c
}

func (c *Config) request() compact.Request {
	return compact.Request{Resources: c.Resources, Shard: c.Shard, Options: c.Options, Commit: c.Commit}
}

// keeper returns what does a table's duties, or nil if they are not for this process.
func (c *Config) keeper(path storage.Path, overrides map[string]string) *expire.Keeper {
	if c.NoDuties || c.Shard.Index != 0 {
		return nil
	}
	options := expire.Options{Commit: c.Commit, Overrides: overrides, Zone: c.Zone, Now: c.Clock.Now, DryRun: c.DryRun}
	if c.RemoveOrphans {
		options.OrphanInterval = orphanInterval
	}
	return expire.New(snapshot.Main(path), options)
}
