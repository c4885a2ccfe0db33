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
	Name                                                   string
	Size, SchemaID                                         int64 // SchemaID is the highest among the entries.
	MinRowID, MaxRowID                                     *int64
	ExtraFiles                                             *[]string // Indexes of this manifest, beside it.
}

// Manifests returns the manifests of a list. A list without a name has none.
func (b *Branch) Manifests(ctx context.Context, list ManifestList) (metas []*ManifestMeta, err error) {
	if list.Name == "" {
		return nil, nil
	}
	var (
		name                                               []byte
		size, added, deleted, schemaID, minRowID, maxRowID int64
		minBucket, maxBucket, minLevel, maxLevel, totals   int64
		extraFiles                                         avro.Array
		stats                                              rawStats
		memory                                             arena
	)
	fields := []avro.Field{
		required("_FILE_NAME", &name), required("_FILE_SIZE", &size), required("_NUM_ADDED_FILES", &added),
		required("_NUM_DELETED_FILES", &deleted), optional("_PARTITION_STATS", stats.fields()),
		optional("_MIN_BUCKET", &minBucket), optional("_MAX_BUCKET", &maxBucket), optional("_MIN_LEVEL", &minLevel),
		optional("_MAX_LEVEL", &maxLevel), optional("_TOTAL_BUCKETS", &totals),
		optional("_SCHEMA_ID", &schemaID), optional("_MIN_ROW_ID", &minRowID), optional("_MAX_ROW_ID", &maxRowID),
		optional("_EXTRA_FILES", &extraFiles),
	}
	err = b.readManifest(ctx, list.Name, list.Size, func(file *avro.File) error {
		// A file that is cut after its header is valid Avro.
		if list.Size == unknown && list.records != 0 && len(file.Blocks) == 0 {
			return errors.New("the file is truncated: it is empty, but its snapshot counts records in it")
		}
		return readVersioned(file, file.Blocks, manifestVersion, fields, func() error {
			if size < 0 || added < 0 || deleted < 0 {
				return errors.New("the file is damaged: a size or count is negative")
			}
			extras, err := optionalTexts(&extraFiles)
			metas = append(metas, &ManifestMeta{
				Name: string(name), Size: size, Added: added, Deleted: deleted, PartitionStats: stats.keep(&memory),
				MinBucket: optionalInt(minBucket), MaxBucket: optionalInt(maxBucket), TotalBuckets: optionalInt(totals),
				MinLevel: optionalInt(minLevel), MaxLevel: optionalInt(maxLevel), SchemaID: max(schemaID, 0),
				MinRowID: memory.optionalLong(minRowID), MaxRowID: memory.optionalLong(maxRowID), ExtraFiles: extras,
			})
			return err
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
