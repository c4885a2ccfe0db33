package syntax

import (
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

var literalKinds = map[tokenKind]LiteralKind{numberToken: NumberLiteral, stringToken: StringLiteral, binaryToken: BinaryLiteral}

// bareFunctions are called even without parentheses.
var bareFunctions = map[string]string{
	"CURRENT_DATE": "current_date", "CURRENT_TIME": "current_time", "CURRENT_TIMESTAMP": "current_timestamp",
	"LOCALTIME": "now", "LOCALTIMESTAMP": "now", "CURRENT_USER": "current_user",
}

// operand reads an expression that has no operator on the outside.
func (p *parser) operand() Expr {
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
	case p.accept("("):
		inner := p.expr()
		if p.at(",") {
			fail(at, "a row of values in parentheses is not supported")
		}
		p.expect(")")
		p.deepest-- // Parentheses leave no node.
		return inner
	case p.atName():
		return p.named()
	case p.at("LEFT", "RIGHT", "LIKE", "REGEXP") && p.peek().key == "(":
		return p.call(p.advance())
	case p.atQuery() && p.recent[0].key == "(", p.atPair("ALL", "("):
		p.refuse("a subquery in an expression")
	case unsupportedOperands[p.token.key] != "":
		p.refuse(unsupportedOperands[p.token.key])
	}
	p.expectedName("an expression")
	return nil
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
