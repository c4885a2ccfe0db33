package syntax

import (
	"strconv"

	"github.com/tarnlake/tarn/internal/types"
)

const maxFractionDigits = 9

// scalarTypes holds each spelling, with the parameters that it has when none are written.
var scalarTypes = map[string]types.Type{
	"BOOLEAN": types.Of(types.Boolean), "BOOL": types.Of(types.Boolean),
	"TINYINT": types.Of(types.TinyInt), "SMALLINT": types.Of(types.SmallInt),
	"INT": types.Of(types.Int), "INTEGER": types.Of(types.Int),
	"BIGINT": types.Of(types.BigInt), "SIGNED": types.Of(types.BigInt),
	"FLOAT": types.Of(types.Float), "DOUBLE": types.Of(types.Double), "REAL": types.Of(types.Double),
	"DECIMAL": bareDecimal, "DECIMALV3": bareDecimal, "DEC": bareDecimal, "NUMERIC": bareDecimal,
	"CHAR": types.Of(types.Varchar), "CHARACTER": types.Of(types.Varchar), "VARCHAR": types.Of(types.Varchar),
	"STRING": types.Of(types.Varchar), "TEXT": types.Of(types.Varchar),
	"BINARY": types.Of(types.Varbinary), "VARBINARY": types.Of(types.Varbinary), "BYTES": types.Of(types.Varbinary),
	"DATE": types.Of(types.Date), "DATEV2": types.Of(types.Date), "TIME": types.Of(types.Time),
	"DATETIME": types.TimestampOf(0), "DATETIMEV2": types.TimestampOf(0), "TIMESTAMP": types.TimestampOf(6),
	"TIMESTAMP_NTZ": types.TimestampOf(6),
	"TIMESTAMP_LTZ": {Kind: types.TimestampLTZ, Precision: 6}, "TIMESTAMPTZ": {Kind: types.TimestampLTZ, Precision: 6},
}

var bareDecimal = types.DecimalOf(types.MaxPrecision, 9)

// fixedKinds holds the spellings that name another kind once they have a length.
var fixedKinds = map[string]types.Kind{"CHAR": types.Char, "CHARACTER": types.Char, "BINARY": types.Binary}

func (p *parser) castType() types.Type {
	if _, nested := nestedKinds[p.token.key]; nested {
		return withDecimalDefaults(p.columnType(new(string), 0))
	}
	return p.scalarType()
}

// withDecimalDefaults fills in what a column's type leaves to the table's dialect.
func withDecimalDefaults(t types.Type) types.Type {
	if t.Kind == types.Decimal && t.Precision == 0 {
		return bareDecimal
	}
	for i, field := range t.Fields {
		t.Fields[i].Type = withDecimalDefaults(field.Type)
	}
	return t.Nullable()
}

func (p *parser) scalarType() types.Type {
	spelling := p.token.key
	switch spelling {
	case "LARGEINT", "UNSIGNED":
		fail(p.token, "the type %s is not supported; use BIGINT or DECIMAL(38, 0)", spelling)
	case "ARRAY", "MAP", "MULTISET", "ROW", "STRUCT", "JSON", "JSONB", "VARIANT", "BLOB", "BITMAP", "HLL", "IPV4", "IPV6":
		p.refuse("a cast to " + spelling)
	}
	t := choose(p, scalarTypes, "a type")
	switch spelling {
	case "SIGNED":
		p.accept("INT", "INTEGER")
	case "DOUBLE":
		p.accept("PRECISION")
	case "FLOAT":
		if p.accept("(") { // MySQL's bits of precision, which pandas writes.
			if p.typeParameter("a precision", 0, 53) > 24 {
				t.Kind = types.Double
			}
			p.expect(")")
		}
	}
	if hasParameters := !t.IsFloat() && t.Kind != types.Boolean && t.Kind != types.Date; hasParameters && p.accept("(") {
		if kind, ok := fixedKinds[spelling]; ok {
			t.Kind = kind
		}
		p.typeParameters(&t)
		p.expect(")")
	}
	switch {
	case t.Kind == types.Timestamp && p.accept("WITH"):
		p.expect("LOCAL", "TIME", "ZONE")
		t.Kind = types.TimestampLTZ
	case (t.Kind == types.Timestamp || t.Kind == types.Time) && p.accept("WITHOUT"):
		p.expect("TIME", "ZONE")
	}
	return t
}

func (p *parser) typeParameters(t *types.Type) {
	switch {
	case t.IsInteger():
		p.typeParameter("a display width", 0, 255) // It has no effect in MySQL either.
	case t.Kind == types.Decimal:
		t.Precision, t.Scale = p.typeParameter("a precision", 1, types.MaxPrecision), 0
		if p.accept(",") {
			t.Scale = p.typeParameter("a scale", 0, t.Precision)
		}
	case t.Kind == types.Varchar && p.accept("*"):
	case t.Class() == types.BytesClass:
		t.Length = p.typeParameter("a length", 1, types.Unbounded)
	default:
		t.Precision = p.typeParameter("a precision", 0, maxFractionDigits)
	}
}

func (p *parser) typeParameter(what string, least, most int) int {
	n, err := strconv.Atoi(p.token.text)
	if p.token.kind != numberToken || err != nil || n < least || n > most {
		fail(p.token, "expected %s from %d to %d, found %s", what, least, most, p.found())
	}
	p.advance()
	return n
}
