package expire

import (
	"cmp"
	"regexp"
	"time"

	"github.com/tarnlake/tarn/internal/types"
)

// The zones whose clocks are the furthest behind and ahead.
const (
	westmost = -12 * 60 * 60
	eastmost = 14 * 60 * 60
)

// lateZone is the zone in which a local time comes last, among those that the table's jobs may run in.
func (p *pass) lateZone() *time.Location { return cmp.Or(p.options.Zone, time.FixedZone("", westmost)) }

// wallClock returns what a zone's clocks show at an instant, as if in UTC. Java's LocalDateTime is kept so.
func wallClock(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// instantOf is the reverse of wallClock.
func instantOf(wall time.Time, zone *time.Location) time.Time {
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
}

// passed reports whether a local time is over for certain. If not, the duty is due when it will be.
func (p *pass) passed(wall time.Time) bool {
	if wallClock(p.now, p.lateZone()).After(wall) {
		return true
	}
	at := instantOf(wall, p.lateZone()).Add(time.Millisecond)
	if !at.After(p.now) {
		at = p.now.Add(retryWait) // The clocks were put back.
	}
	p.dueAt(at)
	return false
}

// zone reads an option as Java's ZoneId does.
func (s *settings) zone(key string, fallback *time.Location) *time.Location {
	name := s.text(key)
	if name == "" {
		return fallback
	}
	zone, ok := types.ParseZone(regexp.MustCompile(`^(?:UTC|GMT|UT)([+-])`).ReplaceAllString(name, "$1"))
	s.require(ok, key, "a time zone, such as Asia/Shanghai or GMT+08:00")
	return zone
}
