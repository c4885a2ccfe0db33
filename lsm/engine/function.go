package engine

import (
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// function is an aggregate function. States and inputs are numbers of records, or [null].
// One that computes values works on a copy of the column, and puts each result in place of one of its operands.
type function interface {
	begin(values *vector.Vector)
	add(state, input int32) int32
	// end returns the vector that the states refer to.
	end(values *vector.Vector) (*vector.Vector, error)
}

// retractor is a function that can take an input back.
type retractor interface {
	retract(state, input int32) int32
}

// options returns the value of fields.<column>.<key>.
type options func(key string) string

func (o options) isTrue(key string) bool { return strings.EqualFold(o(key), "true") }

// CheckFunction returns an error unless a column of a type can be aggregated by the function of that name.
func CheckFunction(name string, t types.Type) error {
	_, err := newFunction(name, t, func(string) string { return "" })
	return err
}

func newFunction(name string, t types.Type, o options) (f function, err error) {
	fits := true
	switch name {
	case "last_value":
		f = lastValue{}
	case "last_non_null_value":
		f = lastNonNull{}
	case "first_value":
		f = &firstValue{}
	case "first_non_null_value", "first_not_null_value":
		f = &firstValue{nonNull: true}
	case "min", "max":
		f, fits = &extreme{greatest: name == "max"}, t.IsScalar()
	case "bool_and", "bool_or":
		f, fits = &extreme{greatest: name == "bool_or"}, t.Kind == types.Boolean
	case "sum", "product":
		f, fits = newArithmetic(name == "product", t, o.isTrue(name+".fail-on-overflow")), t.IsNumber()
	case "listagg":
		f, fits = newListAgg(o), t.Kind == types.Varchar
	case "rbm32":
		f, fits = new(bitmapUnion), t.Kind == types.Varbinary
	case "collect", "merge_map", "merge_map_with_keytime", "nested_update", "nested_partial_update":
		if f, err = newNestedFunction(name, t, o); err != nil {
			return nil, err
		}
		fits = f != nil
	default:
		return nil, fmt.Errorf("the aggregate function %q is not supported", name)
	}
	if !fits {
		return nil, fmt.Errorf("the aggregate function %s cannot take %s", name, t)
	}
	return f, nil
}

// picker is part of the functions whose result is one of their inputs.
type picker struct{}

func (picker) begin(*vector.Vector)                              {}
func (picker) end(values *vector.Vector) (*vector.Vector, error) { return values, nil }

// always serves keys, and the columns that order a sequence group.
type always struct{ picker }

func (always) add(_, input int32) int32     { return input }
func (always) retract(_, input int32) int32 { return input }

type lastValue struct{ picker }

func (lastValue) add(_, input int32) int32 { return input }
func (lastValue) retract(_, _ int32) int32 { return null }

type lastNonNull struct{ picker }

func (lastNonNull) add(state, input int32) int32 {
	if input == null {
		return state
	}
	return input
}

func (lastNonNull) retract(state, input int32) int32 {
	if input == null {
		return state
	}
	return null
}

// firstValue remembers having seen a value until the key ends, even if the row is removed meanwhile.
type firstValue struct {
	picker
	nonNull, seen bool
}

func (f *firstValue) add(state, input int32) int32 {
	if f.seen || f.nonNull && input == null {
		return state
	}
	f.seen = true
	return input
}

type extreme struct {
	picker
	greatest bool
	values   *vector.Vector
}

func (e *extreme) begin(values *vector.Vector) { e.values = values }

func (e *extreme) add(state, input int32) int32 {
	if state == null || input == null {
		return max(state, input)
	}
	if compare(e.values, int(state), e.values, int(input)) < 0 == e.greatest {
		return input
	}
	return state
}

// computer is part of the functions that compute values.
type computer struct {
	work, scratch vector.Vector
	err           error
}

func (c *computer) copyAs(width vector.Width, values *vector.Vector) {
	c.work.Reset(width, 0)
	c.work.Append(values.As(width, &c.scratch), nil)
	c.err = nil
}

func (c *computer) end(*vector.Vector) (*vector.Vector, error) { return &c.work, c.err }
