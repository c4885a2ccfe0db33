package parquet_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// nestedSample returns a column whose values any of Arrow's arrays can hold and compare.
func nestedSample(r *rand.Rand, rows int) (types.Field, []types.Value) {
	t := vectortest.NestedType(r, func(r *rand.Rand) types.Type {
		return vectortest.Pick(r, types.Of(types.Int), types.Of(types.Boolean), types.Of(types.Varbinary),
			types.DecimalOf(30, 2), types.Type{Kind: types.BigInt, NotNull: true})
	})
	return types.Field{Name: "c", Type: t}, vectortest.Values(r, t, rows)
}

func writeNested(t testing.TB, r *rand.Rand, field types.Field, values []types.Value) []byte {
	t.Helper()
	var out bytes.Buffer
	options := parquet.WriteOptions{PageRows: vectortest.Pick(r, 0, 1, 9), PageBytes: vectortest.Pick(r, 0, 40), Deltas: r.IntN(2) == 0}
	layout := must[*parquet.Schema](t)(parquet.NewSchema([]parquet.Field{{Field: field, NoDictionary: r.IntN(3) == 0}}, options))
	w, group := layout.NewWriter(&out), layout.NewGroup()
	var err error
	for part := range slices.Chunk(values, 1+r.IntN(len(values))) {
		if err = errors.Join(err, group.Append(vectortest.Batch(r, []types.Type{field.Type}, [][]types.Value{part}))); r.IntN(4) == 0 {
			err = errors.Join(err, w.Flush(group))
		}
	}
	if err := errors.Join(err, w.Flush(group), w.Close(nil)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// readNested reads the rows of the column c, from the last to the first.
func readNested(t testing.TB, dir string, data []byte, as types.Type, rows int) ([]types.Value, error) {
	stored := source(t, dir, data)
	defer stored.Close()
	opened, err := parquet.Open(t.Context(), stored, int64(rows))
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	opened.ForeignColumns()
	column, err := parquet.DataFile{File: opened}.Column("c", as)
	if err != nil {
		return nil, err
	}
	defer column.Close()
	reader, values := column.Reader(), make([]types.Value, rows)
	defer reader.Close()
	for row := rows - 1; row >= 0; row-- {
		page, span, err := reader.Page(t.Context(), int64(row))
		if err != nil {
			return nil, err
		}
		values[row] = page.Value(row - int(span.From))
	}
	return values, column.Pages(t.Context(), rowset.Of(0, int64(rows)), func(rowset.Range, predicate.Stats) {})
}

func expectNested(t *testing.T, dir string, data []byte, as types.Type, want []types.Value) {
	t.Helper()
	got := must[[]types.Value](t)(readNested(t, dir, data, as, len(want)))
	for row := range want {
		if got[row] != want[row] {
			t.Fatalf("%s: row %d is %s, want %s", as, row, types.AppendText(nil, got[row], as, nil), types.AppendText(nil, want[row], as, nil))
		}
	}
}

func TestNestedColumnsReadBackHereAndInArrow(t *testing.T) {
	dir := t.TempDir()
	vectortest.Seeds(t, 120, func(r *rand.Rand) {
		field, values := nestedSample(r, 1+r.IntN(40))
		data := writeNested(t, r, field, values)
		expectNested(t, dir, data, field.Type, values)
		table := must[arrow.Table](t)(pqarrow.ReadTable(t.Context(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
		var got []types.Value
		for _, chunk := range table.Column(0).Data().Chunks() {
			got = append(got, vectortest.Read(must[*vector.Vector](t)(arrowbatch.Import(chunk, field.Type)))...)
		}
		if !slices.Equal(got, values) {
			t.Fatalf("Arrow reads other values of %s", field.Type)
		}
	})
}

func TestNestedColumnsThatArrowWrote(t *testing.T) {
	dir := t.TempDir()
	vectortest.Seeds(t, 120, func(r *rand.Rand) {
		field, values := nestedSample(r, 1+r.IntN(40))
		fields := []types.Field{field}
		batch := vectortest.Batch(r, []types.Type{field.Type}, [][]types.Value{values})
		record := must[arrow.RecordBatch](t)(arrowbatch.Convert(must[*arrow.Schema](t)(arrowbatch.Schema(fields)), fields, batch))
		var out bytes.Buffer
		properties := arrowparquet.NewWriterProperties(arrowparquet.WithDataPageSize(30), arrowparquet.WithBatchSize(5),
			arrowparquet.WithDataPageVersion(vectortest.Pick(r, arrowparquet.DataPageV1, arrowparquet.DataPageV2)),
			arrowparquet.WithDictionaryDefault(r.IntN(2) == 0))
		table := array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record})
		if err := pqarrow.WriteTable(table, &out, 100, properties, pqarrow.DefaultWriterProps()); err != nil {
			t.Fatal(err)
		}
		expectNested(t, dir, out.Bytes(), field.Type, values)
	})
}

// The forms are those that Parquet's specification gives for older writers. Each page here has two entries, so that
// the last row goes on from one to the next.
func TestOlderFormsOfLists(t *testing.T) {
	const required, repeated = arrowparquet.Repetition(0), arrowparquet.Repetition(2)
	group := func(name string, repetition arrowparquet.Repetition, child schema.Node) schema.Node {
		return schema.MustGroup(schema.NewGroupNode(name, repetition, schema.FieldList{child}, -1))
	}
	integers, rows := types.ArrayOf(types.Of(types.Int)), types.ArrayOf(types.RowOf(types.Field{Name: "n", Type: types.Of(types.Int)}))
	for _, c := range []struct {
		node schema.Node
		as   types.Type
		want string
	}{
		{schema.NewInt32Node("c", repeated, -1), integers, `["[]","[1, 2, 3]"]`},
		{group("c", required, schema.NewInt32Node("array", repeated, -1)), integers, `["[]","[1, 2, 3]"]`},
		{group("c", required, group("bag", repeated, schema.NewInt32Node("array_element", required, -1))), integers, `["[]","[1, 2, 3]"]`},
		{group("c", required, group("c_tuple", repeated, schema.NewInt32Node("n", required, -1))), rows, `["[]","[{\"n\":1}, {\"n\":2}, {\"n\":3}]"]`},
	} {
		var out bytes.Buffer
		root, _ := group("table", required, c.node).(*schema.GroupNode)
		w := file.NewParquetWriter(&out, root, file.WithWriterProps(arrowparquet.NewWriterProperties(
			arrowparquet.WithDataPageSize(1), arrowparquet.WithDictionaryDefault(false))))
		rowGroup := must[file.SerialRowGroupWriter](t)(w.AppendRowGroupChecked())
		column, _ := must[file.ColumnChunkWriter](t)(rowGroup.NextColumn()).(*file.Int32ColumnChunkWriter)
		must[int64](t)(column.WriteBatch([]int32{1}, []int16{0, 1}, []int16{0, 0}))
		must[int64](t)(column.WriteBatch([]int32{2, 3}, []int16{1, 1}, []int16{1, 1}))
		if err := errors.Join(column.Close(), rowGroup.Close(), w.Close()); err != nil {
			t.Fatal(err)
		}
		var texts []string
		for _, value := range must[[]types.Value](t)(readNested(t, t.TempDir(), out.Bytes(), c.as, 2)) {
			texts = append(texts, string(types.AppendText(nil, value, c.as, nil)))
		}
		if got := string(must[[]byte](t)(json.Marshal(texts))); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestOnlyTheNamedFieldsAndWantedPagesAreFetched(t *testing.T) {
	a, b := types.Field{Name: "a", Type: types.Of(types.Int)}, types.Field{Name: "b", Type: types.ArrayOf(types.Of(types.Int))}
	var values []types.Value
	for n := range int64(100) {
		values = append(values, types.NestedValue(types.IntValue(n), types.NestedValue(types.IntValue(n), types.IntValue(-n))))
	}
	var out bytes.Buffer
	field := parquet.Field{Field: types.Field{Name: "c", Type: types.RowOf(a, b)}, NoDictionary: true}
	layout := must[*parquet.Schema](t)(parquet.NewSchema([]parquet.Field{field}, parquet.WriteOptions{PageRows: 10}))
	w, group := layout.NewWriter(&out), layout.NewGroup()
	batch := &vector.Batch{Columns: []*vector.Vector{vector.FromValues(field.Type, values...)}, Len: len(values)}
	if err := errors.Join(group.Append(batch), w.Flush(group), w.Close(nil)); err != nil {
		t.Fatal(err)
	}
	opened := parquet.DataFile{File: open(t, out.Bytes(), len(values))}
	for pages, as := range map[int]types.Type{2: types.RowOf(a), 4: types.RowOf(b), 6: types.RowOf(b, a)} {
		column, err := opened.Column("c", as)
		if err != nil {
			t.Fatal(err)
		}
		if got := must[[]storage.Range](t)(column.Extents(t.Context(), nil, rowset.Of(40, 60))); len(got) != pages {
			t.Errorf("%s takes %d pages, want %d", as, len(got), pages)
		}
	}
}

func damageableSample(t testing.TB, number int) ([]byte, types.Type) {
	r := rand.New(rand.NewPCG(uint64(number), 3))
	field, values := nestedSample(r, sampleRows)
	data := writeNested(t, r, field, values)
	if number%2 == 0 {
		return data, field.Type
	}
	return must[[]byte](t)(tabletest.EditFooter(data, func(footer *format.FileMetaData) {
		for _, group := range footer.RowGroups {
			for c := range group.Columns {
				group.Columns[c].OffsetIndexOffset, group.Columns[c].MetaData.NumValues = 0, 1<<40
			}
		}
	})), field.Type
}

// FuzzNested starts from pages without checksums, which would stop nearly every change.
func FuzzNested(f *testing.F) {
	var samples []types.Type
	for number := range 12 {
		data, as := damageableSample(f, number)
		data = parquet.WithoutChecksums(data)
		samples = append(samples, as)
		f.Add(data, uint8(number))
		r := rand.New(rand.NewPCG(uint64(number), 4))
		for range 25 {
			changed := slices.Clone(data)
			copy(changed[r.IntN(len(data)):], vectortest.Pick(r, []byte{byte(r.Uint32())}, []byte{0xFE, 0xFF, 0xFF, 0x3F}))
			f.Add(changed, uint8(number))
		}
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte, number uint8) {
		parquet.AllocatesLittle(t, func() {
			if _, err := readNested(t, dir, data, samples[int(number)%len(samples)], sampleRows); err != nil {
				expectError(t, err, "")
			}
		})
	})
}
