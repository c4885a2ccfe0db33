package syntax

import (
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

var literalKinds = map[tokenKind]LiteralKind{numberToken: NumberLiteral, stringToken: StringLiteral, binaryToken: BinaryLiteral}

// bareFunctions are called even without parentheses.
var bareFunctions = map[string]string{
	"CURRENT_DATE": "current_date", "CURRENT_TIME": "current_time", "CURRENT_TIMESTAMP": "current_timestamp",
	"LOCALTIME": "now", "LOCALTIMESTAMP": "now", "CURRENT_USER": "current_user",
}

// operand reads an expression that has no operator on the outside, with its subscripts and fields.
func (p *parser) operand() Expr {
	if p.atBinaryPrefix() {
		p.advance()
	}
	e := p.primary()
	for p.at("[", ".") {
		p.reach(p.deepest + 1)
		if t := p.advance(); t.key == "[" {
			e = call(t.Position, "element_at", e, p.expr())
			p.expect("]")
		} else {
			e = call(t.Position, "struct_element", e, &Literal{t.Position, StringLiteral, p.nameAfterDot("a field's name")})
		}
	}
	if p.accept("COLLATE") {
		p.collation()
	}
	return e
}

// collation accepts the names for the only one there is, by bytes.
func (p *parser) collation() {
	name := strings.ToLower(p.token.text)
	if byBytes := name == "binary" || strings.HasPrefix(name, "utf8") && strings.HasSuffix(name, "_bin"); !byBytes {
		fail(p.token, "the collation %s is not supported; strings compare by their bytes, as in utf8mb4_bin", p.found())
	}
	p.advance()
}

// atBinaryPrefix tells MySQL's BINARY x, which asks to compare by bytes as always, from a column of that name.
func (p *parser) atBinaryPrefix() bool {
	if !p.at("BINARY") {
		return false
	}
	next := p.peek()
	if next.kind == stringToken || next.key == "?" {
		return true
	}
	// Elsewhere, a name after it may be an alias.
	isName := next.kind == quotedToken || next.kind == wordToken && !isReserved(next.key) && !slices.Contains(Keywords(), next.key)
	return isName && slices.Contains([]string{"WHERE", "ON", "AND", "OR", "BY", "=", "LIKE", "("}, p.recent[0].key)
}

func (p *parser) primary() Expr {
	at := p.token.Position
	if kind, ok := literalKinds[p.token.kind]; ok {
		return &Literal{at, kind, p.advance().text}
	}
	switch {
	case p.accept("NULL"):
		return &Literal{Position: at, Kind: NullLiteral}
	case p.at("TRUE", "FALSE"):
		return &Literal{at, BooleanLiteral, p.advance().key}
	case p.accept("@@"):
		return &Variable{at, p.variableName()}
	case p.accept("CASE"):
		return p.caseBranches(at)
	case p.at("?"):
		return p.parameter()
	case p.accept("EXISTS"):
		return p.subquery(&Subquery{Position: at, Kind: ExistsSubquery})
	case p.at("("):
		items := p.valuesInParentheses()
		if len(items) > 1 {
			return &Tuple{at, items}
		}
		p.deepest-- // Parentheses leave no node.
		return items[0]
	case p.accept("["):
		return p.collection(call(at, "array"), "]")
	case p.accept("{"):
		return p.collection(call(at, "map"), "}")
	case p.atPair("ARRAY", "["):
		p.advance()
		return p.primary()
	case p.atName():
		return p.named()
	case p.at("LEFT", "RIGHT", "LIKE", "REGEXP") && p.peek().key == "(":
		return p.call(p.advance())
	case p.at("@"):
		return &Variable{at, p.userVariable()}
	}
	p.expectedName("an expression")
	return nil
}

func (p *parser) parameter() *Parameter {
	p.parameters++
	return &Parameter{p.advance().Position, p.parameters - 1}
}

// collection reads the rest of [1, 2] or {'a': 1}. Braces without keys hold a struct.
func (p *parser) collection(result *Call, end string) Expr {
	for more := !p.at(end); more; more = p.accept(",") {
		result.Args = append(result.Args, p.expr())
		if result.Name == "map" && len(result.Args) == 1 && !p.at(":") {
			result.Name = "struct"
		}
		if result.Name == "map" {
			p.expect(":")
			result.Args = append(result.Args, p.expr())
		}
	}
	p.expect(end)
	return result
}

// named reads an operand that starts with a name.
func (p *parser) named() Expr {
	first := p.advance()
	if p.at("(") {
		return p.call(first)
	}
	if kind, ok := temporalLiterals[first.key]; ok && p.token.kind == stringToken {
		return temporalLiteral(first.Position, kind, p.advance().text)
	}
	if function, ok := bareFunctions[first.key]; ok && !p.at(".") {
		return call(first.Position, function)
	}
	column := &Column{Position: first.Position, Name: first.text}
	for p.accept(".") {
		p.reach(p.depth + len(column.Qualifier))
		column.Qualifier = append(column.Qualifier, column.Name)
		column.Name = p.nameAfterDot("a column name")
	}
	return column
}

var temporalLiterals = map[string]types.Kind{
	"DATE": types.Date, "TIME": types.Time, "TIMESTAMP": types.Timestamp, "DATETIME": types.Timestamp,
}

// temporalLiteral gives a literal as many fraction digits as it is written with.
func temporalLiteral(at Position, kind types.Kind, text string) Expr {
	t := types.Of(kind)
	if _, fraction, ok := strings.Cut(text, "."); ok && kind != types.Date {
		t.Precision = min(prefixLength(fraction, isDigit), maxFractionDigits)
	}
	return &Cast{Position: at, Operand: &Literal{at, StringLiteral, text}, Type: t, Literal: true}
}

func (p *parser) caseBranches(at Position) Expr {
	result := &Case{Position: at}
	if !p.at("WHEN") {
		result.Operand = p.expr()
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		test := p.expr()
		p.expect("THEN")
		result.Whens = append(result.Whens, When{test, p.expr()})
	}
	if p.accept("ELSE") {
		result.Else = p.expr()
	}
	p.expect("END")
	return result
}
