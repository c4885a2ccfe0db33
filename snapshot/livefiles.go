package snapshot

import (
	"context"
	"runtime"
	"slices"
)

// remoteManifests is how many manifests are fetched at once from an object store.
const remoteManifests = 32

// Filter narrows a listing. Each function may be nil, is called from several goroutines, and applies to ADD and
// DELETE entries alike. So Manifest may reject a manifest only if Entry would reject all of its entries.
type Filter struct {
	Manifest func(*ManifestMeta) bool
	// Entry must not keep partition.
	Entry func(partition []byte, bucket, totalBuckets, level int) bool
}

// Listing is the live files that passed a filter.
type Listing struct {
	Files                    []*Entry // In the order in which they were added.
	Manifests, ManifestsRead int
	TotalFiles               int64 // All live files of the snapshot.
}

// LiveFiles returns the files that a snapshot has added and not deleted, with their deletion vectors.
// A nil snapshot has none.
func (b *Branch) LiveFiles(ctx context.Context, snapshot *Snapshot, filter Filter) (Listing, error) {
	if snapshot == nil {
		return Listing{}, nil
	}
	var base, delta []*ManifestMeta
	var deletions map[fileKey]*DeletionRange
	err := b.together(ctx,
		func(ctx context.Context) (err error) { base, err = b.readList(ctx, snapshot.base); return err },
		func(ctx context.Context) (err error) { delta, err = b.readList(ctx, snapshot.delta); return err },
		func(ctx context.Context) (err error) {
			deletions, err = b.readDeletions(ctx, snapshot.indexManifest)
			return err
		})
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Manifests: len(base) + len(delta)}
	var wanted []*ManifestMeta
	for _, meta := range slices.Concat(base, delta) {
		listing.TotalFiles += meta.Added - meta.Deleted
		if filter.Manifest == nil || filter.Manifest(meta) {
			wanted = append(wanted, meta)
		}
	}
	parts := make([][]changes, len(wanted))
	err = each(ctx, len(wanted), b.manifestWorkers(wanted), func(ctx context.Context, i int) (err error) {
		parts[i], err = b.readEntries(ctx, wanted[i], filter)
		return err
	})
	if err != nil {
		return Listing{}, err
	}
	listing.Files, listing.ManifestsRead = survivors(slices.Concat(parts...)), len(wanted)
	if len(deletions) > 0 {
		for _, entry := range listing.Files {
			entry.Deletions = deletions[fileKey{string(entry.Partition), entry.Bucket, entry.File.Name}]
		}
	}
	return listing, nil
}

func (b *Branch) manifestWorkers(manifests []*ManifestMeta) int {
	if b.table.Remote() {
		return remoteManifests
	}
	// Opening a manifest costs about as much as decoding this many entries.
	const openingCost = 24
	var work int64
	for _, meta := range manifests {
		work += openingCost + meta.Added + meta.Deleted
	}
	return int(min(1+work/entriesPerJob, int64(runtime.GOMAXPROCS(0))))
}

func survivors(parts []changes) []*Entry {
	deleted, count := map[string][]*Entry{}, 0
	for _, part := range parts {
		count += len(part.added)
		for _, entry := range part.deleted {
			deleted[entry.File.Name] = append(deleted[entry.File.Name], entry)
		}
	}
	live := make([]*Entry, 0, count)
	for _, part := range parts {
		for _, entry := range part.added {
			if !slices.ContainsFunc(deleted[entry.File.Name], func(other *Entry) bool { return sameFile(entry, other) }) {
				live = append(live, entry)
			}
		}
	}
	return live
}
