package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/internal/format/avro"
)

// fileKey is how an index manifest names a data file.
type fileKey struct {
	bucket BucketID
	name   string
}

// readDeletions returns the deletion vectors of an index manifest. Its other indexes do not affect results.
func (b *Branch) readDeletions(ctx context.Context, indexManifest string) (map[fileKey]*DeletionRange, error) {
	entries, err := b.readIndexes(ctx, indexManifest)
	if len(entries) == 0 {
		return nil, err
	}
	deletions := map[fileKey]*DeletionRange{}
	for _, e := range entries {
		if e.Type != DeletionIndex {
			continue
		}
		bucket := e.BucketID()
		for _, v := range e.Vectors {
			key := fileKey{bucket, v.DataFile}
			if deletions[key] != nil {
				path, _ := b.ManifestPath(indexManifest)
				return nil, fmt.Errorf("%s: the file is damaged: %q has two deletion vectors", path, v.DataFile)
			}
			deletions[key] = &DeletionRange{
				File: e.Name, ExternalPath: e.ExternalPath, FileSize: e.Size,
				Offset: v.Offset, Length: v.Length, Cardinality: v.Cardinality,
			}
		}
	}
	return deletions, nil
}

func (b *Branch) readIndexes(ctx context.Context, indexManifest string) (entries []*IndexEntry, err error) {
	if indexManifest == "" {
		return nil, nil
	}
	var raw rawIndex
	err = b.readManifest(ctx, indexManifest, unknown, func(file *avro.File) error {
		return readVersioned(file, file.Blocks, indexManifestVersion, raw.fields(), func() error {
			if raw.kind != addKind {
				return checkKind(raw.kind)
			}
			entry, err := raw.keep()
			entries = append(entries, entry)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// rawIndex views an entry of an index manifest.
type rawIndex struct {
	kind, bucket, size, rows                 int64
	partition, indexType, name, externalPath []byte
	ranges, extraFieldIDs                    avro.Array
	global                                   GlobalIndex
}

func (r *rawIndex) fields() []avro.Field {
	return []avro.Field{
		required("_KIND", &r.kind), required("_PARTITION", &r.partition), required("_BUCKET", &r.bucket),
		required("_INDEX_TYPE", &r.indexType), required("_FILE_NAME", &r.name), required("_FILE_SIZE", &r.size),
		optional("_ROW_COUNT", &r.rows), optional("_DELETIONS_VECTORS_RANGES", &r.ranges), optional("_EXTERNAL_PATH", &r.externalPath),
		optional("_GLOBAL_INDEX", []avro.Field{
			optional("_ROW_RANGE_START", &r.global.FirstRow), optional("_ROW_RANGE_END", &r.global.LastRow),
			optional("_INDEX_FIELD_ID", &r.global.FieldID), optional("_EXTRA_FIELD_IDS", &r.extraFieldIDs),
			optional("_INDEX_META", &r.global.IndexMeta), optional("_SOURCE_META", &r.global.SourceMeta),
		}),
	}
}

func (r *rawIndex) keep() (*IndexEntry, error) {
	entry := &IndexEntry{
		Partition: bytes.Clone(r.partition), Bucket: int(r.bucket), Type: string(r.indexType), Name: string(r.name),
		Size: r.size, Rows: max(r.rows, 0), ExternalPath: string(r.externalPath),
	}
	if global := r.global; global.FieldID != avro.Null {
		global.IndexMeta, global.SourceMeta = bytes.Clone(global.IndexMeta), bytes.Clone(global.SourceMeta)
		global.ExtraFieldIDs = optionalLongs(&r.extraFieldIDs)
		entry.Global = &global
	}
	if r.ranges.IsNull() {
		if entry.Type == DeletionIndex {
			return nil, fmt.Errorf("the file is damaged: the index file %q has no ranges", r.name)
		}
		return entry, nil
	}
	var dataFile []byte
	var v Vector
	fields := []avro.Field{
		required("f0", &dataFile), required("f1", &v.Offset), required("f2", &v.Length), optional("_CARDINALITY", &v.Cardinality),
	}
	entry.Vectors = make([]Vector, 0, r.ranges.Len)
	return entry, r.ranges.Each(fields, func() error {
		if v.Offset < 0 || v.Length < 0 || v.Offset > r.size || v.Length > r.size-v.Offset {
			return errors.New("the file is damaged: a deletion vector lies outside its index file")
		}
		entry.Vectors = append(entry.Vectors, Vector{string(dataFile), v.Offset, v.Length, max(v.Cardinality, unknown)})
		return nil
	})
}
