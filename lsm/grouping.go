package lsm

import (
	"slices"
	"sort"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// grouping sorts a step's records, which are numbered through all its blocks, by the numbers of their keys.
type grouping struct {
	offsets []int32 // The first record of each block.
	owners  []int32 // The block of each record.
	starts  []int32 // Where each key's records begin in byKey, and last where they all end.
	byKey   []int32

	keys, samples []int32
	shared, lone  []int32
}

func (s *Stream) locate(record int32) (*block, int32) {
	owner := s.owners[record]
	return s.merger.blocks[owner], record - s.offsets[owner]
}

// collect lists the records of each numbered key.
func (s *Stream) collect() {
	c := &s.merger.contest
	s.offsets, s.owners = s.offsets[:0], s.owners[:0]
	for i, b := range c.blocks {
		s.offsets = append(s.offsets, int32(len(s.owners)))
		s.owners = slices.Grow(s.owners, b.keys.Len)[:len(s.owners)+b.keys.Len]
		vector.Fill(s.owners[s.offsets[i]:], int32(i))
	}
	s.starts, s.byKey = vector.Resize(s.starts, c.keys+2), vector.Resize(s.byKey, len(c.ids)+len(c.matched))
	clear(s.starts)
	c.eachNumbered(func(_ int, records, keys []int32) {
		for _, key := range keys[:len(records)] {
			s.starts[key+2]++
		}
	})
	for key := 2; key < len(s.starts); key++ {
		s.starts[key] += s.starts[key-1]
	}
	c.eachNumbered(func(block int, records, keys []int32) {
		for i, record := range records {
			s.byKey[s.starts[keys[i]+1]] = s.offsets[block] + record
			s.starts[keys[i]+1]++
		}
	})
}

// group returns the records of a key that count, oldest first.
func (s *Stream) group(key int32) []int32 {
	records, kept := s.byKey[s.starts[key]:s.starts[key+1]], 0
	for _, record := range records {
		b, i := s.locate(record)
		if b.deleted != nil && b.abstains(i) {
			continue
		}
		at := kept
		for ; at > 0; at-- {
			if other, j := s.locate(records[at-1]); s.merger.contest.beats(b, i, other, j) {
				break
			}
			records[at] = records[at-1]
		}
		records[at], kept = record, kept+1
	}
	if e := &s.merger.options.Engine; e.Lookup && e.Name != engine.FirstRow && kept > 1 {
		return s.dropIncluded(records[:kept])
	}
	return records[:kept]
}

// dropIncluded keeps the records at level 0, and the shallowest of the others.
func (s *Stream) dropIncluded(records []int32) []int32 {
	levelOf := func(record int32) int { return s.merger.blocks[s.owners[record]].file.Level }
	shallowest := 0
	for _, record := range records {
		if level := levelOf(record); level > 0 && (shallowest == 0 || level < shallowest) {
			shallowest = level
		}
	}
	return slices.DeleteFunc(records, func(record int32) bool { return levelOf(record) > shallowest })
}

// split makes groups of the keys with several records, and lists the other records by file.
func (s *Stream) split() {
	c := &s.merger.contest
	s.shared, s.lone = vector.Resize(s.shared, len(s.owners)), vector.Resize(s.lone, len(s.owners))
	clear(s.shared)
	for key := range int32(c.keys) {
		if records := s.byKey[s.starts[key]:s.starts[key+1]]; len(records) > 1 {
			for _, record := range records {
				s.shared[record] = 1
			}
			s.Groups.Add(s.group(key)...)
		}
	}
	for i, b := range c.blocks {
		rows := vector.SelectInterval(s.lone[s.offsets[i]:], s.shared[s.offsets[i]:][:b.keys.Len], 0, 1)
		if b.deleted != nil {
			rows = slices.DeleteFunc(rows, b.abstains)
		}
		if len(rows) > 0 {
			s.Lone = append(s.Lone, Lone{File: b.file.File, Window: b.window, Rows: slices.Clip(rows), Cursors: b.values})
		}
	}
}

// listAll makes groups of all keys in order, by slotting the numbered keys in between those of the last block.
func (s *Stream) listAll() {
	c := &s.merger.contest
	last := len(c.blocks) - 1
	probe, next, matched := c.blocks[last], 0, 0
	loneUpTo := func(end int) {
		for ; next < end; next++ {
			if probe.deleted == nil || !probe.abstains(int32(next)) {
				s.add(s.offsets[last] + int32(next))
			}
		}
	}
	for _, key := range s.keysInOrder() {
		end := probe.keys.Len
		if matched < len(c.matched) {
			end = int(c.matched[matched])
		}
		if matched < len(c.matched) && c.matches[matched] == key {
			loneUpTo(end)
			next, matched = end+1, matched+1
		} else {
			loneUpTo(next + gallop(end-next, func(i int) bool {
				return vector.CompareRows(probe.keys.Columns, next+i, c.indexed.Columns, int(s.samples[key])) > 0
			}))
		}
		s.add(s.group(key)...)
	}
	loneUpTo(probe.keys.Len)
}

// add appends a group, unless only passive runs have its key.
func (s *Stream) add(records ...int32) {
	for _, record := range records {
		if !s.merger.blocks[s.owners[record]].passive {
			s.Groups.Add(records...)
			return
		}
	}
}

func (s *Stream) keysInOrder() []int32 {
	c := &s.merger.contest
	s.keys, s.samples = vector.Sequence(s.keys, 0, c.keys), vector.Resize(s.samples, c.keys)
	for row, key := range c.ids {
		s.samples[key] = int32(row)
	}
	if len(c.blocks) > 2 && !c.index.InKeyOrder() {
		slices.SortFunc(s.keys, func(a, b int32) int {
			return vector.CompareRows(c.indexed.Columns, int(s.samples[a]), c.indexed.Columns, int(s.samples[b]))
		})
	}
	return s.keys
}

// gallop is [sort.Search] for an answer that is likely to be small.
func gallop(n int, passed func(int) bool) int {
	low, high := 0, 1
	for high <= n && !passed(high-1) {
		low, high = high, 2*high+1
	}
	return low + sort.Search(min(high-1, n)-low, func(i int) bool { return passed(low + i) })
}
