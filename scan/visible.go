package scan

import (
	"math"
	"strings"
	"time"

	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
)

const clusteringOption = "pk-clustering-override"

func (s *state) keyed() bool { return len(s.schema.PrimaryKeys) > 0 }

func (s *state) hasVectors() bool { return s.schema.Options.Bool("deletion-vectors.enabled", false) }

func (s *state) keepsFirstRow() bool {
	return strings.EqualFold(s.schema.Options["merge-engine"], engine.FirstRow)
}

// clustered reports whether files are sorted by something other than their key. Only their writers can merge them.
func (s *state) clustered() bool { return s.keyed() && s.schema.Options.Bool(clusteringOption, false) }

// showsLevelZero reports whether level 0 is merged in, although the table's writers merge it sooner or later.
func (t *Table) showsLevelZero(s *state) bool {
	return t.unsettled || s.hasVectors() && !s.keepsFirstRow() && s.schema.Options.Bool(mergeOnReadOption, false)
}

// visibility returns Java's test of which files a batch read shows.
func (t *Table) visibility(s *state) func(*snapshot.Entry) bool {
	// Where compaction leaves each key in one place, level 0 is not read.
	skipsLevelZero := (s.hasVectors() || s.keepsFirstRow()) && !t.showsLevelZero(s) && s.span == nil
	topLevel := lsm.PolicyOf(s.schema.Options, false).TopLevel
	return func(e *snapshot.Entry) bool {
		switch {
		case !s.keyed():
			return true
		case t.view.ReadOptimized:
			return e.Bucket >= 0 && e.File.Level == topLevel
		default:
			return e.Bucket >= 0 && (e.File.Level > 0 || !skipsLevelZero)
		}
	}
}

// noteHidden counts a file that is not visible, unless that is what the read has asked for.
func (p *planner) noteHidden(e *snapshot.Entry) {
	if !p.table.view.ReadOptimized {
		p.hidden, p.postponed = p.hidden+e.File.Rows, p.postponed || e.Bucket < 0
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
