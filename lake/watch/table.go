package watch

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// What fails cheaply is soon tried again, so as to notice the end of an outage. A compaction that fails after long
// work may rest restPerWaste times as long.
const (
	restPerWaste         = 4
	maxCheckBackoff      = 15 * time.Second
	maxCompactionBackoff = 5 * time.Minute
)

// table is a watched table.
type table struct {
	config *Config
	name   catalog.Name
	path   storage.Path
	log    *slog.Logger
	rivals rivals // Belongs to whoever set busy.

	busy    bool      // A check or a compaction is under way.
	turn    int       // Counts the checks.
	view    *view     // Nil until it has been read.
	stale   bool      // The view cannot be trusted.
	waiting time.Time // Since when it has been ready for a compaction, or zero.

	checking, compacting backoff
	duties               duties
	totals               totals
}

// totals are a table's counters.
type totals struct {
	compactions, conflicts, failures int64
	bytesRewritten, bytesAdded       int64
	elapsed                          time.Duration
}

func newTable(config *Config, name catalog.Name, path storage.Path, turn int) *table {
	t := &table{config: config, name: name, path: path, log: config.Log.With("table", name.String()), turn: turn, stale: true}
	t.duties.keeper = config.keeper(path, config.Options)
	return t
}

// backoff spaces out the attempts at something that fails.
type backoff struct {
	err     error // Of the last attempt.
	delay   time.Duration
	retryAt time.Time
}

// fail doubles the delay, from one poll up to most. Chance takes up to half of it off, so that rivals get out of step.
func (t *table) fail(b *backoff, most time.Duration, message string, err error) {
	repeated := b.err != nil && b.err.Error() == err.Error()
	b.err, b.delay = err, min(max(2*b.delay, t.config.Interval), most)
	b.retryAt = t.config.Clock.Now().Add(b.delay - rand.N(b.delay/2+1)) //nolint:gosec // It is only jitter.
	switch t.totals.failures++; {
	case errors.Is(err, commit.ErrConflict):
		t.log.Warn(message, "error", err.Error())
	case !repeated:
		t.log.Error(message, "error", err.Error())
	}
}

func (t *table) succeed(b *backoff) {
	if b.err != nil {
		t.log.Info("the table works again")
	}
	*b = backoff{}
}

// startCheck sees whether a table has changed and, if so, what it needs.
func (w *Watcher) startCheck(ctx context.Context, t *table) {
	now := w.config.Clock.Now()
	if t.busy || now.Before(t.checking.retryAt) {
		return
	}
	t.busy = true
	t.turn++
	old, stale, turn := t.view, t.stale || reached(now, t.view.lapses), t.turn
	w.work.Go(func() {
		w.checks <- struct{}{}
		fresh := old
		err := guarded(func() (err error) {
			if !stale {
				stale, err = old.changed(ctx, t.path, turn)
			}
			if stale && err == nil {
				fresh, err = t.look(ctx, old)
			}
			return err
		})
		<-w.checks
		w.mu.Lock()
		defer w.mu.Unlock()
		if t.busy = false; ctx.Err() == nil {
			w.endCheck(ctx, t, fresh, err)
		}
	})
}

func (w *Watcher) endCheck(ctx context.Context, t *table, fresh *view, err error) {
	now := w.config.Clock.Now()
	w.see(t, fresh, err)
	switch {
	case t.stale || t.view.urgency == compact.Idle || now.Before(t.compacting.retryAt):
		t.waiting = time.Time{}
	case t.waiting.IsZero():
		t.waiting = now
	}
	if !t.waiting.IsZero() || t.dutiesAreDue(now) {
		w.dispatch(ctx)
	}
}

// see takes in the outcome of a look, and logs what is new in it.
func (w *Watcher) see(t *table, fresh *view, err error) {
	if t.stale = err != nil; errors.Is(err, snapshot.ErrNoTable) {
		w.forget(t)
		return
	} else if err != nil {
		t.fail(&t.checking, maxCheckBackoff, "cannot read the table; trying again", err)
		return
	}
	t.succeed(&t.checking)
	old := t.view
	if fresh == old {
		return
	}
	t.view, t.duties.changed, w.quietPolls = fresh, true, 0
	if old != nil && old.schemaID != fresh.schemaID {
		t.log.Info("the schema or options have changed", "schema", fresh.schemaID)
		t.compacting.retryAt = time.Time{}
	}
	if fresh.urgency == compact.Idle {
		t.compacting = backoff{}
	}
	switch refusal := fresh.refusal; {
	case refusal == nil && (old == nil || old.refusal != nil):
		t.log.Info("looking after the table")
	case refusal != nil && (old == nil || old.refusal == nil || old.refusal.Cause != refusal.Cause):
		t.log.Warn("leaving the table alone", "cause", string(refusal.Cause), "reason", refusal.Reason)
	}
}

// startCompaction compacts all of a table's buckets that are due, the most urgent first.
func (w *Watcher) startCompaction(ctx context.Context, t *table) {
	old := t.view
	t.busy, t.waiting = true, time.Time{}
	w.compactions[old.urgency]++
	w.work.Go(func() {
		var summary compact.Summary
		request := w.config.request()
		request.Admit = t.admit
		err := guarded(func() (err error) {
			summary, err = compact.Table(ctx, snapshot.Main(t.path), request)
			return err
		})
		var fresh *view
		lookErr := guarded(func() (err error) {
			fresh, err = t.look(ctx, old)
			return err
		})
		w.mu.Lock()
		defer w.mu.Unlock()
		t.busy = false
		w.compactions[old.urgency]--
		if t.record(summary); ctx.Err() != nil {
			return
		}
		if !errors.Is(lookErr, snapshot.ErrNoTable) {
			t.endCompaction(summary.Elapsed, err)
		}
		w.see(t, fresh, lookErr)
		w.dispatch(ctx)
	})
}

func (t *table) endCompaction(elapsed time.Duration, err error) {
	if err == nil {
		t.succeed(&t.compacting)
	} else if !errors.As(err, new(*Refusal)) { // The next look tells of a refusal.
		most := min(max(maxCheckBackoff, restPerWaste*elapsed), maxCompactionBackoff)
		t.fail(&t.compacting, most, "the compaction failed; trying again", err)
	}
}

func (t *table) record(s compact.Summary) {
	t.totals.compactions += int64(len(s.Snapshots))
	t.totals.conflicts += int64(s.Conflicts)
	t.totals.bytesRewritten += s.BytesRewritten
	t.totals.bytesAdded += s.BytesAdded
	t.totals.elapsed += s.Elapsed
	if len(s.Snapshots) > 0 {
		t.log.Info("compacted", "snapshot", s.Snapshots[len(s.Snapshots)-1].ID, "buckets", len(s.Plans),
			"files_rewritten", s.FilesRewritten, "files_upgraded", s.FilesUpgraded, "files_added", s.FilesAdded,
			"bytes_rewritten", s.BytesRewritten, "bytes_added", s.BytesAdded, "changelog_rows", s.ChangelogRows,
			"conflicts", s.Conflicts, "elapsed_ms", s.Elapsed.Milliseconds())
	}
}
