package commit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

var errSameEntry = errors.New("internal error: a change removes and adds the same entry")

// effect is what a step does to the latest snapshot, beside adding its files.
type effect struct {
	removed        []*snapshot.Entry
	indexes        []*snapshot.IndexEntry // All of them, if they changed.
	indexesChanged bool
}

// reconcile checks a step for conflicts with the latest snapshot.
func (c *Committer) reconcile(ctx context.Context, s *step, latest *snapshot.Snapshot, all manifests) (result effect, err error) {
	plainAppend := s.kind == snapshot.Append && isUnaware(s.schema) && len(s.guards)+len(s.files.AddedIndexes)+len(s.files.RemovedIndexes) == 0
	if s.manifestsOnly || plainAppend && !s.keepFiles {
		return effect{}, nil
	}
	now, err := c.readState(ctx, s, latest, all)
	if err != nil {
		return effect{}, err
	}
	if err := c.checkNew(s, now.files); err != nil {
		return effect{}, err
	}
	if err := c.checkGuards(ctx, s, latest, now); err != nil {
		return effect{}, err
	}
	var after []*snapshot.Entry
	if result.removed, after, err = c.applyFiles(s, now.files); err != nil {
		return effect{}, err
	}
	if result.indexes, err = c.applyIndexes(s, now.indexes); err != nil {
		return effect{}, err
	}
	result.indexesChanged = !slices.Equal(result.indexes, now.indexes)
	if err := c.checkVectors(now, &state{files: after, indexes: result.indexes}); err != nil {
		return effect{}, err
	}
	if err := c.checkBucketCounts(s, after); err != nil {
		return effect{}, err
	}
	return result, c.checkLevels(s, after)
}

// checkNew comes before any conflict, as the files of a conflict are deleted.
func (c *Committer) checkNew(s *step, live []*snapshot.Entry) error {
	added, moved := namesOf(s.files.Added), namesOf(s.files.Removed)
	for _, e := range live {
		if !added[e.File.Name] || moved[e.File.Name] {
			continue
		}
		err := c.describe(fmt.Errorf("the file %s is already in the table", e.File.Name))
		if s.keepFiles {
			// Someone built on our snapshot before another engine replaced it.
			err = unknownOutcome(err)
		}
		s.keepFiles = true
		return err
	}
	// Readers would hide the ADD, as it matches a DELETE.
	if len(missingFrom(s.files.Removed, s.files.Added, (*snapshot.Entry).Identity)) < len(s.files.Added) {
		return c.describe(errSameEntry)
	}
	return nil
}

// applyFiles returns the live entries that the step removes, and the files that are live after it.
func (c *Committer) applyFiles(s *step, live []*snapshot.Entry) (removed, after []*snapshot.Entry, err error) {
	if gone := missingFrom(live, s.files.Removed, (*snapshot.Entry).Identity); gone != nil {
		return nil, nil, c.conflictf("the file %s is gone", gone[0].File.Name)
	}
	after = missingFrom(s.files.Removed, live, (*snapshot.Entry).Identity)
	after = slices.DeleteFunc(after, func(e *snapshot.Entry) bool { return s.overwrites(e.Partition) })
	return missingFrom(after, live, (*snapshot.Entry).Identity), append(after, s.files.Added...), nil
}

func (c *Committer) checkBucketCounts(s *step, after []*snapshot.Entry) error {
	if s.kind == snapshot.Compact {
		return nil
	}
	counts := map[string]int{}
	for _, e := range s.files.Added {
		counts[string(e.Partition)] = e.TotalBuckets
	}
	for _, e := range after {
		if count := counts[string(e.Partition)]; count > 0 && e.TotalBuckets > 0 && e.TotalBuckets != count {
			return c.describe(fmt.Errorf("rows for %d buckets cannot join a partition that has %d; "+
				"rewrite it with INSERT OVERWRITE, or set the option bucket back", count, e.TotalBuckets))
		}
	}
	return nil
}

// checkLevels makes sure that each level above 0 which gains files stays one sorted run.
func (c *Committer) checkLevels(s *step, after []*snapshot.Entry) error {
	if len(s.schema.PrimaryKeys) == 0 {
		return nil
	}
	type level struct {
		bucket snapshot.BucketID
		number int
	}
	runs := map[level][]*snapshot.Entry{}
	for _, e := range s.files.Added {
		if e.File.Level > 0 {
			runs[level{e.BucketID(), e.File.Level}] = nil
		}
	}
	for _, e := range after {
		at := level{e.BucketID(), e.File.Level}
		if run, gains := runs[at]; gains {
			runs[at] = append(run, e)
		}
	}
	key := s.schema.Types(s.schema.TrimmedKey())
	for at, run := range runs {
		if found, err := overlaps(run, key); err != nil {
			return c.describe(err)
		} else if found {
			return c.conflictf("two files would overlap on level %d of bucket %d", at.number, at.bucket.Bucket)
		}
	}
	return nil
}

func overlaps(run []*snapshot.Entry, key []types.Type) (bool, error) {
	ranges := make([][2][]types.Value, len(run))
	for i, e := range run {
		for end, serialised := range [][]byte{e.File.MinKey, e.File.MaxKey} {
			var err error
			if ranges[i][end], err = binaryrow.Decode(serialised, key); err != nil {
				return false, fmt.Errorf("the keys of %s cannot be read: %w", e.File.Name, err)
			}
		}
	}
	slices.SortFunc(ranges, func(a, b [2][]types.Value) int { return types.CompareKeys(a[0], b[0]) })
	for i := 1; i < len(ranges); i++ {
		if types.CompareKeys(ranges[i-1][1], ranges[i][0]) >= 0 {
			return true, nil
		}
	}
	return false, nil
}
