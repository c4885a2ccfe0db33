package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// julianEpoch is the Julian day of 1970-01-01.
const julianEpoch = 2440588

// storedType says how a Paimon type is stored in one column.
type storedType struct {
	physical format.Type
	size     int // Of one plain value; zero for booleans and byte arrays.
	logical  types.Type
	rescale  int // The power of ten that turns the file's unit of time into the type's ticks.
}

func newStoredType(element *format.SchemaElement, t types.Type) (storedType, error) {
	s := storedType{physical: element.Type.V, logical: t}
	fits, temporal := false, t.IsTimestamp() || t.Kind == types.Time
	switch s.physical {
	case format.Boolean:
		fits = t.Kind == types.Boolean
	case format.Int32:
		s.size, fits = 4, t.Class() == types.IntClass && !t.IsTimestamp()
	case format.Int64:
		s.size, fits = 8, t.Class() == types.IntClass
	case format.Int96:
		s.size, fits = 12, t.IsTimestamp()
	case format.Float:
		s.size, fits = 4, t.IsFloat()
	case format.Double:
		s.size, fits = 8, t.Kind == types.Double
	case format.ByteArray:
		fits = t.Class() == types.BytesClass || t.Kind == types.Decimal
	case format.FixedLenByteArray:
		s.size = int(element.TypeLength.V)
		fits = s.size > 0 && (t.Class() == types.BytesClass || t.Kind == types.Decimal)
	}
	if t.Kind == types.Decimal && element.Scale.Valid && int(element.Scale.V) != t.Scale {
		return s, fmt.Errorf("it is stored with scale %d, but its type is %s", element.Scale.V, t)
	}
	if !fits || !t.IsScalar() || !element.Type.Valid || element.RepetitionType.V == format.Repeated {
		return s, fmt.Errorf("its Parquet type cannot be read as %s", t)
	}
	if temporal {
		s.rescale = t.TickDigits() - storedDigits(element, t.TickDigits())
	}
	return s, nil
}

func storedDigits(element *format.SchemaElement, unannotated int) int {
	var unit format.TimeUnitValue
	switch annotation := element.LogicalType.Value.(type) {
	case *format.TimestampType:
		unit = annotation.Unit.Value
	case *format.TimeType:
		unit = annotation.Unit.Value
	}
	is := func(duration time.Duration, converted ...deprecated.ConvertedType) bool {
		if unit != nil {
			return unit.Duration() == duration
		}
		old, ok := element.ConvertedType.Get()
		return ok && len(converted) > 0 && (old == converted[0] || old == converted[1])
	}
	switch {
	case element.Type.V == format.Int96, is(time.Nanosecond):
		return 9
	case is(time.Microsecond, deprecated.TimestampMicros, deprecated.TimeMicros):
		return 6
	case is(time.Millisecond, deprecated.TimestampMillis, deprecated.TimeMillis):
		return 3
	}
	return unannotated
}

// fromFixed makes v the values of data, which are s.size bytes each. v may view data.
func (s storedType) fromFixed(v *vector.Vector, data []byte) {
	switch s.physical {
	case format.Int32:
		v.Wrap(vector.Int32, data)
	case format.Int64:
		v.Wrap(vector.Int64, data)
	case format.Double:
		v.Wrap(vector.Float64, data)
	case format.Float:
		v.Reset(vector.Float64, len(data)/4)
		wide := vector.Values[float64](v)
		for i, f := range vector.Cast[float32](data) {
			wide[i] = float64(f)
		}
	default:
		v.Reset(vector.Bytes, len(data)/s.size)
		spans := vector.Values[vector.Span](v)
		for i := range spans {
			spans[i] = vector.NewSpan(i*s.size, s.size)
		}
		v.Heap = data
	}
}

// convert returns physical values as the Paimon type holds them: raw itself, or one of the two spares.
func (s storedType) convert(raw *vector.Vector, spares *[2]vector.Vector) (*vector.Vector, error) {
	if s.rescale == 0 && (raw.Width != vector.Bytes || s.logical.Class() == types.BytesClass) {
		return raw, nil
	}
	spares[0].Reset(vector.Int128, raw.Len)
	wide := vector.Values[types.Int128](&spares[0])
	for i := range wide {
		switch {
		case raw.Width != vector.Bytes:
			wide[i] = raw.IntAt(i)
		case s.physical == format.Int96:
			// Before 1970 the nanoseconds can be negative.
			stamp := raw.BytesAt(i)
			days := int64(int32(binary.LittleEndian.Uint32(stamp[8:]))) - julianEpoch
			wide[i], _ = types.Wide(days).Mul(types.Wide(types.SecondsPerDay * 1e9))
			wide[i] = wide[i].Add(types.Wide(int64(binary.LittleEndian.Uint64(stamp))))
		case len(raw.BytesAt(i)) > 16:
			return nil, errors.New("a decimal has more than 16 bytes")
		default:
			wide[i] = types.FromBigEndian(raw.BytesAt(i))
		}
		if s.rescale > 0 {
			wide[i], _ = wide[i].Mul(types.WidePow10(s.rescale))
		} else if s.rescale < 0 {
			wide[i], _ = wide[i].FloorDiv(types.Pow10(-s.rescale))
		}
	}
	if spares[0].Magnitude() < 64 {
		return spares[0].As(vector.Int64, &spares[1]), nil
	}
	return &spares[0], nil
}
