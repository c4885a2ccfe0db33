package function

import (
	"github.com/tarnlake/tarn/internal/types"
)

// settle turns a moment into a value of the result's type. zoned says whether it is an instant or a wall clock.
func (k *Kernel) settle(m types.Moment, zoned bool) (types.Int128, bool) {
	to := k.call.Result
	switch {
	case to.IsTimestamp():
		m = m.Round(to.Precision)
	case to.Kind == types.Time:
		m = m.Truncate(to.Precision) // Rounding could pass midnight.
	}
	switch {
	case zoned && to.Kind != types.TimestampLTZ:
		m = k.zone.Wall(m)
	case !zoned && to.Kind == types.TimestampLTZ:
		m = k.zone.Instant(m)
	}
	n := m.As(to)
	return n, to.Kind != types.Date || types.Of(types.Int).Holds(n)
}

func castMoments(k *Kernel) {
	in, from := k.moments(0), k.call.Args[0].Type
	if from.Kind == types.Time {
		today := k.now().Days() * types.SecondsPerDay
		for i := range in {
			in[i].Seconds += today
		}
	}
	k.fillWides(func(i int) (types.Int128, bool) { return k.settle(in[i], from.Kind == types.TimestampLTZ) })
}

func (k *Kernel) parseMoment(text []byte) (types.Int128, bool) {
	if k.call.Result.Kind == types.Time {
		if clock, _, ok := types.ParseClock(text); ok {
			return k.settle(clock, false)
		}
	}
	parsed, ok := types.ParseDateTime(text)
	if !ok {
		return types.Int128{}, false
	}
	parsed.Wall.Seconds -= parsed.Offset
	return k.settle(parsed.Wall, parsed.HasOffset)
}

// castMomentToDigits gives numbers such as 20240131, 80509 and 20240131080509.
func castMomentToDigits(k *Kernel) {
	in, from := k.moments(0), k.call.Args[0].Type
	k.fillInts(func(i int) (int64, bool) {
		m := in[i]
		if from.Kind == types.TimestampLTZ {
			m = k.zone.Wall(m)
		}
		year, month, day := m.Date()
		date, clock := year*10000+month*100+day, hour(m)*10000+minute(m)*100+second(m)
		switch from.Kind {
		case types.Date:
			return date, true
		case types.Time:
			return clock, true
		}
		return date*1e6 + clock, true
	})
}
