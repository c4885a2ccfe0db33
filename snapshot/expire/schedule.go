package expire

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// schedule says when tags are made. A tag is named after the local time at which a period starts, and keeps the first
// snapshot after its end.
type schedule struct {
	period, delay       time.Duration
	layout              string
	daily               bool
	watermark, complete bool
	keep                int64
	// The zone lies between these two.
	west, east *time.Location
}

// tagSchedule returns nil if the table has no automatic tags. Those of batch mode are the writer's.
func (p *pass) tagSchedule() (*schedule, error) {
	s := settings{p: p}
	mode := s.choice("tag.automatic-creation", "none", "batch", "process-time", "watermark")
	if s.err != nil || mode == "none" || mode == "batch" {
		return nil, s.err
	}
	c := &schedule{
		period: s.duration("tag.creation-period-duration", 0), layout: "200601021504", delay: s.duration("tag.creation-delay", 0),
		watermark: mode == "watermark", complete: p.schema.Options.Bool("tag.automatic-completion", false),
		keep: s.count("tag.num-retained-max", math.MaxInt32),
	}
	if c.period == 0 {
		c.readPeriod(&s)
	}
	s.require(c.period%time.Minute == 0, "tag.creation-period-duration", "whole minutes")
	s.require(c.delay < c.period, "tag.creation-delay", "shorter than the period")
	zone := s.zone("sink.process-time-zone", p.options.Zone)
	if c.watermark {
		zone = s.zone("sink.watermark-time-zone", time.UTC)
	}
	c.west, c.east = cmp.Or(zone, time.FixedZone("", westmost)), cmp.Or(zone, time.FixedZone("", eastmost))
	return c, s.err
}

func (c *schedule) readPeriod(s *settings) {
	date, hour := "2006-01-02", " 15"
	switch s.choice("tag.period-formatter", "with_dashes", "without_dashes", "without_dashes_and_spaces") {
	case "without_dashes":
		date = "20060102"
	case "without_dashes_and_spaces":
		date, hour = "20060102", "15"
	}
	switch s.choice("tag.creation-period", "daily", "hourly", "two-hours") {
	case "hourly":
		c.period, c.layout = time.Hour, date+hour
	case "two-hours":
		c.period, c.layout = 2*time.Hour, "2006-01-02 15"
	default:
		c.period, c.layout, c.daily = day, date, true
	}
}

// start returns the start of the period that an automatic tag is named after.
func (c *schedule) start(name string) (start time.Time, automatic bool) {
	if c.daily {
		name, _, _ = strings.Cut(name, " ")
	}
	start, err := time.Parse(c.layout, name)
	return start, err == nil && start.Format(c.layout) == name
}

func (c *schedule) automatic(tags []tag) []tag {
	return slices.DeleteFunc(slices.Clone(tags), func(t tag) bool { _, ok := c.start(t.name); return !ok })
}

// surplus returns the names of the oldest automatic tags, beyond the number to keep.
func (c *schedule) surplus(tags []tag) map[string]bool {
	names := map[string]bool{}
	for tags = c.automatic(tags); int64(len(tags)) > c.keep; tags = tags[1:] {
		names[tags[0].name] = true
	}
	return names
}

// progress is the newest automatic tag. Its start is zero if there is none.
type progress struct {
	start time.Time
	id    int64
}

// due returns the local time from which a snapshot gets the next tag.
func (c *schedule) due(last progress) time.Time { return last.start.Add(2*c.period + c.delay) }

// periodOf returns the start of the period that has a local time, or of one some periods later.
func (c *schedule) periodOf(wall time.Time, later int64) time.Time {
	period := c.period.Milliseconds()
	return time.UnixMilli((wall.UnixMilli()/period + later) * period).UTC()
}

// lastEnd returns when a period and its delay last ended, or will some periods later.
func (c *schedule) lastEnd(now time.Time, later int64) time.Time {
	return instantOf(c.periodOf(wallClock(now, c.west).Add(-c.delay), later).Add(c.delay), c.west)
}

// localTime returns a snapshot's time or watermark, if it has one.
func (c *schedule) localTime(s *snapshot.Snapshot, zone *time.Location) (time.Time, bool) {
	millis := &s.TimeMillis
	if c.watermark {
		millis = s.Watermark
	}
	if millis == nil || *millis == math.MinInt64 {
		return time.Time{}, false
	}
	return wallClock(time.UnixMilli(*millis), zone), true
}
