package commit

import (
	"slices"

	"github.com/tarnlake/tarn/snapshot"
)

// replacesByBucket reports whether a bucket has only one index file of this type.
func replacesByBucket(schema *snapshot.Schema, e *snapshot.IndexEntry) bool {
	return e.Type == snapshot.HashIndex || e.Type == snapshot.DeletionIndex && !isUnaware(schema)
}

// applyIndexes returns the index files that are live after the step. Those of unknown types stay.
func (c *Committer) applyIndexes(s *step, live []*snapshot.IndexEntry) ([]*snapshot.IndexEntry, error) {
	for _, e := range missingFrom(live, s.files.RemovedIndexes, indexName) {
		if !s.overwrites(e.Partition) {
			return nil, c.conflictf("the index file %s is gone", e.Name)
		}
	}
	replaced := guards{}
	replaced.addReplaced(s.schema, s.files.AddedIndexes)
	after := slices.DeleteFunc(missingFrom(s.files.RemovedIndexes, live, indexName), func(e *snapshot.IndexEntry) bool {
		return replaced[e.BucketID()]&guardOf(e) != 0 || s.overwrites(e.Partition)
	})
	return append(after, s.files.AddedIndexes...), nil
}

// checkVectors makes sure that no file has two deletion vectors, and that none is made or left for a removed file.
func (c *Committer) checkVectors(before, after *state) error {
	had, has := vectorCounts(before.indexes), vectorCounts(after.indexes)
	if len(has) == 0 {
		return nil
	}
	was, is := namesOf(before.files), namesOf(after.files)
	for name, count := range has {
		switch {
		case count > max(1, had[name]):
			return c.conflictf("the file %s would have two deletion vectors", name)
		case is[name]:
		case was[name]:
			return c.conflictf("the removed file %s would keep a deletion vector", name)
		case had[name] == 0:
			return c.conflictf("the file %s, which gets a deletion vector, is gone", name)
		}
	}
	return nil
}

func vectorCounts(indexes []*snapshot.IndexEntry) map[string]int {
	counts := map[string]int{}
	for _, e := range indexes {
		for _, vector := range e.Vectors {
			counts[vector.DataFile]++
		}
	}
	return counts
}
