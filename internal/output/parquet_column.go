package output

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
)

// parquetColumn turns one worker's vectors of a column into the Parquet writer's values. They go by way of Arrow,
// whose types have the same ranges.
type parquetColumn struct {
	field   types.Field
	index   int
	memo    dictionaryMemo
	entries []parquet.Value // Of the dictionary; empty if one of them, perhaps unused, cannot be converted.
}

func (c *parquetColumn) load(values []parquet.Value, v *vector.Vector) error {
	use, known := c.memo.meet(v)
	if use && !known {
		var whole vector.Vector
		whole.View(v.Dict, 0, v.Dict.Len)
		whole.Nulls = nil
		if c.entries = vector.Resize(c.entries, whole.Len); c.convert(c.entries, &whole) != nil {
			c.entries = c.entries[:0]
		}
	}
	if use && len(c.entries) > 0 {
		vector.Gather(values, c.entries, v.Codes())
	} else if err := c.convert(values, v); err != nil {
		return err
	}
	null := parquet.NullValue().Level(0, 0, c.index)
	for row, isNull := range v.Nulls {
		if isNull {
			values[row] = null
		}
	}
	return nil
}

func (c *parquetColumn) convert(values []parquet.Value, v *vector.Vector) error {
	column, err := arrowbatch.Array(c.field, v)
	if err != nil {
		return err
	}
	switch a := column.(type) {
	case *array.Boolean:
		for i := range values {
			values[i] = parquet.BooleanValue(a.Value(i))
		}
	case *array.Int8:
		fillInt32(values, a.Values())
	case *array.Int16:
		fillInt32(values, a.Values())
	case *array.Int32, *array.Date32, *array.Time32:
		fillInt32(values, arrow.GetValues[int32](a.Data(), 1))
	case *array.Int64, *array.Timestamp:
		for i, n := range arrow.GetValues[int64](a.Data(), 1) {
			values[i] = parquet.Int64Value(n)
		}
	case *array.Float32:
		for i, f := range a.Values() {
			values[i] = parquet.FloatValue(f)
		}
	case *array.Float64:
		for i, f := range a.Values() {
			values[i] = parquet.DoubleValue(f)
		}
	case *array.Decimal128:
		fillDecimals(values, a, c.field.Type.Precision)
	case array.BinaryLike:
		data, offsets := a.ValueBytes(), arrow.GetOffsets[int32](a.Data(), 1)
		for i := range values {
			values[i] = parquet.ByteArrayValue(data[offsets[i]:offsets[i+1]])
		}
	default:
		clear(values)
	}
	defined := vector.Bit(c.field.Type.Kind != types.Null)
	for i := range values {
		values[i] = values[i].Level(0, defined, c.index)
	}
	return nil
}

func fillInt32[T int8 | int16 | int32](values []parquet.Value, integers []T) {
	for i, n := range integers {
		values[i] = parquet.Int32Value(int32(n))
	}
}

func fillDecimals(values []parquet.Value, a *array.Decimal128, precision int) {
	if precision <= maxIntDigits {
		for i, n := range a.Values() {
			values[i] = parquet.Int32Value(int32(n.LowBits()))
		}
		return
	}
	if precision <= maxLongDigits {
		for i, n := range a.Values() {
			values[i] = parquet.Int64Value(int64(n.LowBits()))
		}
		return
	}
	bytes := make([]byte, 0, 16*a.Len())
	for i, n := range a.Values() {
		bytes = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(bytes, uint64(n.HighBits())), n.LowBits())
		values[i] = parquet.FixedLenByteArrayValue(bytes[16*i:])
	}
}
