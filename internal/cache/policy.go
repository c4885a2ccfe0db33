package cache

import (
	"hash/maphash"
	"sync/atomic"
)

const (
	maxUses = 15
	// entryBytes is about what an entry and its place in the map take.
	entryBytes = 256
	// Counts of uses are halved after this many misses for each entry, so that what is no longer read gives way.
	missesPerAge, leastMissesPerAge = 4, 1024
	// sampled is how many entries are compared to find one to evict.
	sampled = 8
	// missSlots is how many counters remember the misses of keys that are not kept.
	missSlots = 1 << 18
)

type entry struct {
	key   Key
	value any
	cost  Cost
	uses  atomic.Int32
}

// policy admits a value to a full cache only in place of values that were used less often, or never again. So one
// large scan displaces nothing that is in use, and a repeated scan that does not fit keeps the same part of its pages.
type policy struct {
	all  []*entry
	hand int

	seed      maphash.Seed
	missed    []uint8 // By a hash of the key.
	sinceAged int

	used            int64
	held, evictions [kinds]int64
}

// touch needs no lock: a lost update costs nothing.
func (e *entry) touch() {
	if uses := e.uses.Load(); uses < maxUses {
		e.uses.Store(uses + 1)
	}
}

func (p *policy) slot(key Key) *uint8 {
	if p.missed == nil {
		p.seed, p.missed = maphash.MakeSeed(), make([]uint8, missSlots)
	}
	return &p.missed[maphash.Comparable(p.seed, key)%missSlots]
}

func (p *policy) missesOf(key Key) int32 { return int32(*p.slot(key)) }

func (p *policy) remember(key Key) {
	count := p.slot(key)
	*count = min(*count+1, maxUses)
	if p.sinceAged++; p.sinceAged < min(max(missesPerAge*len(p.all), leastMissesPerAge), missSlots/4) {
		return
	}
	p.sinceAged = 0
	for i := range p.missed {
		p.missed[i] /= 2
	}
	for _, e := range p.all {
		// What was used again stays ahead of a scan, however long that is.
		if uses := e.uses.Load(); uses > 2 {
			e.uses.Store(max(uses/2, 2))
		}
	}
}

func (c *Cache) insert(key Key, value any, cost Cost) {
	cost.Bytes += entryBytes
	needed, uses := cost.Bytes, c.missesOf(key)
	if cost.Shared != nil {
		needed += cost.Shared.Bytes // Making room may evict its other users.
	}
	if !c.makeRoom(uses, needed) {
		return
	}
	e := &entry{key: key, value: value, cost: cost}
	e.uses.Store(uses)
	c.entries[key], c.all = e, append(c.all, e)
	c.charge(e, 1)
}

// makeRoom evicts for a value that has missed so many times, and reports whether it fits now.
func (c *Cache) makeRoom(misses int32, bytes int64) bool {
	limit := c.limit()
	c.trim(limit)
	for bytes <= limit && c.used+bytes > limit {
		victim := c.leastUsed()
		if uses := c.all[victim].uses.Load(); uses > 1 && uses >= misses {
			return false
		}
		c.evict(victim)
	}
	return bytes <= limit
}

// Trim evicts what the limit no longer allows.
func (c *Cache) Trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim(c.limit())
}

func (c *Cache) trim(limit int64) {
	for c.used > limit && len(c.all) > 0 {
		c.evict(c.leastUsed())
	}
}

// leastUsed looks at the next few entries in turn.
func (p *policy) leastUsed() int {
	least := p.hand % len(p.all)
	for range sampled {
		if p.hand = (p.hand + 1) % len(p.all); p.all[p.hand].uses.Load() < p.all[least].uses.Load() {
			least = p.hand
		}
	}
	return least
}

func (c *Cache) evict(at int) {
	e, last := c.all[at], len(c.all)-1
	c.all[at], c.all[last] = c.all[last], nil
	c.all = c.all[:last]
	delete(c.entries, e.key)
	c.evictions[e.key.Kind]++
	c.charge(e, -1)
}

func (p *policy) charge(e *entry, sign int) {
	bytes := e.cost.Bytes
	if shared := e.cost.Shared; shared != nil {
		if shared.users += sign; shared.users == max(sign, 0) {
			bytes += shared.Bytes
		}
	}
	p.used += int64(sign) * bytes
	p.held[e.key.Kind] += int64(sign) * bytes
}
