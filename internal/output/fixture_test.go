package output

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// sample is a value, as the manual says text formats spell it and as Arrow's own code prints it.
type sample struct {
	typ              types.Type
	value            types.Value
	text, json       string
	arrowType, arrow string
}

func samples() []sample {
	of, integer := types.Of, types.IntValue
	nines := types.WideValue(types.WidePow10(38).Sub(types.Wide(1)).Neg())
	const ninesText = "-9999999999999999999999999999.9999999999"
	const morning = 1706688000 // 2024-01-31 08:00:00 UTC.
	return []sample{
		{of(types.Boolean), integer(1), "true", "true", "bool", "true"},
		{of(types.TinyInt), integer(-128), "-128", "-128", "int8", "-128"},
		{of(types.SmallInt), integer(32767), "32767", "32767", "int16", "32767"},
		{of(types.Int), integer(0), "0", "0", "int32", "0"},
		{of(types.BigInt), integer(math.MinInt64), "-9223372036854775808", "-9223372036854775808", "int64", "-9223372036854775808"},
		{of(types.Float), types.FloatValue(float64(float32(0.1))), "0.1", "0.1", "float32", "0.1"},
		{of(types.Double), types.FloatValue(-2.5), "-2.5", "-2.5", "float64", "-2.5"},
		{of(types.Double), types.FloatValue(math.NaN()), "NaN", `"NaN"`, "float64", "NaN"},
		{of(types.Double), types.FloatValue(math.Inf(-1)), "-Infinity", `"-Infinity"`, "float64", "-Inf"},
		{types.DecimalOf(9, 0), integer(-999999999), "-999999999", `"-999999999"`, "decimal(9, 0)", "-999999999"},
		{types.DecimalOf(10, 3), integer(-5), "-0.005", `"-0.005"`, "decimal(10, 3)", "-0.005"},
		{types.DecimalOf(38, 10), nines, ninesText, `"` + ninesText + `"`, "decimal(38, 10)", ninesText},
		{of(types.Varchar), types.BytesValue("湖 é"), "湖 é", `"湖 é"`, "utf8", "湖 é"},
		{of(types.Varbinary), types.BytesValue("\x00\xff"), "0x00ff", `"AP8="`, "binary", "AP8="},
		{of(types.Date), integer(-1), "1969-12-31", `"1969-12-31"`, "date32", "1969-12-31"},
		{types.Type{Kind: types.Time, Precision: 3}, integer(28_800_120), "08:00:00.120", `"08:00:00.120"`, "time32[ms]", "08:00:00.120"},
		{
			types.TimestampOf(0), integer(morning * 1e3), "2024-01-31 08:00:00", `"2024-01-31 08:00:00"`,
			"timestamp[ms]", "2024-01-31T08:00:00",
		},
		{
			types.TimestampOf(9), integer(-1), "1969-12-31 23:59:59.999999999", `"1969-12-31 23:59:59.999999999"`,
			"timestamp[ns]", "1969-12-31T23:59:59.999999999",
		},
		{
			types.Type{Kind: types.TimestampLTZ, Precision: 6}, integer(morning*1e6 + 120_000),
			"2024-01-31 16:00:00.120000", `"2024-01-31 16:00:00.120000"`, "timestamp[us, tz=UTC]", "2024-01-31T08:00:00.12Z",
		},
	}
}

func batchOf(columns ...*vector.Vector) *vector.Batch {
	return &vector.Batch{Columns: columns, Len: columns[0].Len}
}

func texts(values ...string) *vector.Vector {
	v := new(vector.Vector)
	v.Reset(vector.Bytes, len(values))
	for i, value := range values {
		v.SetBytes(i, []byte(value))
	}
	return v
}

func textColumns(names ...string) (columns []types.Field) {
	for _, name := range names {
		columns = append(columns, types.Field{Name: name, Type: types.Of(types.Varchar)})
	}
	return columns
}

func start(t *testing.T, options Options, columns []types.Field) (Writer, *bytes.Buffer) {
	t.Helper()
	options.Zone, options.Workers = time.FixedZone("+08:00", 8*3600), max(options.Workers, 1)
	out := new(bytes.Buffer)
	w, err := New(out, columns, options)
	if err != nil {
		t.Fatal(err)
	}
	return w, out
}

func write(t *testing.T, options Options, columns []types.Field, batches ...*vector.Batch) (text string, notices []string) {
	t.Helper()
	w, out := start(t, options, columns)
	for _, batch := range batches {
		if err := w.Write(0, batch); err != nil {
			t.Fatal(err)
		}
	}
	notices, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), notices
}
