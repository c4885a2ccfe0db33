package avro

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/types"
)

// OpenSource lets the tests outside the package open a file in memory.
var OpenSource = openData

func valueAt(t *testing.T, data []byte, rows, row int64, of types.Type) (types.Value, error) {
	file, err := openData(t.Context(), format.SourceOf("f.avro", data), rows)
	if err != nil {
		return types.Value{}, err
	}
	column, err := file.Column("n", of)
	if err != nil {
		return types.Value{}, err
	}
	page, at, err := column.Reader().Page(t.Context(), row)
	if err != nil {
		return types.Value{}, err
	}
	return page.Value(int(row - at.From)), nil
}

func TestManyBlocksMakeSeveralPages(t *testing.T) {
	const blocks = 3*pageBlocks + 1
	data := container(recordOf(`"long"`), "", 0, "")
	for n := range int64(blocks) {
		data = appendBytes(binary.AppendVarint(data, 1), string(binary.AppendVarint(nil, -100*n)))
		data = append(data, bytes.Repeat([]byte{7}, syncSize)...)
	}
	for row := range int64(blocks) {
		if got, err := valueAt(t, data, blocks, row, types.Of(types.BigInt)); got != types.IntValue(-100*row) {
			t.Errorf("row %d is %v: %v", row, got, err)
		}
	}
}

func TestValuesInFormsThatJavaDoesNotWrite(t *testing.T) {
	for _, c := range []struct {
		stored, block string
		read          types.Type
		want          int64
	}{
		{`{"type": "fixed", "name": "d", "size": 2, "logicalType": "decimal", "scale": 1}`, "\xff\x7f", types.DecimalOf(4, 1), -129},
		{`{"type": "long", "logicalType": "timestamp-nanos"}`, "\x01", types.TimestampOf(6), -1},
		{`{"type": "long", "logicalType": "local-timestamp-millis"}`, "\x04", types.TimestampOf(6), 2000},
		{`["int", "null"]`, "\x00\x06", types.Of(types.SmallInt), 3},
	} {
		if got, err := valueAt(t, container(recordOf(c.stored), "", 1, c.block), 1, 0, c.read); got != types.IntValue(c.want) {
			t.Errorf("%s: got %v, want %d: %v", c.stored, got, c.want, err)
		}
	}
}

func TestADecimalBeyondItsPrecisionIsNull(t *testing.T) {
	data := container(recordOf(`{"type": "bytes", "logicalType": "decimal", "scale": 1}`), "", 3, "\x02\x64\x02\x63\x02\x9c")
	for row, want := range []types.Value{{}, types.IntValue(99), {}} {
		if got, err := valueAt(t, data, 3, int64(row), types.DecimalOf(2, 1)); got != want || err != nil {
			t.Errorf("row %d: got %v, want %v: %v", row, got, want, err)
		}
	}
}

func TestDataFileRefusals(t *testing.T) {
	decimal := `{"type": "bytes", "logicalType": "decimal", "scale": 1}`
	for _, c := range []struct {
		want, stored, block string
		rows                int64
		read                types.Type
	}{
		{"cannot be read as INT", `"string"`, "\x00", 1, types.Of(types.Int)},
		{"cannot be read as DECIMAL(4, 2)", decimal, "\x02\x01", 1, types.DecimalOf(4, 2)},
		{"does not fit its type", decimal, "\x22" + strings.Repeat("\x01", 17), 1, types.DecimalOf(4, 1)},
		{"do not hold the 60000000 records", `"long"`, "\x00", 60_000_000, types.Of(types.Int)},
		{"do not hold the 1 records", `{"type": "array", "items": "int"}`, "\xfe\xff\xff\xff\x07", 1, types.ArrayOf(types.Of(types.Int))},
	} {
		_, err := valueAt(t, container(recordOf(c.stored), "", c.rows, c.block), c.rows, 0, c.read)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "f.avro") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
