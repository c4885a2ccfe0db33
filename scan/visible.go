package scan

import (
	"math"
	"time"

	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
)

const clusteringOption = "pk-clustering-override"

func (p *planner) keyed() bool { return len(p.schema.PrimaryKeys) > 0 }

func (p *planner) hasVectors() bool { return p.schema.Options.Bool("deletion-vectors.enabled", false) }

// clustered reports whether files are sorted by something other than their key. Only their writers can merge them.
func (p *planner) clustered() bool {
	return p.keyed() && p.schema.Options.Bool(clusteringOption, false)
}

// showsLevelZero reports whether level 0 is merged in, although the table's writers merge it sooner or later.
func (p *planner) showsLevelZero() bool {
	return p.table.unsettled || p.hasVectors() && p.engine.Name != engine.FirstRow && p.schema.Options.Bool(mergeOnReadOption, false)
}

// visibility returns Java's test of which files a batch read shows.
func (p *planner) visibility() func(*snapshot.Entry) bool {
	// Where compaction leaves each key in one place, level 0 is not read.
	skipsLevelZero := (p.hasVectors() || p.engine.Name == engine.FirstRow) && !p.showsLevelZero() && p.span == nil
	topLevel := lsm.PolicyOf(p.schema.Options, false).TopLevel
	return func(e *snapshot.Entry) bool {
		switch {
		case !p.keyed():
			return true
		case p.table.view.ReadOptimized:
			return e.Bucket >= 0 && e.File.Level == topLevel
		case e.Bucket < 0, e.File.Level == 0 && skipsLevelZero:
			p.hidden, p.postponed = p.hidden+e.File.Rows, p.postponed || e.Bucket < 0
			return false
		default:
			return true
		}
	}
}

// fileSelection returns the test of the options that pick files by their bucket or age.
func (s *state) fileSelection(zone *time.Location) (_ func(*snapshot.Entry) bool, err error) {
	bucket, since := int64(0), int64(math.MinInt64)
	text, oneBucket := s.schema.Options[bucketOption]
	if oneBucket {
		bucket, err = parseNumber(bucketOption, text)
	}
	if text, set := s.schema.Options[newFilesOption]; set && err == nil {
		// A file records what its writer's clock showed.
		since, err = parseNumber(newFilesOption, text)
		_, offset := time.UnixMilli(since).In(zone).Zone()
		since += 1000 * int64(offset)
	}
	return func(e *snapshot.Entry) bool {
		return (!oneBucket || int64(e.Bucket) == bucket) && (e.File.CreationTime == nil || *e.File.CreationTime >= since)
	}, err
}
