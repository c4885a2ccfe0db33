// Package cache keeps what has been worked out from files that never change, under one budget of bytes.
// Nothing is invalidated, only evicted. A statement finds the cache in its context; without one, nothing is kept.
package cache

import (
	"context"
	"sync"
	"sync/atomic"
)

// Kind is a sort of thing that is kept.
type Kind uint8

// The kinds.
const (
	Metadata Kind = iota // Parsed schemas, snapshots, manifests and indexes of pages.
	Bitmaps              // Deletion vectors, stored or computed by a merge.
	Ranges               // Bytes from an object store.
	Columns              // Decoded pages.
	kinds
)

func (k Kind) String() string { return [kinds]string{"metadata", "bitmaps", "ranges", "columns"}[k] }

// Key names a value. Of tells apart the values of one file; users of one key agree on its value's type.
type Key struct {
	Kind     Kind
	File, Of string
	At       int64
}

// Cost is the memory that keeping a value takes.
type Cost struct {
	Bytes  int64
	Shared *Shared // Nil for most.
}

// Shared is memory that several values point to. It counts once, for as long as any of them is kept.
type Shared struct {
	Bytes int64
	users int
}

// Cache is safe for concurrent use. A nil Cache keeps nothing.
type Cache struct {
	limit func() int64

	mu      sync.RWMutex
	entries map[Key]*entry
	loading map[Key]chan struct{}
	policy

	hits, misses [kinds]atomic.Int64
}

// New returns a cache that holds up to limit() bytes. When that falls, the cache follows at its next use.
func New(limit func() int64) *Cache {
	return &Cache{limit: limit, entries: map[Key]*entry{}, loading: map[Key]chan struct{}{}}
}

type contextKey struct{}

// With returns a context whose reads use c, or no cache if c is nil.
func With(ctx context.Context, c *Cache) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the cache of a context, or nil.
func From(ctx context.Context) *Cache {
	c, _ := ctx.Value(contextKey{}).(*Cache)
	return c
}

// Get returns a value, if it is kept. It must not be changed.
func Get[T any](c *Cache, key Key) (value T, ok bool) {
	if c == nil {
		return value, false
	}
	c.mu.RLock()
	e, used := c.entries[key], c.used
	c.mu.RUnlock()
	if used > c.limit() {
		c.Trim()
	}
	if e == nil {
		return value, false
	}
	c.hits[key.Kind].Add(1)
	e.touch()
	return e.value.(T), true
}

// Has reports whether a value is kept, without counting that as a use.
func (c *Cache) Has(key Key) bool {
	if c == nil {
		return false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[key] != nil
}

// Put offers a value, which must never change afterwards.
func (c *Cache) Put(key Key, value any, cost Cost) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] == nil {
		c.countMiss(key)
		c.insert(key, value, cost)
	}
}

// Load returns the kept value, or else loads and offers it. Goroutines that miss at once wait for one of them.
// An error is never kept.
func Load[T any](ctx context.Context, c *Cache, key Key, load func() (T, Cost, error)) (value T, err error) {
	if c == nil {
		value, _, err = load()
		return value, err
	}
	value, filling, err := Fill[T](ctx, c, key)
	if filling == nil {
		return value, err
	}
	defer filling.End()
	value, cost, err := load()
	if err == nil {
		filling.Offer(value, cost)
	}
	return value, err
}

// Filling is one goroutine's turn to load a value.
type Filling struct {
	cache *Cache
	key   Key
	done  chan struct{} // Nil if others do not wait for it.
}

// Fill is [Load] in steps: it returns the kept value, or else a Filling, which must be ended.
func Fill[T any](ctx context.Context, c *Cache, key Key) (value T, _ *Filling, err error) {
	for waited := false; ; waited = true {
		if value, ok := Get[T](c, key); ok {
			return value, nil, nil
		}
		filling, other := c.begin(key, waited)
		if filling != nil {
			return value, filling, nil
		}
		if other != nil {
			select {
			case <-other:
			case <-ctx.Done():
				return value, nil, ctx.Err()
			}
		}
	}
}

// begin returns a filling, or the end of another's, or neither if the value has just come.
// Nobody waits twice: what was not admitted once would have them all load it in turn.
func (c *Cache) begin(key Key, waited bool) (*Filling, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	other := c.loading[key]
	switch {
	case c.entries[key] != nil:
		return nil, nil
	case other != nil && !waited:
		return nil, other
	}
	c.countMiss(key)
	filling := &Filling{cache: c, key: key}
	if other == nil {
		filling.done = make(chan struct{})
		c.loading[key] = filling.done
	}
	return filling, nil
}

func (c *Cache) countMiss(key Key) {
	c.misses[key.Kind].Add(1)
	c.remember(key)
}

// Admits makes room for about that many bytes, if the value deserves it. It saves copying one that does not.
func (f *Filling) Admits(bytes int64) bool {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	return f.cache.makeRoom(f.cache.missesOf(f.key), bytes)
}

// Offer offers the value, which must never change afterwards.
func (f *Filling) Offer(value any, cost Cost) {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if f.cache.entries[f.key] == nil {
		f.cache.insert(f.key, value, cost)
	}
}

// End lets the others go on.
func (f *Filling) End() {
	if f.done != nil {
		f.cache.mu.Lock()
		defer f.cache.mu.Unlock()
		delete(f.cache.loading, f.key)
		close(f.done)
	}
}

// Usage is how one kind has fared.
type Usage struct {
	Kind                           string
	Bytes, Hits, Misses, Evictions int64
}

// Usage reports on each kind.
func (c *Cache) Usage() (all []Usage) {
	if c == nil {
		return nil
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	for kind := range kinds {
		all = append(all, Usage{kind.String(), c.held[kind], c.hits[kind].Load(), c.misses[kind].Load(), c.evictions[kind]})
	}
	return all
}

// Limit returns the bytes that c may hold now.
func (c *Cache) Limit() int64 {
	if c == nil {
		return 0
	}
	return c.limit()
}
