package arrowbatch

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Convert copies a batch, so the record outlives it. schema is the [Schema] of columns.
func Convert(schema *arrow.Schema, columns []types.Field, batch *vector.Batch) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, len(columns))
	for i, column := range columns {
		var err error
		if arrays[i], err = Array(column, batch.Columns[i]); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(schema, arrays, int64(batch.Len)), nil
}

// Array copies the values of one column.
func Array(column types.Field, v *vector.Vector) (arrow.Array, error) {
	data, err := dataOf(v, column.Type, dataType(column.Type))
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", column.Name, err)
	}
	return array.MakeFromData(data), nil
}

func dataOf(v *vector.Vector, t types.Type, arrowType arrow.DataType) (arrow.ArrayData, error) {
	switch {
	case t.Kind == types.Null:
		return array.NewNull(v.Len).Data(), nil
	case t.IsNested():
		return nestedData(v, t, arrowType)
	}
	buffers, err := valueBuffers(v, t, arrowType)
	if err != nil {
		return nil, err
	}
	validity, nulls := validityBuffer(v.Nulls)
	return array.NewData(arrowType, v.Len, append(validity, buffers...), nil, nulls, 0), nil
}

func validityBuffer(nulls []bool) (buffer []*memory.Buffer, nullCount int) {
	bits := make([]byte, (len(nulls)+7)/8)
	for i, null := range nulls {
		bits[i/8] |= byte(vector.Bit(!null)) << (i % 8)
		nullCount += vector.Bit(null)
	}
	if nullCount == 0 {
		return []*memory.Buffer{nil}, 0
	}
	return wrap(bits), nullCount
}

func wrap(data []byte) []*memory.Buffer { return []*memory.Buffer{memory.NewBufferBytes(data)} }

func valueBuffers(v *vector.Vector, t types.Type, arrowType arrow.DataType) ([]*memory.Buffer, error) {
	switch {
	case t.Class() == types.BytesClass:
		return stringBuffers(v.Flat(new(vector.Vector)), t)
	case t.Kind == types.Boolean:
		bits := make([]byte, (v.Len+7)/8)
		for i, b := range vector.Values[int8](v.As(vector.Int8, new(vector.Vector))) {
			bits[i/8] |= byte(vector.Bit(b != 0)) << (i % 8)
		}
		return wrap(bits), nil
	case t.Kind == types.Float:
		narrow := make([]float32, v.Len)
		for i, f := range vector.Values[float64](v.Flat(new(vector.Vector))) {
			narrow[i] = float32(f)
		}
		return wrap(arrow.GetBytes(narrow)), nil
	case t.Kind == types.Double:
		return wrap(copyAs(v, vector.Float64)), nil
	}
	width := vector.WidthOf(t)
	if t.Kind == types.Decimal {
		width = vector.Int128
	} else if t.IsTimestamp() {
		width = vector.Int64
	}
	if row := firstMisfit(v, t, width); row >= 0 {
		return nil, fmt.Errorf("%s does not fit Arrow's %s", types.AppendText(nil, v.Value(row), t, time.UTC), arrowType)
	}
	return wrap(copyAs(v, width)), nil
}

func copyAs(v *vector.Vector, width vector.Width) []byte {
	if converted := v.As(width, new(vector.Vector)); converted != v {
		return converted.Data()
	}
	return bytes.Clone(v.Data())
}

// firstMisfit returns the first row with too many bits for width, or too many digits for a decimal; or else -1.
func firstMisfit(v *vector.Vector, t types.Type, width vector.Width) int {
	if t.Kind == types.Decimal {
		if v.Magnitude() <= 3*t.Precision {
			return -1
		}
	} else if v.Width <= width {
		return -1
	}
	spare := 64 - min(64, 8*width.Size())
	for i := range v.Len {
		n := v.IntAt(i)
		fits := n.IsInt64() && int64(n.Lo)<<spare>>spare == int64(n.Lo)
		if t.Kind == types.Decimal {
			fits = n.FitsPrecision(t.Precision)
		}
		if !fits && !v.IsNull(i) {
			return i
		}
	}
	return -1
}

func stringBuffers(flat *vector.Vector, t types.Type) ([]*memory.Buffer, error) {
	spans, total := vector.Values[vector.Span](flat), 0
	for i, span := range spans {
		total += span.Len() * vector.Bit(!flat.IsNull(i))
	}
	if total > math.MaxInt32 {
		return nil, errors.New("one batch holds more than Arrow's 2 GiB of values; lower the batch size")
	}
	offsets, data := make([]int32, len(spans)+1), make([]byte, 0, total)
	// If the whole is valid UTF-8 and no value starts inside a character, then every value is valid.
	aligned := true
	for i, span := range spans {
		if span.Len() > 0 && !flat.IsNull(i) {
			value := span.In(flat.Heap)
			aligned = aligned && utf8.RuneStart(value[0])
			data = append(data, value...)
		}
		offsets[i+1] = int32(len(data))
	}
	if t.IsString() && (!aligned || !utf8.Valid(data)) {
		return nil, errors.New("a value is not valid UTF-8, which Arrow's and Parquet's strings must be")
	}
	return append(wrap(arrow.GetBytes(offsets)), wrap(data)...), nil
}
