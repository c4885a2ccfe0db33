package scan

import (
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/datafile"
)

// rung is a step of the pruning ladder.
type rung int

const (
	byManifest rung = iota
	byPartition
	byBucket
	byLevel
	byKeyRange
	byFileStatistics
	byMetadataAnswer
	byBucketShuffle
	byFileIndex
	byRowGroup
	byBloomFilter
	byPageIndex
	byKeySearch
	byDeletionVector
	byMerge
	byFilter
	byRuntimeFilter
	byTopK
	rungs
)

var rungNames = [rungs]string{
	"manifest", "partition", "bucket", "level", "key range", "file statistics", "metadata answer", "bucket shuffle",
	"file index", "row group", "bloom filter", "page index", "key search", "deletion vector", "merge", "filter", "runtime filter", "topk",
}

// mode is how a bucket is read.
type mode int

const (
	direct mode = iota
	withDeletionVectors
	mergeOnRead
	readOptimized
	modes
)

var modeNames = [modes]string{"direct", "deletion vectors", "merge-on-read", "read-optimized"}

// Report is what a plan and its scans have done so far.
type Report struct {
	Snapshot                 int64 // Zero if there is none.
	Modes                    []ModeCount
	Manifests, ManifestsRead int
	FilesTotal, FilesPlanned int64
	FilesRead, BucketsRead   int64 // Data files opened, and the buckets that they are in.
	RowsPlanned, RowsDone    int64 // Stored rows, for a progress line.
	RowsDecoded              int64
	Removed                  []Removal // In the order of the ladder, without the rungs that removed nothing.
}

// ModeCount is how many planned buckets are read in a mode: "direct", "deletion vectors", "merge-on-read" or
// "read-optimized".
type ModeCount struct {
	Mode    string
	Buckets int
}

// Removal is what one rung of the ladder removed. The rows of files in manifests or partitions that were skipped are
// not known.
type Removal struct {
	Rung        string
	Files, Rows int64
}

// tally is what a plan's report is made of.
type tally struct {
	planned Report
	modes   [modes]int
	buckets [][]*datafile.File // All that may be opened, also just for their keys.

	files, rows   [rungs]atomic.Int64
	done, decoded atomic.Int64
	// asked has the buckets that scans were limited to, all of them together.
	asked   sync.Map
	limited atomic.Bool
}

func (t *tally) removeFile(by rung, file *datafile.File, rows int64) {
	parts, _ := file.Parts()
	t.files[by].Add(parts)
	t.rows[by].Add(rows)
}

// Report may be called at any time, from any goroutine.
func (p *Plan) Report() Report {
	t := p.tally
	report := t.planned
	report.RowsDone, report.RowsDecoded = t.done.Load(), t.decoded.Load()
	for mode, buckets := range t.modes {
		if buckets > 0 {
			report.Modes = append(report.Modes, ModeCount{modeNames[mode], buckets})
		}
	}
	for _, files := range t.buckets {
		before := report.FilesRead
		for _, file := range files {
			_, opened := file.Parts()
			report.FilesRead += opened
		}
		report.BucketsRead += min(report.FilesRead-before, 1)
	}
	for by := range rungs {
		files, rows := t.files[by].Load(), t.rows[by].Load()
		if by == byBucketShuffle && t.limited.Load() {
			files, rows = p.unasked()
		}
		if files > 0 || rows > 0 {
			report.Removed = append(report.Removed, Removal{rungNames[by], files, rows})
		}
	}
	return report
}

func (p *Plan) unasked() (files, rows int64) {
	for _, file := range p.files {
		if _, asked := p.tally.asked.Load(file.Bucket); !asked {
			parts, _ := file.Parts()
			files, rows = files+parts, rows+file.Rows
		}
	}
	return files, rows
}
