package ddl

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/syntax"
)

// aggregates pairs Doris's aggregate types with Paimon's functions.
var aggregates = [...]struct{ doris, paimon string }{
	{"SUM", "sum"}, {"MIN", "min"}, {"MAX", "max"}, {"REPLACE", "last_value"}, {"REPLACE_IF_NOT_NULL", "last_non_null_value"},
}

// typeOf returns a column's type in the table's dialect.
func (e editor) typeOf(column syntax.ColumnDefinition) types.Type {
	switch column.StandsFor {
	case "":
	case "LARGEINT":
		e.Noticef("column %q: LARGEINT is stored as DECIMAL(38, 0), which refuses a value of 39 digits", column.Name.Text)
	default:
		e.Noticef("column %q: %s is stored as STRING, and is not checked", column.Name.Text, column.StandsFor)
	}
	if isDoris(e.Schema) {
		return withDecimals(column.Type, types.MaxPrecision, 9)
	}
	return withDecimals(column.Type, 10, 0)
}

// withDecimals gives each bare DECIMAL its parameters.
func withDecimals(t types.Type, precision, scale int) types.Type {
	if t.Kind == types.Decimal && t.Precision == 0 {
		t.Precision, t.Scale = precision, scale
	}
	t.Fields = slices.Clone(t.Fields)
	for i, member := range t.Fields {
		t.Fields[i].Type = withDecimals(member.Type, precision, scale)
	}
	return t
}

// describe sets the comment, default and aggregate that a definition gives. topLevel is false for a row's field.
func (e editor) describe(field *types.Field, column syntax.ColumnDefinition, topLevel bool) error {
	if column.Comment != nil {
		field.Comment = *column.Comment
	}
	if !topLevel && (column.Aggregate != nil || column.Default != nil) {
		return column.Name.Errorf("a field within a column cannot have a default or an aggregate")
	}
	for _, aggregate := range aggregates {
		if column.Aggregate != nil && column.Aggregate.Text == aggregate.doris {
			e.Options[tabledef.FunctionOption(field.Name)] = aggregate.paimon
		}
	}
	if column.Default != nil {
		return e.setDefault(field, column.Default)
	}
	return nil
}

func (e editor) setDefault(field *types.Field, d *syntax.Default) error {
	t := field.Type
	field.Default = nil
	e.Unlist(doris.DefaultNowOption, field.Name)
	switch {
	case d.Now && !t.IsTimestamp() && t.Kind != types.Date:
		return d.Errorf("the %s column %q cannot default to the current time", t, field.Name)
	case d.Now:
		return e.Enlist(doris.DefaultNowOption, field.Name)
	case d.Kind == syntax.NullLiteral:
		return nil
	}
	value, err := e.valueOf(d.Literal, *field, time.UTC)
	if err != nil {
		return err
	}
	if t.Class() == types.BytesClass && e.lengthOf(d.Text, t) > t.Length {
		return d.Errorf("the default is too long for the %s column %q", t, field.Name)
	}
	// Java reads fewer spellings than Tarn, but all that Tarn writes.
	text := d.Text
	if t.Class() != types.BytesClass && (!t.IsNumber() || !isPlainNumber(text, t)) {
		text = string(types.AppendText(nil, value, t, time.UTC))
	}
	if !t.IsNumber() && t.Kind != types.Boolean {
		text = "'" + text + "'"
	}
	field.Default = &text
	return nil
}

func (e editor) lengthOf(text string, t types.Type) int {
	if t.IsString() && !isDoris(e.Schema) {
		return utf8.RuneCountInString(text)
	}
	return len(text)
}

// isPlainNumber reports whether text is digits, with a minus sign and, unless t is an integer, a fraction.
func isPlainNumber(text string, t types.Type) bool {
	isDigits := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole) && (!hasPoint || isDigits(fraction) && !t.IsInteger())
}

// valueOf reads a literal as a value of a column, quoted or not, without rounding.
func (e editor) valueOf(literal syntax.Literal, field types.Field, zone *time.Location) (types.Value, error) {
	if literal.Kind == syntax.NullLiteral {
		return types.Value{}, nil
	} else if !field.Type.IsScalar() {
		return types.Value{}, literal.Errorf("a value for the %s column %q is not supported", field.Type, field.Name)
	}
	value, ok := types.ParseValue(literal.Text, field.Type, zone)
	if !ok || !utf8.ValidString(literal.Text) {
		return value, literal.Errorf("%.60q is not a value of the %s column %q", literal.Text, field.Type, field.Name)
	}
	return value, nil
}
