package output

import (
	"bytes"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func TestNestedValuesAreJSONInEveryTextFormat(t *testing.T) {
	of, list := types.Of, types.NestedValue
	column := types.Field{Name: "r", Type: types.RowOf(
		types.Field{Name: "at", Type: types.ArrayOf(types.Type{Kind: types.TimestampLTZ})},
		types.Field{Name: "m", Type: types.MapOf(of(types.Int), of(types.Varchar))})}
	value := list(list(types.IntValue(0), types.Value{}), list(list(types.IntValue(7), types.BytesValue("\x1b"))))
	for format, want := range map[Format]string{
		JSON: `{"r":{"at":["1970-01-01 08:00:00",null],"m":{"7":"\u001b"}}}` + "\n" + `{"r":null}` + "\n",
		CSV:  "r\n" + `"{""at"":[""1970-01-01 08:00:00"",null],""m"":{""7"":""\u001b""}}"` + "\n\n",
		TSV:  "r\n" + `{"at":["1970-01-01 08:00:00",null],"m":{"7":"\\u001b"}}` + "\n\\N\n",
	} {
		var out bytes.Buffer
		w, err := New(&out, []types.Field{column}, Options{Format: format, Zone: time.FixedZone("", 8*3600), Workers: 1})
		if err == nil {
			err = w.Write(0, batchOf(vector.FromValues(column.Type, value, types.Value{})))
		}
		if err == nil {
			_, err = w.Finish()
		}
		if err != nil || out.String() != want {
			t.Errorf("%s: got %s (error: %v), want %s", format, &out, err, want)
		}
	}
}
