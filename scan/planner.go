package scan

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
)

// planner adds one branch's files to a plan.
type planner struct {
	*Plan
	*state
	partitions *partitionFilter
	taken      map[*partition]bool // By the branches before this one.
	last       bool

	engine    engine.Engine
	buckets   *bucketFilter
	source    *datafile.Source
	keys      predicate.Predicate
	keyRanges []datafile.KeyRange
	byKey     bool
}

// bucket is the visible entries of one bucket of one partition.
type bucket struct {
	partition *partition
	count     int
	entries   []*snapshot.Entry
}

func (p *planner) plan(ctx context.Context) (err error) {
	if err := checkOptions(p.schema.Options); err != nil {
		return err
	}
	if p.keyed() {
		if p.engine, err = engine.Of(p.schema); err != nil {
			return err
		}
	}
	p.buckets = newBucketFilter(p.schema, p.prunable())
	entries, err := p.list(ctx)
	if err != nil {
		return err
	}
	buckets, entries, err := p.group(entries)
	if err != nil {
		return err
	}
	if p.source, err = datafile.NewSource(ctx, p.table.path, p.branch, p.schema, entries); err != nil {
		return err
	}
	p.keys = p.prunable().Only(p.source.Key...)
	p.keyRanges, p.byKey = p.source.KeyRanges(p.keys)
	p.files = slices.Grow(p.files, len(entries))
	for _, b := range buckets {
		if err := p.planBucket(b); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) keyed() bool { return len(p.schema.PrimaryKeys) > 0 }

func (p *planner) hasVectors() bool { return p.schema.Options.Bool("deletion-vectors.enabled", false) }

// writersMerge reports whether compaction leaves each key in one place, in which case level 0 is not read.
func (p *planner) writersMerge() bool { return p.hasVectors() || p.engine.Name == engine.FirstRow }

// list returns the live entries of the wanted partitions.
func (p *planner) list(ctx context.Context) ([]*snapshot.Entry, error) {
	var skipped atomic.Int64
	filter := snapshot.Filter{Manifest: func(meta *snapshot.ManifestMeta) bool {
		wanted := p.partitions.acceptsManifest(meta)
		// While another branch follows, any file shows that a partition is present.
		if wanted && p.last && meta.MinBucket != nil && meta.MaxBucket != nil && meta.TotalBuckets != nil {
			wanted = p.buckets.accepts(int(*meta.MinBucket), int(*meta.MaxBucket), int(*meta.TotalBuckets))
		}
		if !wanted {
			skipped.Add(meta.Added - meta.Deleted)
		}
		return wanted
	}}
	if !p.partitions.predicate.IsTrue() || p.partitions.test != nil {
		filter.Entry = func(partition []byte, _, _, _ int) bool { return p.partitions.judge(partition).wanted }
	}
	listing, err := p.branch.LiveFiles(ctx, p.snapshot, filter)
	planned := &p.tally.planned
	planned.Manifests += listing.Manifests
	planned.ManifestsRead += listing.ManifestsRead
	planned.FilesTotal += listing.TotalFiles
	unlisted := listing.TotalFiles - int64(len(listing.Files))
	inSkipped := max(min(skipped.Load(), unlisted), 0)
	p.tally.files[byManifest].Add(inSkipped)
	p.tally.files[byPartition].Add(unlisted - inSkipped)
	return listing.Files, err
}

// group sorts entries into buckets, and returns those that remain.
func (p *planner) group(entries []*snapshot.Entry) ([]*bucket, []*snapshot.Entry, error) {
	type place struct {
		partition *partition
		bucket    int
	}
	var buckets []*bucket
	var present []*partition
	byPlace, visible, kept := map[place]*bucket{}, p.visibility(), entries[:0]
	for _, entry := range entries {
		at := place{p.partitions.judge(entry.Partition), entry.Bucket}
		if at.partition.err != nil {
			return nil, nil, at.partition.err
		}
		if !p.last {
			present = append(present, at.partition)
		}
		by := byPartition
		switch {
		case p.taken[at.partition]:
		case !p.buckets.accepts(entry.Bucket, entry.Bucket, entry.TotalBuckets):
			by = byBucket
		case !visible(entry):
			by = byLevel
		default:
			b := byPlace[at]
			if b == nil {
				b = &bucket{partition: at.partition, count: entry.TotalBuckets}
				byPlace[at], buckets = b, append(buckets, b)
			}
			if b.entries, kept = append(b.entries, entry), append(kept, entry); b.count != entry.TotalBuckets {
				b.count = 0
			}
			continue
		}
		p.tally.files[by].Add(1)
		p.tally.rows[by].Add(entry.File.Rows)
	}
	for _, partition := range present {
		p.taken[partition] = true
	}
	return buckets, kept, nil
}

// visibility returns Java's test of which files a batch read shows.
func (p *planner) visibility() func(*snapshot.Entry) bool {
	options, writersMerge := p.schema.Options, p.writersMerge()
	topLevel := lsm.PolicyOf(options, false).TopLevel
	return func(e *snapshot.Entry) bool {
		switch {
		case !p.keyed():
			return true
		case p.table.view.ReadOptimized:
			return e.Bucket >= 0 && e.File.Level == topLevel
		case e.Bucket < 0, e.File.Level == 0 && writersMerge && !p.table.unsettled:
			p.hidden += e.File.Rows
			return false
		default:
			return true
		}
	}
}

func (p *planner) planBucket(b *bucket) error {
	files, err := p.source.Files(b.entries, b.partition.values)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, p.lacksWantedKeys)
	first, how := len(p.files), direct
	if p.needsMerging(files) {
		p.planSections(files, b.count)
	} else {
		p.addWanted(files, b.count)
	}
	if len(p.files) == first {
		return nil
	}
	switch {
	case slices.ContainsFunc(p.files[first:], func(f plannedFile) bool { return f.section != nil }):
		how = mergeOnRead
	case p.keyed() && p.table.view.ReadOptimized:
		how = readOptimized
	case p.hasVectors():
		how = withDeletionVectors
	}
	p.tally.modes[how]++
	p.tally.buckets = append(p.tally.buckets, files)
	return nil
}

// lacksWantedKeys reports whether a file neither holds nor hides a wanted row.
func (p *planner) lacksWantedKeys(file *datafile.File) bool {
	switch {
	case p.byKey && !file.Overlaps(p.keyRanges):
		p.tally.removeFile(byKeyRange, file, file.Rows)
	case file.Rows == 0, p.keys.Test(file.Stats) == predicate.None:
		p.tally.removeFile(byFileStatistics, file, file.Rows)
	default:
		return false
	}
	return true
}

func (p *planner) needsMerging(files []*datafile.File) bool {
	if !p.keyed() || len(files) < 2 || p.engine.Name == engine.FirstRow {
		return false
	}
	// Files from before deletion vectors were switched on may hide each other's rows without one.
	return !p.hasVectors() || slices.ContainsFunc(files, func(f *datafile.File) bool {
		return f.Level == 0 || !f.WrittenWith("deletion-vectors.enabled")
	})
}

// addWanted plans the files whose statistics allow a wanted row.
func (p *planner) addWanted(files []*datafile.File, buckets int) {
	for _, file := range files {
		switch {
		case p.prunable().Test(file.Stats) == predicate.None:
			p.tally.removeFile(byFileStatistics, file, file.Rows)
		case datafile.Adds.Test(file.Stats(datafile.Kind)) == predicate.None:
			p.tally.removeFile(byMerge, file, file.Rows)
		default:
			p.files = append(p.files, plannedFile{File: file, buckets: buckets})
		}
	}
}

// planSections forms sections before pruning by value: a file that yields no rows still hides older ones.
func (p *planner) planSections(files []*datafile.File, buckets int) {
	for _, runs := range lsm.Sections(files) {
		first := len(p.files)
		if len(runs) > 1 && p.engine.Folds() {
			// A folded row can match although none of its records does.
			for _, file := range slices.Concat(runs...) {
				p.files = append(p.files, plannedFile{File: file, buckets: buckets})
			}
		} else {
			p.addWanted(slices.Concat(runs...), buckets)
		}
		if len(runs) == 1 || len(p.files) == first {
			continue
		}
		wanted := p.files[first:]
		slices.SortStableFunc(wanted, func(a, b plannedFile) int { return cmp.Compare(b.MaxSequence, a.MaxSequence) })
		s := p.newSection(runs, wanted)
		for i := range wanted {
			wanted[i].section = s
		}
	}
}

// newSection leaves out the files that are too old to hide a wanted row. It returns nil if nothing is left to merge.
func (p *planner) newSection(runs lsm.Section, wanted []plannedFile) *section {
	oldest := slices.MinFunc(wanted, func(a, b plannedFile) int { return cmp.Compare(a.MinSequence, b.MinSequence) }).MinSequence
	s := &section{engine: p.engine}
	for _, run := range runs {
		run = slices.DeleteFunc(run, func(f *datafile.File) bool { return len(p.engine.Sequence) == 0 && f.MaxSequence < oldest })
		var rows int64
		for _, file := range run {
			rows += file.Rows
		}
		if len(run) > 0 {
			s.runs, s.rows, s.largest = append(s.runs, run), s.rows+rows, max(s.largest, rows)
		}
	}
	if len(s.runs) < 2 {
		return nil
	}
	return s
}
