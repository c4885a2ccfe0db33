package types_test

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	vectortest.Seeds(t, 20000, func(r *rand.Rand) {
		span := vectortest.Pick[int64](r, 1e6, 1e10, 1e15)
		m := types.Moment{Seconds: r.Int64N(2*span) - span, Nanos: r.Int64N(1e9)}
		want := time.Unix(m.Seconds, m.Nanos).UTC()
		year, month, day := m.Date()
		if int(year) != want.Year() || time.Month(month) != want.Month() || int(day) != want.Day() ||
			types.Midnight(year, month, day).Seconds+m.Clock() != m.Seconds {
			t.Fatalf("%s is taken for %d-%d-%d", want, year, month, day)
		}
		if year < 0 || year > 9999 {
			return
		}
		as := types.TimestampOf(1 + r.IntN(9))
		text := types.AppendTimestamp(nil, m.As(as), as, nil)
		parsed, ok := types.ParseDateTime(text)
		if string(text) != want.Format(time.DateTime+".000000000"[:1+as.Precision]) || !ok ||
			parsed.Wall != m.Truncate(as.Precision) || types.MomentOf(m.As(as), as) != m.Truncate(as.TickDigits()) {
			t.Fatalf("%s is shown as %s and read as %v", want, text, parsed)
		}
	})
}

func TestParseDateTime(t *testing.T) {
	for text, want := range map[string]string{
		"2024-1-3": "2024-01-03T00:00:00Z", "24/01/31": "2024-01-31T00:00:00Z", "700101": "1970-01-01T00:00:00Z",
		"20240131080509": "2024-01-31T08:05:09Z", "2024-01-31 8:05": "2024-01-31T08:05:00Z",
		"2024-01-31T08:05:09.1234567891Z": "2024-01-31T08:05:09.123456789Z", "2024-01-31 08:05:09 +08:00": "2024-01-31T00:05:09Z",
		"2024-01-31 08:05:09-0130": "2024-01-31T09:35:09Z",
		"":                         "", "2024": "", "2024-01": "", "2023-02-29": "", "2024-13-01": "", "2024-01-00": "", "2024-01-311": "",
		"2024-01-31 ": "", "2024-01-31 24:00:00": "", "2024-01-31 08:60": "", "2024-01-31 08:05:09+15": "", "2024-01-31 08:05:09 x": "",
	} {
		got := ""
		if d, ok := types.ParseDateTime([]byte(text)); ok {
			got = time.Unix(d.Wall.Seconds-d.Offset, d.Wall.Nanos).UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestParseZone(t *testing.T) {
	for name, want := range map[string]bool{"Asia/Shanghai": true, "+08:00": true, "UTC": true, "": false, "Local": false, "../x": false, "8": false} {
		if _, ok := types.ParseZone(name); ok != want {
			t.Errorf("%q: got %t", name, ok)
		}
	}
}

// The last three zones took on their present rules in the middle of a year.
func TestZoneAgreesWithPackageTime(t *testing.T) {
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "America/Ciudad_Juarez", "America/Nuuk", "Africa/Cairo"} {
		location, _ := types.ParseZone(name)
		zone := types.Zone{Location: location}
		var instant time.Time
		vectortest.Seeds(t, 10000, func(r *rand.Rand) {
			if instant.IsZero() || r.IntN(3) == 0 {
				instant = time.Unix(r.Int64N(3e9), 0).In(location)
			} else if start, _ := instant.ZoneBounds(); !start.IsZero() {
				instant = start.Add(time.Duration(r.IntN(9)-4) * vectortest.Pick(r, time.Second, 30*time.Minute, 500*time.Hour))
			}
			_, offset := instant.Zone()
			m := types.Moment{Seconds: instant.Unix()}
			wall := zone.Wall(m)
			first, count := zone.Instants(wall)
			if wall.Seconds != m.Seconds+int64(offset) || count == 0 || count == 1 && first != m || first.Seconds > m.Seconds || zone.Wall(first) != wall {
				t.Fatalf("%s: the wall clock is %v, shown %d times from %v on", instant, wall, count, first)
			}
		})
	}
}
