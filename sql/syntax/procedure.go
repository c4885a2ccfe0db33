package syntax

import "strings"

func (*CallProcedure) statement() {}

// CallProcedure is CALL sys.NAME(...).
type CallProcedure struct {
	Name Name
	// Arguments without a name come first.
	Arguments []Argument
}

// Argument is a value, or name => value.
type Argument struct {
	Name  Name
	Value Expr
}

func (p *parser) callProcedure() *CallProcedure {
	call := &CallProcedure{Name: p.name("a procedure, such as sys.compact")}
	if p.accept(".") {
		if !strings.EqualFold(call.Name.Text, "sys") {
			fail(call.Name, "procedures are called as sys.NAME, with no catalog or other database")
		}
		call.Name = Name{p.token.Position, p.nameAfterDot("a procedure")}
	}
	p.expect("(")
	named := false
	if !p.at(")") {
		call.Arguments = list(p, func() (argument Argument) {
			if p.peek().key == "=>" {
				argument.Name, named = Name{p.token.Position, p.nameAfterDot("an argument's name")}, true
				p.advance()
			} else if named {
				fail(p.token, "after a named argument, each needs a name, as in name => value")
			}
			argument.Value = p.valueOrDefault()
			return argument
		})
	}
	p.expect(")")
	return call
}

// ParseExpr parses one expression.
func ParseExpr(text string) (e Expr, _ error) {
	p := parser{source: newLexer(text)}
	err := p.whole("the end of the expression", func() {
		if e = p.expr(); p.at(";") {
			p.expected("the end of the expression")
		}
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}
