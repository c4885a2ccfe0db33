package parquet_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// disguise returns values flat, in the narrowest width, or as codes into a dictionary with an unused entry.
func disguise(random *rand.Rand, t types.Type, values []types.Value) *vector.Vector {
	v := vector.FromValues(t, values...)
	switch random.IntN(3) {
	case 0:
		if v.Width <= vector.Int128 && v.Magnitude() < 16 {
			return v.As(vector.Int16, new(vector.Vector))
		}
	case 1:
		var coded vector.Vector
		entries := vector.FromValues(t, append([]types.Value{randomValue(random, t)}, values...)...)
		coded.Refer(entries.Freeze(), vector.Sequence(nil, 1, len(values)))
		return &coded
	}
	return v
}

// writeOurs writes columns in batches and row groups of random sizes.
func writeOurs(t *testing.T, random *rand.Rand, options parquet.WriteOptions, like parquet.Field, columns ...tabletest.Column) []byte {
	t.Helper()
	var fields []parquet.Field
	for i, c := range columns {
		like.Field, like.Source = types.Field{ID: i, Name: c.Name, Type: c.Type}, i
		fields = append(fields, like)
	}
	var out bytes.Buffer
	schema := must[*parquet.Schema](t)(parquet.NewSchema(fields, options))
	w, group := schema.NewWriter(&out), schema.NewGroup()
	for from, rows := 0, len(columns[0].Values); from < rows; {
		batch := vector.Batch{Len: min(1+random.IntN(rows/4+1), rows-from)}
		for _, c := range columns {
			batch.Columns = append(batch.Columns, disguise(random, c.Type, c.Values[from:][:batch.Len]))
		}
		err := group.Append(&batch)
		if from += batch.Len; err == nil && (from == rows || random.IntN(5) == 0) {
			err = w.Flush(group)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(map[string]string{"note": "kept"}); err != nil || w.Size() != int64(out.Len()) {
		t.Fatalf("%d of %d bytes: %v", w.Size(), out.Len(), err)
	}
	return out.Bytes()
}

// throughArrow returns each column as Arrow's reader, which shares no code with ours, spells it.
func throughArrow(t *testing.T, data []byte) map[string][]string {
	t.Helper()
	columns := map[string][]string{}
	stored := must[*file.Reader](t)(file.NewParquetReader(bytes.NewReader(data)))
	reader := must[*pqarrow.FileReader](t)(pqarrow.NewFileReader(stored, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	table, err := reader.ReadTable(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for c := range int(table.NumCols()) {
		var texts []string
		for _, chunk := range table.Column(c).Data().Chunks() {
			for i := range chunk.Len() {
				if stamps, ok := chunk.(*array.Timestamp); ok && chunk.IsValid(i) {
					texts = append(texts, fmt.Sprint(stamps.Value(i)))
				} else {
					texts = append(texts, chunk.ValueStr(i))
				}
			}
		}
		columns[table.Column(c).Name()] = texts
	}
	return columns
}

func oneOfEachType(random *rand.Rand, rows int) (columns []tabletest.Column) {
	for _, form := range storedForms() {
		if form.encoding != &library.Plain {
			continue
		}
		column := randomColumn(random, form, rows)
		for i, v := range column.Values {
			if form.IsTimestamp() && !v.IsNull() { // Arrow counts nanoseconds in 64 bits.
				column.Values[i] = types.IntValue(v.Int64() >> 1)
			}
		}
		columns = append(columns, column)
	}
	bits := 8 + random.IntN(36)
	columns = append(columns, integers("narrow", types.Of(types.BigInt), rows, func(int) int64 { return -1 - random.Int64N(1<<bits) }))
	step := 1 + random.Int64N(1000)
	return append(columns, integers("rising", types.Of(types.BigInt), rows, func(row int) int64 { return int64(row)*step + random.Int64N(step) }))
}

func TestWrittenFilesReadBack(t *testing.T) {
	names := []string{"zstd", "none", "snappy", "zstd", "gzip", "lz4_raw", "zstd", "brotli", "lz4"}
	for seed := range 27 {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		rows := tabletest.Pick(random, 1, 9, 300, 1500)
		columns, codec := oneOfEachType(random, rows), names[seed%len(names)]
		options := parquet.WriteOptions{
			Deltas: seed%2 == 0, PageRows: tabletest.Pick(random, 0, 50, 129, 600),
			PageBytes: tabletest.Pick(random, 0, 0, 2000), DictionaryBytes: tabletest.Pick(random, 0, 100),
		}
		data := writeOurs(t, random, options, parquet.Field{
			Compression:  must[parquet.Compression](t)(parquet.ParseCompression(codec, 1)),
			NoDictionary: random.IntN(3) == 0, BloomRate: tabletest.Pick(random, 0, 0.01),
		}, columns...)
		ours := open(t, data, rows)
		if ours.Metadata("note") != "kept" {
			t.Error("the metadata is lost")
		}
		for _, written := range columns {
			column := openColumn(t, ours, written)
			expectValues(t, column, written)
			expectExactStats(t, column, written)
		}
		if codec == "lz4" {
			continue // Arrow's reader lacks it.
		}
		want := throughArrow(t, write(t, tabletest.ParquetLayout{}, columns...))
		for name, got := range throughArrow(t, data) {
			if !slices.Equal(got, want[name]) {
				t.Errorf("seed %d: Arrow reads other values of %s", seed, name)
			}
		}
	}
}

func expectExactStats(t *testing.T, column *parquet.Column, written tabletest.Column) {
	t.Helper()
	all := rowset.Of(0, int64(len(written.Values)))
	check := func(rows rowset.Range, stats predicate.Stats) {
		values := slices.DeleteFunc(slices.Clone(written.Values[rows.From:rows.To]), types.Value.IsNull)
		unordered := written.Type.IsTimestamp() && written.Type.Precision == 9
		if len(values) == 0 != stats.AllNull && !unordered || stats.NoNulls && len(values) != int(rows.Len()) {
			t.Errorf("%s: %v has %d values, but %+v", written.Name, rows, len(values), stats)
		}
		if len(values) == 0 || unordered {
			return
		}
		low, high := slices.MinFunc(values, types.Compare), slices.MaxFunc(values, types.Compare)
		above := types.Compare(stats.Max, high)
		// An empty bound reads as none, and a long one may be cut.
		empty := types.BytesValue("")
		if !strings.HasPrefix(low.Str, stats.Min.Str) || low != empty && len(low.Str) <= 64 && types.Compare(stats.Min, low) != 0 ||
			high != empty && (above < 0 || above > 0 && len(high.Str) <= 64) {
			t.Errorf("%s: %v lies from %v to %v, but %+v", written.Name, rows, low, high, stats)
		}
		if kept, err := column.ProbeBloom(t.Context(), rowset.Set{rows}, predicate.OneOf(values[len(values)/2])); err != nil || len(kept) == 0 {
			t.Errorf("%s: the bloom filter of %v lacks a value: %v", written.Name, rows, err)
		}
	}
	for _, err := range []error{column.RowGroups(t.Context(), all, check), column.Pages(t.Context(), all, check)} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func footerOf(t *testing.T, data []byte) *library.File {
	t.Helper()
	return must[*library.File](t)(library.OpenFile(bytes.NewReader(data), int64(len(data))))
}

func TestAChunkWithNaNHasNoBoundsOrFilter(t *testing.T) {
	column := tabletest.Column{Name: "f", Type: types.Of(types.Double)}
	for row := range 400 {
		column.Values = append(column.Values, types.FloatValue([]float64{1, math.NaN()}[row%2]))
	}
	data := writeOurs(t, rand.New(rand.NewPCG(1, 1)), parquet.WriteOptions{}, parquet.Field{BloomRate: 0.1}, column)
	for _, group := range footerOf(t, data).Metadata().RowGroups {
		if chunk := group.Columns[0]; chunk.MetaData.Statistics.MaxValue != nil || chunk.ColumnIndexOffset+chunk.MetaData.BloomFilterOffset != 0 {
			t.Errorf("got %+v", chunk)
		}
	}
}

func TestEncodingsSuitTheValues(t *testing.T) {
	const rows, dictionary = 40_000, format.Encoding(2)
	random := rand.New(rand.NewPCG(1, 1))
	number := func(name string, value func(int) int64) tabletest.Column {
		return integers(name, types.Of(types.BigInt), rows, value)
	}
	columns := []tabletest.Column{
		number("sorted", func(row int) int64 { return int64(row / 4) }),
		number("few", func(int) int64 { return 100 * random.Int64N(50) }),
		number("narrow", func(int) int64 { return random.Int64N(1 << 20) }),
		number("wide", func(int) int64 { return int64(random.Uint64()) }),
	}
	for deltas, want := range map[bool][]format.Encoding{
		true:  {format.DeltaBinaryPacked, dictionary, format.DeltaBinaryPacked, format.Plain},
		false: {format.Plain, dictionary, format.Plain, format.Plain},
	} {
		zstd := must[parquet.Compression](t)(parquet.ParseCompression("zstd", 1))
		data := writeOurs(t, rand.New(rand.NewPCG(2, 1)), parquet.WriteOptions{Deltas: deltas}, parquet.Field{Compression: zstd}, columns...)
		for i, chunk := range footerOf(t, data).Metadata().RowGroups[0].Columns {
			if got := chunk.MetaData.Encoding; !slices.Equal(got, []format.Encoding{format.RLE, want[i]}) {
				t.Errorf("deltas %v: %s has %v, want %v", deltas, columns[i].Name, got, want[i])
			}
		}
	}
}

func TestNullInARequiredColumnIsRefused(t *testing.T) {
	required := types.Type{Kind: types.Int, NotNull: true}
	schema := must[*parquet.Schema](t)(parquet.NewSchema([]parquet.Field{{Field: types.Field{Name: "n", Type: required}}}, parquet.WriteOptions{}))
	err := schema.NewGroup().Append(&vector.Batch{Columns: []*vector.Vector{vector.FromValues(required, types.Value{})}, Len: 1})
	if err == nil || !strings.Contains(err.Error(), `"n" cannot be NULL`) {
		t.Errorf("got %v", err)
	}
}
