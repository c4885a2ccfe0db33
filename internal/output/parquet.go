package output

import (
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// A row group ends at either limit. Each worker holds one in memory.
const (
	rowGroupRows  = 128 << 10
	rowGroupBytes = 16 << 20
)

// dictionaryBytes is the size past which a column of a row group goes on without its dictionary.
const dictionaryBytes = 64 << 10

// parquetWriter writes a Parquet file, in which each worker fills row groups of its own.
type parquetWriter struct {
	columns []types.Field
	workers []parquetWorker

	mutex sync.Mutex
	file  *parquet.GenericWriter[any]
}

type parquetWorker struct {
	group   *parquet.ConcurrentRowGroupWriter
	rows    int
	columns []parquetColumn
	values  []parquet.Value
}

// orderedGroup keeps its fields in order; a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// fastSnappy compresses at the usual speed; the library's codec takes a slower mode.
type fastSnappy struct{ compress.Codec }

func (fastSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

func newParquetWriter(w io.Writer, columns []types.Field, options Options) Writer {
	var root orderedGroup
	for _, column := range columns {
		node := parquetNode(column.Type)
		// The library records wrong bounds for a dictionary page that holds a NaN.
		if column.Type.Kind != types.Boolean && !column.Type.IsFloat() {
			node = parquet.Encoded(node, &parquet.RLEDictionary)
		}
		root.fields = append(root.fields, parquet.Group{column.Name: parquet.Optional(node)}.Fields()...)
	}
	file := parquet.NewGenericWriter[any](w, parquet.NewSchema("result", root), parquet.DataPageVersion(1),
		parquet.Compression(fastSnappy{&parquet.Snappy}), parquet.DictionaryMaxBytes(dictionaryBytes))
	return &parquetWriter{columns: columns, file: file, workers: make([]parquetWorker, options.Workers)}
}

// The most digits of a decimal that is stored as INT32, and as INT64.
const maxIntDigits, maxLongDigits = 9, 18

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
	case t.Kind == types.Decimal && t.Precision <= maxIntDigits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type)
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
	w := &p.workers[worker]
	if w.group == nil {
		p.mutex.Lock()
		w.group = p.file.BeginRowGroup()
		p.mutex.Unlock()
		for i, column := range p.columns {
			w.columns = append(w.columns, parquetColumn{field: column, index: i})
		}
	}
	for i, column := range w.group.ColumnWriters() {
		w.values = vector.Resize(w.values, batch.Len)
		if err := w.columns[i].load(w.values, batch.Columns[i]); err != nil {
			return err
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

func (p *parquetWriter) Finish() ([]string, error) {
	for i := range p.workers {
		if err := p.commit(&p.workers[i]); err != nil {
			return nil, err
		}
	}
	return nil, p.file.Close()
}

func (p *parquetWriter) Abort() {}
