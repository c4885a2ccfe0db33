package function

import (
	"github.com/tarnlake/tarn/internal/types"
)

// settle gives a moment the result's precision and zone. zoned says whether it is an instant or a wall clock.
func (k *Kernel) settle(m types.Moment, zoned bool) types.Moment {
	to := &k.call.Result
	switch to.Kind {
	case types.Timestamp, types.TimestampLTZ:
		m = m.Round(to.Precision)
	case types.Time:
		m = m.Truncate(to.Precision) // Rounding could pass midnight.
	}
	switch {
	case zoned && to.Kind != types.TimestampLTZ:
		m = k.zone.Wall(m)
	case !zoned && to.Kind == types.TimestampLTZ:
		m = k.zone.Instant(m)
	}
	return m
}

func castMoments(k *Kernel) {
	in, from := k.moments(0), k.call.Args[0].Type
	if from.Kind == types.Time {
		today := k.now().Days() * types.SecondsPerDay
		for i := range in {
			in[i].Seconds += today
		}
	}
	zoned := from.Kind == types.TimestampLTZ
	for i, m := range in {
		in[i] = k.settle(m, zoned)
	}
	k.putMoments(in)
}

func (k *Kernel) parseMoment(text []byte) (types.Moment, bool) {
	if k.call.Result.Kind == types.Time {
		if clock, _, ok := types.ParseClock(text); ok {
			return k.settle(clock, false), true
		}
	}
	parsed, ok := types.ParseDateTime(text)
	if !ok {
		return types.Moment{}, false
	}
	parsed.Wall.Seconds -= parsed.Offset
	return k.settle(parsed.Wall, parsed.HasOffset), true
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
