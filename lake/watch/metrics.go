package watch

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/snapshot/expire"
)

// metrics returns the state of the watch in Prometheus's text format.
func (w *Watcher) metrics() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := exposition{samples: map[metric][]string{}}
	e.add(metric{"polls_total", "Rounds of checks."}, float64(w.polls))
	e.add(metric{"warehouse_up", "1 if the last listing of the warehouse succeeded."}, flag(w.listed && w.listErr == nil))
	e.add(metric{"warehouse_failures_total", "Listings of the warehouse that failed."}, float64(w.listFailures))
	e.add(metric{"tables", "Tables that are watched, those left alone included."}, float64(len(w.tables)))
	e.add(metric{"memory_bytes", "What compactions hold of their budget."}, float64(w.config.Budget.Used()))
	running := 0
	for _, count := range w.compactions {
		running += count
	}
	e.add(metric{"compactions_running", "Tables that are being compacted."}, float64(running))
	for _, t := range w.sortedTables() {
		e.labels = []string{label("database", t.name.Database), label("table", t.name.Table)}
		t.expose(&e, w.config.Clock.Now())
		t.duties.expose(&e)
	}
	return e.String()
}

func (t *table) expose(e *exposition, now time.Time) {
	e.add(metric{"table_failing", "1 if the last check or compaction failed."}, flag(t.failure() != nil))
	e.add(metric{"failures_total", "Checks and compactions that failed."}, float64(t.totals.failures))
	e.add(metric{"commits_total", "COMPACT snapshots that were committed."}, float64(t.totals.compactions))
	e.add(metric{"conflicts_total", "Plans that another writer made void."}, float64(t.totals.conflicts))
	e.add(metric{"rewritten_bytes_total", "Size of the files that were rewritten."}, float64(t.totals.bytesRewritten))
	e.add(metric{"added_bytes_total", "Size of the data files that replaced them."}, float64(t.totals.bytesAdded))
	e.add(metric{"busy_seconds_total", "Time spent compacting."}, t.totals.elapsed.Seconds())
	v := t.view
	if v == nil {
		return
	}
	if v.refusal != nil {
		e.add(metric{"table_left_alone", "1 for a table that is left alone, with the cause."}, 1, label("cause", string(v.refusal.Cause)))
		return
	}
	e.add(metric{"oldest_uncompacted_commit_age_seconds", "Age of the oldest commit that has uncompacted files, or 0."}, v.oldest.age(now))
	e.add(metric{"sorted_runs", "The most sorted runs in a bucket."}, float64(v.runs))
	e.add(metric{"buckets_due", "Buckets that are due to be compacted."}, float64(v.due))
}

func (d *duties) expose(e *exposition) {
	for _, duty := range slices.Sorted(maps.Keys(d.states)) {
		state, name := d.states[duty], label("duty", string(duty))
		e.add(metric{"duty_skipped", "1 if the duty was skipped the last time."}, flag(state.status == expire.Skipped), name)
		e.add(metric{"duty_skips_total", "Times that the duty was skipped."}, float64(state.skips), name)
		e.add(metric{"duty_failures_total", "Times that the duty failed."}, float64(state.failures), name)
		e.add(metric{"duty_deleted_files_total", "Files that the duty deleted."}, float64(state.deletedFiles), name)
	}
}

// metric is a counter if its name ends in _total, and otherwise a gauge.
type metric struct{ name, help string }

// exposition gathers samples by metric, since the format wants each metric's lines together.
type exposition struct {
	labels  []string // Of the samples that are added next.
	order   []metric
	samples map[metric][]string
}

func (e *exposition) add(m metric, value float64, labels ...string) {
	if e.samples[m] == nil {
		e.order = append(e.order, m)
	}
	sample := " " + strconv.FormatFloat(value, 'f', -1, 64)
	if labels = slices.Concat(e.labels, labels); len(labels) > 0 {
		sample = "{" + strings.Join(labels, ",") + "}" + sample
	}
	e.samples[m] = append(e.samples[m], sample)
}

func (e *exposition) String() string {
	var text strings.Builder
	for _, m := range e.order {
		name, kind := "tarn_compact_"+m.name, "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %s %s\n", name, m.help, name, kind)
		for _, sample := range e.samples[m] {
			text.WriteString(name + sample + "\n")
		}
	}
	return text.String()
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscapes.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
