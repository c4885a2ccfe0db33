package compact

import (
	"cmp"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// candidate is a file of an append table.
type candidate struct {
	*datafile.File
	entry *snapshot.Entry
	// A small file is joined with others, and a stale one is worth rewriting even alone.
	small, stale bool
	ranges       int32 // The RANGE or LIST partition of its rows, as far as statistics tell.
}

func (c candidate) stays() bool { return !c.small && !c.stale }

func (t *table) planAppend(p *Plan, mode Mode) error {
	entries := slices.Clone(p.Files)
	if !unaware(t.schema) {
		slices.SortStableFunc(entries, func(a, b *snapshot.Entry) int { return cmp.Compare(a.File.MinSequence, b.File.MinSequence) })
	}
	files, err := t.open(entries)
	if err != nil {
		return err
	}
	candidates := make([]candidate, len(files))
	for i, file := range files {
		candidates[i] = candidate{File: file, entry: entries[i], small: file.Size < t.smallSize, stale: t.isStale(file, mode)}
	}
	for _, group := range t.joinable(candidates) {
		reason := t.reasonToJoin(group, mode)
		if reason == "" {
			continue
		}
		k := &task{plan: p, rewrites: true}
		for _, c := range group {
			k.files, p.Rewrite = append(k.files, c.File), append(p.Rewrite, c.entry)
		}
		p.tasks, p.Reason = append(p.tasks, k), reason
	}
	p.settled = mode == Full
	return nil
}

func (t *table) isStale(file *datafile.File, mode Mode) bool {
	if mode == Full {
		return file.Deletions != nil || t.schema.Options.Bool(forceRewriteOption, false)
	}
	limit := float64(file.Rows) * fraction(t.schema.Options, "compaction.delete-ratio-threshold", 0.2)
	return file.Deletions != nil && (file.Deletions.Cardinality < 0 || float64(file.Deletions.Cardinality) > limit)
}

// joinable returns the groups of files that may become one. In a bucket whose order counts, they are neighbours.
func (t *table) joinable(candidates []candidate) (groups [][]candidate) {
	if unaware(t.schema) || t.sorts() {
		candidates = slices.DeleteFunc(candidates, candidate.stays)
		for i := range candidates {
			candidates[i].ranges = t.rangesOf(candidates[i].File)
		}
		return groupBy(candidates, func(c candidate) int32 { return c.ranges })
	}
	for len(candidates) > 0 {
		end := slices.IndexFunc(candidates, candidate.stays)
		if end < 0 {
			return append(groups, candidates)
		}
		groups, candidates = append(groups, candidates[:end]), candidates[end+1:]
	}
	return groups
}

// rangesOf returns the partition that has both ends of a file, if there is one. Rows are placed one by one all the same.
func (t *table) rangesOf(file *datafile.File) int32 {
	if t.locator == nil {
		return 0
	}
	ends := make([]*vector.Vector, len(t.schema.Fields))
	for _, field := range t.locator.Fields {
		stats := file.Stats(field)
		if stats.Max.IsNull() && !stats.AllNull {
			return doris.NoPartition
		}
		if !stats.NoNulls {
			stats.Min = types.Value{}
		}
		ends[field] = vector.FromValues(t.schema.Fields[field].Type, stats.Min, stats.Max)
	}
	var places [2]int32
	if t.locator.Locate(ends, places[:]); places[0] != places[1] {
		return doris.NoPartition
	}
	return places[0]
}

func (t *table) reasonToJoin(group []candidate, mode Mode) string {
	options := t.schema.Options
	count, size := 0, int64(0)
	for _, c := range group {
		// Compacted files of unknown partitions may only come apart again, so they are no reason.
		if mode == Full || c.ranges != doris.NoPartition || c.DataFile.Source != snapshot.CompactSource {
			count, size = count+1, size+c.Size
		}
	}
	switch {
	case count > 1 && (mode == Full || count >= options.Int("compaction.min.file-num", 5) || size >= 2*t.targetSize):
		return "it has small files"
	case !slices.ContainsFunc(group, func(c candidate) bool { return c.stale }):
		return ""
	case mode == Full:
		return "a full compaction is due"
	}
	return "it has many deleted rows"
}
