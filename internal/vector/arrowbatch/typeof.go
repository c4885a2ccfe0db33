package arrowbatch

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tarnlake/tarn/internal/types"
)

var plainKinds = map[arrow.Type]types.Kind{
	arrow.NULL: types.Null, arrow.BOOL: types.Boolean, arrow.INT8: types.TinyInt, arrow.INT16: types.SmallInt,
	arrow.INT32: types.Int, arrow.INT64: types.BigInt, arrow.UINT8: types.SmallInt, arrow.UINT16: types.Int,
	arrow.UINT32: types.BigInt, arrow.FLOAT32: types.Float, arrow.FLOAT64: types.Double, arrow.DATE32: types.Date,
	arrow.DATE64: types.Date, arrow.STRING: types.Varchar, arrow.LARGE_STRING: types.Varchar, arrow.STRING_VIEW: types.Varchar,
	arrow.BINARY: types.Varbinary, arrow.LARGE_BINARY: types.Varbinary, arrow.BINARY_VIEW: types.Varbinary,
	arrow.FIXED_SIZE_BINARY: types.Varbinary,
}

// TypeOf returns the type to [Import] an Arrow type as.
func TypeOf(from arrow.DataType) (types.Type, error) {
	const uint64Digits, timeDigits, digitsPerUnit, mostDigits = 20, 3, 3, 38
	if kind, ok := plainKinds[from.ID()]; ok {
		return types.Of(kind), nil
	}
	switch t := from.(type) {
	case *arrow.Uint64Type:
		return types.DecimalOf(uint64Digits, 0), nil
	case arrow.DecimalType:
		if precision, scale := int(t.GetPrecision()), int(t.GetScale()); precision <= mostDigits && scale >= 0 && scale <= precision {
			return types.DecimalOf(precision, scale), nil
		}
	case *arrow.Time32Type, *arrow.Time64Type:
		return types.Type{Kind: types.Time, Precision: timeDigits}, nil
	case *arrow.TimestampType:
		moment := types.TimestampOf(digitsPerUnit * int(t.Unit))
		if t.TimeZone != "" {
			moment.Kind = types.TimestampLTZ
		}
		return moment, nil
	case *arrow.DictionaryType:
		return TypeOf(t.ValueType)
	case *arrow.MapType:
		entry, err := FieldsOf([]arrow.Field{t.KeyField(), t.ItemField()})
		if err != nil {
			return types.Type{}, err
		}
		return types.MapOf(entry[0].Type, entry[1].Type), nil
	case arrow.ListLikeType:
		element, err := TypeOf(t.Elem())
		return types.ArrayOf(element), err
	case *arrow.StructType:
		fields, err := FieldsOf(t.Fields())
		return types.RowOf(fields...), err
	}
	return types.Type{}, fmt.Errorf("the Arrow type %s is not supported", from)
}

// FieldsOf is [TypeOf] for some columns.
func FieldsOf(columns []arrow.Field) ([]types.Field, error) {
	fields := make([]types.Field, len(columns))
	for i, column := range columns {
		t, err := TypeOf(column.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name, err)
		}
		t.NotNull = !column.Nullable
		fields[i] = types.Field{Name: column.Name, Type: t}
	}
	return fields, nil
}
