package syntax

import "strings"

func (*Kill) statement()        {}
func (*Switch) statement()      {}
func (*Refresh) statement()     {}
func (*Transaction) statement() {}
func (*Prepare) statement()     {}
func (*Execute) statement()     {}

// Prepare gives a statement's text a name, in lower case. Without Text it is DEALLOCATE PREPARE.
type Prepare struct {
	Name string
	Text Expr
}

// Execute runs a prepared statement.
type Execute struct {
	Name  string
	Using []Expr
}

// Kill stops the statement of a session, and with Connection the session too.
type Kill struct {
	ID         Expr
	Connection bool
}

// Switch chooses the current catalog.
type Switch struct{ Catalog string }

// Refresh names a catalog, a database or a table. The other parts of Name are empty.
type Refresh struct{ Name TableName }

// Transaction marks where a client takes one to begin or end.
type Transaction struct {
	Verb     string // BEGIN, COMMIT, ROLLBACK, or SET to describe the next.
	ReadOnly bool
}

// clientStatement reads what drivers and dashboards send about their connection, or returns nil.
func (p *parser) clientStatement() Statement {
	switch {
	case p.accept("KILL"):
		query := p.accept("QUERY", "CONNECTION") && p.recent[0].key == "QUERY"
		return &Kill{ID: p.expr(), Connection: !query}
	case p.accept("SWITCH"):
		return &Switch{p.name("a catalog name").Text}
	case p.accept("REFRESH"):
		return p.refresh()
	case p.acceptPair("START", "TRANSACTION"):
		if p.at("WITH") {
			p.refuse("a snapshot for several statements")
		}
		return &Transaction{Verb: "BEGIN", ReadOnly: p.at("READ") && p.accessMode()}
	case p.accept("BEGIN", "COMMIT", "ROLLBACK"):
		verb := p.recent[0].key
		if p.accept("WORK"); p.at("TO") {
			p.refuse("a savepoint")
		}
		return &Transaction{Verb: verb}
	case p.accept("PREPARE"):
		name := p.preparedName()
		p.expect("FROM")
		return &Prepare{name, p.expr()}
	case p.acceptPair("DEALLOCATE", "PREPARE"), p.acceptPair("DROP", "PREPARE"):
		return &Prepare{Name: p.preparedName()}
	case p.accept("EXECUTE"):
		execute := &Execute{Name: p.preparedName()}
		if p.accept("USING") {
			execute.Using = list(p, p.expr)
		}
		return execute
	case p.at("SAVEPOINT", "RELEASE"):
		p.refuse("a savepoint")
	}
	return nil
}

func (p *parser) preparedName() string { return strings.ToLower(p.name("a statement's name").Text) }

// UserPrefix starts the name of a user variable.
const UserPrefix = "@"

func (p *parser) userVariable() string {
	p.expect("@")
	return UserPrefix + strings.ToLower(p.wordOrString("a variable name"))
}

func (p *parser) refresh() *Refresh {
	switch {
	case p.accept("TABLE"):
		return &Refresh{p.tableName()}
	case p.accept("DATABASE"):
		return &Refresh{TableName{Database: p.databaseName()}}
	case !p.accept("CATALOG"):
		p.expected("CATALOG, DATABASE or TABLE")
	}
	refresh := &Refresh{TableName{Catalog: p.name("a catalog name").Text}}
	if p.accept("PROPERTIES") {
		p.enclosed(func() {
			p.take(stringToken, "a property in quotes")
			p.expect("=")
			p.take(stringToken, "a value in quotes")
		})
	}
	return refresh
}

func (p *parser) accessMode() (readOnly bool) {
	p.expect("READ")
	return choose(p, map[string]bool{"ONLY": true, "WRITE": false}, "ONLY or WRITE")
}

// set reads what follows SET. MySQL's special forms become assignments to the variables that they stand for.
func (p *parser) set() Statement {
	if session := p.atPair("SESSION", "TRANSACTION"); session || p.at("TRANSACTION") && p.peek().key != "=" {
		p.accept("SESSION")
		p.advance()
		next := &Transaction{Verb: "SET"}
		assignments := list(p, func() Assignment { return p.characteristic(next) })
		if !session {
			return next
		}
		return &Set{assignments}
	}
	return &Set{list(p, func() Assignment {
		at := p.token.Position
		if p.peek().key == "=" || !p.accept("NAMES", "CHARSET") && !p.acceptPair("CHARACTER", "SET") {
			return p.assignment()
		}
		name := p.wordOrString("a character set")
		if p.accept("COLLATE") {
			p.wordOrString("a collation")
		}
		if strings.EqualFold(name, "DEFAULT") {
			return Assignment{at, "character_set_client", nil}
		}
		return Assignment{at, "character_set_client", &Literal{at, StringLiteral, name}}
	})}
}

func (p *parser) characteristic(next *Transaction) Assignment {
	at := p.token.Position
	if !p.acceptPair("ISOLATION", "LEVEL") {
		next.ReadOnly = p.accessMode()
		return Assignment{at, "transaction_read_only", &Literal{at, StringLiteral, map[bool]string{false: "0", true: "1"}[next.ReadOnly]}}
	}
	level := p.take(wordToken, "an isolation level").key
	if level != "SERIALIZABLE" {
		level += "-" + p.take(wordToken, "an isolation level").key
	}
	return Assignment{at, "transaction_isolation", &Literal{at, StringLiteral, level}}
}

func (p *parser) wordOrString(what string) string {
	if p.token.kind == stringToken {
		return p.advance().text
	}
	return p.nameAfterDot(what)
}
