package systemtable

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// total sums up the files of a partition or bucket.
type total struct {
	partition          []byte
	name               string
	bucket, buckets    int
	rows, bytes, files int64
	updated            *int64
	deleted            *int64 // Nil if unknown.
}

// totals has one for each partition or bucket that has files. As in Java, deleted files count for the time, and
// postponed ones only as a bucket.
func totals(ctx context.Context, s State, byBucket bool) ([]*total, error) {
	manifests, err := s.Branch.DataManifests(ctx, s.Snapshot)
	if err != nil {
		return nil, err
	}
	counts := func(_ []byte, bucket, _, _ int) bool { return byBucket || bucket >= 0 }
	entries, err := s.Branch.Entries(ctx, manifests, snapshot.Filter{Entry: counts})
	var all []*total
	byID := map[snapshot.BucketID]*total{}
	for _, e := range entries {
		id := e.BucketID()
		if !byBucket {
			id.Bucket = 0
		}
		if byID[id] == nil {
			byID[id] = &total{partition: e.Partition, bucket: id.Bucket, deleted: new(int64)}
			all = append(all, byID[id])
		}
		byID[id].add(e)
	}
	return slices.DeleteFunc(all, func(t *total) bool { return t.files <= 0 }), err
}

func (t *total) add(e snapshot.ManifestEntry) {
	sign := int64(1)
	if e.Delete {
		sign = -1
	}
	t.rows, t.bytes, t.files, t.buckets = t.rows+sign*e.File.Rows, t.bytes+sign*e.File.Size, t.files+sign, e.TotalBuckets
	if created := e.File.CreationTime; created != nil && (t.updated == nil || *created > *t.updated) {
		t.updated = created
	}
}

func byName(a, b *total) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.bucket, b.bucket))
}

func totalColumns() []column[*total] {
	return []column[*total]{
		long("record_count", func(t *total) int64 { return t.rows }),
		long("file_size_in_bytes", func(t *total) int64 { return t.bytes }),
		long("file_count", func(t *total) int64 { return t.files }),
		wallClock("last_update_time", func(t *total) *int64 { return t.updated }),
	}
}

func buckets() Table {
	load := func(ctx context.Context, s *Subject) ([]*total, error) {
		all, err := totals(ctx, s.State, true)
		for _, t := range all {
			t.name = partitionText(s.Schema, t.partition)
		}
		slices.SortFunc(all, byName)
		return all, err
	}
	return define(load, append([]column[*total]{
		text("partition", func(t *total) string { return t.name }),
		integer("bucket", func(t *total) int { return t.bucket }),
	}, totalColumns()...))
}

func loadPartitions(ctx context.Context, s *Subject) (all []*total, _ error) {
	states, err := s.States(ctx)
	if err != nil {
		return nil, err
	}
	byPartition := map[string]*total{}
	for _, state := range states {
		found, err := totals(ctx, state, false)
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			if byPartition[string(t.partition)] == nil {
				t.name, byPartition[string(t.partition)], all = partitionName(s.Schema, t.partition), t, append(all, t)
			}
		}
	}
	slices.SortStableFunc(all, byName)
	if !s.Schema.Options.Bool("deletion-vectors.enabled", false) {
		return all, nil
	}
	indexes, err := s.Branch.IndexEntries(ctx, s.Snapshot)
	for _, index := range indexes {
		if t := byPartition[string(index.Partition)]; t != nil {
			t.countDeleted(index.Vectors)
		}
	}
	return all, err
}

func (t *total) countDeleted(vectors []snapshot.Vector) {
	for _, vector := range vectors {
		if vector.Cardinality < 0 || t.deleted == nil {
			t.deleted = nil
			return
		}
		*t.deleted += vector.Cardinality
	}
}

// partitionName differs from a folder's name: nothing is escaped, and values are cast to STRING.
func partitionName(schema *snapshot.Schema, partition []byte) string {
	var names []string
	for i, t := range schema.Types(schema.PartitionFields()) {
		value, _ := binaryrow.Field(partition, i, t)
		text := snapshot.CastString(value, t)
		if value.IsNull() || strings.TrimSpace(text) == "" {
			text = cmp.Or(schema.Options["partition.default-name"], "__DEFAULT_PARTITION__")
		}
		names = append(names, schema.PartitionKeys[i]+"="+text)
	}
	return strings.Join(names, "/")
}

func partitions() Table {
	name := []column[*total]{text("partition", func(t *total) string { return t.name })}
	return define(loadPartitions, slices.Concat(name, totalColumns(), []column[*total]{
		null[*total]("created_at", types.TimestampOf(3)),
		null[*total]("created_by", types.Of(types.Varchar)),
		null[*total]("updated_by", types.Of(types.Varchar)),
		null[*total]("options", types.Of(types.Varchar)),
		integer("total_buckets", func(t *total) int { return t.buckets }),
		boolean("done", func(*total) bool { return false }),
		optionalLong("deleted_record_count", func(t *total) *int64 { return t.deleted }),
	}))
}
