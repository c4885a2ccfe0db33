package binaryrow

import (
	"compress/gzip"
	"encoding/json"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const javaBuckets = 1009

var scalars = []types.Type{
	types.Of(types.Boolean), types.Of(types.TinyInt), types.Of(types.SmallInt), types.Of(types.Int), types.Of(types.BigInt),
	types.Of(types.Float), types.Of(types.Double), types.DecimalOf(9, 2), types.DecimalOf(18, 4), types.DecimalOf(38, 10),
	types.Of(types.Varchar), types.Of(types.Varbinary), types.Of(types.Date), {Kind: types.Time, Precision: 3},
	types.TimestampOf(3), types.TimestampOf(6), types.TimestampOf(9), {Kind: types.TimestampLTZ, Precision: 6},
}

// javaKey is rows of some types, as testdata/Generate.java had Java serialise and bucket them.
type javaKey struct {
	Types []string
	Rows  []struct {
		Values  []*string
		Row     []byte
		Buckets map[string]int32
	}
}

func javaKeys(t testing.TB) (keys []javaKey) {
	file, err := os.Open("testdata/keys.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(text).Decode(&keys)
	}
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func (k javaKey) fields() (fields []types.Type) {
	for _, name := range k.Types {
		fields = append(fields, scalars[slices.IndexFunc(scalars, func(t types.Type) bool { return t.String() == name })])
	}
	return fields
}

func parse(text *string, t types.Type) types.Value {
	switch {
	case text == nil:
		return types.Value{}
	case t.Class() == types.BytesClass:
		return types.BytesValue(*text)
	case t.IsFloat():
		f, _ := strconv.ParseFloat(*text, 64)
		return types.FloatValue(f)
	}
	n, _ := new(big.Int).SetString(*text, 10)
	wide, _ := types.FromBig(n)
	return types.WideValue(wide)
}

func TestRowsMatchJava(t *testing.T) {
	for _, key := range javaKeys(t) {
		fields := key.fields()
		for _, row := range key.Rows {
			var want []types.Value
			for i, text := range row.Values {
				want = append(want, parse(text, fields[i]))
			}
			if got, err := Decode(row.Row, fields); err != nil || types.CompareKeys(got, want) != 0 {
				t.Errorf("%v: got %v, %v; want %v", key.Types, got, err, want)
			}
			if got := Encode(want, fields); !slices.Equal(got, row.Row) {
				t.Errorf("%v: got %x, want %x", key.Types, got, row.Row)
			}
		}
	}
}

func TestBucketsMatchJava(t *testing.T) {
	checked := map[string]int{}
	for _, key := range javaKeys(t) {
		for function := range key.Rows[0].Buckets {
			bucketer, ok := NewWritersBucketer(function, key.fields())
			if !ok {
				continue
			}
			checked[function]++
			// Single rows take the paths for vectors without NULLs.
			for _, size := range []int{len(key.Rows), 1} {
				for rows := range slices.Chunk(key.Rows, size) {
					got := make([]int32, size)
					bucketer.Buckets(javaKey{key.Types, rows}.columns(), javaBuckets, got)
					for i, row := range rows {
						if want := row.Buckets[function]; got[i] != want {
							t.Errorf("%s of %v %x: got bucket %d, want %d", function, key.Types, row.Row, got[i], want)
						}
					}
				}
			}
		}
	}
	if checked["default"] < 29 || checked["mod"] != 2 || checked["hive"] < 12 {
		t.Errorf("too few keys were accepted: %v", checked)
	}
}

func (k javaKey) columns() (columns []*vector.Vector) {
	for i, field := range k.fields() {
		var values []types.Value
		for _, row := range k.Rows {
			values = append(values, parse(row.Values[i], field))
		}
		columns = append(columns, vector.FromValues(field, values...))
	}
	return columns
}

// A scan may hold a BIGINT in narrower vectors, or as a dictionary.
func TestBucketsIgnoreTheFormOfAVector(t *testing.T) {
	for _, function := range []string{"default", "mod", "hive"} {
		values := []types.Value{types.IntValue(-128), {}, types.IntValue(5), types.IntValue(-1)}
		narrow, dictionary := vector.FromValues(types.Of(types.TinyInt), values...), new(vector.Vector)
		dictionary.Refer(narrow, []int32{0, 1, 2, 3})
		bucketer, _ := NewBucketer(function, []types.Type{types.Of(types.BigInt)})
		var want, got [4]int32
		bucketer.Buckets([]*vector.Vector{vector.FromValues(types.Of(types.BigInt), values...)}, javaBuckets, want[:])
		for _, v := range []*vector.Vector{narrow, dictionary} {
			if bucketer.Buckets([]*vector.Vector{v}, javaBuckets, got[:]); got != want {
				t.Errorf("%s: got %v, want %v", function, got, want)
			}
		}
	}
}

func TestUnsafeBucketKeysAreRefused(t *testing.T) {
	integer := types.Of(types.Int)
	for _, c := range []struct {
		function string
		key      []types.Type
	}{
		{"default", nil},
		{"default", []types.Type{integer, types.Of(types.Double)}},
		{"default", []types.Type{{Kind: types.Array, Fields: []types.Field{{Type: integer}}}}},
		{"mod", []types.Type{integer, integer}},
		{"mod", []types.Type{types.Of(types.Date)}},
		{"hive", []types.Type{types.DecimalOf(9, 2)}},
		{"hive", []types.Type{types.TimestampOf(3)}},
		{"unheard of", []types.Type{integer}},
	} {
		if _, ok := NewBucketer(c.function, c.key); ok {
			t.Errorf("%s of %v was accepted", c.function, c.key)
		}
	}
}

func TestDamagedRows(t *testing.T) {
	text := []types.Type{types.Of(types.Varchar)}
	const header = "\x00\x00\x00\x01" + "\x00\x00\x00\x00\x00\x00\x00\x00"
	for name, row := range map[string]string{
		"empty":                     "",
		"no slot":                   header,
		"no fields":                 "\x00\x00\x00\x00" + header[4:],
		"huge count":                "\x7f\xff\xff\xff" + header[4:] + "abc\x00\x00\x00\x00\x83",
		"inline text of eight":      header + "abcdefg\x88",
		"text that ends beyond row": header + "\x09\x00\x00\x00\x10\x00\x00\x00" + "12345678",
	} {
		if values, err := Decode([]byte(row), text); err == nil {
			t.Errorf("%s: got %v", name, values)
		}
	}
}

func FuzzField(f *testing.F) {
	for i, key := range javaKeys(f)[:len(scalars)] {
		f.Add(key.Rows[0].Row, 0, uint8(i))
	}
	f.Add([]byte{}, math.MaxInt, uint8(0))
	f.Fuzz(func(t *testing.T, row []byte, i int, kind uint8) {
		field := scalars[int(kind)%len(scalars)]
		if v, err := Field(row, i, field); !v.IsNull() && (err != nil || v.Class != field.Class() || len(v.Str) > len(row)) {
			t.Errorf("%s: got %v, %v", field, v, err)
		}
	})
}
