package datafile

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func castStepFromMoment(from, to types.Type) castStep {
	switch {
	case from.IsTimestamp() && (to.Kind == types.Int || to.Kind == types.BigInt):
		return func(c *cast) castOutcome {
			c.setLowBits(c.moment().Seconds)
			return castDone
		}
	case from.Kind == types.Time && to.IsTimestamp():
		return func(c *cast) castOutcome { return c.setMoment(c.moment()) }
	case from.IsTimestamp() && (to.Kind == types.Date || to.Kind == types.Time),
		(from.IsTimestamp() || from.Kind == types.Date) && to.IsTimestamp():
		return (*cast).momentToMoment
	}
	return nil
}

func (c *cast) moment() types.Moment { return types.MomentOf(c.exact, c.from) }

func (c *cast) wall() types.Moment {
	if c.from.Kind == types.TimestampLTZ {
		return c.zone.Wall(c.moment())
	}
	return c.moment()
}

func (c *cast) momentToMoment() castOutcome {
	m, set := c.wall(), c.setWall
	if c.from.Kind == c.to.Kind {
		m, set = c.moment(), c.setMoment
	}
	if c.to.IsTimestamp() && c.to.Precision < c.from.Precision {
		m = m.Truncate(c.to.Precision)
	}
	return set(m)
}

// secondsToTimestamp follows Java in storing the zone's wall clock where a zoned timestamp should hold the instant.
func (c *cast) secondsToTimestamp() castOutcome {
	m := types.Moment{Seconds: int64(c.exact.Lo)}
	if m.Seconds > math.MaxInt64/1000 || m.Seconds < math.MinInt64/1000 {
		return castRefused
	}
	if c.to.Kind == types.TimestampLTZ {
		m = c.zone.Wall(m)
	}
	return c.setMoment(m)
}

func (c *cast) setWall(m types.Moment) castOutcome {
	if c.to.Kind == types.TimestampLTZ {
		m, _ = c.zone.Instants(m)
	}
	return c.setMoment(m)
}

func (c *cast) setMoment(m types.Moment) castOutcome {
	c.exact = m.As(c.to)
	if c.to.Kind == types.Date {
		return castUnless(types.Of(types.Int).Holds(c.exact), castRefused)
	}
	return castUnless(c.exact.IsInt64() || vector.WidthOf(c.to) == vector.Int128, castRefused)
}
