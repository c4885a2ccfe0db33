package snapshot

import (
	"context"
	"slices"
	"unsafe"

	"github.com/tarnlake/tarn/internal/cache"
)

// keptManifest returns what read makes of a file of the manifest folder, whose names are never used twice.
// It must not be changed.
func keptManifest[T any](ctx context.Context, b *Branch, name string, read func() (T, int64, error)) (T, error) {
	key := cache.Key{Kind: cache.Metadata, File: b.table.String(), Of: name}
	return cache.Load(ctx, cache.From(ctx), key, func() (T, cache.Cost, error) {
		value, bytes, err := read()
		return value, cache.Cost{Bytes: bytes}, err
	})
}

// keptParse returns what parse makes of a schema's or snapshot's text. Their ids are used again, so the text is the key.
func keptParse[T any](ctx context.Context, folder Folder, id int64, text []byte, parse func() (*T, error)) (*T, error) {
	c := cache.From(ctx)
	if c == nil {
		return parse()
	}
	key := cache.Key{Kind: cache.Metadata, File: string(folder), Of: string(text), At: id}
	kept, err := cache.Load(ctx, c, key, func() (*T, cache.Cost, error) {
		parsed, err := parse()
		return parsed, cache.Cost{Bytes: 4 * int64(len(text))}, err
	})
	if err != nil {
		return nil, err
	}
	return new(*kept), nil // Branches are told apart by their schemas' addresses.
}

func (b *Branch) keptManifests(ctx context.Context, list ManifestList) ([]*ManifestMeta, error) {
	return keptManifest(ctx, b, list.Name, func() (metas []*ManifestMeta, bytes int64, err error) {
		metas, err = b.Manifests(ctx, list)
		for _, meta := range metas {
			bytes += int64(unsafe.Sizeof(*meta)) + int64(len(meta.Name)) + meta.PartitionStats.bytes()
		}
		return metas, bytes, err
	})
}

func (b *Branch) keptDeletions(ctx context.Context, indexManifest string) (map[fileKey]*DeletionRange, error) {
	if indexManifest == "" {
		return nil, nil
	}
	return keptManifest(ctx, b, indexManifest, func() (map[fileKey]*DeletionRange, int64, error) {
		const vectorBytes = 256
		deletions, err := b.readDeletions(ctx, indexManifest)
		return deletions, vectorBytes * int64(len(deletions)), err
	})
}

// keptEntries keeps a whole manifest, and filters it for each statement.
func (b *Branch) keptEntries(ctx context.Context, meta *ManifestMeta, filter Filter) ([][]ManifestEntry, error) {
	const (
		entryBytes = 1024
		cacheShare = 8
	)
	if c := cache.From(ctx); c == nil || entryBytes*(meta.Added+meta.Deleted) > c.Limit()/cacheShare {
		return b.readEntries(ctx, meta, filter)
	}
	all, err := keptManifest(ctx, b, meta.Name, func() (all []ManifestEntry, bytes int64, err error) {
		parts, err := b.readEntries(ctx, meta, Filter{wholeDeletes: true})
		all = slices.Concat(parts...)
		for _, e := range all {
			bytes += e.bytes()
		}
		return all, bytes, err
	})
	if filter.Entry == nil {
		return [][]ManifestEntry{all}, err
	}
	var passed []ManifestEntry
	for _, e := range all {
		if filter.Entry(e.Partition, e.Bucket, e.TotalBuckets, e.File.Level) {
			passed = append(passed, e)
		}
	}
	return [][]ManifestEntry{passed}, err
}

func (s *Stats) bytes() int64 { return int64(len(s.Min) + len(s.Max) + 8*len(s.NullCounts)) }

func (e *Entry) bytes() int64 {
	f := &e.File
	return int64(unsafe.Sizeof(*e)) + f.KeyStats.bytes() + f.ValueStats.bytes() +
		int64(len(e.Partition)+len(f.Name)+len(f.MinKey)+len(f.MaxKey)+len(f.EmbeddedIndex)+len(f.ExternalPath))
}
