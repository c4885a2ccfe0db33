package function

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
)

// Arg is what is known of an argument before any row is read.
type Arg struct {
	Type     types.Type
	Constant bool
	Value    types.Value // Of a constant.
}

// Call is one use of a function or cast.
type Call struct {
	Env      *Env
	Name     string // The function's first name, or [CastName].
	Args     []Arg
	Result   types.Type
	Fallible bool // Whether some row may raise an error.
}

// errArguments stands for the message that says what a function expects.
var errArguments = errors.New("wrong arguments")

// Resolve types a call. The caller must cast its arguments to the types in the returned Args.
func Resolve(env *Env, name string, args []Arg) (Call, error) {
	d := lookup(strings.ToLower(name))
	if d == nil {
		return Call{}, fmt.Errorf("unknown function %q%s", name, suggest.Hint(name, Names()))
	}
	call := Call{Env: env, Name: d.name(), Args: slices.Clone(args), Fallible: d.traits&fallible != 0}
	for _, arg := range args {
		if arg.Type.Kind == types.Opaque {
			return Call{}, fmt.Errorf("%s is not supported on %s values", name, arg.Type)
		}
	}
	err := errArguments
	if d.accepts(call.Args) {
		err = d.result(&call)
	}
	if errors.Is(err, errArguments) {
		return Call{}, fmt.Errorf("%s expects (%s), not (%s)", name, d.params, typeList(args))
	}
	return call, err
}

func typeList(args []Arg) string {
	const shown = 8
	var names []string
	for _, arg := range args[:min(len(args), shown)] {
		names = append(names, arg.Type.String())
	}
	if len(args) > shown {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// accepts gives each argument the type that its parameter wants, and reports whether they all have one.
func (d *definition) accepts(args []Arg) bool {
	split := func(list string) []string {
		return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune("[], .", r) })
	}
	required, _, _ := strings.Cut(d.params, "[")
	params := split(d.params)
	if len(args) < len(split(required)) || len(args) > len(params) && !strings.HasSuffix(strings.TrimSuffix(d.params, "]"), "...") {
		return false
	}
	for i, arg := range args {
		var ok bool
		if args[i].Type, ok = coerce(params[min(i, len(params)-1)], arg); !ok {
			return false
		}
	}
	return true
}

// coerce returns the type that an argument takes as a parameter of some kind.
func coerce(param string, arg Arg) (types.Type, bool) {
	t := arg.Type
	switch param {
	case "value":
		return t, true
	case "array", "map", "collection":
		return asCollection(param, t)
	}
	if t.IsNested() {
		return t, false
	}
	switch param {
	case "duration":
		return types.Of(types.Varchar), !t.IsNumber()
	case "string":
		if t.Class() != types.BytesClass {
			t = types.Of(types.Varchar)
		}
	case "boolean":
		return types.Of(types.Boolean), true
	case "integer":
		return types.Of(types.BigInt), !IsTemporal(t)
	case "double":
		return types.Of(types.Double), !IsTemporal(t)
	case "number":
		return asNumber(t), !IsTemporal(t)
	case "time":
		if arg.Constant && bytes.ContainsRune([]byte(arg.Value.Str), ':') && !parses(arg).HasClock || t.Kind == types.Time {
			return types.Type{Kind: types.Time, Precision: 3}, true
		}
		fallthrough
	case "datetime":
		if t.Kind == types.TimestampLTZ {
			return types.TimestampOf(t.Precision), true
		}
		fallthrough
	case "instant":
		return AsDateTime(arg)
	}
	return t, true
}

func asCollection(param string, t types.Type) (types.Type, bool) {
	switch {
	case t.Kind != types.Null:
		return t, t.Kind == types.Array && param != "map" || t.IsMap() && param != "array"
	case param == "map":
		return types.MapOf(t, t), true
	}
	return types.ArrayOf(t), true
}

func asNumber(t types.Type) types.Type {
	switch {
	case t.Kind == types.Null, t.Kind == types.Boolean:
		return types.Of(types.TinyInt)
	case IsExact(t):
		return t
	}
	return types.Of(types.Double)
}

// AsDateTime returns the date or timestamp type that loses nothing of an argument, if it can stand for one.
func AsDateTime(arg Arg) (types.Type, bool) {
	switch t := arg.Type; {
	case t.Kind == types.Date, t.IsTimestamp():
		return t, true
	case t.Class() == types.BytesClass && !arg.Constant:
		return types.TimestampOf(6), true
	case t.Class() == types.BytesClass:
		if text := parses(arg); text.HasClock {
			return types.TimestampOf(text.Digits), true
		}
		return types.Of(types.Date), true
	default:
		return types.TimestampOf(0), t.Kind == types.Null || t.IsNumber()
	}
}

// parses returns what a constant says as a date or timestamp, or nothing if it is none.
func parses(arg Arg) types.DateTime {
	if text, ok := types.ParseDateTime(trimSpace([]byte(arg.Value.Str))); ok {
		return text
	}
	return types.DateTime{}
}

// returns is the type rule of a function whose result is always of one kind.
func returns(kind types.Kind) func(*Call) error {
	return func(c *Call) error {
		c.Result = types.Of(kind)
		return nil
	}
}

// likeFirst is the type rule of a function whose result has the type of its first argument.
func likeFirst(c *Call) error {
	c.Result = c.Args[0].Type.Nullable()
	return nil
}
