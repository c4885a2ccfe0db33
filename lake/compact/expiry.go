package compact

import (
	"fmt"
	"time"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// firstMillis is where a BIGINT starts to count milliseconds instead of seconds.
const firstMillis = 1_000_000_000_000

// expiry finds the records that are older than record-level.expire-time.
type expiry struct {
	field  int
	cutoff types.Int128 // In seconds, or in a timestamp's ticks.
	mixed  bool         // Whether the field may count milliseconds.
}

func expiryOf(schema *snapshot.Schema, now time.Time) (*expiry, error) {
	const ageOption, fieldOption = "record-level.expire-time", "record-level.time-field"
	text, set := schema.Options[ageOption]
	if !set {
		return nil, nil
	}
	age, ok := snapshot.ParseDuration(text)
	if !ok {
		return nil, fmt.Errorf("the option %s is %q, which is not a duration", ageOption, text)
	}
	seconds := now.Unix() - int64(age/time.Second)
	e := &expiry{field: schema.Position(schema.Options[fieldOption]), cutoff: types.Wide(seconds)}
	if e.field < 0 {
		return nil, fmt.Errorf("the option %s needs %s to name a column", ageOption, fieldOption)
	}
	switch t := schema.Fields[e.field].Type; {
	case t.IsTimestamp():
		e.cutoff = types.Moment{Seconds: seconds}.As(t)
	case t.Kind == types.BigInt:
		e.mixed = true
	case t.Kind != types.Int:
		return nil, fmt.Errorf("the option %s names a column of type %s, but must name an INT, BIGINT or TIMESTAMP", fieldOption, t)
	}
	return e, nil
}

func (e *expiry) passed(value types.Int128) bool {
	if e.mixed && int64(value.Lo) >= firstMillis {
		value = types.Wide(int64(value.Lo) / 1000)
	}
	return value.Cmp(e.cutoff) < 0
}

// flags reports whether statistics show an expired record in a file. A nil expiry flags none.
func (e *expiry) flags(file *datafile.File) bool {
	if e == nil {
		return false
	}
	least := file.Stats(e.field).Min
	return !least.IsNull() && e.passed(least.Int)
}

// takes reports whether a record has expired. A nil expiry takes none.
func (e *expiry) takes(values []*vector.Vector, record int32) bool {
	return e != nil && !values[e.field].IsNull(int(record)) && e.passed(values[e.field].IntAt(int(record)))
}
