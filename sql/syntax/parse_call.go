package syntax

import (
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

// call reads the parentheses after a function's name.
func (p *parser) call(name token) Expr {
	p.expect("(")
	result := p.arguments(name)
	p.expect(")")
	plain, ok := result.(*Call)
	switch {
	case p.atPair("FILTER", "("):
		p.refuse("FILTER after an aggregate")
	case p.atPair("WITHIN", "GROUP"):
		p.refuse("WITHIN GROUP")
	case ok:
		if p.nullTreatment(plain); p.accept("OVER") {
			plain.Over = p.over()
		}
	}
	return result
}

func (p *parser) nullTreatment(result *Call) {
	if p.acceptPair("IGNORE", "NULLS") {
		result.IgnoreNulls = true
	} else {
		p.acceptPair("RESPECT", "NULLS")
	}
}

func (p *parser) arguments(name token) Expr {
	at := name.Position
	result := call(at, strings.ToLower(name.text))
	switch name.key {
	case "CAST":
		operand := p.expr()
		p.expect("AS")
		return &Cast{Position: at, Operand: operand, Type: p.castType()}
	case "CONVERT":
		return p.convert(at)
	case "TRY_CAST":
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

// convert reads MySQL's spelling of a cast. All text is UTF-8 already.
func (p *parser) convert(at Position) Expr {
	cast := &Cast{Position: at, Operand: p.expr(), Type: types.Of(types.Varchar)}
	if !p.accept("USING") {
		p.expect(",")
		cast.Type = p.castType()
	} else if !p.accept("UTF8") && !p.accept("UTF8MB4") {
		p.refuse("a character set other than utf8 or utf8mb4")
	}
	return cast
}

func (p *parser) plainArguments(result *Call) {
	if result.Star = p.accept("*"); result.Star || p.at(")") {
		return
	}
	result.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	result.Args = list(p, p.expr)
	p.nullTreatment(result)
	result.OrderBy = p.orderBy()
	if p.at("SEPARATOR") {
		if result.Name != "group_concat" || len(result.Args) != 1 {
			fail(p.token, "SEPARATOR can only follow the single argument of group_concat")
		}
		p.advance()
		result.Args = append(result.Args, p.operand())
	}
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
