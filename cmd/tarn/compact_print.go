package main

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/lake/watch"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/expire"
)

// passPrinter shows one pass of tarn compact: what was done on standard output, and what was not on standard error.
type passPrinter struct {
	dryRun   bool
	start    time.Time
	progress *progress // Nil between tables.
	status   atomic.Pointer[string]
	err      error // Of writing.

	tables, compacted, leftAlone, failed int64
	rewritten, deleted                   int64 // In bytes and in files.
}

func newPassPrinter(dryRun bool) *passPrinter { return &passPrinter{dryRun: dryRun, start: time.Now()} }

func (p *passPrinter) Notice(table catalog.Name, text string) {
	p.stopProgress()
	tell("note: ", table.String()+": "+text)
}

func (p *passPrinter) Progress(table catalog.Name, done, total int64) {
	p.status.Store(new(fmt.Sprintf("%s  %d%% of %s", output.Printable(table.String()), 100*done/max(total, 1), output.Counted(total, "row"))))
	if p.progress == nil {
		p.progress = startProgress(func() string { return *p.status.Load() })
	}
}

func (p *passPrinter) stopProgress() {
	if p.progress != nil {
		p.progress.stop()
		p.progress = nil
	}
}

func (p *passPrinter) printf(format string, args ...any) {
	p.err = cmp.Or(p.err, show(output.Printable(fmt.Sprintf(format, args...))+"\n"))
}

// tense picks the words for what was done, or for what would be.
func (p *passPrinter) tense(did, would string) string {
	if p.dryRun {
		return "would " + would
	}
	return did
}

func (p *passPrinter) Done(r *watch.Result) {
	p.stopProgress()
	if p.tables++; r.Failed() {
		p.failed++
	}
	if len(r.Compaction.Plans) > 0 {
		p.compacted, p.rewritten = p.compacted+1, p.rewritten+r.Compaction.BytesRewritten
		p.printCompaction(r)
	}
	switch {
	case r.Refusal != nil:
		p.leftAlone++
		tell("", fmt.Sprintf("%s: left alone: %s", r.Table, r.Refusal.Reason))
	case r.Err != nil:
		tell("", fmt.Sprintf("%s: failed: %v", r.Table, r.Err))
	case len(r.Compaction.Plans) == 0:
		p.printf("%s: nothing to compact", r.Table)
	}
	for _, outcome := range r.Duties {
		p.printDuty(r.Table, outcome)
	}
}

func (p *passPrinter) printCompaction(r *watch.Result) {
	s := r.Compaction
	var parts []string
	if s.FilesRewritten > 0 {
		parts = append(parts, fmt.Sprintf("%s %s (%s)", p.tense("rewrote", "rewrite"), output.Counted(int64(s.FilesRewritten), "file"), memory.FormatSize(s.BytesRewritten)))
		if !p.dryRun {
			parts[0] += fmt.Sprintf(" as %s (%s)", output.Grouped(int64(s.FilesAdded)), memory.FormatSize(s.BytesAdded))
		}
	}
	if s.FilesUpgraded > 0 {
		parts = append(parts, fmt.Sprintf("%s %s to a higher level", p.tense("moved", "move"), output.Counted(int64(s.FilesUpgraded), "file")))
	}
	line := fmt.Sprintf("%s: %s in %s", r.Table, strings.Join(parts, " and "), output.Counted(int64(len(s.Plans)), "bucket"))
	if len(s.Snapshots) > 0 {
		line += fmt.Sprintf(", %.1f s (snapshot %d)", s.Elapsed.Seconds(), s.Snapshots[len(s.Snapshots)-1].ID)
	}
	if p.printf("%s", line); p.dryRun {
		for _, plan := range s.Plans {
			p.printPlan(r.Schema, plan)
		}
	}
}

func (p *passPrinter) printPlan(schema *snapshot.Schema, plan *compact.Plan) {
	partition, _ := schema.PartitionName([]byte(plan.Bucket.Partition)) // The plan has read it.
	p.printf("  %s: %s", watch.BucketName(partition, plan.Bucket.Bucket), plan.Reason)
	for _, e := range plan.Rewrite {
		p.printf("    rewrite %s (%s)", e.File.Name, memory.FormatSize(e.File.Size))
	}
	for _, e := range plan.Upgrade {
		p.printf("    move %s to level %d", e.File.Name, plan.Level)
	}
}

func (p *passPrinter) printDuty(table catalog.Name, o expire.Outcome) {
	var parts []string
	if len(o.Created) > 0 {
		parts = append(parts, p.tense("created ", "create ")+p.some(o.Created))
	}
	if len(o.Expired) > 0 {
		parts = append(parts, p.tense("expired ", "expire ")+p.some(o.Expired))
	}
	if p.deleted += int64(len(o.Deleted)); len(o.Deleted) > 0 {
		parts = append(parts, p.tense("deleted ", "delete ")+output.Counted(int64(len(o.Deleted)), "file"))
	}
	if len(parts) > 0 {
		p.printf("%s: %s: %s", table, o.Duty, strings.Join(parts, "; "))
	}
	for _, file := range o.Deleted {
		if p.dryRun {
			p.printf("    delete %s", file.Path)
		}
	}
	for _, note := range o.Notes {
		tell("note: ", fmt.Sprintf("%s: %s: %s", table, o.Duty, note))
	}
	if o.Status != expire.Done {
		tell("", fmt.Sprintf("%s: %s: %s: %v", table, o.Duty, o.Status, o.Err))
	}
}

// some lists all names in a dry run, and otherwise only the ends of a long list.
func (p *passPrinter) some(names []string) string {
	const mostShown = 5
	if p.dryRun || len(names) <= mostShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s to %s (%d)", names[0], names[len(names)-1], len(names))
}

// finish prints the summary, and returns the command's error.
func (p *passPrinter) finish(err error) error {
	if p.stopProgress(); err != nil && p.tables == 0 {
		return err
	}
	summary := fmt.Sprintf("%s %d of %s: %s rewritten, %s deleted", p.tense("compacted", "compact"), p.compacted, output.Counted(p.tables, "table"),
		memory.FormatSize(p.rewritten), output.Counted(p.deleted, "file"))
	if p.leftAlone > 0 {
		summary += fmt.Sprintf(", %s left alone", output.Counted(p.leftAlone, "table"))
	}
	if p.dryRun {
		p.printf("Dry run, so nothing has changed; %s", summary)
	} else {
		p.printf("Done in %.1f s; %s", time.Since(p.start).Seconds(), summary)
	}
	if err == nil && p.failed > 0 {
		return fmt.Errorf("%d of %s failed", p.failed, output.Counted(p.tables, "table"))
	}
	return cmp.Or(err, p.err)
}
