package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	parallelChecks = 16
	parallelDuties = 2
	// maxListingGap is the most polls between listings of the warehouse.
	maxListingGap = 6
	// restPolls is how many polls without work come before [Config.Rest].
	restPolls = 2
)

// lanes is how many tables of each urgency are compacted at once. No urgency waits for a lower one.
var lanes = [...]int{compact.Due: 1, compact.Overdue: 2, compact.Invisible: 8}

// Watcher polls a warehouse, and compacts its tables as they need it.
type Watcher struct {
	config *Config
	work   sync.WaitGroup
	checks chan struct{} // A semaphore.

	mu     sync.Mutex // Guards the rest, and the tables.
	tables map[catalog.Name]*table
	polls  int
	// Of the listings of the warehouse.
	listing, listed bool
	nextListing     int // A poll's number.
	listErr         error
	listFailures    int64

	compactions [len(lanes)]int
	duties      int
	quietPolls  int
}

// New returns a watcher. It reads nothing.
func New(config Config) *Watcher {
	return &Watcher{config: config.withDefaults(), checks: make(chan struct{}, parallelChecks), tables: map[catalog.Name]*table{}}
}

// Run watches until ctx ends, and returns once the work under way has been committed or undone.
// Its only errors are a bad pattern and a warehouse that is not there at the start.
func (w *Watcher) Run(ctx context.Context) error {
	c := w.config
	if err := c.Check(); err != nil {
		return err
	}
	if _, err := c.Catalog.Databases(ctx); errors.Is(err, catalog.ErrNoWarehouse) {
		return err
	}
	c.Log.Info("watching", "warehouse", c.Catalog.String(), "interval", c.Interval.String(), "shard", c.Shard.Index, "shards", max(c.Shard.Count, 1))
	for ctx.Err() == nil {
		w.poll(ctx)
		select {
		case <-ctx.Done():
		case <-c.Clock.After(c.Interval):
		}
	}
	w.work.Wait()
	c.Log.Info("stopped")
	return nil
}

// poll starts a round of checks, and waits for none: a table that stalls holds up only itself.
func (w *Watcher) poll(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.polls++; !w.listing && w.polls >= w.nextListing {
		w.listing = true
		w.work.Go(func() { w.list(ctx) })
	}
	for _, t := range w.tables {
		w.startCheck(ctx, t)
	}
	if w.compactions != [len(lanes)]int{} || w.duties > 0 {
		w.quietPolls = 0
	}
	if w.quietPolls++; w.quietPolls == 1+restPolls && w.config.Rest != nil {
		w.work.Go(w.config.Rest)
	}
}

// list finds new tables, and forgets dropped ones.
func (w *Watcher) list(ctx context.Context) {
	var cost storage.Counters
	var names []catalog.Name
	var unlocated error
	found := map[catalog.Name]storage.Path{}
	err := guarded(func() (err error) {
		ctx := storage.WithCounters(ctx, &cost)
		names, err = w.config.find(ctx, w.config.Catalog)
		for _, name := range names {
			if path, ok, failure := w.locateNew(ctx, name); ok {
				found[name] = path
			} else if failure != nil && unlocated == nil {
				unlocated = fmt.Errorf("%s: %w", name, failure)
			}
		}
		return err
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.listing = false; ctx.Err() != nil {
		return
	}
	w.noteListing(cmp.Or(err, unlocated))
	for _, name := range w.config.Tables {
		if _, ok := found[name]; !ok && !w.listed && slices.Contains(names, name) {
			w.config.Log.Warn("waiting for a table that does not exist", "table", name.String())
		}
	}
	if err == nil {
		w.listed = true
		w.forgetAllBut(names)
	}
	for name, path := range found {
		t := newTable(w.config, name, path, len(w.tables))
		w.tables[name] = t
		w.startCheck(ctx, t)
	}
	// Listings spend what the checks leave of two requests per table and poll: a third of one.
	requests, tables := int(cost.Requests.Load())-len(found), max(len(w.tables), 1)
	w.nextListing = w.polls + min((3*requests+tables-1)/tables, maxListingGap)
}

// locateNew returns the folder of a table that is not watched yet. If it cannot be read, the first check says so.
func (w *Watcher) locateNew(ctx context.Context, name catalog.Name) (path storage.Path, ok bool, err error) {
	w.mu.Lock()
	known := w.tables[name] != nil
	w.mu.Unlock()
	if known {
		return path, false, nil
	}
	path, err = w.config.Catalog.Locate(ctx, name.Database, name.Table)
	if errors.Is(err, catalog.ErrMissing) {
		return path, false, nil
	} else if err != nil {
		return path, false, err
	}
	isTable, err := snapshot.Main(path).Exists(ctx)
	return path, isTable || err != nil, nil
}

func (w *Watcher) noteListing(err error) {
	switch {
	case err != nil && w.listErr == nil:
		w.config.Log.Error("cannot list the warehouse; trying again", "error", err.Error())
	case err == nil && w.listErr != nil:
		w.config.Log.Info("the warehouse can be listed again")
	}
	if w.listErr = err; err != nil {
		w.listFailures++
	}
}

func (w *Watcher) forgetAllBut(names []catalog.Name) {
	kept := make(map[catalog.Name]bool, len(names))
	for _, name := range names {
		kept[name] = true
	}
	for name, t := range w.tables {
		if !kept[name] {
			w.forget(t)
		}
	}
}

func (w *Watcher) forget(t *table) {
	if w.tables[t.name] == t {
		delete(w.tables, t.name)
		t.log.Info("the table is gone")
	}
}

// dispatch starts what there is room for: the most urgent tables first, and among them those that have waited longest.
func (w *Watcher) dispatch(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	now := w.config.Clock.Now()
	var ready []*table
	for _, t := range w.tables {
		if !t.busy && !t.waiting.IsZero() {
			ready = append(ready, t)
		}
		if w.duties < parallelDuties && t.dutiesAreDue(now) {
			w.startDuties(ctx, t)
		}
	}
	slices.SortFunc(ready, func(a, b *table) int {
		return cmp.Or(cmp.Compare(b.view.urgency, a.view.urgency), a.waiting.Compare(b.waiting), cmp.Compare(b.view.runs, a.view.runs))
	})
	for _, t := range ready {
		if w.compactions[t.view.urgency] < lanes[t.view.urgency] {
			w.startCompaction(ctx, t)
		}
	}
}

// guarded keeps a panic from ending the watch over all other tables.
func guarded(work func() error) (err error) {
	defer fault.Recover(&err)
	return work()
}

func reached(now, at time.Time) bool { return !at.IsZero() && !now.Before(at) }
