package snapshot

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// Gather reads something of a branch for each of some keys: many at once, if it lies in an object store.
func Gather[K, V any](ctx context.Context, b *Branch, keys []K, read func(context.Context, K) (V, error)) ([]V, error) {
	values, workers := make([]V, len(keys)), 1
	if b.table.Remote() {
		workers = remoteManifests
	}
	return values, each(ctx, len(keys), workers, func(ctx context.Context, i int) (err error) {
		values[i], err = read(ctx, keys[i])
		return err
	})
}

// AtTime returns the newest snapshot that was committed at or before a moment, or nil.
func (b *Branch) AtTime(ctx context.Context, millis int64) (*Snapshot, error) {
	last, _, err := b.divide(ctx, func(s *Snapshot) bool { return s.TimeMillis > millis })
	return last, err
}

// AtWatermark returns the oldest snapshot that has reached a watermark, or nil.
func (b *Branch) AtWatermark(ctx context.Context, watermark int64) (*Snapshot, error) {
	// A commit keeps the watermark of the one before, so only the oldest snapshots can lack one.
	_, first, err := b.divide(ctx, func(s *Snapshot) bool {
		return s.Watermark != nil && *s.Watermark != math.MinInt64 && *s.Watermark >= watermark
	})
	return first, err
}

// divide finds by bisection the two snapshots between which a test starts to hold. Either may be nil.
func (b *Branch) divide(ctx context.Context, holds func(*Snapshot) bool) (last, first *Snapshot, err error) {
	ids, err := b.IDs(ctx, Snapshots)
	for err == nil && len(ids) > 0 {
		middle := len(ids) / 2
		var snapshot *Snapshot
		snapshot, err = b.Snapshot(ctx, ids[middle])
		// One that expires meanwhile takes all older ones with it.
		if err = unlessMissing(err); snapshot != nil && holds(snapshot) {
			first, ids = snapshot, ids[:middle]
		} else {
			last, ids = snapshot, ids[middle+1:]
		}
	}
	return last, first, err
}

// Added lists the files that some snapshots wrote, oldest first: the changelog of all but overwrites, or else the
// data files of appends.
func (b *Branch) Added(ctx context.Context, ids []int64, changelog bool, filter Filter) (listing Listing, err error) {
	lists, err := Gather(ctx, b, ids, func(ctx context.Context, id int64) ([]*ManifestMeta, error) {
		switch snapshot, err := b.Snapshot(ctx, id); {
		case err != nil:
			return nil, err
		case changelog && snapshot.Kind != Overwrite:
			return b.Manifests(ctx, snapshot.Changelog)
		case !changelog && snapshot.Kind == Append:
			return b.Manifests(ctx, snapshot.Delta)
		}
		return nil, nil
	})
	if err != nil {
		return listing, err
	}
	manifests := slices.Concat(lists...)
	if i := slices.IndexFunc(manifests, func(m *ManifestMeta) bool { return m.Deleted > 0 }); i >= 0 {
		return listing, fmt.Errorf("a commit in the range removes files (%s), which only the scan mode diff can show", manifests[i].Name)
	}
	return b.LiveIn(ctx, manifests, filter)
}
