// Package aggregate holds SQL's aggregate and window functions: their type rules, and their states for numbered groups.
package aggregate

import (
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

// minAverageScale is the fewest fraction digits that Doris gives the average of decimals.
const minAverageScale = 4

// Signature is a typed call.
type Signature struct {
	Function string       // The name that plans use.
	Args     []types.Type // What the caller must cast the arguments to. Constants must stay literals.
	Result   types.Type
	Distinct bool // The function implies DISTINCT.
}

// Bind types a call of an aggregate or window function, whose name is in lower case.
func Bind(name string, args []function.Arg) (Signature, error) {
	d := lookup(name)
	if d == nil {
		return Signature{}, fmt.Errorf("%s is not an aggregate or window function", name)
	}
	params, err := d.parameters(name, len(args))
	if err != nil {
		return Signature{}, err
	}
	first, _, _ := strings.Cut(d.names, " ")
	s := Signature{Function: strings.TrimPrefix(first, "multi_distinct_"), Distinct: d.traits&alwaysUnique != 0}
	for i, arg := range args {
		param := params[min(i, len(params)-1)]
		if need := checkConstant(param, arg); need != "" {
			return Signature{}, fmt.Errorf("argument %d of %s must be %s", i+1, name, need)
		}
		t, ok := coerce(param, arg.Type)
		if param == "default" {
			t, ok = withDefault(s.Args[0], arg)
			s.Args[0] = t
		}
		if !ok {
			return Signature{}, fmt.Errorf("%s cannot take a value of type %s", name, arg.Type)
		}
		s.Args = append(s.Args, t)
	}
	s.Result = d.result(s.Args)
	return s, nil
}

// Resolve types a call without constants. The caller must cast its arguments to argumentsAs.
func Resolve(name string, args []types.Type) (result types.Type, argumentsAs []types.Type, err error) {
	known := make([]function.Arg, len(args))
	for i, t := range args {
		known[i].Type = t
	}
	s, err := Bind(name, known)
	return s.Result, s.Args, err
}

// parameters returns the kinds of d's parameters, if it can take that many arguments.
func (d *definition) parameters(name string, count int) ([]string, error) {
	required, _, _ := strings.Cut(d.params, "[")
	params, fewest := splitParams(d.params), len(splitParams(required))
	switch {
	case count >= fewest && (count <= len(params) || strings.Contains(d.params, "...")):
		return params, nil
	case len(params) == 0:
		return nil, fmt.Errorf("%s takes no arguments", name)
	case fewest == 1 && d.params == params[0]:
		return nil, fmt.Errorf("%s takes 1 argument, not %d", name, count)
	}
	return nil, fmt.Errorf("%s expects (%s), but was given %d", name, d.params, count)
}

func splitParams(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune("[], .", r) })
}

// checkConstant says what an argument should be, if its parameter takes only some constants and it is none of them.
func checkConstant(param string, arg function.Arg) (need string) {
	known := arg.Constant && !arg.Value.IsNull()
	whole := known && arg.Type.IsInteger()
	switch {
	case param == "size" && (!whole || arg.Value.Int64() < 1):
		return "a positive integer constant"
	case param == "offset" && (!whole || arg.Value.Int64() < 0):
		return "an integer constant that is not negative"
	case param == "separator" && !known:
		return "a constant string"
	case param == "flag" && (!known || arg.Type.Kind > types.BigInt):
		return "TRUE or FALSE"
	case param == "fraction" && (!known || !arg.Type.IsNumber() || !isFraction(arg)):
		return "a constant from 0 to 1"
	}
	return ""
}

func isFraction(arg function.Arg) bool {
	f := arg.Value.Float()
	if !arg.Type.IsFloat() {
		f = types.DecimalToFloat(arg.Value.Int, arg.Type.Scale)
	}
	return f >= 0 && f <= 1
}

// coerce returns the type that an argument takes as a parameter of some kind.
func coerce(param string, t types.Type) (types.Type, bool) {
	numeric := t.Kind <= types.Decimal || t.IsString()
	switch param {
	case "number":
		if t.IsString() {
			t = types.Of(types.Double)
		}
		return t, numeric
	case "double", "fraction":
		return types.Of(types.Double), numeric
	case "boolean", "flag":
		return types.Of(types.Boolean), numeric
	case "size", "offset":
		return types.Of(types.BigInt), true
	case "integer":
		if !t.IsInteger() {
			t = types.Of(types.BigInt)
		}
		return t, numeric
	case "string", "separator":
		if t.IsScalar() && t.Class() != types.BytesClass {
			t = types.Of(types.Varchar)
		}
		return t, t.IsScalar()
	case "scalar":
		return t, t.IsScalar()
	}
	return t, t.Kind != types.Opaque
}

// withDefault returns the type of a value that another may stand in for.
func withDefault(value types.Type, standIn function.Arg) (types.Type, bool) {
	switch {
	case standIn.Type.Kind == types.Null, value.Equal(standIn.Type):
		return value, true
	case standIn.Constant && standIn.Type.IsString() && value.Kind != types.Null && !value.IsString():
		return value, value.IsScalar()
	}
	common, err := function.Common(value, standIn.Type)
	return common, err == nil
}

func returns(kind types.Kind) func([]types.Type) types.Type {
	return func([]types.Type) types.Type { return types.Of(kind) }
}

func likeFirst(args []types.Type) types.Type { return args[0].Nullable() }

func sumType(args []types.Type) types.Type {
	switch arg := args[0]; {
	case arg.IsFloat():
		return types.Of(types.Double)
	case arg.Kind == types.Decimal:
		return types.DecimalOf(types.MaxPrecision, arg.Scale)
	}
	return types.Of(types.BigInt)
}

func averageType(args []types.Type) types.Type {
	if arg := args[0]; arg.Kind == types.Decimal {
		return types.DecimalOf(types.MaxPrecision, max(arg.Scale, minAverageScale))
	}
	return types.Of(types.Double)
}

func arrayType(args []types.Type) types.Type { return types.ArrayOf(args[0].Nullable()) }

func mapType(args []types.Type) types.Type {
	return types.MapOf(args[0].Nullable(), args[1].Nullable())
}
