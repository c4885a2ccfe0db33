package snapshot

import (
	"context"
	"slices"
)

// ManifestEntry is an ADD or a DELETE of a file, as a manifest stores it. It has no Deletions.
type ManifestEntry struct {
	*Entry
	Delete bool
}

// DataManifests returns a snapshot's base and then its delta manifests. A nil snapshot has none.
func (b *Branch) DataManifests(ctx context.Context, snapshot *Snapshot) ([]*ManifestMeta, error) {
	if snapshot == nil {
		return nil, nil
	}
	var base, delta []*ManifestMeta
	err := b.together(ctx,
		func(ctx context.Context) (err error) { base, err = b.keptManifests(ctx, snapshot.Base); return err },
		func(ctx context.Context) (err error) { delta, err = b.keptManifests(ctx, snapshot.Delta); return err })
	return slices.Concat(base, delta), err
}

// ListEntries is [Branch.Entries] for the manifests of one list, such as a snapshot's delta or changelog.
func (b *Branch) ListEntries(ctx context.Context, list ManifestList, filter Filter) ([]ManifestEntry, error) {
	manifests, err := b.Manifests(ctx, list)
	if err != nil {
		return nil, err
	}
	return b.Entries(ctx, manifests, filter)
}

// Entries returns the ADD and DELETE entries of manifests that pass a filter, whole and in their stored order.
func (b *Branch) Entries(ctx context.Context, manifests []*ManifestMeta, filter Filter) ([]ManifestEntry, error) {
	filter.wholeDeletes = true
	parts, _, err := b.readManifests(ctx, manifests, filter)
	return slices.Concat(parts...), err
}

// readManifests also counts the manifests that passed the filter.
func (b *Branch) readManifests(ctx context.Context, manifests []*ManifestMeta, filter Filter) ([][]ManifestEntry, int, error) {
	if filter.Manifest != nil {
		manifests = slices.DeleteFunc(slices.Clone(manifests), func(m *ManifestMeta) bool { return !filter.Manifest(m) })
	}
	parts := make([][][]ManifestEntry, len(manifests))
	err := each(ctx, len(manifests), b.manifestWorkers(manifests), func(ctx context.Context, i int) (err error) {
		parts[i], err = b.keptEntries(ctx, manifests[i], filter)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return slices.Concat(parts...), len(manifests), nil
}
