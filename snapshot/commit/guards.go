package commit

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
)

// guard says what must be the same in a bucket as when the change was planned.
type guard uint8

const (
	sameFiles  guard = 1 << iota
	sameLevels       // As sameFiles, but level 0 may have gained files.
	sameVectors
	sameHashes
	sameEverything = sameFiles | sameVectors | sameHashes
)

// wholePartition is the bucket under which a guard holds for all buckets of a partition.
const wholePartition = -1 << 31

type guards map[snapshot.BucketID]guard

func (g guards) of(bucket snapshot.BucketID) guard {
	return g[bucket] | g[snapshot.BucketID{Partition: bucket.Partition, Bucket: wholePartition}]
}

func (g guards) addFiles(rule guard, entries ...[]*snapshot.Entry) {
	for _, e := range slices.Concat(entries...) {
		g[e.BucketID()] |= rule
	}
}

// addReplaced guards the indexes that added ones replace, which Java would do unchecked.
func (g guards) addReplaced(schema *snapshot.Schema, added []*snapshot.IndexEntry) {
	for _, e := range added {
		if replacesByBucket(schema, e) {
			g[e.BucketID()] |= guardOf(e)
		}
	}
}

func guardOf(index *snapshot.IndexEntry) guard {
	switch index.Type {
	case snapshot.HashIndex:
		return sameHashes
	case snapshot.DeletionIndex:
		return sameVectors
	}
	return 0
}

func (c *Change) compactionGuards() guards {
	g := guards{}
	if len(c.Schema.PrimaryKeys) > 0 {
		g.addFiles(sameLevels|sameVectors, c.Compaction.Removed, c.Compaction.Added)
	}
	g.addReplaced(c.Schema, c.Compaction.AddedIndexes)
	return g
}

// dataGuards includes those of the compaction, which is then checked only against the data's snapshot.
func (c *Change) dataGuards() guards {
	g := c.compactionGuards()
	if len(c.Schema.PrimaryKeys) > 0 {
		g.addFiles(sameEverything, c.Data.Removed, c.Data.Added)
	}
	if hasDynamicBuckets(c.Schema) {
		// A rival may have sent one of our new keys to any bucket.
		for _, e := range c.Data.Added {
			g[snapshot.BucketID{Partition: string(e.Partition), Bucket: wholePartition}] = sameHashes
		}
	}
	g.addReplaced(c.Schema, c.Data.AddedIndexes)
	for bucket := range g {
		if c.Overwrite != nil && c.Overwrite([]byte(bucket.Partition)) {
			delete(g, bucket)
		}
	}
	for _, bucket := range c.Unchanged {
		g[bucket] |= sameEverything
	}
	return g
}

// checkGuards compares the guarded buckets of the latest snapshot with those of the planned one.
func (c *Committer) checkGuards(ctx context.Context, s *step, latest *snapshot.Snapshot, now *state) error {
	if len(s.guards) == 0 || same(s.base, latest) {
		return nil
	}
	if s.baseState == nil {
		all, err := c.branch.DataManifests(ctx, s.base)
		if err == nil {
			s.baseState, err = c.readState(ctx, s, s.base, all)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return c.conflictf("snapshot %d, on which the change was planned, has expired", s.base.ID)
		} else if err != nil {
			return err
		}
	}
	for _, e := range missingFrom(now.files, s.baseState.files, (*snapshot.Entry).Identity) {
		if s.guards.of(e.BucketID())&(sameFiles|sameLevels) != 0 {
			return c.conflictf("bucket %d has lost the file %s", e.Bucket, e.File.Name)
		}
	}
	for _, e := range missingFrom(s.baseState.files, now.files, (*snapshot.Entry).Identity) {
		if rule := s.guards.of(e.BucketID()); rule&sameFiles != 0 || rule&sameLevels != 0 && e.File.Level > 0 {
			return c.conflictf("bucket %d has the new file %s", e.Bucket, e.File.Name)
		}
	}
	before, after := s.baseState.indexes, now.indexes
	for _, e := range slices.Concat(missingFrom(before, after, indexName), missingFrom(after, before, indexName)) {
		if s.guards.of(e.BucketID())&guardOf(e) != 0 {
			return c.conflictf("the %s index of bucket %d is not the same", e.Type, e.Bucket)
		}
	}
	return nil
}

// missingFrom returns the items that have no match in a set.
func missingFrom[T any, K comparable](set, items []T, key func(T) K) (missing []T) {
	if len(items) == 0 {
		return nil
	}
	keys := make(map[K]bool, len(set))
	for _, item := range set {
		keys[key(item)] = true
	}
	for _, item := range items {
		if !keys[key(item)] {
			missing = append(missing, item)
		}
	}
	return missing
}

func indexName(e *snapshot.IndexEntry) string { return e.Name }

func bucketsOf(entries []*snapshot.Entry) map[snapshot.BucketID]bool {
	buckets := map[snapshot.BucketID]bool{}
	for _, e := range entries {
		buckets[e.BucketID()] = true
	}
	return buckets
}

func hasFixedBuckets(schema *snapshot.Schema) bool { return schema.Options.Int("bucket", -1) > 0 }

func hasDynamicBuckets(schema *snapshot.Schema) bool {
	return len(schema.PrimaryKeys) > 0 && !hasFixedBuckets(schema)
}

func isUnaware(schema *snapshot.Schema) bool {
	return len(schema.PrimaryKeys) == 0 && !hasFixedBuckets(schema)
}
