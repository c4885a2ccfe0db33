package types

import (
	"math"
	"time"
)

// Zone converts between instants and wall clocks. It remembers the last offset, so it belongs to one goroutine.
type Zone struct {
	Location           *time.Location
	start, end, offset int64
}

func (z *Zone) offsetAt(instant int64) int64 {
	if instant < z.start || instant >= z.end {
		local := time.Unix(instant, 0).In(z.Location)
		_, offset := local.Zone()
		z.start, z.end, z.offset = math.MinInt64, math.MaxInt64, int64(offset)
		start, end := local.ZoneBounds()
		if !start.IsZero() {
			z.start = lastChange(start, local).Unix()
		}
		if !end.IsZero() {
			z.end = end.Unix()
		}
	}
	return z.offset
}

// lastChange corrects the start that ZoneBounds gives. In the year that a zone took on its present rules, that
// follows the rules back to before they held.
func lastChange(start, instant time.Time) time.Time {
	for {
		_, end := start.ZoneBounds()
		if !end.After(start) || end.After(instant) {
			return start
		}
		start = end
	}
}

// Wall returns what clocks in the zone show at an instant.
func (z *Zone) Wall(instant Moment) Moment {
	instant.Seconds += z.offsetAt(instant.Seconds)
	return instant
}

// Instants returns when clocks in the zone first show wall, and how often they do: twice if they were set back
// over it, and never if they skipped it. A skipped time is read with the offset from before the change.
func (z *Zone) Instants(wall Moment) (first Moment, count int) {
	before, after := z.offsetAt(wall.Seconds-SecondsPerDay), z.offsetAt(wall.Seconds+SecondsPerDay)
	early, late := Moment{wall.Seconds - before, wall.Nanos}, Moment{wall.Seconds - after, wall.Nanos}
	if before == after {
		return early, 1
	}
	switch isEarly, isLate := z.Wall(early) == wall, z.Wall(late) == wall; {
	case isEarly && isLate:
		return early, 2
	case isEarly:
		return early, 1
	case isLate:
		return late, 1
	}
	return early, 0
}

// Instant returns when clocks in the zone first show wall or any later time. It keeps order.
func (z *Zone) Instant(wall Moment) Moment {
	instant, count := z.Instants(wall)
	if count == 0 {
		z.offsetAt(instant.Seconds)
		return Moment{Seconds: z.start}
	}
	return instant
}
