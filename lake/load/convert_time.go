package load

import (
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/internal/types"
)

func (c *converter) moment(text []byte) (types.Int128, error) {
	d, err := c.parseMoment(text)
	if err != nil {
		return types.Int128{}, err
	}
	m, digits := d.Wall, c.to.Precision
	if c.to.Kind == types.Time {
		digits = min(digits, c.to.TickDigits())
	}
	switch {
	case c.to.Kind == types.Date && (m.Clock() != 0 || m.Nanos != 0):
		err = errors.New("has a time of day, which DATE does not keep")
	case m != m.Truncate(digits) || d.Digits > maxFractionDigits:
		err = fmt.Errorf("has more fraction digits than %s keeps", c.to)
	case d.HasOffset && c.to.Kind == types.Timestamp && c.Reading.Zone == nil:
		err = fmt.Errorf("has a time zone, which %s does not keep; --time-zone names the zone to convert it to", c.to)
	case d.HasOffset && c.to.IsTimestamp():
		if m.Seconds -= d.Offset; c.to.Kind == types.Timestamp {
			m = c.zone.Wall(m)
		}
	case c.to.Kind == types.TimestampLTZ:
		var count int
		if m, count = c.zone.Instants(m); count != 1 {
			err = fmt.Errorf("is shown twice or never by clocks in the zone %s; add an offset, or use --time-zone", c.zone.Location)
		}
	}
	return m.As(c.to), err
}

const maxFractionDigits = 9

func (c *converter) parseMoment(text []byte) (d types.DateTime, err error) {
	if c.to.Kind == types.Time {
		if d, ok := parseClock(text); ok && !d.HasOffset {
			return d, nil
		}
		return d, c.mismatch(text, "a time of day")
	}
	w, ok := parseWritten(text)
	if !ok {
		if digits, _ := types.CutDigits(text, len(text)); len(digits) == len("20240131") || len(digits) == len("20240131080000") {
			if d, ok = types.ParseDateTime(text); ok {
				return d, nil
			}
		}
		return d, c.mismatch(text, "a date such as 2024-01-31")
	}
	switch d, ok = w.in(c.order); {
	case w.shortYear && w.needsOrder() && (c.order == "" || c.strictYears):
		return d, errShortYear
	case ok:
		return d, nil
	case !w.needsOrder():
		return d, errors.New("is not a date that the calendar has")
	case c.order != "":
		return d, fmt.Errorf("is not a date in the order %s, which --date-order or the other rows have", c.order)
	case !c.settled:
		return d, errNeedsSurvey
	default:
		return d, errDateOrder
	}
}

var (
	errDateOrder = errors.New("could have the day or the month first; say which with --date-order dmy or --date-order mdy")
	errShortYear = errors.New("has a year of two digits; --date-order dmy, mdy or ymd says where, and takes it to be from 1970 to 2069")
)
