package function

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
)

// IsExact reports whether t is BOOLEAN, an integer or a decimal.
func IsExact(t types.Type) bool {
	return t.Kind == types.Boolean || t.IsInteger() || t.Kind == types.Decimal
}

// IsTemporal reports whether t is a date, a time or a timestamp.
func IsTemporal(t types.Type) bool { return t.Kind >= types.Date && t.Kind <= types.TimestampLTZ }

// WholeDigits returns the digits before the point that Doris reckons with for an exact type.
func WholeDigits(t types.Type) int {
	if t.Kind == types.Decimal {
		return t.Precision - t.Scale
	}
	return [...]int{types.Boolean: 1, types.TinyInt: 3, types.SmallInt: 5, types.Int: 10, types.BigInt: 20}[t.Kind]
}

// Common returns the type that values of types a and b both take as results of one CASE.
func Common(a, b types.Type) (types.Type, error) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case b.Kind == types.Opaque:
		return b, fmt.Errorf("choosing between %s values is not supported", b)
	case a.Kind == types.Null, a.Equal(b) && b.IsScalar():
		return b.Nullable(), nil
	case b.IsNested():
		return commonNested(a, b)
	case a.IsBinary() && b.IsBinary():
		return types.Of(types.Varbinary), nil
	case a.IsString(), b.IsString():
		return types.Of(types.Varchar), nil
	case b.IsInteger():
		return b.Nullable(), nil
	case b.Kind == types.Decimal && IsExact(a):
		whole := max(WholeDigits(a), WholeDigits(b))
		scale := min(max(a.Scale, b.Scale), types.MaxPrecision-whole)
		return types.DecimalOf(whole+scale, scale), nil
	case b.IsNumber():
		return types.Of(types.Double), nil
	case IsTemporal(a) && (a.Kind == types.Time) == (b.Kind == types.Time):
		return types.Type{Kind: b.Kind, Precision: max(a.Precision, b.Precision)}, nil
	}
	return b, fmt.Errorf("%s and %s have no common type; add a CAST", a, b)
}

// commonNested matches members by place. The names of a row's fields are the first type's.
func commonNested(a, b types.Type) (common types.Type, err error) {
	if a.Kind != b.Kind {
		a, b = asMap(a), asMap(b)
	}
	if a.Kind != b.Kind || len(a.Fields) != len(b.Fields) {
		return b, fmt.Errorf("%s and %s have no common type; add a CAST", a, b)
	}
	common = types.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
	for i := 0; i < len(a.Fields) && err == nil; i++ {
		common.Fields[i].Type, err = Common(a.Fields[i].Type, b.Fields[i].Type)
	}
	return common, err
}

// commonFrom is the type rule of a function that returns one of its arguments, from the first given on.
func commonFrom(first int) func(*Call) error {
	return func(c *Call) (err error) {
		c.Result, err = commonOfEvery(c, first, 1)
		return err
	}
}
