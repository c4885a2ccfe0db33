package syntax

func (p *parser) from() Relation {
	outer := p.tables
	p.tables = 0
	relation := p.relations()
	p.tables = outer
	return relation
}

// relations reads a list of joins. A comma binds less tightly than JOIN.
func (p *parser) relations() Relation {
	left := p.joins()
	for p.at(",") {
		left = &Join{Position: p.advance().Position, Left: left, Right: p.joins()}
	}
	return left
}

var outerJoins = map[string]JoinKind{"LEFT": LeftJoin, "RIGHT": RightJoin, "FULL": FullJoin}

func (p *parser) joins() Relation {
	left := p.relation()
	for p.at("JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL") {
		join := &Join{Position: p.token.Position, Kind: outerJoins[p.token.key], Left: left}
		if p.accept("LEFT", "RIGHT", "FULL") {
			p.accept("OUTER")
		} else {
			p.accept("INNER", "CROSS")
		}
		p.expect("JOIN")
		join.Hint = p.joinHint()
		join.Right = p.relation()
		switch {
		case p.accept("ON"):
			join.On = p.expr()
		case p.accept("USING"):
			join.Using = p.columnNames()
		case join.Kind != InnerJoin:
			p.expectedAfter("ON or USING")
		}
		left = join
	}
	return left
}

var joinHints = map[string]JoinHint{"BROADCAST": BroadcastHint, "SHUFFLE": ShuffleHint}

func (p *parser) joinHint() JoinHint {
	if !p.accept("[") {
		return NoHint
	}
	hint := choose(p, joinHints, "broadcast or shuffle")
	p.expect("]")
	return hint
}

func (p *parser) relation() Relation {
	at := p.token.Position
	switch {
	case p.atPair("VALUES", "("), p.atPair("VALUES", "ROW"):
		p.refuse("VALUES")
	case p.atPair("LATERAL", "("), p.atPair("LATERAL", "VIEW"):
		p.refuse("LATERAL")
	case p.accept("("):
		return p.relationInParentheses(at)
	}
	p.countTable()
	table := &Table{Position: at, Name: p.tableName()}
	if p.at("(") {
		fail(at, "the table function %s is not supported", excerpt(table.Name.Name))
	}
	if p.at("PARTITION") || p.atPair("PARTITIONS", "(") {
		for _, item := range p.partitionValues() {
			if item.Value != nil || item.Name.Text == "*" {
				fail(item.Name, "PARTITION in a query takes the names of RANGE or LIST partitions; use WHERE")
			}
			table.Partitions = append(table.Partitions, item.Name)
		}
	}
	table.Alias = p.alias()
	if p.at("FOR") && table.Alias != "" && p.peek().key != "UPDATE" {
		fail(p.token, "FOR VERSION AS OF must come before the alias")
	}
	return table
}

func (p *parser) relationInParentheses(at Position) Relation {
	p.descend()
	defer p.ascend()
	var inner Relation
	if p.atQuery() {
		p.countTable()
		inner = &Derived{Position: at, Query: p.query()}
	} else {
		inner = p.relations()
	}
	p.expect(")")
	if derived, ok := inner.(*Derived); ok && derived.Alias == "" {
		if derived.Alias = p.alias(); derived.Alias != "" && p.at("(") {
			derived.Columns = p.columnNames()
		}
	}
	return inner
}

func (p *parser) countTable() {
	if p.tables++; p.tables > MaxTables {
		fail(p.token, "the query joins more than the limit of %d tables", MaxTables)
	}
}

func (p *parser) tableName() TableName {
	first := p.name("a table name")
	table := TableName{Name: first.Text}
	if p.accept(".") {
		table.Database, table.Name = first.Text, p.nameAfterDot("a table name")
	}
	switch {
	case p.at("."):
		fail(first, "a catalog name is not supported; write database.table")
	case p.at("@"):
		p.refuse(excerpt("@"+p.peek().text) + " after a table")
	case p.at("FOR") && p.peek().key != "UPDATE":
		p.advance()
		table.Version = p.version()
	}
	return table
}

func (p *parser) version() string {
	if p.at("TIME", "TIMESTAMP", "SYSTEM_TIME") {
		p.refuse("FOR " + p.token.key + " AS OF")
	}
	p.expect("VERSION", "AS", "OF")
	isTag := p.token.kind == stringToken && p.token.text != ""
	isSnapshot := p.token.kind == numberToken && isDigits(p.token.text)
	if !isTag && !isSnapshot {
		p.expected("a snapshot id, or a tag in quotes")
	}
	return p.advance().text
}
