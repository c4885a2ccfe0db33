package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lsm"
)

// isUnsettled reports whether a file of a table with deletion vectors may hide rows that no vector marks.
func isUnsettled(f *datafile.File) bool {
	return f.Level == 0 || !f.WrittenWith("deletion-vectors.enabled")
}

// toMerge splits off the files of a bucket that can be read as they are.
func (p *planner) toMerge(files []*datafile.File) (merged, plain []*datafile.File) {
	switch {
	case !p.keyed(), p.clustered(), p.span != nil, len(files) < 2, p.keepsFirstRow():
		return nil, files
	case !p.hasVectors():
		return files, nil
	}
	// Vectors keep the settled files apart from each other, so only those near the others' keys take part.
	unsettled := slices.DeleteFunc(slices.Clone(files), func(f *datafile.File) bool { return !isUnsettled(f) })
	for _, file := range files {
		if slices.ContainsFunc(unsettled, func(other *datafile.File) bool {
			return types.CompareKeys(file.First, other.Last) <= 0 && types.CompareKeys(other.First, file.Last) <= 0
		}) {
			merged = append(merged, file)
		} else {
			plain = append(plain, file)
		}
	}
	return merged, plain
}

// planSections forms sections before pruning by value: a file that yields no rows still hides older ones.
func (p *planner) planSections(ctx context.Context, files []*datafile.File, buckets int) error {
	// An ignored retraction is shown only if it is alone with its key, which masks cannot tell.
	folds := p.engine.Folds() || p.table.retractions && p.engine.IgnoreDeletes
	for _, runs := range lsm.Sections(files) {
		first := len(p.files)
		if merged, err := p.addMerged(ctx, runs, buckets); err != nil {
			return err
		} else if merged {
			continue
		}
		if len(runs) > 1 && folds {
			p.addAll(runs, buckets)
		} else {
			p.addWanted(slices.Concat(runs...), buckets)
		}
		if len(runs) == 1 || len(p.files) == first {
			continue
		}
		wanted := p.files[first:]
		slices.SortStableFunc(wanted, func(a, b plannedFile) int { return cmp.Compare(b.MaxSequence, a.MaxSequence) })
		if s := p.newSection(runs, wanted); len(s.runs) > 1 {
			s.folds = folds
			s.claim(wanted)
		}
	}
	return nil
}

// addAll plans files without looking at their values: a folded row can match although none of its records does.
func (p *planner) addAll(runs lsm.Section, buckets int) {
	for _, file := range slices.Concat(runs...) {
		p.files = append(p.files, plannedFile{File: file, buckets: buckets})
	}
}

func (s *section) claim(files []plannedFile) {
	for i := range files {
		files[i].section = s
	}
}

// newSection leaves out the files that are too old to hide a wanted row.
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
	return s
}

// planDiff merges the files of two states together, and notes which are of the earlier.
func (p *planner) planDiff(files []*datafile.File, buckets int) {
	for _, runs := range lsm.Sections(files) {
		first, before := len(p.files), map[*datafile.File]bool{}
		p.addAll(runs, buckets)
		for _, file := range p.files[first:] {
			before[file.File] = p.holdings.before[file.Entry()]
		}
		s := p.newSection(runs, p.files[first:])
		s.folds, s.before = true, before
		s.claim(p.files[first:])
	}
}
