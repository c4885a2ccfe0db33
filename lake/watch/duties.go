package watch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tarnlake/tarn/snapshot/expire"
)

// dutyGap is the least time between two rounds of a table's duties, each of which lists several folders.
const dutyGap = 10 * time.Second

// duties is the state of what a table's compactor does besides compacting.
type duties struct {
	keeper           *expire.Keeper // Nil if they are not for this process.
	running, changed bool
	notBefore, next  time.Time
	states           map[expire.Duty]*dutyState
}

type dutyState struct {
	status          expire.Status
	reason, notes   string
	skips, failures int64
	deletedFiles    int64
}

func (t *table) dutiesAreDue(now time.Time) bool {
	d := &t.duties
	return d.keeper != nil && !d.running && !t.stale && t.view.refusal == nil && t.view.latest != nil &&
		!now.Before(d.notBefore) && (d.changed || reached(now, d.next))
}

// startDuties runs beside the table's compactions, so that a long clean-up keeps no rows invisible.
func (w *Watcher) startDuties(ctx context.Context, t *table) {
	d := &t.duties
	d.running, d.changed = true, false
	w.duties++
	w.work.Go(func() {
		var report expire.Report
		err := guarded(func() error {
			report = d.keeper.Run(ctx)
			return nil
		})
		w.mu.Lock()
		defer w.mu.Unlock()
		w.duties--
		now := w.config.Clock.Now()
		if d.running, d.notBefore, d.next = false, now.Add(dutyGap), report.Next(); ctx.Err() != nil {
			return
		}
		if reached(now, d.next) && slices.ContainsFunc(report, func(o expire.Outcome) bool { return !o.Empty() }) {
			d.notBefore = now // It stopped at a limit, with more to do.
		}
		if err != nil {
			t.log.Error("the duties failed", "error", err.Error())
		}
		for _, outcome := range report {
			t.recordDuty(outcome)
		}
		w.dispatch(ctx)
	})
}

// recordDuty counts an outcome, and logs what was done and each new reason for doing nothing.
func (t *table) recordDuty(o expire.Outcome) {
	if t.duties.states == nil {
		t.duties.states = map[expire.Duty]*dutyState{}
	}
	state := t.duties.states[o.Duty]
	if state == nil {
		state = &dutyState{}
		t.duties.states[o.Duty] = state
	}
	log, reason := t.log.With("duty", string(o.Duty)), fmt.Sprint(o.Err)
	isNew := o.Status != state.status || reason != state.reason
	state.status, state.reason, state.deletedFiles = o.Status, reason, state.deletedFiles+int64(len(o.Deleted))
	if !o.Empty() {
		log.Info("did a duty", "expired", len(o.Expired), "created", len(o.Created), "files_deleted", len(o.Deleted), "bytes_deleted", o.Bytes())
	}
	// Notes name snapshots, whose numbers alone are no news.
	if notes := strings.Join(o.Notes, "; "); withoutDigits(notes) != state.notes {
		if state.notes = withoutDigits(notes); notes != "" {
			log.Info("a duty has notes", "notes", notes)
		}
	}
	switch o.Status {
	case expire.Skipped:
		if state.skips++; isNew {
			log.Warn("skipping a duty", "reason", reason)
		}
	case expire.Failed:
		if state.failures++; isNew {
			log.Error("a duty failed; trying again", "error", reason)
		}
	case expire.Done:
	}
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}
