package lsm

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// SortedRun is a file at level 0, or all files of a higher level.
type SortedRun struct {
	Level int
	Files []*snapshot.Entry
	Size  int64
}

// SortedRuns returns the runs of a bucket, the newest first.
func SortedRuns(files []*snapshot.Entry) (runs []SortedRun) {
	for _, e := range slices.SortedStableFunc(slices.Values(files), func(a, b *snapshot.Entry) int {
		return cmp.Or(cmp.Compare(a.File.Level, b.File.Level),
			cmp.Compare(b.File.MaxSequence, a.File.MaxSequence), cmp.Compare(a.File.MinSequence, b.File.MinSequence))
	}) {
		if last := len(runs) - 1; last < 0 || e.File.Level == 0 || e.File.Level != runs[last].Level {
			runs = append(runs, SortedRun{Level: e.File.Level})
		}
		run := &runs[len(runs)-1]
		run.Files, run.Size = append(run.Files, e), run.Size+e.File.Size
	}
	return runs
}

// Policy is Paimon's universal compaction, under a table's options.
type Policy struct {
	TopLevel    int // Unless a bucket has files above it.
	Trigger     int // So many runs are worth compacting.
	StopTrigger int // With more runs than this, Java's writers wait.
	// EmptiesLevelZero says that no file may stay at level 0.
	EmptiesLevelZero bool

	amplification, ratio                   float64 // In percent.
	offPeakStart, offPeakEnd, offPeakRatio int
	interval                               time.Duration
	totalSize, incrementalSize             int64
}

// PolicyOf reads a table's options. lookup says that its compaction looks keys up.
func PolicyOf(options snapshot.Options, lookup bool) Policy {
	trigger := options.Int("num-sorted-run.compaction-trigger", 5)
	return Policy{
		TopLevel:         max(options.Int("num-levels", trigger+1)-1, 1),
		Trigger:          trigger,
		StopTrigger:      max(trigger, options.Int("num-sorted-run.stop-trigger", trigger+3)),
		EmptiesLevelZero: lookup || options.Bool("compaction.force-up-level-0", false),
		amplification:    float64(options.Int("compaction.max-size-amplification-percent", 200)),
		ratio:            float64(options.Int("compaction.size-ratio", 1)),
		offPeakStart:     options.Int("compaction.offpeak.start.hour", -1),
		offPeakEnd:       options.Int("compaction.offpeak.end.hour", -1),
		offPeakRatio:     options.Int("compaction.offpeak-ratio", 0),
		interval:         options.Duration("compaction.optimization-interval", -1),
		totalSize:        options.Bytes("compaction.total-size-threshold", 0),
		incrementalSize:  options.Bytes("compaction.incremental-size-threshold", math.MaxInt64),
	}
}

// Pick is the newest runs of a bucket, with every file at level 0 among them, and the level that they go to.
type Pick struct {
	Runs, Level int
	Reason      string
}

// All picks all of some runs, of which there must be one.
func (p Policy) All(runs []SortedRun, reason string) Pick {
	return Pick{Runs: len(runs), Level: max(p.TopLevel, runs[len(runs)-1].Level), Reason: reason}
}

// Pick returns what is due for compaction, which may be no runs.
func (p Policy) Pick(runs []SortedRun, now time.Time) Pick {
	if len(runs) == 0 {
		return Pick{}
	}
	if reason := p.reasonForAll(runs, now); reason != "" {
		return p.All(runs, reason)
	}
	ratio := p.ratioAt(now.Hour())
	if len(runs) >= p.Trigger && len(runs) > 1 && absorbs(runs[0].Size, runs[1], ratio) {
		return p.extend(runs, 2, ratio, "the newest runs are of similar size")
	}
	if len(runs) > p.Trigger {
		return p.extend(runs, min(len(runs)-p.Trigger+1, len(runs)), ratio, "there are too many sorted runs")
	}
	if p.EmptiesLevelZero && runs[0].Level == 0 {
		return p.extend(runs, 1, ratio, "level 0 has files")
	}
	return Pick{}
}

func (p Policy) reasonForAll(runs []SortedRun, now time.Time) string {
	oldest, total := runs[len(runs)-1], sizeOf(runs)
	var top SortedRun
	if oldest.Level >= p.TopLevel {
		top = oldest
	}
	switch {
	case len(runs) == 1:
	case p.interval >= 0 && top.OlderThan(now.Add(-p.interval)):
		return "compaction.optimization-interval has passed"
	case total < p.totalSize:
		return "it is below compaction.total-size-threshold"
	case total-top.Size > p.incrementalSize:
		return "it has grown by more than compaction.incremental-size-threshold"
	case len(runs) >= p.Trigger && float64(total-oldest.Size)*100 > p.amplification*float64(oldest.Size):
		return "the newer runs outweigh the oldest"
	}
	return ""
}

// OlderThan reports whether all files were made before a moment, by the wall clock, which is what they record.
func (r SortedRun) OlderThan(moment time.Time) bool {
	_, offset := moment.Zone()
	return !slices.ContainsFunc(r.Files, func(e *snapshot.Entry) bool {
		return e.File.CreationTime != nil && *e.File.CreationTime >= moment.UnixMilli()+1000*int64(offset)
	})
}

func (p Policy) ratioAt(hour int) float64 {
	start, end := p.offPeakStart, p.offPeakEnd
	if start >= 0 && end >= 0 && (hour-start+24)%24 < (end-start+24)%24 {
		return p.ratio + float64(p.offPeakRatio)
	}
	return p.ratio
}

func absorbs(size int64, next SortedRun, ratio float64) bool {
	return float64(size)*(100+ratio)/100 >= float64(next.Size)
}

// extend goes on from count runs while the next is not much larger. Levels 0 and 1 always join, to free a level.
func (p Policy) extend(runs []SortedRun, count int, ratio float64, reason string) Pick {
	for size := sizeOf(runs[:count]); count < len(runs); count++ {
		if next := runs[count]; next.Level > 1 && !absorbs(size, next, ratio) {
			return Pick{Runs: count, Level: next.Level - 1, Reason: reason}
		}
		size += runs[count].Size
	}
	return p.All(runs, reason)
}

func sizeOf(runs []SortedRun) (size int64) {
	for _, run := range runs {
		size += run.Size
	}
	return size
}
