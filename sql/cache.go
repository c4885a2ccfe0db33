package sql

import (
	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/memory"
)

// WithCache returns the same warehouse, whose new sessions share a cache of metadata, merge bitmaps and decoded columns.
// Answers stay as fresh as without it. The cache takes up to two thirds of bytes, and less while running statements
// need the rest. Zero stands for half of the machine's or container's memory.
func (w *Warehouse) WithCache(bytes int64) *Warehouse {
	if bytes <= 0 {
		bytes = memory.DefaultLimit()
	}
	changed := *w
	changed.cache = cache.New(func() int64 { return max(min(bytes/3*2, bytes-memory.InUse()/2*3), 0) })
	return &changed
}

// CacheUsage is how one kind of thing has fared in the cache.
type CacheUsage = cache.Usage

// CacheUsage reports on the cache, if there is one.
func (w *Warehouse) CacheUsage() []CacheUsage { return w.cache.Usage() }
