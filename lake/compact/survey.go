package compact

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/snapshot"
)

// patience is how long each commit that full-compaction.delta-commits still waits for may take to come.
const patience = time.Minute

// fixedOptions decide what a table's files mean, or where they are.
var fixedOptions = []string{
	"bucket", "bucket-key", "bucket-function.type", "merge-engine", "ignore-delete", "sequence.field", "sequence.field.sort-order",
	"num-levels", vectorsOption, "force-lookup", "changelog-producer", "data-file.path-directory", "index-file-in-data-file-dir",
	"partition.default-name", "partition.legacy-name",
}

// Inspect plans the latest snapshot of a table. It reads only metadata. In a table that [commit.CheckSchema]
// refuses, all buckets are idle.
func Inspect(ctx context.Context, branch *snapshot.Branch, request Request) (*Survey, error) {
	schema, latest, err := branch.Latest(ctx)
	if err != nil {
		return nil, err
	}
	return InspectAt(ctx, branch, schema, latest, request)
}

// InspectAt is [Inspect] for a schema and a snapshot, which may be nil, that have been read already.
func InspectAt(ctx context.Context, branch *snapshot.Branch, schema *snapshot.Schema, latest *snapshot.Snapshot, request Request) (*Survey, error) {
	if shard := request.Shard; shard != (Shard{}) && (shard.Index < 0 || shard.Index >= shard.Count) {
		return nil, fmt.Errorf("there is no shard %d of %d, counted from 0", shard.Index, shard.Count)
	}
	schema, err := override(schema, request.Options)
	if err != nil {
		return nil, err
	}
	var filter snapshot.Filter
	if _, watched := schema.Options[deltaCommitsOption]; !watched { // If so, readers care whether the whole table is compacted.
		filter.Entry = func(partition []byte, bucket, _, _ int) bool { return request.wants(partition, bucket) }
	}
	listing, err := branch.LiveFiles(ctx, latest, filter)
	if err != nil {
		return nil, err
	}
	s := &Survey{Schema: schema, Snapshot: latest, settles: filter.Entry == nil}
	if s.table, err = newTable(ctx, branch, schema, listing.Files); err != nil {
		return nil, err
	}
	s.SmallSize = s.table.smallSize
	return s, s.plan(ctx, listing.Files, request)
}

func (s *Survey) plan(ctx context.Context, files []*snapshot.Entry, request Request) error {
	fullIsDue := sync.OnceValues(func() (bool, error) { return s.fullIsDue(ctx) })
	for _, files := range byBucket(files) {
		wanted := request.wants(files[0].Partition, files[0].Bucket)
		p, err := s.table.plan(files, request.Mode)
		if err == nil && wanted && request.Mode == Minor && !p.settled {
			var due bool
			if due, err = fullIsDue(); due || s.table.owesChangelog(files) {
				p, err = s.table.plan(files, Full)
			}
		}
		if err != nil {
			return err
		}
		if s.settles = s.settles && p.settled && (wanted || p.Urgency == Idle); wanted {
			s.Plans = append(s.Plans, p)
		}
	}
	slices.SortStableFunc(s.Plans, func(a, b *Plan) int { return cmp.Or(cmp.Compare(b.Urgency, a.Urgency), cmp.Compare(b.Runs, a.Runs)) })
	return nil
}

// fullIsDue stands in for the checkpoints by which Flink times full compactions.
func (s *Survey) fullIsDue(ctx context.Context) (bool, error) {
	t, options := s.table, s.Schema.Options
	period := options.Int(deltaCommitsOption, 0)
	if period < 1 || unaware(s.Schema) {
		return false, nil
	}
	commits := 0
	for past, err := range t.branch.Back(ctx, s.Snapshot) {
		switch {
		case err != nil:
			return false, err
		case past.Kind == snapshot.Compact && isFull(past.Identifier, period):
			return period == 1, nil
		case past.Kind != snapshot.Append && past.Kind != snapshot.Overwrite:
		default:
			commits++
			if commits >= period || t.now.Sub(time.UnixMilli(past.TimeMillis))/patience >= time.Duration(period) {
				return true, nil
			}
		}
	}
	return s.Snapshot.ID > int64(period), nil // The commits since the last one have expired.
}

// owesChangelog reports whether a bucket's changes wait for a full compaction that no count of commits times.
func (t *table) owesChangelog(files []*snapshot.Entry) bool {
	if !t.keyed() || t.producer != fullProducer || t.schema.Options.Int(deltaCommitsOption, 0) > 0 {
		return false
	}
	runs, interval := lsm.SortedRuns(files), t.schema.Options.Duration("changelog-producer.compaction-interval", 0)
	oldest := runs[len(runs)-1]
	return interval == 0 || oldest.Level < t.policy.TopLevel || oldest.OlderThan(t.now.Add(-interval))
}

// isFull reports whether a commit is one after which full-compaction.delta-commits asks for a full compaction.
func isFull(identifier int64, period int) bool {
	return identifier == snapshot.BatchIdentifier || identifier%int64(period) == 0
}

func (r *Request) wants(partition []byte, bucket int) bool {
	if r.Shard.Count > 1 && (int64(crc32.ChecksumIEEE(partition))+int64(max(bucket, 0)))%int64(r.Shard.Count) != int64(r.Shard.Index) {
		return false
	}
	return (r.Partitions == nil || r.Partitions(partition)) &&
		(r.Buckets == nil || r.Buckets(snapshot.BucketID{Partition: string(partition), Bucket: bucket}))
}

// override returns a schema with some other options, unless they would change the table's rows.
func override(schema *snapshot.Schema, options map[string]string) (*snapshot.Schema, error) {
	changed := schema.Clone()
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if options[key] != schema.Options[key] && isFixed(key) {
			return nil, fmt.Errorf("the option %s cannot be overridden: it decides what the table's files mean", key)
		}
		changed.Options[key] = options[key]
	}
	// The top level, which readers look for, follows the trigger unless it is set.
	if top := lsm.PolicyOf(schema.Options, false).TopLevel; top != lsm.PolicyOf(changed.Options, false).TopLevel {
		changed.Options["num-levels"] = strconv.Itoa(top + 1)
	}
	return changed, nil
}

func isFixed(key string) bool {
	return slices.Contains(fixedOptions, key) || strings.HasPrefix(key, "fields.") && !strings.HasSuffix(key, ".stats-mode") ||
		strings.HasPrefix(key, "partial-update.") || strings.HasPrefix(key, "aggregation.")
}
