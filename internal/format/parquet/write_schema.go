package parquet

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// footer and schemaElement repeat the library's structures, which cannot write a field id of zero.
type footer struct {
	Version          int32                `thrift:"1,required"`
	Schema           []schemaElement      `thrift:"2,required"`
	NumRows          int64                `thrift:"3,required"`
	RowGroups        []format.RowGroup    `thrift:"4,required"`
	KeyValueMetadata []format.KeyValue    `thrift:"5,optional"`
	CreatedBy        string               `thrift:"6,optional"`
	ColumnOrders     []format.ColumnOrder `thrift:"7,optional"`
}

type schemaElement struct {
	Type           thrift.Null[format.Type]                `thrift:"1,optional"`
	TypeLength     thrift.Null[int32]                      `thrift:"2,optional"`
	RepetitionType thrift.Null[format.FieldRepetitionType] `thrift:"3,optional"`
	Name           string                                  `thrift:"4,required"`
	NumChildren    thrift.Null[int32]                      `thrift:"5,optional"`
	ConvertedType  thrift.Null[deprecated.ConvertedType]   `thrift:"6,optional"`
	Scale          thrift.Null[int32]                      `thrift:"7,optional"`
	Precision      thrift.Null[int32]                      `thrift:"8,optional"`
	FieldID        thrift.Null[int32]                      `thrift:"9,optional"`
	LogicalType    format.LogicalType                      `thrift:"10,optional"`
}

// leafColumn is a stream of scalar values that is encoded once.
type leafColumn struct {
	Field
	stored        storedType
	maxDefinition int32
	maxRepetition int32
	nested        bool
}

// nestedField is a nested column, and its position in a batch.
type nestedField struct {
	*member
	source int
}

// chunkColumn is a leaf's place in a row group.
type chunkColumn struct {
	field, leaf int
	path        []string
}

// The sizes that [WriteOptions] default to. A writer holds one row group and one open page of each column.
const (
	groupBytesPerColumn          = 1 << 20
	minGroupBytes, maxGroupBytes = 8 << 20, 32 << 20
	maxGroupRows                 = 1 << 20
	minPageBytes, maxPageBytes   = 8 << 10, 1 << 20
	defaultPageRows              = 1 << 14
	// largestPage keeps a page that ends with the longest value within 32 bits.
	largestPage = 1 << 29
)

// NewSchema lays out fields in the physical forms that Java gives them.
func NewSchema(fields []Field, options WriteOptions) (*Schema, error) {
	s := &Schema{
		options:  options.withDefaults(countLeaves(fields)),
		elements: []schemaElement{{Name: "paimon_schema", NumChildren: some(int32(len(fields)))}},
	}
	for i, field := range fields {
		// The text of a VARIANT has lost the types of its values, so it may go only where text will do.
		if t, found := field.Type.Find(func(t types.Type) bool { return t.Kind == types.Opaque || t.IsVariant() && !options.Standard }); found {
			return nil, fmt.Errorf("column %q: writing the type %s %w", field.Name, t, errUnsupported)
		}
		if field.Type.IsNested() {
			root, err := nestedWriter{s, field, i}.add(field.Field, nil, level{}, field.ID, 0)
			if err != nil {
				return nil, err
			}
			s.nested = append(s.nested, nestedField{root, field.Source})
			continue
		}
		leaf := slices.IndexFunc(s.leaves, func(l leafColumn) bool { return l.Source == field.Source })
		if leaf < 0 {
			leaf, s.leaves = len(s.leaves), append(s.leaves, leafColumn{})
		}
		element, stored := scalarElement(field.Field, options.Standard)
		s.leaves[leaf] = leafColumn{Field: field, stored: stored}
		if !field.Type.NotNull {
			s.leaves[leaf].maxDefinition = 1
		}
		s.elements = append(s.elements, element)
		s.chunks = append(s.chunks, chunkColumn{field: i, leaf: leaf, path: []string{field.Name}})
	}
	return s, nil
}

func countLeaves(fields []Field) (count int) {
	for _, field := range fields {
		field.Type.Find(func(t types.Type) bool {
			count += vector.Bit(t.IsScalar())
			return false
		})
	}
	return count
}

func (o WriteOptions) withDefaults(columns int) WriteOptions {
	o.GroupBytes = cmp.Or(max(o.GroupBytes, 0), min(max(columns*groupBytesPerColumn, minGroupBytes), maxGroupBytes))
	share := min(max(o.GroupBytes/max(2*columns, 1), minPageBytes), maxPageBytes)
	o.PageBytes = min(cmp.Or(max(o.PageBytes, 0), share), largestPage)
	o.DictionaryBytes = min(cmp.Or(max(o.DictionaryBytes, 0), share), largestPage)
	o.PageRows = min(cmp.Or(max(o.PageRows, 0), defaultPageRows), maxGroupRows)
	return o
}

func some[T any](v T) thrift.Null[T] { return thrift.Null[T]{V: v, Valid: true} }

func (e *schemaElement) annotate(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, some(converted)
}

func namedElement(field types.Field) schemaElement {
	e := schemaElement{Name: field.Name, RepetitionType: some(format.Optional)}
	if e.FieldID = (thrift.Null[int32]{V: int32(field.ID), Valid: field.ID >= 0}); field.Type.NotNull {
		e.RepetitionType = some(format.Required)
	}
	return e
}

func scalarElement(field types.Field, standard bool) (schemaElement, storedType) {
	t, e := field.Type, namedElement(field)
	s := storedForm(t, standard)
	if e.Type = some(s.physical); s.physical == format.FixedLenByteArray {
		e.TypeLength = some(int32(s.size))
	}
	switch {
	case t.IsString():
		e.annotate(&format.StringType{}, deprecated.UTF8)
	case t.Kind == types.TinyInt:
		e.annotate(&format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case t.Kind == types.SmallInt:
		e.annotate(&format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case t.Kind == types.Decimal:
		e.Scale, e.Precision = some(int32(t.Scale)), some(int32(t.Precision))
		e.annotate(&format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}, deprecated.Decimal)
	case t.Kind == types.Date:
		e.annotate(&format.DateType{}, deprecated.Date)
	case t.Kind == types.Time:
		millis := format.TimeUnit{Value: &format.MilliSeconds{}}
		e.annotate(&format.TimeType{IsAdjustedToUTC: !standard, Unit: millis}, deprecated.TimeMillis)
	case t.IsTimestamp() && s.physical == format.Int64:
		e.annotateTimestamp(t)
	}
	return e, s
}

func (e *schemaElement) annotateTimestamp(t types.Type) {
	stamp := &format.TimestampType{IsAdjustedToUTC: t.Kind == types.TimestampLTZ}
	switch t.TickDigits() {
	case 3:
		stamp.Unit.Value = &format.MilliSeconds{}
		e.annotate(stamp, deprecated.TimestampMillis)
	case 6:
		stamp.Unit.Value = &format.MicroSeconds{}
		e.annotate(stamp, deprecated.TimestampMicros)
	default:
		stamp.Unit.Value, e.LogicalType.Value = &format.NanoSeconds{}, stamp
	}
}

func storedForm(t types.Type, standard bool) storedType {
	const intDigits, longDigits = 9, 18
	s := storedType{logical: t}
	switch {
	case t.Kind == types.Boolean:
		s.physical = format.Boolean
	case t.Class() == types.BytesClass:
		s.physical = format.ByteArray
	case t.Kind == types.Float:
		s.physical, s.size = format.Float, 4
	case t.Kind == types.Double:
		s.physical, s.size = format.Double, 8
	case t.Kind == types.Decimal && t.Precision > longDigits:
		limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Precision)), nil)
		s.physical, s.size = format.FixedLenByteArray, limit.BitLen()/8+1
	case t.IsTimestamp() && t.TickDigits() > 6 && !standard:
		s.physical, s.size = format.Int96, 12
	case t.Kind == types.BigInt, t.IsTimestamp(), t.Kind == types.Decimal && t.Precision > intDigits:
		s.physical, s.size = format.Int64, 8
	default:
		s.physical, s.size = format.Int32, 4
	}
	return s
}
