package syntax

import (
	"slices"
	"strings"
)

func (p *parser) statement() Statement {
	switch {
	case p.at("WITH"):
		return p.afterWith()
	case p.atQuery(), p.at("("):
		return p.outermostQuery()
	case p.accept("EXPLAIN"):
		return p.explain()
	case p.accept("DESC", "DESCRIBE"):
		if p.atQuery() {
			return p.explain()
		}
		p.acceptTableWord()
		return &Describe{Table: p.tableName()}
	case p.accept("USE"):
		return &Use{Database: p.databaseName()}
	case p.accept("SET"):
		return p.set()
	case p.accept("CALL"):
		return p.callProcedure()
	case p.accept("SHOW"):
		return p.show()
	}
	if statement := p.clientStatement(); statement != nil {
		return statement
	}
	if change := p.change(); change != nil {
		return change
	}
	if definition := p.definition(); definition != nil {
		return definition
	}
	p.refuseStatement()
	p.expected("a statement")
	return nil
}

func (p *parser) refuseStatement() {
	if p.at("INSERT", "UPDATE", "DELETE") {
		p.refuse(p.token.key + " after EXPLAIN or within a query")
	}
	if slices.Contains(unsupportedStatements, p.token.key) {
		p.refuse(p.token.key)
	}
}

func (p *parser) explain() *Explain {
	analyze := p.accept("ANALYZE")
	if p.at("VERBOSE", "SHAPE", "GRAPH", "TREE", "PLAN", "MEMO", "PARSED", "ANALYZED", "LOGICAL", "PHYSICAL", "OPTIMIZED") {
		p.refuse("EXPLAIN " + p.token.key)
	}
	return &Explain{Analyze: analyze, Query: p.outermostQuery()}
}

func (p *parser) assignment() Assignment {
	if next := p.peek().key; p.token.kind == wordToken && next != "=" && next != "-" {
		if p.at("GLOBAL", "PASSWORD") {
			p.refuse("SET " + p.token.key)
		}
		p.accept("SESSION", "LOCAL")
	}
	assignment := Assignment{Position: p.token.Position}
	if p.at("@") {
		if assignment.Name = p.userVariable(); !p.accept(":=") {
			p.expect("=")
		}
		assignment.Value = p.expr()
		return assignment
	}
	if p.accept("@@"); p.atPair("GLOBAL", ".") {
		p.refuse("SET GLOBAL")
	}
	assignment.Name = p.variableName()
	for p.at("-", ".") { // As in the name of a table option.
		p.reach(len(assignment.Name))
		assignment.Name += p.advance().key + strings.ToLower(p.nameAfterDot("the rest of a variable name"))
	}
	if !p.accept(":=") {
		p.expect("=")
	}
	assignment.Value = p.assignedValue()
	return assignment
}

func (p *parser) assignedValue() Expr {
	next := p.peek()
	alone := next.kind == endToken || next.key == "," || next.key == ";" || next.key == ")"
	switch {
	case p.token.kind != wordToken, !alone, p.at("TRUE", "FALSE", "NULL"):
		return p.expr()
	case p.accept("DEFAULT"):
		return nil
	default:
		word := p.advance()
		return &Literal{word.Position, StringLiteral, word.text}
	}
}

// GlobalPrefix starts the name of a [Variable] that stands for the value in a new session.
const GlobalPrefix = "global."

// variableName reads what follows @@. A hint may put the name in quotes.
func (p *parser) variableName() string {
	if p.acceptPair("GLOBAL", ".") {
		return GlobalPrefix + strings.ToLower(p.nameAfterDot("a variable name"))
	}
	if p.atPair("SESSION", ".") || p.atPair("LOCAL", ".") {
		p.advance()
		p.advance()
	}
	if p.token.kind == stringToken {
		return strings.ToLower(p.advance().text)
	}
	return strings.ToLower(p.name("a variable name").Text)
}
