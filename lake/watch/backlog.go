package watch

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
)

// origin is the commit that added the oldest of some files. Files do not say when they were committed: their own
// time is a wall clock in an unknown zone.
type origin struct {
	id   int64
	time time.Time // Zero if there are no such files.
	file string
	// expired says that the file is older than the earliest snapshot, which stands in for its commit.
	expired bool
}

// uncompacted returns the files that no compaction has seen: level 0, or an append table's that are due to be joined.
func uncompacted(survey *compact.Survey) map[string]bool {
	files := map[string]bool{}
	for _, plan := range survey.Plans {
		entries := plan.Rewrite
		if len(survey.Schema.PrimaryKeys) > 0 {
			entries = plan.Files
		}
		for _, e := range entries {
			if e.File.Level == 0 && (len(survey.Schema.PrimaryKeys) > 0 || e.File.Source != snapshot.CompactSource) {
				files[e.File.Name] = true
			}
		}
	}
	return files
}

// next returns the origin of some files of the latest snapshot, none of which is older than o.
// Every snapshot since that commit has one of them, so a binary search finds it.
func (o origin) next(ctx context.Context, branch *snapshot.Branch, latest *snapshot.Snapshot, files map[string]bool) (origin, error) {
	switch {
	case latest == nil:
		return origin{}, nil
	case len(files) == 0:
		return origin{id: latest.ID}, nil
	case files[o.file]:
		return o, nil
	}
	low, high, gone := max(o.id, 1), latest.ID, int64(0)
	if low > high { // It was rolled back.
		low = 1
	}
	found := origin{id: high, time: time.UnixMilli(latest.TimeMillis)}
	for low < high {
		middle := low + (high-low)/2
		at, err := firstOf(ctx, branch, middle, files)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			low, gone = middle+1, middle
		case err != nil:
			return o, err
		case at.file == "":
			low = middle + 1
		default:
			high, found = middle, at
		}
	}
	found.expired = gone > 0 && gone == found.id-1
	return found, nil
}

// firstOf returns a snapshot as an origin, whose file is empty if it has none of some files.
func firstOf(ctx context.Context, branch *snapshot.Branch, id int64, files map[string]bool) (origin, error) {
	s, err := branch.Snapshot(ctx, id)
	if err != nil {
		return origin{}, err
	}
	manifests, err := branch.DataManifests(ctx, s)
	if err != nil {
		return origin{}, err
	}
	listing, err := branch.LiveIn(ctx, manifests, snapshot.Filter{})
	found := origin{id: id, time: time.UnixMilli(s.TimeMillis)}
	if i := slices.IndexFunc(listing.Files, func(e *snapshot.Entry) bool { return files[e.File.Name] }); i >= 0 {
		found.file = listing.Files[i].File.Name
	}
	return found, err
}
