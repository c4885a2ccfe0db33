package function

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// moments returns the first or second argument, which is a date, a time or a timestamp. The caller may change them.
func (k *Kernel) moments(arg int) []types.Moment {
	k.split[arg] = vector.Resize(k.split[arg], k.rows)
	moments, t := k.split[arg], k.call.Args[arg].Type
	// Each tick has its own loop, because dividing by a constant is several times faster.
	switch narrow := k.args[arg].Width < vector.Int128; {
	case t.Kind == types.Date:
		for i, days := range k.ints(arg) {
			moments[i] = types.Moment{Seconds: days * types.SecondsPerDay}
		}
	case narrow && t.TickDigits() == 3:
		splitTicks(moments, k.ints(arg), 1e3)
	case narrow && t.TickDigits() == 6:
		splitTicks(moments, k.ints(arg), 1e6)
	case narrow:
		splitTicks(moments, k.ints(arg), 1e9)
	default:
		for i, ticks := range k.wides(arg) {
			moments[i] = types.MomentOf(ticks, t)
		}
	}
	return moments
}

// splitTicks is small enough to be inlined.
func splitTicks(moments []types.Moment, ticks []int64, perSecond int64) {
	for i, n := range ticks {
		seconds, rest := types.FloorDiv(n, perSecond)
		moments[i] = types.Moment{Seconds: seconds, Nanos: rest * (1e9 / perSecond)}
	}
}

// fillMoments is [fill] for a date, a time or a timestamp.
func (k *Kernel) fillMoments(at func(row int) (types.Moment, bool)) {
	k.split[2] = vector.Resize(k.split[2], k.rows)
	moments := k.split[2]
	for i := range moments {
		var m types.Moment
		if !k.merged.IsNull(i) {
			var ok bool
			if m, ok = at(i); !ok {
				k.merged.OwnNulls()[i], m = true, types.Moment{}
			}
		}
		moments[i] = m
	}
	k.nulls = k.merged.Nulls
	k.putMoments(moments)
}

// putMoments makes moments the result. A day beyond what a DATE can count is NULL.
func (k *Kernel) putMoments(moments []types.Moment) {
	to, out := k.call.Result, result[int64](k, vector.Int64)[:len(moments)]
	switch {
	case to.Kind == types.Date:
		for i, m := range moments {
			if out[i] = m.Days(); out[i] != int64(int32(out[i])) {
				k.out.OwnNulls()[i] = true
			}
		}
	case to.IsTimestamp() && joinTicks(out, moments, to.TickDigits()):
	default:
		wides := result[types.Int128](k, vector.Int128)
		for i, m := range moments {
			wides[i] = m.As(to)
		}
	}
}

// joinTicks reports whether 64 bits were enough.
func joinTicks(ticks []int64, moments []types.Moment, digits int) bool {
	perSecond, nanosPerTick := types.Pow10(digits), uint32(types.Pow10(9-digits))
	var spread int64
	for i, m := range moments {
		ticks[i] = m.Seconds * perSecond
		if m.Nanos != 0 {
			ticks[i] += int64(uint32(m.Nanos) / nanosPerTick)
		}
		spread |= m.Seconds ^ m.Seconds>>63
	}
	return spread < 1<<62/perSecond
}
