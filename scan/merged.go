package scan

import (
	"context"
	"math"
	"time"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	// A table without a commit for this long is likely to stay as it is, so its third scan merges it in the cache.
	// Any other must first have been scanned so often that merging would have paid.
	quietTime, quietTableScans, busyTableScans = 5 * time.Minute, 2, 24
	// A table is merged in the cache only if that could hold its files so many times over, since pages grow when decoded.
	decodedGrowth = 4
)

// patienceFor returns how many scans of a section must precede its merging in the cache, or 0 if none is to be merged.
func (p *planner) patienceFor(ctx context.Context, entries []*snapshot.Entry) int64 {
	room := cache.From(ctx).Limit()
	for i := 0; i < len(entries) && room > 0; i++ {
		room -= decodedGrowth * entries[i].File.Size
	}
	switch {
	case room <= 0, p.snapshot == nil, p.engine.Folds(), p.table.retractions:
		return 0
	case p.byKey: // A few keys use what is there, but do not wait for it to be made.
		return math.MaxInt64
	case time.Since(time.UnixMilli(p.snapshot.TimeMillis)) > quietTime:
		return quietTableScans
	default:
		return busyTableScans
	}
}

// addMerged plans a section as one file, if the cache has it so.
func (p *planner) addMerged(ctx context.Context, runs lsm.Section, buckets int) (bool, error) {
	if p.patience == 0 || len(runs) == 1 {
		return false, nil
	}
	merged, err := lsm.Merged(ctx, runs, p.engine, p.patience)
	if merged == nil {
		return false, err
	}
	losers := -merged.Rows
	for _, run := range runs {
		for _, file := range run {
			losers += file.Rows
		}
	}
	p.tally.rows[byMerge].Add(losers)
	p.addWanted([]*datafile.File{merged}, buckets)
	return true, nil
}
