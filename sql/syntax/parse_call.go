package syntax

import "strings"

// call reads the parentheses after a function's name.
func (p *parser) call(name token) Expr {
	p.expect("(")
	result := p.arguments(name)
	if p.at("ORDER", "SEPARATOR") {
		p.refuse("ORDER BY or SEPARATOR inside a call")
	}
	p.expect(")")
	switch {
	case p.at("OVER"), p.atPair("IGNORE", "NULLS"), p.atPair("RESPECT", "NULLS"):
		p.refuse(unsupported["OVER"])
	case p.atPair("FILTER", "("):
		p.refuse("FILTER after an aggregate")
	case p.atPair("WITHIN", "GROUP"):
		p.refuse("WITHIN GROUP")
	}
	return result
}

func (p *parser) arguments(name token) Expr {
	at := name.Position
	result := call(at, strings.ToLower(name.text))
	switch name.key {
	case "CAST":
		operand := p.expr()
		p.expect("AS")
		return &Cast{Position: at, Operand: operand, Type: p.scalarType()}
	case "TRY_CAST", "CONVERT":
		fail(at, "%s is not supported; use CAST", name.key)
	case "EXTRACT":
		return p.extract(at)
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		return p.timestampArithmetic(name)
	case "DATE_ADD", "ADDDATE", "DAYS_ADD":
		return p.dateArithmetic(at, "add")
	case "DATE_SUB", "SUBDATE", "DAYS_SUB":
		return p.dateArithmetic(at, "sub")
	case "SUBSTRING", "SUBSTR":
		result.Args = p.substringArguments()
	case "POSITION":
		needle := p.value()
		if !p.accept(",") {
			p.expect("IN")
		}
		return call(at, "locate", needle, p.expr())
	case "TRIM":
		return p.trim(at)
	default:
		p.plainArguments(result)
	}
	return result
}

func (p *parser) plainArguments(result *Call) {
	if result.Star = p.accept("*"); result.Star || p.at(")") {
		return
	}
	result.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	result.Args = list(p, p.expr)
}

func (p *parser) substringArguments() []Expr {
	args := list(p, p.expr)
	if len(args) == 1 && p.accept("FROM") {
		args = append(args, p.expr())
		if p.accept("FOR") {
			args = append(args, p.expr())
		}
	}
	return args
}

var trimSides = map[string]string{"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}

func (p *parser) trim(at Position) Expr {
	name, sided := trimSides[p.token.key]
	if sided {
		p.advance()
	} else {
		name = "trim"
	}
	if p.accept("FROM") {
		return call(at, name, p.expr())
	}
	args := list(p, p.expr)
	if len(args) == 1 && p.accept("FROM") {
		return call(at, name, p.expr(), args[0])
	}
	if sided {
		p.expected("FROM")
	}
	return call(at, name, args...)
}
