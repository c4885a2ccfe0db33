package driver

import (
	stdsql "database/sql"
	"database/sql/driver"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// convert stores a column in every stride-th place of values.
func convert(values []driver.Value, stride int, v *vector.Vector, t types.Type, zone *time.Location) {
	var entries []driver.Value
	if v.Dict != nil && v.Dict.Len < v.Len && !t.IsBinary() { // Rows may share all that a caller cannot change.
		entries = make([]driver.Value, v.Dict.Len)
	}
	at := valueReader(v, t, zone)
	for row := range v.Len {
		switch {
		case v.IsNull(row):
		case entries == nil:
			values[row*stride] = at(row)
		default:
			entry := &entries[v.Codes()[row]]
			if *entry == nil {
				*entry = at(row)
			}
			values[row*stride] = *entry
		}
	}
}

func valueReader(v *vector.Vector, t types.Type, zone *time.Location) func(row int) driver.Value {
	switch {
	case t.Kind == types.Boolean:
		return func(row int) driver.Value { return v.IntAt(row).Lo != 0 }
	case t.IsInteger():
		return func(row int) driver.Value { return int64(v.IntAt(row).Lo) }
	case t.IsFloat():
		return func(row int) driver.Value { return v.FloatAt(row) }
	case t.IsString():
		return func(row int) driver.Value { return string(v.BytesAt(row)) }
	case t.IsBinary():
		return func(row int) driver.Value { return append([]byte{}, v.BytesAt(row)...) }
	case t.Kind == types.Date, t.IsTimestamp():
		return func(row int) driver.Value { return timeOf(types.MomentOf(v.IntAt(row), t), t, zone) }
	case t.IsNested():
		speller := output.NewSpeller(t, zone)
		speller.Load(v)
		return func(row int) driver.Value { return string(speller.At(row)) }
	default:
		var text []byte
		return func(row int) driver.Value {
			text = types.AppendText(text[:0], v.Value(row), t, zone)
			return string(text)
		}
	}
}

func timeOf(m types.Moment, t types.Type, zone *time.Location) time.Time {
	moment := time.Unix(m.Seconds, m.Nanos).UTC()
	if t.Kind == types.TimestampLTZ || zone == time.UTC {
		return moment.In(zone)
	}
	year, month, day := moment.Date()
	return time.Date(year, month, day, moment.Hour(), moment.Minute(), moment.Second(), moment.Nanosecond(), zone)
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	switch t := r.fields[i].Type; {
	case t.Kind == types.Boolean:
		return reflect.TypeFor[stdsql.NullBool]()
	case t.IsInteger():
		return reflect.TypeFor[stdsql.NullInt64]()
	case t.IsFloat():
		return reflect.TypeFor[stdsql.NullFloat64]()
	case t.IsBinary():
		return reflect.TypeFor[[]byte]()
	case t.Kind == types.Date, t.IsTimestamp():
		return reflect.TypeFor[stdsql.NullTime]()
	default:
		return reflect.TypeFor[stdsql.NullString]()
	}
}

// ColumnTypeDatabaseTypeName leaves out lengths and members, as database/sql asks.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	t := r.fields[i].Type
	if t.Kind == types.TimestampLTZ {
		return "TIMESTAMP_LTZ"
	}
	name := t.Nullable().String()
	if end := strings.IndexAny(name, "(<"); end >= 0 {
		return name[:end]
	}
	return name
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) { return !r.fields[i].Type.NotNull, true }

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	t := r.fields[i].Type
	if t.Length == types.Unbounded {
		return math.MaxInt64, true
	}
	return int64(t.Length), t.IsString() || t.IsBinary()
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if t := r.fields[i].Type; t.Kind == types.Decimal {
		return int64(t.Precision), int64(t.Scale), true
	}
	return 0, 0, false
}
