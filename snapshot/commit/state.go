package commit

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// state is a snapshot's live files in the partitions that a step touches, and all of its indexes.
type state struct {
	files   []*snapshot.Entry
	indexes []*snapshot.IndexEntry
}

func (c *Committer) readState(ctx context.Context, s *step, of *snapshot.Snapshot, all manifests) (*state, error) {
	listing, err := c.branch.LiveIn(ctx, all, s.filter())
	if err != nil {
		return nil, err
	}
	indexes, err := c.branch.IndexEntries(ctx, of)
	if err != nil {
		return nil, err
	}
	return &state{files: listing.Files, indexes: indexes}, nil
}

// filter picks the partitions that the step touches.
func (s *step) filter() snapshot.Filter {
	touched := map[string]bool{}
	for _, e := range slices.Concat(s.files.Added, s.files.Removed) {
		touched[string(e.Partition)] = true
	}
	for _, e := range slices.Concat(s.files.AddedIndexes, s.files.RemovedIndexes) {
		touched[string(e.Partition)] = true
	}
	for bucket := range s.guards {
		touched[bucket.Partition] = true
	}
	filter := snapshot.Filter{Entry: func(partition []byte, _, _, _ int) bool {
		return touched[string(partition)] || s.overwrites(partition)
	}}
	if s.overwrite == nil {
		filter.Manifest = mayHold(touched, s.schema.Types(s.schema.PartitionFields()))
	}
	return filter
}

func (s *step) overwrites(partition []byte) bool { return s.overwrite != nil && s.overwrite(partition) }

// mayHold returns a test of whether a manifest can have entries of some partitions.
func mayHold(partitions map[string]bool, fields []types.Type) func(*snapshot.ManifestMeta) bool {
	var tests []func(snapshot.Stats) bool
	for i, t := range fields {
		var values []types.Value
		for partition := range partitions {
			value, _ := binaryrow.Field([]byte(partition), i, t) // What cannot be decoded is NULL.
			values = append(values, value)
		}
		if !t.IsFloat() && !slices.ContainsFunc(values, types.Value.IsNull) {
			wanted := predicate.OneOf(values...)
			tests = append(tests, func(stats snapshot.Stats) bool { return wanted.Test(stats.Column(i, t, -1)) == predicate.None })
		}
	}
	return func(m *snapshot.ManifestMeta) bool {
		return !slices.ContainsFunc(tests, func(excludes func(snapshot.Stats) bool) bool { return excludes(m.PartitionStats) })
	}
}
