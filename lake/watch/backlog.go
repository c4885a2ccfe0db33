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
	// expired says that this is the earliest snapshot left, so the commit may be older.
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
func (o origin) next(ctx context.Context, branch *snapshot.Branch, latest *snapshot.Snapshot, files map[string]bool) (origin, error) {
	switch {
	case latest == nil:
		return origin{}, nil
	case len(files) == 0:
		return origin{id: latest.ID}, nil
	case files[o.file]:
		return o, nil
	case o.id > latest.ID: // It was rolled back.
		o.id = 0
	}
	return search(ctx, branch, o.id, latest, func(live []*snapshot.Entry) int {
		return slices.IndexFunc(live, func(e *snapshot.Entry) bool { return files[e.File.Name] })
	})
}

// finder returns the place of some sought file among a snapshot's, or -1. Once it finds one, it does so in all later snapshots.
type finder func(live []*snapshot.Entry) int

// search finds the first snapshot, from an id on, that has a sought file. The latest is known to have one.
func search(ctx context.Context, branch *snapshot.Branch, from int64, latest *snapshot.Snapshot, find finder) (origin, error) {
	found, gone := origin{id: latest.ID, time: time.UnixMilli(latest.TimeMillis)}, int64(-1)
	for low := max(from, 1); low < found.id; {
		middle := low + (found.id-low)/2
		at, err := find.in(ctx, branch, middle)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			low, gone = middle+1, middle
		case err != nil:
			return origin{}, err
		case at.file == "":
			low = middle + 1
		default:
			found = at
		}
	}
	found.expired = gone == found.id-1
	return found, nil
}

// in returns a snapshot as an origin, whose file is empty if there is no sought one.
func (find finder) in(ctx context.Context, branch *snapshot.Branch, id int64) (origin, error) {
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
	if i := find(listing.Files); i >= 0 {
		found.file = listing.Files[i].File.Name
	}
	return found, err
}

// missingFromTop finds files whose records are not at the top level of the latest snapshot, which has some plans.
// They are the files below it that are still live, and those that went into a middle level: that is, whose bucket has
// such a level, and the same top level as now.
func missingFromTop(plans []*compact.Plan, top int) finder {
	levels, tops := map[string]int{}, map[snapshot.BucketID]int{}
	hasMiddle := map[snapshot.BucketID]bool{}
	for _, plan := range plans {
		for _, e := range plan.Files {
			if levels[e.File.Name] = e.File.Level; e.File.Level == top {
				tops[plan.Bucket]++
			} else if e.File.Level > 0 {
				hasMiddle[plan.Bucket] = true
			}
		}
	}
	return func(live []*snapshot.Entry) int {
		kept, replaced := map[snapshot.BucketID]int{}, map[snapshot.BucketID]bool{}
		for _, e := range live {
			if e.File.Level == top && levels[e.File.Name] == top {
				kept[e.BucketID()]++
			} else if e.File.Level == top {
				replaced[e.BucketID()] = true
			}
		}
		return slices.IndexFunc(live, func(e *snapshot.Entry) bool {
			level, isLive := levels[e.File.Name]
			bucket := e.BucketID()
			return e.File.Level != top && (isLive && level != top || hasMiddle[bucket] && !replaced[bucket] && kept[bucket] == tops[bucket])
		})
	}
}

// age returns the seconds since the commit, or 0 if there is none.
func (o origin) age(now time.Time) float64 {
	if o.time.IsZero() {
		return 0
	}
	return float64(max(now.Sub(o.time).Milliseconds(), 0)) / 1000
}
