package lsm

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// contest finds the records of some blocks that lose to another of the same key.
//
// Stepping through sorted runs costs a comparison and a mispredicted branch per record. Instead the smaller blocks
// are indexed, and the largest probes them a column at a time.
type contest struct {
	engine  *engine.Engine
	blocks  []*block
	index   hashtable.Index
	prober  hashtable.Prober
	joined  vector.Batch
	scratch vector.Vector

	indexed          *vector.Batch // The keys of all blocks but the last,
	ids              []int32       // and their numbers.
	keys             int
	matched, matches []int32   // The records of the last block that have one of those keys, and its number.
	leaders          []entrant // By key.
	all              []int32
}

// entrant is a record of a block, which is counted from 1.
type entrant struct{ block, record int32 }

// match numbers the keys of some blocks, and reports whether any two records share one. It moves the largest block
// to the end: that one's keys get a number only if another block has them too.
func (c *contest) match(blocks []*block) bool {
	c.blocks, c.ids, c.matched, c.matches, c.keys = blocks, nil, nil, nil, 0
	last := len(blocks) - 1
	for i, b := range blocks {
		if b.keys.Len > blocks[last].keys.Len {
			blocks[i], blocks[last] = blocks[last], blocks[i]
		}
	}
	if last == 0 {
		return false
	}
	c.indexed = c.join(blocks[:last])
	c.ids = c.index.Build(c.indexed)
	c.keys = c.index.Len()
	c.matched, c.matches = c.index.Find(&c.prober, blocks[last].keys.Columns, blocks[last].keys.Len)
	return len(c.matched) > 0 || c.keys < len(c.ids)
}

func (c *contest) loadOrder(ctx context.Context, withKinds bool) error {
	for _, b := range c.blocks {
		interleaved := slices.ContainsFunc(c.blocks, func(other *block) bool {
			return other != b && other.file.MinSequence <= b.file.MaxSequence && b.file.MinSequence <= other.file.MaxSequence
		})
		if err := b.loadOrder(ctx, interleaved, withKinds); err != nil {
			return err
		}
	}
	return nil
}

// eachNumbered visits the records of each block that have a key's number.
func (c *contest) eachNumbered(visit func(block int, records, keys []int32)) {
	if len(c.all) < len(c.ids) {
		c.all = vector.Sequence(c.all, 0, len(c.ids))
	}
	ids, last := c.ids, len(c.blocks)-1
	for i, b := range c.blocks[:last] {
		visit(i, c.all[:b.keys.Len], ids)
		ids = ids[b.keys.Len:]
	}
	visit(last, c.matched, c.matches)
}

// settle records the losers of some blocks, which it may reorder.
func (c *contest) settle(ctx context.Context, blocks []*block) error {
	if !c.match(blocks) {
		return nil
	}
	if err := c.loadOrder(ctx, c.engine.IgnoreDeletes); err != nil {
		return err
	}
	c.leaders = vector.Resize(c.leaders, c.keys)
	clear(c.leaders)
	c.eachNumbered(c.enter)
	return nil
}

func (c *contest) join(blocks []*block) *vector.Batch {
	if len(blocks) == 1 {
		return &blocks[0].keys
	}
	if c.joined.Columns == nil {
		c.joined.Columns = vector.NewVectors(len(blocks[0].keys.Columns))
	}
	for k, column := range c.joined.Columns {
		column.Reset(vector.Int8, 0)
		for _, b := range blocks {
			column.Append(b.keys.Columns[k], &c.scratch)
		}
		c.joined.Len = column.Len
	}
	return &c.joined
}

// enter sets some records of a block against the leaders of their keys.
func (c *contest) enter(number int, records, keys []int32) {
	b := c.blocks[number]
	mayAbstain := b.kinds != nil || b.deleted != nil
	for i, record := range records {
		if mayAbstain && b.abstains(record) {
			continue
		}
		leader, loser := &c.leaders[keys[i]], entrant{int32(number + 1), record}
		if leader.block == 0 {
			*leader = loser
			continue
		}
		if c.beats(b, record, c.blocks[leader.block-1], leader.record) {
			*leader, loser = loser, *leader
		}
		if lost := c.blocks[loser.block-1]; lost.mask != nil {
			lost.mask.Kill(lost.first + int64(lost.offset(loser.record)))
		}
	}
}

func (c *contest) beats(a *block, i int32, b *block, j int32) bool {
	if len(a.fields) > 0 {
		if order := c.engine.Compare(a.fields, int(i), b.fields, int(j)); order != 0 {
			return order > 0
		}
	}
	if mine, theirs := a.sequence(i), b.sequence(j); mine != theirs {
		return mine > theirs
	}
	// Concurrent writers can tie. Paimon names no winner, but every way of reading must pick the same one.
	return a.file.Name > b.file.Name
}
