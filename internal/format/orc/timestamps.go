package orc

import (
	"context"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// epoch is the start of 2015, from which seconds are counted: in the writer's zone, or for instants in UTC.
	epoch = 1420070400
	// firstZoneRule is the start of 1900. Java's old calendar gives all earlier times a zone's present standard offset.
	firstZoneRule = -2208988800
)

// javaZone turns instants into wall clocks as java.util.TimeZone does. Its zero value is UTC.
type javaZone struct {
	types.Zone
	standard int64
}

func (z *javaZone) set(location *time.Location) {
	if location == z.Location {
		return
	}
	*z = javaZone{Zone: types.Zone{Location: location}}
	if location != nil {
		_, winter := time.Date(2037, time.January, 1, 0, 0, 0, 0, location).Zone()
		_, summer := time.Date(2037, time.July, 1, 0, 0, 0, 0, location).Zone()
		z.standard = int64(min(winter, summer))
	}
}

func (z *javaZone) wall(instant int64) int64 {
	if z.Location == nil || instant < firstZoneRule {
		return instant + z.standard
	}
	return z.Wall(types.Moment{Seconds: instant}).Seconds
}

// zoneNamed finds a writer's zone. One that was not recorded is taken to be ours.
func (f *File) zoneNamed(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	if offset, ok := strings.CutPrefix(name, "GMT"); ok && len(offset) > len("+0") {
		name = offset
	}
	if location, ok := types.ParseZone(name); ok {
		return location, nil
	}
	return nil, fault.Unsupportedf("%s: its writer's time zone %q is not known", f.Name(), name)
}

// WriterZone returns the zone of the process that wrote the file. Java records it only beside a plain timestamp;
// otherwise the result is nil.
func (f *File) WriterZone(ctx context.Context) (*time.Location, error) {
	if len(f.stripes) == 0 || f.writer != javaWriter {
		return nil, nil
	}
	footer, err := f.stripeFooter(ctx, &f.stripes[0])
	if err != nil || footer.zone == "" {
		return nil, err
	}
	return f.zoneNamed(footer.zone)
}

// timestamps decodes seconds and nanoseconds.
type timestamps struct {
	seconds, nanos runs[int64]
	want           types.Type
	stripe         *stripe // Whose zone is set.
	zone           javaZone
	epoch          int64

	out, narrowed vector.Vector
}

func (t *timestamps) seek(at *place) {
	t.seconds.seek(at, dataStream, at.coding(), true)
	t.nanos.seek(at, secondaryStream, at.coding(), false)
	if at.err != nil || t.stripe == at.stripe {
		return
	}
	t.want, t.epoch = at.plan.want, epoch
	location := at.plan.file.options.LegacyZone
	if at.plan.stored.kind == timestampKind {
		if location, at.err = at.plan.file.zoneNamed(at.zone); at.err != nil {
			return
		}
		t.epoch = time.Date(2015, time.January, 1, 0, 0, 0, 0, location).Unix()
	}
	t.zone.set(location)
	t.stripe = at.stripe
}

// nanoFactors restores the trailing zeros that the low three bits of nanoseconds count.
var nanoFactors = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func (t *timestamps) read(n int) *vector.Vector {
	seconds, nanos := t.seconds.next(n), t.nanos.next(n)
	if nanos == nil {
		return nil
	}
	for i, stored := range nanos {
		nanos[i] = stored >> 3 * nanoFactors[stored&7]
		instant := seconds[i] + t.epoch
		if instant < 0 && nanos[i] >= 1e6 { // Writers round milliseconds towards zero.
			instant--
		}
		seconds[i] = t.zone.wall(instant)
	}
	switch t.want.TickDigits() {
	case 3:
		for i, fraction := range nanos {
			seconds[i] = seconds[i]*1e3 + fraction/1e6
		}
	case 6:
		for i, fraction := range nanos {
			seconds[i] = seconds[i]*1e6 + fraction/1e3
		}
	default:
		t.out.Reset(vector.Int128, n)
		wide := vector.Values[types.Int128](&t.out)
		for i, fraction := range nanos {
			wide[i] = types.Moment{Seconds: seconds[i], Nanos: fraction}.As(t.want)
		}
		return narrow(&t.out, &t.narrowed)
	}
	t.out.Wrap(vector.Int64, vector.AsBytes(seconds))
	return &t.out
}

func (t *timestamps) size() int64 {
	return t.seconds.size() + t.nanos.size() + t.out.Size() + t.narrowed.Size()
}
