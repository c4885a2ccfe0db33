package tabletest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
)

// Column is a column of a Parquet file. It is stored as Java stores its type.
type Column struct {
	Name     string
	Type     types.Type
	Values   []types.Value
	Encoding encoding.Encoding // Nil leaves the choice to the layout.
}

// ParquetLayout is how a Parquet file is written.
type ParquetLayout struct {
	GroupRows, PageRows int            // Zero means one row group, and pages of 20,000 rows.
	Ragged              bool           // Each column's pages are a row longer than the last one's.
	Codec               compress.Codec // Nil means zstd.
	PagesV2             bool
	NoDictionary        bool
	DictionaryBytes     int64 // If positive, a larger dictionary gives way to plain pages, unless BloomFilters is set.
	NoPageIndexes       bool
	NoStatistics        bool
	BloomFilters        bool
}

// Parquet returns a file of columns of equal length.
func Parquet(columns []Column, layout ParquetLayout) ([]byte, error) {
	// The library orders a group's columns by name.
	columns = slices.SortedFunc(slices.Values(columns), func(a, b Column) int { return cmp.Compare(a.Name, b.Name) })
	var out bytes.Buffer
	writer := parquet.NewWriter(&out, layout.config(columns))
	rows := len(columns[0].Values)
	groupRows := cmp.Or(layout.GroupRows, rows)
	for start := 0; start < rows; start += groupRows {
		pageRows := cmp.Or(layout.PageRows, 20_000)
		for c, column := range columns {
			for page := range slices.Chunk(column.Values[start:min(start+groupRows, rows)], pageRows) {
				if err := writePage(writer.ColumnWriters()[c], c, column.Type, page); err != nil {
					return nil, err
				}
			}
			if layout.Ragged {
				pageRows++
			}
		}
		if err := writer.Flush(); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return EditFooter(out.Bytes(), layout.strip)
}

func (l ParquetLayout) config(columns []Column) *parquet.WriterConfig {
	config := parquet.DefaultWriterConfig()
	group := parquet.Group{}
	for _, column := range columns {
		node := parquet.Encoded(leafOf(column.Type), l.encodingOf(column))
		if !column.Type.NotNull {
			node = parquet.Optional(node)
		}
		if l.BloomFilters && column.Type.Kind != types.Boolean {
			config.BloomFilters = append(config.BloomFilters, parquet.SplitBlockFilter(16, column.Name))
		}
		group[column.Name] = node
	}
	config.Schema = parquet.NewSchema("table", group)
	if !l.BloomFilters { // The library fills a bloom filter from the dictionary alone.
		config.DictionaryMaxBytes = l.DictionaryBytes
	}
	config.Compression, config.DataPageVersion = cmp.Or(l.Codec, compress.Codec(&parquet.Zstd)), 1
	if l.PagesV2 {
		config.DataPageVersion = 2
	}
	// The library allocates whole buffers up front, which would dominate the cost of tiny files.
	config.PageBufferSize, config.WriteBufferSize = 64*min(len(columns[0].Values), 20_000)+256, 1024
	return config
}

func (l ParquetLayout) encodingOf(column Column) encoding.Encoding {
	isNaN := func(v types.Value) bool { return v.Class == types.FloatClass && math.IsNaN(v.Float()) }
	switch {
	case column.Encoding != nil:
		return column.Encoding
	case l.NoDictionary, column.Type.Kind == types.Boolean:
		return &parquet.Plain
	case slices.ContainsFunc(column.Values, isNaN):
		return &parquet.Plain // The library records wrong bounds for a dictionary page with a NaN.
	}
	return &parquet.RLEDictionary
}

func (l ParquetLayout) strip(footer *format.FileMetaData) {
	for _, group := range footer.RowGroups {
		for c := range group.Columns {
			chunk := &group.Columns[c]
			if l.NoStatistics {
				chunk.MetaData.Statistics = format.Statistics{}
			}
			if l.NoStatistics || l.NoPageIndexes {
				chunk.ColumnIndexOffset, chunk.ColumnIndexLength = 0, 0
			}
			if l.NoPageIndexes {
				chunk.OffsetIndexOffset, chunk.OffsetIndexLength = 0, 0
			}
		}
	}
}

// EditFooter returns a copy of a Parquet file with a changed footer.
func EditFooter(file []byte, edit func(*format.FileMetaData)) ([]byte, error) {
	end := len(file) - 8
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	var footer format.FileMetaData
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), file[start:end], &footer); err != nil {
		return nil, err
	}
	edit(&footer)
	edited, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	return slices.Concat(file[:start], edited, binary.LittleEndian.AppendUint32(nil, uint32(len(edited))), file[end+4:]), err
}

func leafOf(t types.Type) parquet.Node {
	switch {
	case t.IsInteger():
		return parquet.Int(t.IntegerBits())
	case t.IsString():
		return parquet.String()
	case t.Kind == types.Decimal && t.Precision <= 9:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type)
	case t.Kind == types.Decimal && t.Precision <= 18:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type)
	case t.Kind == types.Decimal:
		return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(decimalBytes(t)))
	case t.Kind == types.Date:
		return parquet.Date()
	case t.Kind == types.Time:
		return parquet.Time(parquet.Millisecond)
	case t.IsTimestamp() && t.Precision <= 3:
		return parquet.TimestampAdjusted(parquet.Millisecond, t.Kind == types.TimestampLTZ)
	case t.IsTimestamp() && t.Precision <= 6:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == types.TimestampLTZ)
	case t.IsTimestamp():
		return parquet.Leaf(parquet.Int96Type)
	case t.Kind == types.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case t.Kind == types.Float:
		return parquet.Leaf(parquet.FloatType)
	case t.Kind == types.Double:
		return parquet.Leaf(parquet.DoubleType)
	}
	return parquet.Leaf(parquet.ByteArrayType)
}

func decimalBytes(t types.Type) int { return types.WidePow10(t.Precision).Big().BitLen()/8 + 1 }

func writePage(writer *parquet.ColumnWriter, column int, t types.Type, page []types.Value) error {
	values, leaf, present := make([]parquet.Value, len(page)), leafOf(t).Type(), 1
	if t.NotNull {
		present = 0
	}
	for i, v := range page {
		if v.IsNull() {
			values[i] = parquet.NullValue().Level(0, 0, column)
		} else {
			values[i] = physical(v, leaf).Level(0, present, column)
		}
	}
	_, err := writer.WriteRowValues(values)
	return errors.Join(err, writer.Flush())
}

func physical(v types.Value, leaf parquet.Type) parquet.Value {
	switch leaf.Kind() {
	case parquet.Boolean:
		return parquet.BooleanValue(v.Int64() != 0)
	case parquet.Int32:
		return parquet.Int32Value(int32(v.Int64()))
	case parquet.Int64:
		return parquet.Int64Value(v.Int64())
	case parquet.Int96:
		const julianEpoch = 2440588
		days, nanos := v.Int.FloorDiv(types.SecondsPerDay * 1e9)
		return parquet.Int96Value(deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(days.Lo + julianEpoch)})
	case parquet.Float:
		return parquet.FloatValue(float32(v.Float()))
	case parquet.Double:
		return parquet.DoubleValue(v.Float())
	case parquet.FixedLenByteArray:
		return parquet.FixedLenByteArrayValue(bigEndian(v.Int)[16-leaf.Length():])
	}
	return parquet.ByteArrayValue([]byte(v.Str))
}
