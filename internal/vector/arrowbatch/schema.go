// Package arrowbatch turns batches of vectors into Arrow record batches.
//
// A column's Arrow type follows from its SQL type alone, whatever width or dictionary a batch arrives in.
package arrowbatch

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tarnlake/tarn/internal/types"
)

// CheckReadable refuses the columns that no result can hold.
func CheckReadable(columns []types.Field) error {
	for _, column := range columns {
		if _, found := column.Type.Unreadable(); found {
			return fmt.Errorf("the column %q has the type %s, which is not supported; the other columns can be read", column.Name, column.Type)
		}
	}
	return nil
}

// Schema returns the Arrow schema of some columns.
func Schema(columns []types.Field) (*arrow.Schema, error) {
	if err := CheckReadable(columns); err != nil {
		return nil, err
	}
	return arrow.NewSchema(arrowFields(columns), nil), nil
}

func arrowFields(columns []types.Field) []arrow.Field {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{
			Name: strings.ToValidUTF8(column.Name, "\uFFFD"), Type: dataType(column.Type), Nullable: !column.Type.NotNull,
		}
	}
	return fields
}

func dataType(t types.Type) arrow.DataType {
	switch t.Kind {
	case types.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case types.TinyInt:
		return arrow.PrimitiveTypes.Int8
	case types.SmallInt:
		return arrow.PrimitiveTypes.Int16
	case types.Int:
		return arrow.PrimitiveTypes.Int32
	case types.BigInt:
		return arrow.PrimitiveTypes.Int64
	case types.Float:
		return arrow.PrimitiveTypes.Float32
	case types.Double:
		return arrow.PrimitiveTypes.Float64
	case types.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.Char, types.Varchar:
		return arrow.BinaryTypes.String
	case types.Binary, types.Varbinary:
		return arrow.BinaryTypes.Binary
	case types.Date:
		return arrow.FixedWidthTypes.Date32
	case types.Time:
		return arrow.FixedWidthTypes.Time32ms
	case types.Timestamp:
		return &arrow.TimestampType{Unit: timeUnit(t)}
	case types.TimestampLTZ:
		return &arrow.TimestampType{Unit: timeUnit(t), TimeZone: "UTC"}
	case types.Array, types.Map, types.Multiset, types.Row:
		return nestedType(t)
	default:
		return arrow.Null
	}
}

func timeUnit(t types.Type) arrow.TimeUnit {
	return [...]arrow.TimeUnit{3: arrow.Millisecond, 6: arrow.Microsecond, 9: arrow.Nanosecond}[t.TickDigits()]
}
