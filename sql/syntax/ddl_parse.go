package syntax

import (
	"slices"
	"strings"
)

// definitionWords are the unreserved words of DDL.
const definitionWords = `ADD AGGREGATE AFTER ALTER AUTO BUCKETS CASCADE CHANGE COLUMN COMMENT CONSTRAINT CREATE DATABASE DISTRIBUTED
	DROP DUPLICATE ENFORCED ENGINE EXCLUDING HASH IF INCLUDING INDEX KEY LESS LIST MAXVALUE MODIFY OLAP PARTITION PARTITIONED
	PARTITIONS PRIMARY PROC PROPERTIES RANDOM RANGE RENAME REPLACE REPLACE_IF_NOT_NULL RESET RESTRICT SCHEMA TABLE TBLPROPERTIES
	THAN TO TYPE UNIQUE UNSET`

const (
	// maxListed bounds a list of columns, options or partitions.
	maxListed = 25_000
	// maxClauses bounds an ALTER TABLE, each of whose clauses may go through the whole definition.
	maxClauses = 500
)

// definition returns nil unless the statement is CREATE, DROP or ALTER.
func (p *parser) definition() Statement {
	if !p.at("CREATE", "DROP", "ALTER") {
		return nil
	}
	verb := p.advance().key
	switch {
	case verb == "CREATE" && p.accept("DATABASE", "SCHEMA", "NAMESPACE"):
		return p.createDatabase()
	case verb == "CREATE" && p.accept("TABLE"):
		return p.createTable()
	case verb == "DROP" && p.accept("DATABASE", "SCHEMA", "NAMESPACE"):
		drop := &DropDatabase{IfExists: p.ifExists(), Name: p.definedDatabase()}
		drop.Cascade = !p.accept("RESTRICT") && p.accept("CASCADE", "FORCE")
		return drop
	case verb == "DROP" && p.accept("TABLE"):
		drop := &DropTable{IfExists: p.ifExists(), Table: p.changeTarget()}
		p.accept("FORCE", "PURGE")
		return drop
	case verb == "ALTER" && p.accept("TABLE"):
		return p.alterTable()
	case p.accept("VIEW"):
		return p.view(verb, false)
	case verb == "CREATE" && p.acceptPair("OR", "REPLACE"):
		if !p.accept("VIEW") {
			p.refuse("CREATE OR REPLACE of anything but a view")
		}
		return p.view(verb, true)
	case p.at("MATERIALIZED", "TEMPORARY", "TEMP", "EXTERNAL", "CATALOG", "INDEX", "FUNCTION", "USER", "ROLE", "DATABASE", "SCHEMA"):
		p.refuse(verb + " " + p.token.key)
	}
	p.expected("TABLE, VIEW or DATABASE")
	return nil
}

// showDefinition returns nil unless what follows SHOW is about a definition.
func (p *parser) showDefinition() Statement {
	switch {
	case p.acceptPair("CREATE", "VIEW"):
		return &ShowCreateView{View: p.changeTarget()}
	case p.accept("CREATE"):
		if p.at("DATABASE", "CATALOG") {
			p.refuse("SHOW CREATE " + p.token.key)
		}
		p.expect("TABLE")
		return &ShowCreateTable{Table: p.changeTarget()}
	case p.accept("PARTITIONS"):
		p.accept("FROM", "IN")
		show := &ShowPartitions{Table: p.changeTarget(), Values: p.partitionValues()}
		if p.at("WHERE", "ORDER", "LIMIT") {
			p.refuse("SHOW PARTITIONS with " + p.token.key)
		}
		return show
	case p.accept("PROC"):
		if path := p.take(stringToken, "a path in quotes"); strings.TrimSuffix(path.text, "/") != "/colocation_group" {
			fail(path, "SHOW PROC %s is not supported; only '/colocation_group' is", excerpt(path.text))
		}
		return &ShowGroups{}
	}
	return nil
}

func (p *parser) createDatabase() *CreateDatabase {
	create := &CreateDatabase{IfNotExists: p.ifNotExists(), Name: p.definedDatabase()}
	create.Described = p.comment() != nil
	if p.at("LOCATION") {
		p.refuse("LOCATION")
	}
	if with := p.accept("WITH"); p.accept("PROPERTIES", "DBPROPERTIES") || with {
		create.Described = p.options() != nil || create.Described
	}
	return create
}

func (p *parser) definedDatabase() Name {
	at := p.token.Position
	return Name{at, p.databaseName()}
}

func (p *parser) acceptPair(first, second string) bool {
	found := p.atPair(first, second)
	if found {
		p.expect(first, second)
	}
	return found
}

func (p *parser) ifExists() bool { return p.acceptPair("IF", "EXISTS") }

func (p *parser) ifNotExists() bool {
	found := p.acceptPair("IF", "NOT")
	if found {
		p.expect("EXISTS")
	}
	return found
}

func (p *parser) comment() *string {
	if !p.accept("COMMENT") {
		return nil
	}
	p.accept("=")
	return new(p.take(stringToken, "a comment in quotes").text)
}

// enclosed reads a list in parentheses, which may be empty or end with a comma.
func (p *parser) enclosed(item func()) {
	p.expect("(")
	for count := 0; !p.at(")"); count++ {
		p.checkListed(count, maxListed)
		if item(); !p.accept(",") {
			break
		}
	}
	p.expect(")")
}

func (p *parser) checkListed(count, limit int) {
	if count >= limit {
		fail(p.token, "the list is longer than the limit of %d items", limit)
	}
}

// keyColumns reads names in parentheses.
func (p *parser) keyColumns() (names []Name) {
	if p.atPair("(", ")") {
		p.advance()
		p.expected("a column name")
	}
	p.enclosed(func() { names = append(names, p.name("a column name")) })
	return names
}

func (p *parser) options() (options []Option) {
	p.enclosed(func() {
		option := p.optionKey()
		p.accept("=")
		switch {
		case p.token.kind == stringToken, p.token.kind == numberToken:
			option.Value = p.advance().text
		case p.at("TRUE", "FALSE"):
			option.Value = strings.ToLower(p.advance().key)
		case p.accept("-"):
			option.Value = "-" + p.take(numberToken, "a number").text
		default:
			p.expected("a value in quotes")
		}
		options = append(options, option)
	})
	return options
}

// optionKey reads a string, or names with dots as Spark allows.
func (p *parser) optionKey() Option {
	option := Option{Position: p.token.Position}
	if p.token.kind == stringToken {
		option.Key = p.advance().text
	} else {
		option.Key = strings.Join(p.dottedNames("an option's name in quotes"), ".")
	}
	if strings.TrimSpace(option.Key) == "" {
		fail(option, "an option's name cannot be empty")
	}
	return option
}

func (p *parser) dottedNames(what string) []string {
	names := []string{p.name(what).Text}
	for p.accept(".") {
		p.reach(len(names))
		names = append(names, p.nameAfterDot(what))
	}
	return names
}

// literal reads a constant: a default, or a partition's bound.
func (p *parser) literal(what string) Literal {
	at := p.token.Position
	if p.at("DATE", "TIME", "TIMESTAMP") && p.peek().kind == stringToken {
		p.advance()
	}
	switch kind, ok := literalKinds[p.token.kind]; {
	case ok:
		return Literal{at, kind, p.advance().text}
	case p.accept("NULL"):
		return Literal{Position: at, Kind: NullLiteral}
	case p.at("TRUE", "FALSE"):
		return Literal{at, BooleanLiteral, strings.ToLower(p.advance().key)}
	case p.at("-", "+"):
		sign := strings.TrimPrefix(p.advance().key, "+")
		return Literal{at, NumberLiteral, sign + p.take(numberToken, "a number").text}
	}
	p.expected(what)
	return Literal{}
}

// QuoteName spells a name in backticks.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Quote spells a string between two of a quote, ' or ".
func Quote(text string, quote byte) string {
	quoted := []byte{quote}
	for _, c := range []byte(text) {
		if at := slices.Index([]byte("\\\x00\b\n\r\t\x1a"), c); at >= 0 {
			quoted = append(quoted, '\\', `\0bnrtZ`[at])
		} else if quoted = append(quoted, c); c == quote {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, quote))
}
