package snapshot

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/internal/format/avro"
)

// fileKey is how an index manifest names a data file.
type fileKey struct {
	partition string
	bucket    int
	name      string
}

// readDeletions returns the deletion vectors of an index manifest. Its other indexes do not affect results.
func (b *Branch) readDeletions(ctx context.Context, indexManifest string) (map[fileKey]*DeletionRange, error) {
	if indexManifest == "" {
		return nil, nil
	}
	var (
		kind, bucket, size                       int64
		partition, indexType, name, externalPath []byte
		ranges                                   avro.Array
	)
	fields := []avro.Field{
		required("_KIND", &kind), required("_PARTITION", &partition), required("_BUCKET", &bucket),
		required("_INDEX_TYPE", &indexType), required("_FILE_NAME", &name), required("_FILE_SIZE", &size),
		optional("_DELETIONS_VECTORS_RANGES", &ranges), optional("_EXTERNAL_PATH", &externalPath),
	}
	deletions := map[fileKey]*DeletionRange{}
	err := b.readManifest(ctx, indexManifest, unknown, func(file *avro.File) error {
		return readVersioned(file, file.Blocks, indexManifestVersion, fields, func() error {
			if kind != addKind || string(indexType) != "DELETION_VECTORS" {
				return checkKind(kind)
			}
			if ranges.IsNull() {
				return fmt.Errorf("the file is damaged: the index file %q has no ranges", name)
			}
			return addRanges(deletions, &ranges, fileKey{partition: string(partition), bucket: int(bucket)},
				DeletionRange{File: string(name), ExternalPath: string(externalPath), FileSize: size})
		})
	})
	return deletions, err
}

// addRanges completes key and indexFile with each range of one index file.
func addRanges(deletions map[fileKey]*DeletionRange, ranges *avro.Array, key fileKey, indexFile DeletionRange) error {
	var dataFile []byte
	r := &indexFile
	fields := []avro.Field{
		required("f0", &dataFile), required("f1", &r.Offset), required("f2", &r.Length), optional("_CARDINALITY", &r.Cardinality),
	}
	return ranges.Each(fields, func() error {
		if r.Offset < 0 || r.Length < 0 || r.Offset > r.FileSize || r.Length > r.FileSize-r.Offset {
			return errors.New("the file is damaged: a deletion vector lies outside its index file")
		}
		if key.name = string(dataFile); deletions[key] != nil {
			return fmt.Errorf("the file is damaged: %q has two deletion vectors", key.name)
		}
		kept := *r
		kept.Cardinality = max(kept.Cardinality, unknown)
		deletions[key] = &kept
		return nil
	})
}
