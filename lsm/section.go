// Package lsm finds out which rows of a bucket's files have been replaced by newer versions.
//
// It merges positions, not rows: only keys are read, and the result is a mask of the losers in each file, a deletion
// vector computed on read. A [Merge] settles all keys; a [Lookup] settles a few rows that survived a filter.
// A retraction wins like any record. It is for the reader to drop it. Where that is not enough, because records are
// folded or rewritten, a [Stream] takes the same steps and hands out each key's records.
package lsm

import (
	"cmp"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/types"
)

// Run is files in the order of their keys, no two of which overlap.
type Run []*datafile.File

// Section is runs that share no key with the rest of their bucket. One of a single run needs no merging.
type Section []Run

// Sections splits a bucket's files into sections, in the order of their keys.
func Sections(files []*datafile.File) []Section {
	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b *datafile.File) int {
		return cmp.Or(types.CompareKeys(a.First, b.First), types.CompareKeys(a.Last, b.Last))
	})
	var sections []Section
	var end []types.Value
	for _, file := range files {
		if end == nil || types.CompareKeys(file.First, end) > 0 {
			sections = append(sections, nil)
		}
		if end == nil || types.CompareKeys(file.Last, end) > 0 {
			end = file.Last
		}
		sections[len(sections)-1].add(file)
	}
	return sections
}

func (s *Section) add(file *datafile.File) {
	for i, run := range *s {
		if types.CompareKeys(run[len(run)-1].Last, file.First) < 0 {
			(*s)[i] = append(run, file)
			return
		}
	}
	*s = append(*s, Run{file})
}
