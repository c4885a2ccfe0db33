package expire

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const retryWait = time.Minute

// Run does all duties that the table's options ask for, in Java's order. One that fails does not stop the others.
// Call it after the table has changed, and at [Report.Next].
func (k *Keeper) Run(ctx context.Context) Report {
	duties := [...]struct {
		Duty
		run func(*pass, context.Context) error
	}{
		{Tags, (*pass).keepTags},
		{Partitions, (*pass).checkPartitions},
		{Consumers, (*pass).expireConsumers},
		{Snapshots, (*pass).expireHistory},
		{Manifests, (*pass).tidyManifests},
		{Orphans, (*pass).checkOrphans},
	}
	p, unreadable := k.begin(ctx)
	var report Report
	for _, duty := range duties {
		p.Result = Result{}
		outcome := Outcome{Duty: duty.Duty, Status: Done, Err: unreadable}
		if unreadable == nil {
			outcome.Err = p.attempt(ctx, duty.run)
		}
		if _, refused := errors.AsType[refusal](outcome.Err); refused {
			outcome.Status = Skipped
		} else if outcome.Err != nil {
			outcome.Status = Failed
			p.Next = p.now.Add(retryWait)
		}
		outcome.Result = p.Result
		report = append(report, outcome)
	}
	// A new snapshot can push an old one out.
	if manifests := &report[len(report)-2]; len(manifests.Created) > 0 && !k.options.DryRun {
		manifests.Next = p.now
	}
	if report[0].Status != Failed {
		k.lastRun = p.now
	}
	return report
}

func (p *pass) attempt(ctx context.Context, duty func(*pass, context.Context) error) (err error) {
	defer fault.Recover(&err)
	return duty(p, ctx)
}

// tidyManifests steps in where commits do not merge manifests themselves.
func (p *pass) tidyManifests(ctx context.Context) error {
	if p.latest == nil {
		return nil
	}
	base, err := p.branch.Manifests(ctx, p.latest.Base)
	small := slices.DeleteFunc(base, func(m *snapshot.ManifestMeta) bool { return m.Size >= p.schema.TargetManifestSize() })
	if err != nil || len(small) <= max(2, p.schema.Options.Int("manifest.merge-min-count", 30)) {
		return err
	}
	if err := p.check(ctx, commit.Compacting); err != nil {
		return err
	}
	return p.compactManifests(ctx)
}

// CompactManifests commits the same files in as few manifests as will hold them. The result's Created has the new
// snapshot, unless that would gain nothing.
func (k *Keeper) CompactManifests(ctx context.Context) (Result, error) {
	return k.do(ctx, commit.Compacting, (*pass).compactManifests)
}

func (p *pass) compactManifests(ctx context.Context) error {
	all, err := p.branch.DataManifests(ctx, p.latest)
	if err != nil {
		return err
	}
	var small, deletes int64
	for _, m := range all {
		if deletes += m.Deleted; m.Size < p.schema.TargetManifestSize() {
			small++
		}
	}
	if small < 2 && deletes == 0 {
		return nil
	}
	p.notef("%d of %d manifests were small, and %d entries deleted a file", small, len(all), deletes)
	if p.options.DryRun {
		p.Created = []string{idText(p.latest.ID + 1)}
		return nil
	}
	made, err := p.committer.CompactManifests(ctx, p.schema)
	if made != nil {
		p.latest, p.Created = made, []string{idText(made.ID)}
	}
	return err
}
