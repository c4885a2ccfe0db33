package snapshot

import (
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

const (
	maxTypeDepth           = 100
	maxFractionDigits      = 9
	defaultDecimalDigits   = 10
	defaultTimestampDigits = 6
)

// parseFields reads the fields of a schema or of a ROW.
func parseFields(o object, depth int) []types.Field {
	items := o.list("fields")
	fields := make([]types.Field, len(items))
	ids, names := make(map[int]bool, len(items)), make(map[string]bool, len(items))
	for i, item := range items {
		member := o.nested("a field", item)
		member.require("id", "name")
		field := types.Field{
			ID: int(member.integer("id", 0)), Name: member.text("name"), Comment: member.text("description"),
			Type: parseType(member, "type", depth), Default: member.optionalText("defaultValue"),
		}
		if ids[field.ID] || names[field.Name] {
			o.failf("the field %q has the id or the name of another", field.Name)
		}
		fields[i], ids[field.ID], names[field.Name] = field, true, true
	}
	return fields
}

// parseType reads the type under a key. What is well formed but unknown becomes [types.Opaque].
func parseType(parent object, key string, depth int) types.Type {
	parent.require(key)
	if depth > maxTypeDepth {
		parent.failf("a type is nested more than %d deep", maxTypeDepth)
		return types.Type{}
	}
	if text, ok := parent.members[key].(string); ok {
		text, notNull := cutNotNull(text)
		t, ok := parseAtomic(strings.ToUpper(text))
		if strings.EqualFold(text, "VARIANT") {
			t = types.Variant()
		} else if !ok {
			t = types.Type{Kind: types.Opaque, Name: text}
		}
		t.NotNull = notNull
		return t
	}
	o := parent.nested(key, parent.members[key])
	if o.require("type"); *o.err != nil {
		return types.Type{}
	}
	member := func(key string) types.Field { return types.Field{Name: key, Type: parseType(o, key, depth+1)} }
	name, notNull := cutNotNull(o.text("type"))
	// Some writers spell out the members after the word, as in MAP<INT, INT>.
	switch word, _, _ := strings.Cut(name, "<"); word {
	case "ARRAY":
		return types.Type{Kind: types.Array, NotNull: notNull, Fields: []types.Field{member("element")}}
	case "MULTISET":
		return types.Type{Kind: types.Multiset, NotNull: notNull, Fields: []types.Field{member("element")}}
	case "MAP":
		return types.Type{Kind: types.Map, NotNull: notNull, Fields: []types.Field{member("key"), member("value")}}
	case "ROW":
		return types.Type{Kind: types.Row, NotNull: notNull, Fields: parseFields(o, depth+1)}
	case "VECTOR":
		name = "VECTOR<" + member("element").Type.String() + ", " + strconv.FormatInt(o.integer("length", 0), 10) + ">"
	}
	return types.Type{Kind: types.Opaque, NotNull: notNull, Name: name}
}

func cutNotNull(text string) (string, bool) {
	return strings.CutSuffix(strings.TrimSpace(text), " NOT NULL")
}

// parseAtomic reads a name with optional parameters, as in TIMESTAMP(3) WITH LOCAL TIME ZONE.
func parseAtomic(text string) (types.Type, bool) {
	var parameters []int
	if before, rest, ok := strings.Cut(text, "("); ok {
		inside, after, closed := strings.Cut(rest, ")")
		for item := range strings.SplitSeq(inside, ",") {
			n, err := strconv.ParseUint(strings.TrimSpace(item), 10, 31)
			if err != nil || !closed {
				return types.Type{}, false
			}
			parameters = append(parameters, int(n))
		}
		text = strings.TrimSpace(before) + after
	}
	next := func(absent int) int {
		if len(parameters) > 0 {
			absent, parameters = parameters[0], parameters[1:]
		}
		return absent
	}
	kind, ok := atomicKinds[text]
	t := types.Of(kind)
	switch {
	case text == "STRING" || text == "BYTES":
	case t.Class() == types.BytesClass:
		t.Length = next(1)
	case kind == types.Decimal:
		t.Precision, t.Scale = next(defaultDecimalDigits), next(0)
		ok = t.Precision >= max(1, t.Scale) && t.Precision <= types.MaxPrecision
	case kind == types.Time:
		t.Precision = next(0)
		ok = t.Precision <= maxFractionDigits
	case t.IsTimestamp():
		t.Precision = next(defaultTimestampDigits)
		ok = t.Precision <= maxFractionDigits
	}
	return t, ok && len(parameters) == 0
}

// atomicKinds has the spellings that Java accepts. It writes only the first of each kind, and STRING and BYTES.
var atomicKinds = map[string]types.Kind{
	"BOOLEAN": types.Boolean, "TINYINT": types.TinyInt, "SMALLINT": types.SmallInt, "BIGINT": types.BigInt,
	"INT": types.Int, "INTEGER": types.Int, "FLOAT": types.Float, "DOUBLE": types.Double, "DOUBLE PRECISION": types.Double,
	"DECIMAL": types.Decimal, "DEC": types.Decimal, "NUMERIC": types.Decimal,
	"CHAR": types.Char, "VARCHAR": types.Varchar, "STRING": types.Varchar,
	"BINARY": types.Binary, "VARBINARY": types.Varbinary, "BYTES": types.Varbinary,
	"DATE": types.Date, "TIME": types.Time, "TIME WITHOUT TIME ZONE": types.Time,
	"TIMESTAMP": types.Timestamp, "TIMESTAMP WITHOUT TIME ZONE": types.Timestamp,
	"TIMESTAMP WITH LOCAL TIME ZONE": types.TimestampLTZ, "TIMESTAMP_LTZ": types.TimestampLTZ,
}
