package output

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
)

// A row group ends at either limit. Each worker holds one in memory.
const (
	rowGroupRows  = 128 << 10
	rowGroupBytes = 16 << 20
)

// parquetWriter writes a Parquet file, in which each worker fills row groups of its own.
// Values go by way of Arrow, whose types have the same ranges.
type parquetWriter struct {
	columns []types.Field
	schema  *arrow.Schema
	workers []parquetWorker

	mutex sync.Mutex
	file  *parquet.Writer
}

type parquetWorker struct {
	group    *parquet.ConcurrentRowGroupWriter
	rows     int
	values   []parquet.Value
	decimals []byte
}

// orderedGroup keeps its fields in order; a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquetWriter(w io.Writer, columns []types.Field, options Options) (Writer, error) {
	schema, err := arrowbatch.Schema(columns)
	if err != nil {
		return nil, err
	}
	var root orderedGroup
	for _, column := range columns {
		root.fields = append(root.fields, parquet.Group{column.Name: parquet.Optional(parquetNode(column.Type))}.Fields()...)
	}
	file := parquet.NewWriter(w, parquet.NewSchema("result", root), parquet.DataPageVersion(1),
		parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain))
	return &parquetWriter{columns: columns, schema: schema, file: file, workers: make([]parquetWorker, options.Workers)}, nil
}

// maxLongDigits is the most digits of a decimal that is stored as INT64.
const maxLongDigits = 18

func parquetNode(t types.Type) parquet.Node {
	switch {
	case t.Kind == types.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case t.IsInteger():
		return parquet.Int(8 * vector.WidthOf(t).Size())
	case t.Kind == types.Float:
		return parquet.Leaf(parquet.FloatType)
	case t.Kind == types.Double:
		return parquet.Leaf(parquet.DoubleType)
	case t.Kind == types.Decimal && t.Precision <= maxLongDigits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type)
	case t.Kind == types.Decimal:
		return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(16))
	case t.IsString():
		return parquet.String()
	case t.IsBinary():
		return parquet.Leaf(parquet.ByteArrayType)
	case t.Kind == types.Date:
		return parquet.Date()
	case t.Kind == types.Time:
		return parquet.TimeAdjusted(parquet.Millisecond, false)
	case t.IsTimestamp():
		units := [...]parquet.TimeUnit{3: parquet.Millisecond, 6: parquet.Microsecond, 9: parquet.Nanosecond}
		return parquet.TimestampAdjusted(units[t.TickDigits()], t.Kind == types.TimestampLTZ)
	default:
		return parquet.Int(32)
	}
}

func (p *parquetWriter) Write(worker int, batch *vector.Batch) error {
	record, err := arrowbatch.Convert(p.schema, p.columns, batch)
	if err != nil {
		return err
	}
	w := &p.workers[worker]
	if w.group == nil {
		p.mutex.Lock()
		w.group = p.file.BeginRowGroup()
		p.mutex.Unlock()
	}
	for i, column := range w.group.ColumnWriters() {
		w.load(record.Column(i))
		for row, value := range w.values {
			if batch.Columns[i].IsNull(row) || value.IsNull() {
				w.values[row] = parquet.NullValue().Level(0, 0, i)
			} else {
				w.values[row] = value.Level(0, 1, i)
			}
		}
		if _, err := column.WriteRowValues(w.values); err != nil {
			return err
		}
	}
	if w.rows += batch.Len; w.rows < rowGroupRows && w.group.Size() < rowGroupBytes {
		return nil
	}
	return p.commit(w)
}

func (p *parquetWriter) commit(w *parquetWorker) error {
	if w.rows == 0 {
		return nil
	}
	w.rows = 0
	if err := w.group.Flush(); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_, err := w.group.Commit()
	return err
}

func (w *parquetWorker) load(column arrow.Array) {
	w.values = vector.Resize(w.values, column.Len())
	switch a := column.(type) {
	case *array.Boolean:
		fill(w.values, func(i int) parquet.Value { return parquet.BooleanValue(a.Value(i)) })
	case *array.Int8:
		fillInt32(w.values, a.Values())
	case *array.Int16:
		fillInt32(w.values, a.Values())
	case *array.Int32, *array.Date32, *array.Time32:
		fillInt32(w.values, arrow.GetValues[int32](a.Data(), 1))
	case *array.Int64, *array.Timestamp:
		longs := arrow.GetValues[int64](a.Data(), 1)
		fill(w.values, func(i int) parquet.Value { return parquet.Int64Value(longs[i]) })
	case *array.Float32:
		fill(w.values, func(i int) parquet.Value { return parquet.FloatValue(a.Value(i)) })
	case *array.Float64:
		fill(w.values, func(i int) parquet.Value { return parquet.DoubleValue(a.Value(i)) })
	case *array.Decimal128:
		w.loadDecimals(a)
	case array.BinaryLike:
		data, offsets := a.ValueBytes(), arrow.GetOffsets[int32](a.Data(), 1)
		fill(w.values, func(i int) parquet.Value { return parquet.ByteArrayValue(data[offsets[i]:offsets[i+1]]) })
	default:
		clear(w.values)
	}
}

func (w *parquetWorker) loadDecimals(a *array.Decimal128) {
	if a.DataType().(*arrow.Decimal128Type).Precision <= maxLongDigits {
		fill(w.values, func(i int) parquet.Value { return parquet.Int64Value(int64(a.Value(i).LowBits())) })
		return
	}
	w.decimals = vector.Resize(w.decimals, 16*a.Len())
	for i, n := range a.Values() {
		bytes := binary.BigEndian.AppendUint64(w.decimals[16*i:16*i], uint64(n.HighBits()))
		w.values[i] = parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(bytes, n.LowBits()))
	}
}

func fill(values []parquet.Value, value func(i int) parquet.Value) {
	for i := range values {
		values[i] = value(i)
	}
}

func fillInt32[T int8 | int16 | int32](values []parquet.Value, integers []T) {
	fill(values, func(i int) parquet.Value { return parquet.Int32Value(int32(integers[i])) })
}

func (p *parquetWriter) Finish() ([]string, error) {
	for i := range p.workers {
		if err := p.commit(&p.workers[i]); err != nil {
			return nil, err
		}
	}
	return nil, p.file.Close()
}

func (p *parquetWriter) Abort() {}
