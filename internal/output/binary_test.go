package output

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// openBinary reads Parquet with Arrow's reader, which shares no code with the writer.
func openBinary(format Format, data []byte) (array.RecordReader, error) {
	if format == Arrow {
		return ipc.NewReader(bytes.NewReader(data))
	}
	stored, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	reader, err := pqarrow.NewFileReader(stored, pqarrow.ArrowReadProperties{BatchSize: 4096}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return reader.GetRecordReader(context.Background(), nil, nil)
}

// readBinary returns the schema and the first column.
func readBinary(format Format, data []byte) (schema *arrow.Schema, values []string, err error) {
	reader, err := openBinary(format, data)
	if err != nil {
		return nil, nil, err
	}
	defer reader.Release()
	for reader.Next() {
		column := reader.RecordBatch().Column(0)
		for i := range column.Len() {
			values = append(values, strings.Clone(column.ValueStr(i)))
		}
	}
	return reader.Schema(), values, reader.Err()
}

func TestEachTypeReadsBack(t *testing.T) {
	const null = array.NullValueStr
	for _, s := range samples() {
		flat := vector.FromValues(s.typ, types.Value{}, s.value)
		var constant vector.Vector
		constant.Repeat(vector.FromValues(s.typ, s.value), 2)
		for _, format := range []Format{Arrow, Parquet} {
			data, _ := write(t, Options{Format: format}, []types.Field{{Name: "v", Type: s.typ}}, batchOf(flat), batchOf(&constant))
			schema, got, err := readBinary(format, []byte(data))
			if err != nil {
				t.Fatalf("%s as %s: %v", s.typ, format, err)
			}
			if want := []string{null, s.arrow, s.arrow, s.arrow}; !slices.Equal(got, want) || schema.Field(0).Type.String() != s.arrowType {
				t.Errorf("%s as %s: got %s %q, want %s %q", s.typ, format, schema.Field(0).Type, got, s.arrowType, want)
			}
		}
	}
}

func TestEmptyResultsKeepTheirColumnsInOrder(t *testing.T) {
	for format, want := range map[Format]string{Arrow: "[z a a]", Parquet: "[z a a_1]"} {
		data, _ := write(t, Options{Format: format}, textColumns("z", "a", "a"))
		schema, values, err := readBinary(format, []byte(data))
		if err != nil || len(values) > 0 {
			t.Fatalf("%s: got %q, %v", format, values, err)
		}
		if got := fmt.Sprint([]string{schema.Field(0).Name, schema.Field(1).Name, schema.Field(2).Name}); got != want {
			t.Errorf("%s: got %s, want %s", format, got, want)
		}
	}
}

func TestManyRowGroupsKeepOneWorkersOrder(t *testing.T) {
	var want []string
	var batches []*vector.Batch
	for i := range 300_000 {
		want = append(want, fmt.Sprint(i))
	}
	for part := range slices.Chunk(want, 5000) {
		column := texts(part...)
		for row := 0; row < len(part); row += 7 {
			column.OwnNulls()[row], part[row] = true, array.NullValueStr
		}
		batches = append(batches, batchOf(column))
	}
	for _, format := range []Format{Arrow, Parquet} {
		data, _ := write(t, Options{Format: format, Workers: 2}, textColumns("v"), batches...)
		if _, got, err := readBinary(format, []byte(data)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %d rows and %v, want %d in order", format, len(got), err, len(want))
		}
	}
}

func TestAnAbortedResultDoesNotReadAsWhole(t *testing.T) {
	for _, format := range []Format{Arrow, Parquet} {
		w, out := start(t, Options{Format: format}, textColumns("v"))
		if err := w.Write(0, batchOf(texts("a"))); err != nil {
			t.Fatal(err)
		}
		w.Abort()
		if _, values, err := readBinary(format, out.Bytes()); err == nil {
			t.Errorf("%s: read %q without an error", format, values)
		}
	}
}

func TestValuesThatArrowCannotHoldAreRefused(t *testing.T) {
	for message, s := range map[string]sample{
		"not valid UTF-8": {typ: types.Of(types.Varchar), value: types.BytesValue("\xff")},
		"does not fit":    {typ: types.TimestampOf(9), value: types.WideValue(types.WidePow10(20))},
	} {
		for _, format := range []Format{Arrow, Parquet} {
			w, _ := start(t, Options{Format: format}, []types.Field{{Name: "v", Type: s.typ}})
			if err := w.Write(0, batchOf(vector.FromValues(s.typ, s.value))); err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%s as %s: got %v, want %q", s.typ, format, err, message)
			}
		}
	}
}

func TestUnusedDictionaryEntriesRaiseNoError(t *testing.T) {
	var coded vector.Vector
	coded.Refer(texts("\xff", "a").Freeze(), []int32{1, 0, 1})
	coded.AddNulls([]bool{false, true, false})
	for _, format := range []Format{Arrow, Parquet} {
		data, _ := write(t, Options{Format: format}, textColumns("v"), batchOf(&coded), batchOf(&coded))
		if _, got, err := readBinary(format, []byte(data)); err != nil || fmt.Sprint(got) != "[a (null) a a (null) a]" {
			t.Errorf("%s: got %q, %v", format, got, err)
		}
	}
}
