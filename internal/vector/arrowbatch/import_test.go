package arrowbatch

import (
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tarnlake/tarn/internal/types"
)

func TestImportKeepsValuesOrFails(t *testing.T) {
	number, nanos := arrow.PrimitiveTypes, &arrow.TimestampType{Unit: arrow.Nanosecond}
	decimal, text := &arrow.Decimal128Type{Precision: 10, Scale: 3}, types.Of(types.Varchar)
	for _, c := range []struct {
		from  arrow.DataType
		value string
		to    types.Type
		want  string // Empty for an error.
	}{
		{number.Int64, "-128", types.Of(types.TinyInt), "-128"},
		{number.Int64, "128", types.Of(types.TinyInt), ""},
		{number.Uint64, `"9223372036854775808"`, types.Of(types.BigInt), ""},
		{number.Uint8, "200", types.DecimalOf(5, 2), "200.00"},
		{number.Int32, "1000", types.DecimalOf(5, 2), ""},
		{decimal, `"-1.250"`, types.DecimalOf(5, 2), "-1.25"},
		{decimal, `"1.255"`, types.DecimalOf(5, 2), ""},
		{number.Float32, "1.5", types.Of(types.Double), "1.5"},
		{number.Float64, "0.1", types.Of(types.Float), ""},
		{arrow.FixedWidthTypes.Boolean, "true", types.Of(types.Boolean), "true"},
		{arrow.BinaryTypes.LargeString, `"é"`, text, "é"},
		{arrow.BinaryTypes.StringView, `"é"`, text, "é"},
		{arrow.BinaryTypes.Binary, `"YWI="`, types.Of(types.Varbinary), "ab"},
		{&arrow.DictionaryType{IndexType: number.Int8, ValueType: arrow.BinaryTypes.String}, `"a"`, text, "a"},
		{arrow.BinaryTypes.String, `"1"`, types.Of(types.Int), ""},
		{number.Date32, `"1969-12-31"`, types.Of(types.Date), "1969-12-31"},
		{arrow.FixedWidthTypes.Time64us, `"08:00:01"`, types.Of(types.Time), "08:00:01"},
		{nanos, `"1969-01-31 08:00:00.12"`, types.TimestampOf(2), "1969-01-31 08:00:00.12"},
		{nanos, `"2024-01-31 08:00:00.123"`, types.TimestampOf(2), ""},
		{arrow.FixedWidthTypes.Timestamp_s, "1", types.TimestampOf(3), ""},
	} {
		whole, _, err := array.FromJSON(memory.DefaultAllocator, c.from, strings.NewReader("[null, null, "+c.value+"]"))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if v, err := Import(array.NewSlice(whole, 1, 3), c.to); err == nil && v.Len == 2 && v.IsNull(0) {
			got = string(types.AppendText(nil, v.Value(1), c.to, time.UTC))
		} else if err == nil {
			got = "a lost NULL"
		}
		if got != c.want {
			t.Errorf("%s of %s as %s: got %q, want %q", c.value, c.from, c.to, got, c.want)
		}
	}
}
