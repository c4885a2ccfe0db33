package sql

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Number is an argument that is exact however many digits it has, such as "12.50".
type Number string

// Typed is an argument of any scalar type, given as text: Typed{"DATE", "2024-01-31"}.
type Typed struct{ Type, Text string }

// parameters turns a statement's arguments into literals. They never pass through SQL text.
func parameters(statement *Statement, arguments []any, zone *time.Location) ([]*expr.Expr, error) {
	if len(arguments) != statement.parameters {
		return nil, fmt.Errorf("the statement has %d parameters (?), but %d arguments were given", statement.parameters, len(arguments))
	}
	literals := make([]*expr.Expr, len(arguments))
	for i, argument := range arguments {
		var err error
		if literals[i], err = literalOf(argument, zone); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return literals, nil
}

// Repeated returns an INSERT of one row as a statement that takes its arguments several times over, and so commits
// once. It returns nil for other statements, and where a parameter is only part of a value.
func (s *Statement) Repeated(times int) *Statement {
	insert, ok := s.parsed.(*syntax.Insert)
	if !ok || len(insert.Rows) != 1 || insert.Overwrite {
		return nil
	}
	longer, repeated := *insert, *s
	longer.Rows, repeated.parsed, repeated.parameters = nil, &longer, 0
	for round := range times {
		row := syntax.Row{Position: insert.Rows[0].Position, Values: slices.Clone(insert.Rows[0].Values)}
		for i, value := range row.Values {
			if parameter, ok := value.(*syntax.Parameter); ok {
				row.Values[i] = &syntax.Parameter{Position: parameter.Position, Index: round*s.parameters + parameter.Index}
				repeated.parameters++
			}
		}
		longer.Rows = append(longer.Rows, row)
		if repeated.parameters != (round+1)*s.parameters {
			return nil
		}
	}
	return &repeated
}

func literalOf(argument any, zone *time.Location) (*expr.Expr, error) {
	switch value := argument.(type) {
	case nil:
		return expr.Literal(types.Value{}, types.Of(types.Null)), nil
	case bool:
		return expr.Literal(types.BoolValue(value), types.Of(types.Boolean)), nil
	case int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		return expr.Number(fmt.Sprint(value))
	case Number:
		if _, ok := types.ParseNumeral([]byte(value)); !ok {
			return nil, fmt.Errorf("%.40q is not a number", string(value))
		}
		return expr.Number(string(value))
	case float32:
		return expr.Literal(types.FloatValue(float64(value)), types.Of(types.Float)), nil
	case float64:
		return expr.Literal(types.FloatValue(value), types.Of(types.Double)), nil
	case string:
		return textLiteral(value), nil
	case []byte:
		return expr.Literal(types.BytesValue(string(value)), types.Of(types.Varbinary)), nil
	case time.Time:
		return Typed{timestampType(value), value.In(zone).Format("2006-01-02 15:04:05.999999999")}.literal(zone)
	case *expr.Expr:
		return value, nil
	case Typed:
		return value.literal(zone)
	default:
		return nil, fmt.Errorf("a %T cannot be an argument", argument)
	}
}

// timestampType has no more digits than the moment needs, so that comparing it with a column widens neither.
func timestampType(moment time.Time) string {
	digits := 0
	for moment.Nanosecond()%int(math.Pow10(9-digits)) != 0 {
		digits += 3
	}
	return "TIMESTAMP(" + strconv.Itoa(digits) + ")"
}

func (t Typed) literal(zone *time.Location) (*expr.Expr, error) {
	kind, err := syntax.ParseType(t.Type)
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a type", t.Type)
	}
	value, ok := types.ParseValue(t.Text, kind, zone)
	if !ok {
		return nil, fmt.Errorf("%.40q is not a value of type %s", t.Text, kind)
	}
	return expr.Literal(value, kind), nil
}
