package expire

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sort"
	"time"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// nextTag returns the tag that follows last in a zone, or last if none is due. Times rise with ids, so it bisects.
func (p *pass) nextTag(ctx context.Context, c *schedule, last progress, earliest int64, zone *time.Location) (_ progress, err error) {
	isDue := func(s *snapshot.Snapshot) bool {
		at, ok := c.localTime(s, zone)
		return ok && (last.start.IsZero() || !at.Before(c.due(last)))
	}
	first, found := max(earliest, last.id+1), p.latest
	if first > found.ID || !isDue(found) {
		return last, nil
	}
	sort.Search(int(p.latest.ID-first), func(i int) bool {
		s, readErr := p.branch.Snapshot(ctx, first+int64(i))
		if err = cmp.Or(err, readErr); err != nil || !isDue(s) {
			return false
		}
		found = s
		return true
	})
	at, _ := c.localTime(found, zone)
	switch {
	case err != nil || at.Year() > 9999: // The last watermark of a bounded job is the highest number.
		return last, err
	case c.complete && !last.start.IsZero():
		return progress{last.start.Add(c.period), found.ID}, nil
	default:
		return progress{c.periodOf(at, -1), found.ID}, nil
	}
}

func (p *pass) createDueTags(ctx context.Context, c *schedule, tags []tag) (made []tag, err error) {
	var last progress
	for _, t := range tags {
		if start, ok := c.start(t.name); ok && start.After(last.start) {
			last = progress{start, t.ID}
		}
	}
	if err := p.check(ctx, commit.Tagging); err != nil {
		return nil, err
	}
	if err := p.closePeriod(ctx, c, last); err != nil {
		return nil, err
	}
	earliest, err := p.branch.EarliestID(ctx)
	for err == nil {
		var next progress
		if next, err = p.agreedTag(ctx, c, last, earliest); err != nil || next == last {
			break
		}
		var from source
		if from, err = p.resolve(ctx, Version{ID: &next.id}); err != nil {
			break
		}
		var t tag
		if t, err = p.createTag(ctx, next.start.Format(c.layout), from, nil); err == nil {
			made = append(made, t)
		} else if errors.Is(err, fs.ErrExist) { // Another process was first.
			err = nil
		}
		last = next
	}
	if !c.watermark && c.west == c.east {
		p.dueAt(c.lastEnd(p.now, 1))
	}
	return made, err
}

// agreedTag is nextTag where every zone that the table may have gives the same.
func (p *pass) agreedTag(ctx context.Context, c *schedule, last progress, earliest int64) (progress, error) {
	west, err := p.nextTag(ctx, c, last, earliest, c.west)
	if err != nil || c.west == c.east {
		return west, err
	}
	east, err := p.nextTag(ctx, c, last, earliest, c.east)
	if err == nil && east != west {
		err = p.refusef("the next automatic tag depends on the time zone; set the table's 'sink.process-time-zone', or give Tarn the zone")
	}
	return east, err
}

// closePeriod commits an empty snapshot to be tagged, if a period has ended since the last run without a commit
// after it. Java's streaming compactor does the same.
func (p *pass) closePeriod(ctx context.Context, c *schedule, last progress) error {
	if c.watermark || c.west != c.east || last.start.IsZero() || p.lastRun.IsZero() || p.options.DryRun {
		return nil
	}
	end := c.lastEnd(p.now, 0)
	if end.Before(instantOf(c.due(last), c.west)) || !timeOf(p.latest).Before(end) || !p.lastRun.Before(end) {
		return nil
	}
	made, err := p.committer.CommitEmpty(ctx, p.schema)
	if err == nil {
		p.latest = made
	}
	return err
}

// checkSecondAutomatic refuses a second automatic tag of a snapshot, on which Java's commits would fail.
func (p *pass) checkSecondAutomatic(ctx context.Context, name string, id int64) error {
	c, err := p.tagSchedule()
	if c == nil || err != nil {
		return err
	}
	if _, automatic := c.start(name); !automatic {
		return nil
	}
	tags, err := p.readTags(ctx)
	for _, t := range c.automatic(tags) {
		if t.ID == id && t.name != name {
			return p.errorf("%q is named like an automatic tag, and snapshot %d already has the automatic tag %q", name, id, t.name)
		}
	}
	return err
}
