// Package aggregate holds SQL's aggregate functions: their type rules, and their states for numbered groups.
package aggregate

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
)

// minAverageScale is the fewest fraction digits that Doris gives the average of decimals.
const minAverageScale = 4

// Names returns the names of the aggregate functions, in order.
func Names() []string { return []string{"any_value", "avg", "count", "max", "min", "sum"} }

// Resolve types a call. The caller must cast its arguments to argumentsAs.
func Resolve(name string, args []types.Type) (result types.Type, argumentsAs []types.Type, err error) {
	if !slices.Contains(Names(), name) {
		return result, nil, fmt.Errorf("%s is not an aggregate function", name)
	}
	if name == "count" {
		return types.Of(types.BigInt), args, nil
	}
	if len(args) != 1 {
		return result, nil, fmt.Errorf("%s takes 1 argument, not %d", name, len(args))
	}
	arg := args[0]
	switch {
	case !arg.IsScalar():
	case name != "sum" && name != "avg":
		return arg.Nullable(), args, nil
	case arg.IsFloat():
		return types.Of(types.Double), args, nil
	case arg.IsString():
		return types.Of(types.Double), []types.Type{types.Of(types.Double)}, nil
	case arg.Kind == types.Decimal && name == "sum":
		return types.DecimalOf(types.MaxPrecision, arg.Scale), args, nil
	case arg.Kind == types.Decimal:
		return types.DecimalOf(types.MaxPrecision, max(arg.Scale, minAverageScale)), args, nil
	case arg.Kind <= types.BigInt && name == "sum":
		return types.Of(types.BigInt), args, nil
	case arg.Kind <= types.BigInt:
		return types.Of(types.Double), args, nil
	}
	return result, nil, fmt.Errorf("%s cannot take a value of type %s", name, arg)
}

// CountsDuplicates reports whether DISTINCT changes a function's result.
func CountsDuplicates(name string) bool { return name == "count" || name == "sum" || name == "avg" }
