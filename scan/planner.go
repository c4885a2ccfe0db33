package scan

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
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
	patience  int64 // See [planner.patienceFor].
	holdings  holdings
	postponed bool // Whether some records wait for a bucket.
}

// bucket is the visible entries of one bucket of one partition.
type bucket struct {
	partition *partition
	count     int
	entries   []*snapshot.Entry
}

func (p *planner) plan(ctx context.Context) (err error) {
	if p.keyed() {
		p.engine, err = engine.Of(p.schema)
	}
	if err := cmp.Or(p.checkOptions(), err); err != nil {
		return err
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
	if p.postponed && p.span == nil && p.schema.Options.Bool("postpone.merge-on-read", false) {
		return errPostponed
	}
	if err := p.newSource(ctx, entries); err != nil {
		return err
	}
	p.keys = p.prunable().Only(p.source.Key...)
	p.keyRanges, p.byKey = p.source.KeyRanges(p.keys)
	p.files, p.patience = slices.Grow(p.files, len(entries)), p.patienceFor(ctx, entries)
	for _, b := range buckets {
		if err := p.planBucket(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) newSource(ctx context.Context, entries []*snapshot.Entry) (err error) {
	if err := p.checkEntries(entries); err != nil {
		return err
	}
	schema := p.schema
	if p.clustered() {
		schema = schema.Clone()
		schema.PrimaryKeys = nil
	}
	if p.source, err = datafile.NewSource(ctx, p.table.path, p.branch, schema, entries); err != nil {
		return err
	}
	if !p.engine.Folds() && (p.span == nil || !p.span.diff) {
		p.source.Members = p.members
	}
	return p.source.AdmitExternal(ctx, entries)
}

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
	listing, err := p.entries(ctx, filter)
	planned := &p.tally.planned
	p.holdings = listing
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
	selected, err := p.fileSelection(cmp.Or(p.table.view.Zone, time.Local))
	if err != nil {
		return nil, nil, err
	}
	var buckets []*bucket
	var present []*partition // Those with a file that a read shows, whatever its filters.
	for _, entry := range p.holdings.after {
		present = append(present, p.partitions.judge(entry.Partition))
	}
	byPlace, visible, kept := map[place]*bucket{}, p.table.visibility(p.state), entries[:0]
	for _, entry := range entries {
		at := place{p.partitions.judge(entry.Partition), entry.Bucket}
		if at.partition.err != nil {
			return nil, nil, at.partition.err
		}
		if !p.last && !p.holdings.before[entry] && selected(entry) && visible(entry) {
			present = append(present, at.partition)
		}
		by := byPartition
		switch {
		case p.taken[at.partition]:
		case !p.buckets.accepts(entry.Bucket, entry.Bucket, entry.TotalBuckets), !selected(entry):
			by = byBucket
		case !visible(entry):
			by = byLevel
			p.noteHidden(entry)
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

func (p *planner) planBucket(ctx context.Context, b *bucket) error {
	files, err := p.source.Files(b.entries, b.partition.values)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, p.lacksWantedKeys)
	first, how := len(p.files), direct
	if p.keyed() && p.span != nil && p.span.diff {
		p.planDiff(files, b.count)
	} else {
		merged, plain := p.toMerge(files)
		if err := p.planSections(ctx, merged, b.count); err != nil {
			return err
		}
		p.addWanted(plain, b.count)
	}
	if len(p.files) == first {
		return nil
	}
	switch {
	case slices.ContainsFunc(p.files[first:], func(f plannedFile) bool { return f.section != nil || f.IsMerged() }):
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

// addWanted plans the files whose statistics allow a wanted row.
func (p *planner) addWanted(files []*datafile.File, buckets int) {
	for _, file := range files {
		switch {
		case p.prunable().Test(file.Stats) == predicate.None:
			p.tally.removeFile(byFileStatistics, file, file.Rows)
		case p.table.kinds().Test(file.Stats(datafile.Kind)) == predicate.None:
			p.tally.removeFile(byMerge, file, file.Rows)
		default:
			p.files = append(p.files, plannedFile{File: file, buckets: buckets})
		}
	}
}
