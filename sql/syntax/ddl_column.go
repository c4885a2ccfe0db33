package syntax

import (
	"maps"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
)

// maxTypeDepth is below what a schema file may have.
const maxTypeDepth = 64

// columnOnlyTypes holds the spellings that a cast lacks.
var columnOnlyTypes = sync.OnceValue(func() map[string]types.Type {
	return map[string]types.Type{
		"BYTE": types.Of(types.TinyInt), "SHORT": types.Of(types.SmallInt), "LONG": types.Of(types.BigInt),
		"LARGEINT": types.DecimalOf(types.MaxPrecision, 0), "JSON": types.Of(types.Varchar), "JSONB": types.Of(types.Varchar),
		"VARIANT": types.Variant(),
	}
})

// formlessTypes gives, for a type that cannot be created, what to use in its place.
var formlessTypes = map[string]string{
	"HLL": "the values themselves with COUNT(DISTINCT)", "BITMAP": "the values themselves with COUNT(DISTINCT)",
	"QUANTILE_STATE": "the values themselves", "AGG_STATE": "the values themselves", "IPV4": "STRING", "IPV6": "STRING",
	"BLOB": "BYTES", "VECTOR": "ARRAY", "GEOMETRY": "BYTES", "GEOGRAPHY": "BYTES", "INTERVAL": "BIGINT", "RAW": "BYTES",
	"UNSIGNED": "a wider signed type",
}

var nestedKinds = map[string]types.Kind{
	"ARRAY": types.Array, "MULTISET": types.Multiset, "MAP": types.Map, "ROW": types.Row, "STRUCT": types.Row,
}

// TypeWords returns the names of the types.
func TypeWords() []string {
	return slices.Concat(slices.Sorted(maps.Keys(scalarTypes)), slices.Sorted(maps.Keys(columnOnlyTypes())), slices.Sorted(maps.Keys(nestedKinds)))
}

// peekType reports whether the token after the next starts a type, which makes the next a column's name.
func (p *parser) peekType() bool { return slices.Contains(TypeWords(), p.peek().key) }

// columnDefinition reads what follows a column's name. isKey stands for PRIMARY KEY.
func (p *parser) columnDefinition(name Name) (c ColumnDefinition, isKey bool) {
	if p.at("AS") {
		p.refuse("a computed column")
	}
	c.Name = name
	c.Type = p.columnType(&c.StandsFor, 0)
	for {
		switch first := p.token; {
		case p.acceptPair("STORED", "AS"): // The type before it is only for MySQL's clients.
			notNull := c.Type.NotNull
			c.StandsFor = ""
			c.Type = p.columnType(&c.StandsFor, 0)
			c.Type.NotNull = notNull
		case p.accept("NOT"):
			p.expect("NULL")
			c.Type.NotNull = true
		case p.accept("NULL"):
			c.Nullable = true
		case p.at("COMMENT") && c.Comment == nil:
			c.Comment = p.comment()
		case c.Default == nil && p.accept("DEFAULT"):
			c.Default = p.columnDefault()
		case p.accept("PRIMARY"):
			p.expect("KEY")
			p.notEnforced()
			isKey = true
		case c.Aggregate == nil && p.accept("SUM", "MIN", "MAX", "REPLACE", "REPLACE_IF_NOT_NULL"):
			c.Aggregate = &Name{first.Position, first.key}
		case p.accept("NONE"):
		case p.at("HLL_UNION", "BITMAP_UNION", "QUANTILE_UNION", "GENERIC", "AUTO_INCREMENT", "METADATA", "GENERATED", "AS", "KEY", "UNIQUE"):
			p.refuse(first.key + " on a column")
		case p.atPair("ON", "UPDATE"):
			p.refuse("ON UPDATE")
		case c.Nullable && c.Type.NotNull:
			fail(name, "the column %s is both NULL and NOT NULL", excerpt(name.Text))
		default:
			return c, isKey
		}
	}
}

func (p *parser) columnDefault() *Default {
	if !p.at("CURRENT_TIMESTAMP", "CURRENT_DATE", "NOW", "LOCALTIMESTAMP") {
		return &Default{Literal: p.literal("a literal or CURRENT_TIMESTAMP")}
	}
	now := &Default{Literal: Literal{Position: p.advance().Position}, Now: true}
	if p.accept("(") {
		if !p.at(")") {
			p.typeParameter("a precision", 0, maxFractionDigits)
		}
		p.expect(")")
	}
	return now
}

func (p *parser) columnType(standsFor *string, depth int) (t types.Type) {
	if kind, nested := nestedKinds[p.token.key]; nested {
		t = p.nestedType(kind, standsFor, depth+1)
	} else {
		t = p.plainType(standsFor)
	}
	for ; depth <= maxTypeDepth && p.at("ARRAY", "MULTISET"); depth++ {
		t = types.Type{Kind: nestedKinds[p.advance().key], Fields: []types.Field{{Name: "element", Type: t}}}
	}
	p.checkTypeDepth(depth)
	return t
}

func (p *parser) checkTypeDepth(depth int) {
	if depth > maxTypeDepth {
		fail(p.token, "the type is nested deeper than the limit of %d levels", maxTypeDepth)
	}
}

func (p *parser) plainType(standsFor *string) types.Type {
	spelling, bare := p.token.key, p.peek().key != "("
	p.refuseFormless()
	if t, ok := columnOnlyTypes()[spelling]; ok {
		if p.advance(); t.Kind == types.Decimal || t.IsString() {
			*standsFor = spelling
		}
		if spelling == "LARGEINT" && p.accept("(") {
			p.typeParameter("a display width", 0, 255)
			p.expect(")")
		}
		return t
	}
	if _, ok := scalarTypes[spelling]; !ok {
		fail(p.token, "expected a type, found %s%s", p.found(), suggest.Hint(spelling, TypeWords()))
	}
	t := p.scalarType()
	p.refuseFormless()
	switch {
	case bare && t.Kind == types.Decimal && spelling != "DECIMALV3":
		t.Precision, t.Scale = 0, 0
	case bare && fixedKinds[spelling] == types.Char:
		t.Kind, t.Length = types.Char, 1
	}
	return t
}

func (p *parser) refuseFormless() {
	if instead, ok := formlessTypes[p.token.key]; ok {
		fail(p.token, "the type %s is not supported; use %s", p.token.key, instead)
	}
}

func (p *parser) nestedType(kind types.Kind, standsFor *string, depth int) types.Type {
	p.checkTypeDepth(depth)
	p.advance()
	member := func(name string) types.Field {
		field := types.Field{Name: name, Type: p.columnType(standsFor, depth)}
		field.Type.NotNull = !p.accept("NULL") && p.acceptPair("NOT", "NULL")
		return field
	}
	t, round := types.Type{Kind: kind}, kind == types.Row && p.accept("(")
	if !round {
		p.expect("<")
	}
	switch kind {
	case types.Row:
		t.Fields = list(p, func() types.Field {
			name := p.nameAfterDot("a field's name")
			p.accept(":")
			field := member(name)
			if p.accept("COMMENT") || p.token.kind == stringToken {
				field.Comment = p.take(stringToken, "a comment in quotes").text
			}
			return field
		})
	case types.Map:
		key := member("key")
		p.expect(",")
		t.Fields = []types.Field{key, member("value")}
	default:
		t.Fields = []types.Field{member("element")}
	}
	switch {
	case round:
		p.expect(")")
	case p.at(">>"): // It closes two types.
		p.token.key, p.token.start, p.token.Column = ">", p.token.start+1, p.token.Column+1
	default:
		p.expect(">")
	}
	return t
}
