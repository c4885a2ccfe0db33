package lake

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// convert returns a Go value as a value of t, by the table at [Predicate]. It never rounds.
func convert(value any, t types.Type) (types.Value, error) {
	if value == nil {
		return types.Value{}, nil
	}
	converted, exact := convertExactly(value, t)
	if !exact {
		return converted, fmt.Errorf("%s cannot hold the %T %v exactly", t, value, value)
	}
	return converted, nil
}

func convertExactly(value any, t types.Type) (types.Value, bool) {
	switch value := value.(type) {
	case time.Time:
		return convertTime(value, t)
	case time.Duration:
		inDay := value >= 0 && value < 24*time.Hour
		return types.IntValue(value.Milliseconds()), t.Kind == types.Time && inDay && value%time.Millisecond == 0
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool:
		return types.BoolValue(v.Bool()), t.Kind == types.Boolean
	case v.Kind() == reflect.String && t.Class() == types.BytesClass:
		return types.BytesValue(v.String()), true
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return types.BytesValue(string(v.Bytes())), t.Class() == types.BytesClass
	case v.CanFloat() && t.IsFloat():
		return convertFloat(v.Float(), t)
	default:
		return convertNumber(exactNumber(v), t)
	}
}

func convertFloat(f float64, t types.Type) (types.Value, bool) {
	return types.FloatValue(f), t.Kind == types.Double || float64(float32(f)) == f || math.IsNaN(f)
}

// exactNumber returns nil for what is not a finite number.
func exactNumber(v reflect.Value) *big.Rat {
	switch {
	case v.CanInt():
		return new(big.Rat).SetInt64(v.Int())
	case v.CanUint():
		return new(big.Rat).SetUint64(v.Uint())
	case v.CanFloat():
		return new(big.Rat).SetFloat64(v.Float())
	case v.Kind() == reflect.String && strings.Trim(v.String(), "+-.0123456789") == "":
		number, _ := new(big.Rat).SetString(v.String())
		return number
	}
	return nil
}

func convertNumber(number *big.Rat, t types.Type) (types.Value, bool) {
	if number == nil || !t.IsNumber() {
		return types.Value{}, false
	}
	if t.IsFloat() {
		f, exact := number.Float64()
		value, fits := convertFloat(f, t)
		return value, exact && fits
	}
	number.Mul(number, new(big.Rat).SetInt(types.WidePow10(t.Scale).Big()))
	n, fits := types.FromBig(number.Num())
	if t.Kind == types.Decimal {
		fits = fits && n.FitsPrecision(t.Precision)
	} else {
		spare := 64 - 8*vector.WidthOf(t).Size()
		fits = fits && n == types.Wide(int64(n.Lo)<<spare>>spare)
	}
	return types.WideValue(n), fits && number.IsInt()
}

func convertTime(moment time.Time, t types.Type) (types.Value, bool) {
	seconds, nanos := moment.Unix(), int64(moment.Nanosecond())
	if t.Kind != types.TimestampLTZ {
		_, offset := moment.Zone()
		seconds += int64(offset)
	}
	if t.Kind == types.Date {
		return types.IntValue(seconds / types.SecondsPerDay), seconds%types.SecondsPerDay == 0 && nanos == 0
	}
	tick := types.Pow10(9 - t.TickDigits())
	ticks, _ := types.Wide(seconds).Mul(types.WidePow10(t.TickDigits()))
	return types.WideValue(ticks.Add(types.Wide(nanos / tick))), t.IsTimestamp() && nanos%tick == 0
}
