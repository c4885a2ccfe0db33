package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/metrics"
	"github.com/tarnlake/tarn/snapshot/expire"
)

// metrics returns the state of the watch.
func (w *Watcher) metrics() *metrics.Exposition {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := &metrics.Exposition{Prefix: "tarn_compact_"}
	e.Add("polls_total", "Rounds of checks.", float64(w.polls))
	e.Add("warehouse_up", "1 if the last listing of the warehouse succeeded.", flag(w.listed && w.listErr == nil))
	e.Add("warehouse_failures_total", "Listings of the warehouse that failed.", float64(w.listFailures))
	e.Add("tables", "Tables that are watched, those left alone included.", float64(len(w.tables)))
	e.Add("memory_bytes", "What compactions hold of their budget.", float64(w.config.Budget.Used()))
	running := 0
	for _, count := range w.compactions {
		running += count
	}
	e.Add("compactions_running", "Tables that are being compacted.", float64(running))
	for _, t := range w.sortedTables() {
		e.Labels = []string{metrics.Label("database", t.name.Database), metrics.Label("table", t.name.Table)}
		t.expose(e, w.config.Clock.Now())
		t.duties.expose(e)
	}
	return e
}

func (t *table) expose(e *metrics.Exposition, now time.Time) {
	e.Add("table_failing", "1 if the last check or compaction failed.", flag(t.failure() != nil))
	e.Add("failures_total", "Checks and compactions that failed.", float64(t.totals.failures))
	e.Add("commits_total", "COMPACT snapshots that were committed.", float64(t.totals.compactions))
	e.Add("conflicts_total", "Plans that another writer made void.", float64(t.totals.conflicts))
	e.Add("rewritten_bytes_total", "Size of the files that were rewritten.", float64(t.totals.bytesRewritten))
	e.Add("added_bytes_total", "Size of the data files that replaced them.", float64(t.totals.bytesAdded))
	e.Add("busy_seconds_total", "Time spent compacting.", t.totals.elapsed.Seconds())
	v := t.view
	if v == nil {
		return
	}
	if v.refusal != nil {
		e.Add("table_left_alone", "1 for a table that is left alone, with the cause.", 1, metrics.Label("cause", string(v.refusal.Cause)))
		return
	}
	e.Add("oldest_uncompacted_commit_age_seconds", "Age of the oldest commit that has uncompacted files, or 0.", v.oldest.age(now))
	e.Add("sorted_runs", "The most sorted runs in a bucket.", float64(v.runs))
	e.Add("buckets_due", "Buckets that are due to be compacted.", float64(v.due))
}

func (d *duties) expose(e *metrics.Exposition) {
	for _, duty := range slices.Sorted(maps.Keys(d.states)) {
		state, name := d.states[duty], metrics.Label("duty", string(duty))
		e.Add("duty_skipped", "1 if the duty was skipped the last time.", flag(state.status == expire.Skipped), name)
		e.Add("duty_skips_total", "Times that the duty was skipped.", float64(state.skips), name)
		e.Add("duty_failures_total", "Times that the duty failed.", float64(state.failures), name)
		e.Add("duty_deleted_files_total", "Files that the duty deleted.", float64(state.deletedFiles), name)
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
