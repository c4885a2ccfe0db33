package snapshot

import (
	"context"
	"errors"

	"github.com/tarnlake/tarn/internal/format/avro"
)

// ManifestMeta is what a manifest list records of a manifest. It covers ADD and DELETE entries alike.
type ManifestMeta struct {
	PartitionStats Stats
	// Bounds are nil if unknown. TotalBuckets is set only if all entries agree on it.
	MinBucket, MaxBucket, MinLevel, MaxLevel, TotalBuckets *int32
	Added, Deleted                                         int64

	name string
	size int64
}

func (b *Branch) readList(ctx context.Context, list manifestList) (metas []*ManifestMeta, err error) {
	var (
		name                                             []byte
		size, added, deleted                             int64
		minBucket, maxBucket, minLevel, maxLevel, totals int64
		stats                                            rawStats
		memory                                           arena
	)
	fields := []avro.Field{
		required("_FILE_NAME", &name), required("_FILE_SIZE", &size), required("_NUM_ADDED_FILES", &added),
		required("_NUM_DELETED_FILES", &deleted), optional("_PARTITION_STATS", stats.fields()),
		optional("_MIN_BUCKET", &minBucket), optional("_MAX_BUCKET", &maxBucket), optional("_MIN_LEVEL", &minLevel),
		optional("_MAX_LEVEL", &maxLevel), optional("_TOTAL_BUCKETS", &totals),
	}
	err = b.readManifest(ctx, list.name, list.size, func(file *avro.File) error {
		// A file that is cut after its header is valid Avro.
		if list.size == unknown && list.records != 0 && len(file.Blocks) == 0 {
			return errors.New("the file is truncated: it is empty, but its snapshot counts records in it")
		}
		return readVersioned(file, file.Blocks, manifestVersion, fields, func() error {
			if size < 0 || added < 0 || deleted < 0 {
				return errors.New("the file is damaged: a size or count is negative")
			}
			metas = append(metas, &ManifestMeta{
				name: string(name), size: size, Added: added, Deleted: deleted, PartitionStats: stats.keep(&memory),
				MinBucket: optionalInt(minBucket), MaxBucket: optionalInt(maxBucket), TotalBuckets: optionalInt(totals),
				MinLevel: optionalInt(minLevel), MaxLevel: optionalInt(maxLevel),
			})
			return nil
		})
	})
	return metas, err
}

func optionalInt(n int64) *int32 {
	if n == avro.Null {
		return nil
	}
	return new(int32(n))
}
