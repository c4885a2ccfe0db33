package cache

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
)

const pageBytes = 4096 - entryBytes

func ofPages(n int64) *Cache { return New(func() int64 { return n * 4096 }) }

// read reads some pages of a file, and counts those that were loaded.
func read(c *Cache, file string, pages int64) (loaded int64) {
	for at := range pages {
		_, _ = Load(context.Background(), c, Key{Kind: Columns, File: file, At: at}, func() (int64, Cost, error) {
			loaded++
			return at, Cost{Bytes: pageBytes}, nil
		})
	}
	return loaded
}

func held(c *Cache) (bytes int64) {
	for _, usage := range c.Usage() {
		bytes += usage.Bytes
	}
	return bytes
}

func TestALargeScanFlushesNothingInUse(t *testing.T) {
	c := ofPages(1000)
	read(c, "hot", 600)
	read(c, "hot", 600)
	read(c, "large", 50_000)
	if loaded := read(c, "hot", 600); loaded > 60 {
		t.Errorf("%d of 600 pages were flushed", loaded)
	}
}

func TestARepeatedScanKeepsThePartThatFits(t *testing.T) {
	c := ofPages(1000)
	for range 5 {
		read(c, "large", 2000)
	}
	if loaded := read(c, "large", 2000); loaded > 1300 {
		t.Errorf("%d of 2000 pages were loaded, with room for 1000", loaded)
	}
}

func TestFilesThatAreNoLongerReadGiveWay(t *testing.T) {
	c := ofPages(1000)
	for range 20 {
		read(c, "compacted", 1000)
	}
	for range 15 {
		read(c, "new", 900)
	}
	if loaded := read(c, "new", 900); loaded > 90 {
		t.Errorf("%d of 900 pages are still not kept", loaded)
	}
}

func TestConcurrentMissesLoadOnce(t *testing.T) {
	c := ofPages(1000)
	var loads atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { loads.Add(read(c, "file", 500)) })
	}
	if group.Wait(); loads.Load() != 500 {
		t.Errorf("500 pages were loaded %d times", loads.Load())
	}
}

func TestAFailedLoadIsLeftToThoseWhoWait(t *testing.T) {
	c, key := ofPages(10), Key{File: "file"}
	_, filling, _ := Fill[string](t.Context(), c, key)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Fill[string](cancelled, c, key); !errors.Is(err, context.Canceled) {
		t.Fatal("a cancelled wait gave", err)
	}
	go filling.End()
	if got, err := Load(t.Context(), c, key, func() (string, Cost, error) { return "mine", Cost{}, nil }); got != "mine" || err != nil {
		t.Fatal(got, err)
	}
}

func TestTheCacheKeepsToAChangingLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var limit int64
	c := New(func() int64 { return limit })
	shared := []*Shared{nil, {Bytes: 3000}, {Bytes: 50_000}}
	for step := range 20_000 {
		if step%1000 == 0 {
			limit = random.Int64N(200_000)
			c.Trim()
		}
		at := random.Int64N(300)
		got, _ := Load(t.Context(), c, Key{Kind: Columns, At: at}, func() (int64, Cost, error) {
			return at, Cost{Bytes: 20 * at, Shared: shared[at%3]}, nil
		})
		if got != at || held(c) > limit {
			t.Fatalf("step %d: key %d gave %d, and %d bytes are held under a limit of %d", step, at, got, held(c), limit)
		}
	}
	limit = 0
	if c.Trim(); held(c) != 0 {
		t.Errorf("an empty cache counts %d bytes", held(c))
	}
}
