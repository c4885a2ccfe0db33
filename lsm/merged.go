package lsm

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/lsm/engine"
)

// What the cache has of a section, besides the masks of its files.
const (
	wishKept         = iota // The masks of all keys have proved worth having.
	scansKept               // How many statements have used them.
	interleavingKept        // The merged order of the rows.
)

// identify returns a section's files in an order that depends on them alone, and what tells their merge from all others.
func identify(section Section, e engine.Engine) (files []*datafile.File, identity string) {
	files, identity = slices.Concat(section...), e.Identity()
	slices.SortFunc(files, func(a, b *datafile.File) int { return strings.Compare(a.Identity(), b.Identity()) })
	for _, file := range files {
		identity = chain(identity, file.Identity())
	}
	return files, identity
}

func sectionKey(identity string, what int64) cache.Key {
	return cache.Key{Kind: cache.Bitmaps, Of: identity, At: what}
}

func countScan(ctx context.Context, c *cache.Cache, identity string) {
	scans, err := cache.Load(ctx, c, sectionKey(identity, scansKept), func() (*atomic.Int64, cache.Cost, error) {
		return new(atomic.Int64), cache.Cost{}, nil
	})
	if err == nil {
		scans.Add(1)
	}
}

// Merged returns a file that stands for a section under deduplicate, as if it had been compacted, or else nil.
// Ordering the rows costs many times what masks add to a scan, so it waits until that many statements have used those.
func Merged(ctx context.Context, section Section, e engine.Engine, patience int64) (*datafile.File, error) {
	c := cache.From(ctx)
	files, identity := identify(section, e)
	scans, _ := cache.Get[*atomic.Int64](c, sectionKey(identity, scansKept))
	key := sectionKey(identity, interleavingKept)
	isDue := scans != nil && scans.Load() >= patience || c.Has(key)
	if !isDue || slices.ContainsFunc(files, func(f *datafile.File) bool { return !f.CanMerge() }) {
		return nil, nil
	}
	order, filling, err := cache.Fill[*datafile.Interleaving](ctx, c, key)
	if filling != nil {
		defer filling.End()
		var rows int64
		for _, file := range files {
			rows += file.Rows
		}
		if rows > datafile.MaxRows || !filling.Admits(datafile.InterleavingBytes*rows) {
			return nil, nil
		}
		if order, err = interleave(ctx, section, files, e); err == nil {
			filling.Offer(order, cache.Cost{Bytes: datafile.InterleavingBytes * (order.Rows + 1<<12)})
		}
	}
	if err != nil || order.Rows == 0 {
		return nil, err
	}
	return datafile.Merged(files, order, identity), nil
}

// interleave lists the winner of each key, unless that is a retraction.
func interleave(ctx context.Context, section Section, files []*datafile.File, e engine.Engine) (*datafile.Interleaving, error) {
	m := NewMerge(section, Options{Engine: e, Keys: predicate.And(), SliceRows: datafile.MaxRows, Fields: []int{datafile.Kind}})
	defer m.Close()
	count, err := m.Slices(ctx)
	if err != nil {
		return nil, err
	}
	order, numbers, stream := new(datafile.Interleaving), map[*datafile.File]int{}, m.Sorted()
	defer stream.Close()
	for number, file := range files {
		numbers[file] = number
	}
	for slice := 0; slice < count && err == nil; slice++ {
		err = stream.Begin(ctx, slice)
		for more := true; more && err == nil; {
			if more, err = stream.Next(ctx); more && stream.Groups.Len() > 0 {
				err = stream.addWinners(ctx, order, numbers)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return order, order.Finish(ctx, files)
}

func (s *Stream) addWinners(ctx context.Context, order *datafile.Interleaving, numbers map[*datafile.File]int) error {
	records, read, err := s.Read(ctx, &s.Groups)
	if err != nil {
		return err
	}
	fileOf := make([]int, len(s.merger.blocks))
	for i, b := range s.merger.blocks {
		fileOf[i] = numbers[b.file.File]
	}
	start, ignoresDeletes := int32(0), s.merger.options.Engine.IgnoreDeletes
	for _, end := range s.Groups.Ends {
		last := end - 1
		for ignoresDeletes && last > start && engine.Retracts(records.Kinds[read.Order[last]]) {
			last--
		}
		if start = end; !engine.Retracts(records.Kinds[read.Order[last]]) {
			record := s.Groups.Order[last]
			_, row := s.Origin(record)
			order.Add(fileOf[s.owners[record]], row)
		}
	}
	return nil
}
