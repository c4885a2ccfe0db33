package lsm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
)

const (
	// A statement that spends this share of a whole merge on part of it makes the next one merge all keys.
	worthWholeShare = 16
	// Masks are derived from earlier ones while the new files have less than this share of the rows.
	derivedShare = 4
	// Masks that would take more than this share of the cache are not kept.
	cacheShare = 8
)

// remembered ties a merge to the masks in the cache.
//
// A row is dead if any rival file has a record that beats it. So a mask is kept under its file and that file's rivals,
// the oldest first, and a mask for the first few rivals only lacks what the rest add.
type remembered struct {
	recall   sync.Once
	keys     map[*datafile.File]cache.Key // Nil if nothing is to be kept.
	found    map[*datafile.File]*rowset.Mask
	fresh    map[*datafile.File]bool // Those that have yet to meet the others.
	identity string
	isWished bool

	count, begin, keep sync.Once
	whole              *Merge // Of all keys.
}

// rivalFiles returns the files that may hold a record that beats one of file, the oldest first.
func (m *Merge) rivalFiles(file *datafile.File) (files []*datafile.File) {
	for _, i := range m.rivals(file) {
		run := m.section[i]
		run = run[sort.Search(len(run), func(at int) bool { return types.CompareKeys(run[at].Last, file.First) >= 0 }):]
		for _, other := range run {
			if types.CompareKeys(other.First, file.Last) > 0 {
				break
			}
			if len(m.options.Engine.Sequence) > 0 || other.MaxSequence >= file.MinSequence {
				files = append(files, other)
			}
		}
	}
	slices.SortFunc(files, func(a, b *datafile.File) int {
		return cmp.Or(cmp.Compare(a.MaxSequence, b.MaxSequence), strings.Compare(a.Name, b.Name))
	})
	return files
}

// lookUp reports whether masks are kept at all, and finds those that are there.
func (r *remembered) lookUp(m *Merge) bool {
	r.recall.Do(func() {
		c := m.options.Cache
		if c == nil || m.rows/8 > c.Limit()/cacheShare {
			return
		}
		r.keys, r.found, r.fresh = map[*datafile.File]cache.Key{}, map[*datafile.File]*rowset.Mask{}, map[*datafile.File]bool{}
		files, identity := identify(m.section, m.options.Engine)
		for _, file := range files {
			r.find(m, file)
		}
		r.identity = identity
		_, r.isWished = cache.Get[struct{}](c, sectionKey(identity, wishKept))
	})
	return r.keys != nil
}

func chain(before, next string) string {
	sum := sha256.Sum256([]byte(before + next))
	return string(sum[:])
}

// find takes the mask that covers the most of a file's rivals.
func (r *remembered) find(m *Merge, file *datafile.File) {
	rivals, covered := m.rivalFiles(file), []string{m.options.Engine.Identity()}
	for i, rival := range rivals {
		covered = append(covered, chain(covered[i], rival.Identity()))
	}
	r.keys[file] = cache.Key{Kind: cache.Bitmaps, File: file.Identity(), Of: covered[len(rivals)]}
	for n, of := range slices.Backward(covered) {
		if mask, ok := cache.Get[*rowset.Mask](m.options.Cache, cache.Key{Kind: cache.Bitmaps, File: file.Identity(), Of: of}); ok {
			r.found[file] = mask
			for _, rival := range rivals[n:] {
				r.fresh[rival] = true
			}
			return
		}
	}
	r.fresh[file] = true
}

func (r *remembered) prefersMasks(m *Merge) bool {
	return r.lookUp(m) && (len(r.fresh) == 0 || r.isWished)
}

// mask returns a mask that holds for all keys, or nil if m should merge just those that it wants.
func (r *remembered) mask(ctx context.Context, m *Merge, file *datafile.File) (*rowset.Mask, error) {
	if !r.lookUp(m) {
		return nil, nil
	}
	if r.count.Do(func() { countScan(ctx, m.options.Cache, r.identity) }); len(r.fresh) == 0 {
		return r.found[file], nil
	}
	if r.begin.Do(func() { r.whole = r.newWhole(m) }); r.whole == nil {
		return nil, nil
	}
	mask, err := r.whole.Mask(ctx, file)
	if err == nil {
		r.keep.Do(func() {
			for file, in := range r.whole.inputs {
				m.options.Cache.Put(r.keys[file], in.mask, cache.Cost{Bytes: in.mask.Size()})
			}
		})
	}
	return mask, err
}

// newWhole returns a merge of all keys, if that is worth its cost.
func (r *remembered) newWhole(m *Merge) *Merge {
	var fresh, settled Section
	var freshRows int64
	for _, run := range m.section {
		isFresh := func(file *datafile.File) bool { return r.fresh[file] }
		if part := slices.DeleteFunc(slices.Clone(run), isFresh); len(part) > 0 {
			settled = append(settled, part)
		}
		if part := slices.DeleteFunc(slices.Clone(run), func(file *datafile.File) bool { return !isFresh(file) }); len(part) > 0 {
			fresh = append(fresh, part)
		}
	}
	for file := range r.fresh {
		freshRows += file.Rows
	}
	section, options := m.section, m.options
	options.Keys, options.Cache = predicate.And(), nil
	switch {
	case freshRows < m.rows/derivedShare:
		section, options.Passive = append(fresh, settled...), len(settled)
		options.SliceRows = max(derivedShare*options.SliceRows*freshRows/m.rows, minBlockRows)
	case !r.isWished && !m.options.Keys.IsTrue():
		return nil
	}
	whole := NewMerge(section, options)
	whole.seeds = r.found
	return whole
}

func (r *remembered) close(m *Merge) {
	if r.whole != nil {
		r.whole.Close()
	} else if r.keys != nil && m.rows-m.allowance.Load() > m.rows/worthWholeShare {
		m.options.Cache.Put(sectionKey(r.identity, wishKept), struct{}{}, cache.Cost{})
	}
	r.whole, r.keys = nil, nil
}
