package variant_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/format/variant"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// keys is the metadata of the keys b and a.
const keys = "\x01\x02\x00\x01\x02ba"

// spell prints a value, beside a shredded field c if that is not NULL.
func spell(metadata, value string, c types.Value) (string, error) {
	binary := types.Of(types.Varbinary)
	field := types.RowOf(types.Field{Name: "typed_value", Type: types.DecimalOf(9, 2)})
	storage := types.RowOf(types.Field{Name: "metadata", Type: binary}, types.Field{Name: "value", Type: binary},
		types.Field{Name: "typed_value", Type: types.RowOf(types.Field{Name: "c", Type: field})})
	if !c.IsNull() {
		c = types.NestedValue(types.NestedValue(c))
	}
	var out vector.Vector
	stored := vector.FromValues(storage, types.NestedValue(types.BytesValue(metadata), types.BytesValue(value), c))
	if err := new(variant.Printer).Print(&out, stored, storage); err != nil {
		return "", err
	}
	return string(out.BytesAt(0)), nil
}

// The encodings follow Parquet's specification, and the texts Java's GenericVariant.toJson.
var samples = map[string]string{
	"\x00":                                 `null`,
	"\x08":                                 `false`,
	"\x10\xfe\xff":                         `-2`,
	"\x1c\x00\x00\x00\x00\x00\x00\xf0\x3f": `1.0`,
	"\x1c\x00\x00\x00\x00\x00\x00\xf0\xff": `"-Infinity"`,
	"\x38\xcd\xcc\xcc\x3d":                 `0.1`,
	"\x20\x02\x96\x00\x00\x00":             `1.5`,
	"\x20\x02\xe8\x03\x00\x00":             `10`,
	"\x2c\xff\xff\xff\xff":                 `"1969-12-31"`,
	"\x30\x20\xa1\x07\x00\x00\x00\x00\x00": `"1970-01-01 00:00:00.5+00:00"`,
	"\x34\x80\x96\x98\x00\x00\x00\x00\x00": `"1970-01-01 00:00:10"`,
	"\x3c\x02\x00\x00\x00\x00\xff":         `"AP8="`,
	"\x15\x1f\"\n/<":                       `"\u001F\"\n/<"`,
	"\x50" + strings.Repeat("\xab", 16):    `"abababab-abab-abab-abab-abababababab"`,
	"\x03\x02\x00\x01\x02\x04\x00":         `[true,null]`,
	"\x02\x02\x01\x00\x01\x00\x02\x04\x08": `{"a":false,"b":true}`,
}

func TestEachTypeIsSpelledAsByJava(t *testing.T) {
	for value, want := range samples {
		if got, err := spell(keys, value, types.Value{}); got != want {
			t.Errorf("%x: got %s (error: %v), want %s", value, got, err, want)
		}
		if got, err := spell(keys, value[:len(value)-1], types.Value{}); err == nil {
			t.Errorf("%x without its last byte gave %s", value, got)
		}
	}
}

func TestShreddedFieldsJoinTheRest(t *testing.T) {
	const want = `{"b":true,"c":2.5}`
	if got, err := spell(keys, "\x02\x01\x00\x00\x01\x04", types.IntValue(250)); got != want {
		t.Errorf("got %s (error: %v), want %s", got, err, want)
	}
}

func TestMembersThatShareTheirBytesAreRefused(t *testing.T) {
	doubling := strings.Repeat("\x03\x02\x00\x00\x01", 60) + "\x00"
	if _, err := spell(keys, doubling, types.Value{}); err == nil {
		t.Error("2^60 values came out of 301 bytes")
	}
}

func FuzzPrint(f *testing.F) {
	for value := range samples {
		f.Add(keys, value, false)
		f.Add(keys, value, true)
	}
	f.Fuzz(func(t *testing.T, metadata, value string, shredded bool) {
		var c types.Value
		if shredded {
			c = types.IntValue(1)
		}
		if text, err := spell(metadata, value, c); err == nil && !json.Valid([]byte(text)) {
			t.Errorf("%s is not JSON", text)
		}
	})
}
