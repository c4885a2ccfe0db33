package snapshot

import (
	"context"
	"runtime"
)

// remoteManifests is how many manifests are fetched at once from an object store.
const remoteManifests = 32

// Filter narrows a listing. Each function may be nil, is called from several goroutines, and applies to ADD and
// DELETE entries alike. So Manifest may reject a manifest only if Entry would reject all of its entries.
type Filter struct {
	Manifest func(*ManifestMeta) bool
	// Entry must not keep partition.
	Entry func(partition []byte, bucket, totalBuckets, level int) bool

	wholeDeletes bool // Without it, a DELETE has only what identifies its file.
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
	var manifests []*ManifestMeta
	var deletions map[fileKey]*DeletionRange
	err := b.together(ctx,
		func(ctx context.Context) (err error) { manifests, err = b.DataManifests(ctx, snapshot); return err },
		func(ctx context.Context) (err error) {
			deletions, err = b.keptDeletions(ctx, snapshot.IndexManifest)
			return err
		})
	if err != nil {
		return Listing{}, err
	}
	listing, err := b.LiveIn(ctx, manifests, filter)
	if len(deletions) > 0 {
		for i, entry := range listing.Files {
			if at := deletions[fileKey{entry.BucketID(), entry.File.Name}]; at != nil {
				withVector := *entry // The cache shares the original.
				withVector.Deletions, listing.Files[i] = at, &withVector
			}
		}
	}
	return listing, err
}

// LiveIn is [Branch.LiveFiles] for all of a snapshot's [Branch.DataManifests], without deletion vectors.
func (b *Branch) LiveIn(ctx context.Context, manifests []*ManifestMeta, filter Filter) (Listing, error) {
	parts, read, err := b.readManifests(ctx, manifests, filter)
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Files: survivors(parts), Manifests: len(manifests), ManifestsRead: read}
	for _, meta := range manifests {
		listing.TotalFiles += meta.Added - meta.Deleted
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

func survivors(parts [][]ManifestEntry) []*Entry {
	// Names are tried first, as an identity takes longer to make.
	names, deleted, count := map[string]bool{}, map[Identity]bool{}, 0
	for _, part := range parts {
		count += len(part)
		for _, e := range part {
			if e.Delete {
				names[e.File.Name], deleted[e.Identity()] = true, true
			}
		}
	}
	live := make([]*Entry, 0, count)
	for _, part := range parts {
		for _, e := range part {
			if !e.Delete && (!names[e.File.Name] || !deleted[e.Identity()]) {
				live = append(live, e.Entry)
			}
		}
	}
	return live
}
