package function

import (
	"fmt"
	"time"

	"github.com/tarnlake/tarn/internal/types"
)

// now returns what wall clocks showed when the statement started.
func (k *Kernel) now() types.Moment {
	started := k.call.Env.Now
	return k.zone.Wall(types.Moment{Seconds: started.Unix(), Nanos: int64(started.Nanosecond())})
}

func nowType(c *Call) error {
	c.Result = types.TimestampOf(0)
	if len(c.Args) > 0 {
		digits := c.Args[0].Value
		if digits.Class != types.IntClass || digits.Int.Lo > 6 {
			return fmt.Errorf("the precision of %s must be a constant from 0 to 6", c.Name)
		}
		c.Result.Precision = int(digits.Int64())
	}
	return nil
}

// current is the routine of now, curdate and curtime.
func current(k *Kernel) {
	k.fillMoments(func(int) (types.Moment, bool) { return k.now().Truncate(k.call.Result.Precision), true })
}

func currentInUTC(k *Kernel) {
	k.zone.Location = time.UTC
	current(k)
}

func timestampType(c *Call) error {
	c.Result = types.TimestampOf(c.Args[0].Type.Precision)
	return nil
}

func unixTimestampType(c *Call) error {
	if c.Result = types.Of(types.BigInt); len(c.Args) == 0 {
		return nil
	}
	var ok bool
	if len(c.Args) == 1 {
		c.Args[0].Type, ok = coerce("instant", c.Args[0])
	} else {
		c.Args[0].Type, ok = coerce("string", c.Args[0])
	}
	if !ok {
		return errArguments
	}
	return nil
}

// unixTimestamp gives whole seconds, and like Doris 0 before 1970.
func unixTimestamp(k *Kernel) {
	switch len(k.args) {
	case 0:
		k.fillInts(func(int) (int64, bool) { return k.call.Env.Now.Unix(), true })
	case 1:
		in, zoned := k.moments(0), k.call.Args[0].Type.Kind == types.TimestampLTZ
		k.fillInts(func(i int) (int64, bool) {
			if zoned {
				return max(in[i].Seconds, 0), true
			}
			return max(k.zone.Instant(in[i]).Seconds, 0), true
		})
	default:
		in, formats := k.texts(0), k.texts(1)
		k.fillInts(func(i int) (int64, bool) {
			wall, ok := scanMoment(in.at(i), formats.at(i))
			return max(k.zone.Instant(wall).Seconds, 0), ok
		})
	}
}

func fromUnixTime(k *Kernel) {
	in, format := k.ints(0), []byte(standardFormat)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		if in[i] < 0 || in[i] > calendarSeconds {
			return dst, false
		}
		if len(k.args) > 1 {
			format = k.args[1].BytesAt(i)
		}
		wall, ok := inCalendar(k.zone.Wall(types.Moment{Seconds: in[i]}))
		dst, fits := appendFormatted(dst, wall, format)
		return dst, ok && fits
	})
}

// newZoneConversion is convert_tz. An unknown zone gives NULL.
func newZoneConversion(Call) routine {
	const remembered = 1024
	zones := map[string]*types.Zone{}
	zoneNamed := func(name []byte) *types.Zone {
		zone, known := zones[string(name)]
		if !known {
			if location, ok := types.ParseZone(string(name)); ok {
				zone = &types.Zone{Location: location}
			} else if string(name) == "SYSTEM" { // As @@time_zone calls it.
				zone = &types.Zone{Location: time.Local}
			}
			if len(zones) == remembered {
				clear(zones)
			}
			zones[string(name)] = zone
		}
		return zone
	}
	return func(k *Kernel) {
		in, sources, targets := k.moments(0), k.texts(1), k.texts(2)
		k.fillMoments(func(i int) (types.Moment, bool) {
			source, target := zoneNamed(sources.at(i)), zoneNamed(targets.at(i))
			if source == nil || target == nil {
				return types.Moment{}, false
			}
			return inCalendar(target.Wall(source.Instant(in[i])))
		})
	}
}
