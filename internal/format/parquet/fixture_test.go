package parquet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

var codecs = []compress.Codec{
	&library.Uncompressed, &library.Snappy, &library.Gzip, &library.Brotli, &library.Zstd, &library.Lz4Raw,
}

// storedForm is a type in one of the encodings that suit it.
type storedForm struct {
	types.Type
	encoding encoding.Encoding
}

func storedForms() (forms []storedForm) {
	add := func(encodings []encoding.Encoding, list ...types.Type) {
		for _, t := range list {
			for _, e := range append(encodings, &library.Plain, &library.RLEDictionary) {
				forms = append(forms, storedForm{t, e})
			}
		}
	}
	of := types.Of
	add([]encoding.Encoding{&library.RLE}, of(types.Boolean))
	add([]encoding.Encoding{&library.DeltaBinaryPacked, &library.ByteStreamSplit},
		of(types.TinyInt), of(types.SmallInt), of(types.Int), of(types.BigInt), of(types.Date), of(types.Time),
		types.DecimalOf(9, 2), types.DecimalOf(18, 0), types.TimestampOf(3), types.TimestampOf(6))
	add([]encoding.Encoding{&library.ByteStreamSplit}, of(types.Float), of(types.Double))
	add([]encoding.Encoding{&library.DeltaByteArray, &library.DeltaLengthByteArray}, of(types.Varchar), of(types.Varbinary))
	add([]encoding.Encoding{&library.DeltaByteArray, &library.ByteStreamSplit}, types.DecimalOf(20, 4), types.DecimalOf(38, 10))
	add(nil, types.TimestampOf(9))
	return forms
}

func randomValue(random *rand.Rand, t types.Type) types.Value {
	signed := func(bits int) int64 { return int64(random.Uint64()) >> (64 - bits + random.IntN(2)*random.IntN(bits)) }
	switch {
	case t.Kind == types.Boolean:
		return types.BoolValue(random.IntN(2) == 0)
	case t.IsInteger():
		return types.IntValue(signed(t.IntegerBits()))
	case t.IsFloat():
		return types.FloatValue(tabletest.Pick(random, float64(float32(random.NormFloat64())), float64(signed(20)),
			tabletest.Pick(random, 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1))))
	case t.Kind == types.Decimal && t.Precision > 18, t.IsTimestamp() && t.Precision > 6:
		wide, _ := types.Wide(signed(56)).Mul(types.Wide(signed(min(max(3*t.Precision-52, 10), 64))))
		return types.WideValue(wide)
	case t.Kind == types.Decimal:
		return types.IntValue(signed(3 * t.Precision))
	case t.IsTimestamp():
		return types.IntValue(signed(44))
	case t.Class() == types.IntClass:
		return types.IntValue(signed(20) & (1<<26 - 1))
	}
	return types.BytesValue(strings.Repeat(tabletest.Pick(random, "", "a", "ab", "é", "z"), random.IntN(40)) + "xyz"[random.IntN(4):])
}

// randomColumn has stretches of NULLs, of one value, of few values and of many, which encodings treat differently.
func randomColumn(random *rand.Rand, form storedForm, rows int) tabletest.Column {
	form.NotNull = random.IntN(3) == 0
	column := tabletest.Column{Name: fmt.Sprint(form.Type, " ", form.encoding), Type: form.Type, Encoding: form.encoding}
	for len(column.Values) < rows {
		pool := make([]types.Value, tabletest.Pick(random, 1, 1, 3, 200))
		nullOdds := tabletest.Pick(random, 0, 0, 0.3, 1)
		for i := range pool {
			if form.NotNull || random.Float64() >= nullOdds {
				pool[i] = randomValue(random, form.Type)
			}
		}
		for range min(1+random.IntN(rows/2+1), rows-len(column.Values)) {
			column.Values = append(column.Values, tabletest.Pick(random, pool...))
		}
	}
	return column
}

func write(t testing.TB, layout tabletest.ParquetLayout, columns ...tabletest.Column) []byte {
	t.Helper()
	return must[[]byte](t)(tabletest.Parquet(columns, layout))
}

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// source puts data in a file, which it returns open.
func source(t testing.TB, dir string, data []byte) *storage.File {
	t.Helper()
	name := filepath.Join(dir, "data.parquet")
	if err := os.WriteFile(name, data, 0o666); err != nil {
		t.Fatal(err)
	}
	path := must[storage.Path](t)(storage.Open(t.Context(), name, nil))
	return must[*storage.File](t)(path.Open(t.Context(), int64(len(data))))
}

func open(t testing.TB, data []byte, rows int) *parquet.File {
	t.Helper()
	stored := source(t, t.TempDir(), data)
	t.Cleanup(func() { stored.Close() })
	file := must[*parquet.File](t)(parquet.Open(t.Context(), stored, int64(rows)))
	t.Cleanup(file.Close)
	return file
}

func openColumn(t testing.TB, file *parquet.File, written tabletest.Column) *parquet.Column {
	t.Helper()
	column := must[*parquet.Column](t)(file.Column(written.Name, written.Type))
	t.Cleanup(column.Close)
	return column
}

func readAll(t testing.TB, column *parquet.Column, rows int) (values []types.Value, err error) {
	reader := column.Reader()
	defer reader.Close()
	for len(values) < rows {
		page, span, err := reader.Page(t.Context(), int64(len(values)))
		if err != nil {
			return nil, err
		}
		if span.From != int64(len(values)) || span.Len() != int64(page.Len) || page.Len == 0 {
			t.Fatalf("row %d is in a page of %d values with the rows %v", len(values), page.Len, span)
		}
		for i := range page.Len {
			values = append(values, page.Value(i))
		}
	}
	return values, nil
}

func expectValues(t testing.TB, column *parquet.Column, written tabletest.Column) {
	t.Helper()
	got, err := readAll(t, column, len(written.Values))
	if err != nil {
		t.Errorf("%s: %v", written.Name, err)
	}
	for row := range got {
		if got[row] != written.Values[row] {
			t.Errorf("%s: row %d is %v, want %v", written.Name, row, got[row], written.Values[row])
			return
		}
	}
}

func integers(name string, columnType types.Type, rows int, value func(row int) int64) tabletest.Column {
	column := tabletest.Column{Name: name, Type: columnType}
	for row := range rows {
		column.Values = append(column.Values, types.IntValue(value(row)))
	}
	return column
}
