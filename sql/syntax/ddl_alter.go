package syntax

func (p *parser) alterTable() Statement {
	alter := &AlterTable{IfExists: p.ifExists(), Table: p.changeTarget()}
	for count := 0; count == 0 || p.accept(","); count++ {
		p.checkListed(count, maxClauses)
		start := p.token
		if other := p.alteration(alter); other != nil && count == 0 {
			return other
		} else if other != nil {
			fail(start, "this change needs a statement of its own")
		}
	}
	return alter
}

// alteration adds a clause's changes to alter, or returns the statement that the clause stands for.
func (p *parser) alteration(alter *AlterTable) Statement {
	add := func(change TableChange) { alter.Changes = append(alter.Changes, change) }
	switch at := p.token.Position; {
	case p.accept("ADD"):
		p.addClause(add)
	case p.accept("DROP"):
		ifExists := p.ifExists()
		if p.at("PARTITION") {
			return p.dropPartitions(alter.Table, ifExists)
		}
		p.dropColumns(add, ifExists)
	case p.accept("RENAME"):
		return p.renameClause(alter, add)
	case p.atPair("MODIFY", "COMMENT"), p.at("COMMENT"):
		p.accept("MODIFY")
		add(&SetComment{at, *p.comment()})
	case p.accept("MODIFY"):
		p.refuseAlteration("MODIFY")
		p.columnList(func() { add(p.modifyColumn(p.columnPath())) })
	case p.accept("CHANGE", "ALTER"):
		p.accept("COLUMN")
		add(p.alterColumn())
	case p.accept("SET"):
		p.accept("TBLPROPERTIES", "PROPERTIES")
		add(&SetOptions{Position: at, Options: p.options()})
	case p.accept("RESET", "UNSET"):
		p.accept("TBLPROPERTIES", "PROPERTIES")
		p.ifExists()
		reset := &SetOptions{Position: at, Reset: true}
		p.enclosed(func() { reset.Options = append(reset.Options, p.optionKey()) })
		add(reset)
	case p.at("ORDER", "REPLACE", "ENABLE"):
		p.refuse("ALTER TABLE with " + p.token.key)
	default:
		p.expected("ADD, DROP, RENAME, MODIFY, ALTER, SET or RESET")
	}
	return nil
}

// refuseAlteration refuses to take the start of another feature for a column's name.
func (p *parser) refuseAlteration(verb string) {
	switch {
	case p.atPair("PRIMARY", "KEY"):
		fail(p.token, "a table's keys cannot be changed; use CREATE TABLE AS")
	case p.at("CONSTRAINT", "WATERMARK", "ROLLUP", "INDEX", "DISTRIBUTION", "PARTITION", "TEMPORARY", "ENGINE") && !p.peekType():
		p.refuse(verb + " " + p.token.key)
	}
}

// columnList reads one item, or several in parentheses.
func (p *parser) columnList(item func()) {
	if p.accept("COLUMN", "COLUMNS"); p.at("(") {
		p.enclosed(item)
	} else {
		item()
	}
}

func (p *parser) columnPath() ColumnPath {
	at := p.token.Position
	return ColumnPath{at, p.dottedNames("a column name")}
}

func (p *parser) addClause(add func(TableChange)) {
	ifNotExists := p.ifNotExists()
	if p.at("PARTITION", "PARTITIONS") && !p.peekType() {
		for _, change := range p.addPartitions() {
			if named, ok := change.(*AddPartition); ok && ifNotExists {
				named.Partition.IfNotExists = true
			}
			add(change)
		}
		return
	}
	p.refuseAlteration("ADD")
	p.columnList(func() {
		column := &AddColumn{IfNotExists: p.ifNotExists() || ifNotExists, ColumnPath: p.columnPath()}
		column.Column, column.Place = p.restatedColumn(column.ColumnPath), p.place()
		add(column)
	})
}

func (p *parser) restatedColumn(path ColumnPath) ColumnDefinition {
	column, isKey := p.columnDefinition(Name{path.Position, path.Names[len(path.Names)-1]})
	if isKey {
		fail(path, "a table's keys cannot be changed; use CREATE TABLE AS")
	}
	return column
}

func (p *parser) place() *Place {
	switch {
	case p.accept("FIRST"):
		return &Place{}
	case p.accept("AFTER"):
		return &Place{After: p.name("a column name").Text}
	}
	return nil
}

func (p *parser) dropColumns(add func(TableChange), ifExists bool) {
	p.refuseAlteration("DROP")
	several := p.at("COLUMNS")
	p.accept("COLUMN", "COLUMNS")
	ifExists = p.ifExists() || ifExists
	drop := func() { add(&DropColumn{p.columnPath(), ifExists}) }
	if p.at("(") {
		p.enclosed(drop)
		return
	}
	for count := 0; count == 0 || several && p.accept(","); count++ {
		p.checkListed(count, maxListed)
		drop()
	}
}

func (p *parser) renameClause(alter *AlterTable, add func(TableChange)) Statement {
	next := p.peek()
	switch {
	case p.accept("TO", "AS"), next.kind == endToken, next.key == ";", next.key == ".":
		return &RenameTable{Table: alter.Table, To: p.changeTarget(), IfExists: alter.IfExists}
	case p.accept("PARTITION"):
		name := p.name("a partition's name")
		p.accept("TO")
		add(&RenamePartition{name, p.name("the new name").Text})
	default:
		p.accept("COLUMN")
		path := p.columnPath()
		p.accept("TO")
		add(&ModifyColumn{ColumnPath: path, NewName: p.name("the new name").Text})
	}
	return nil
}

// modifyColumn reads a whole definition, or only a comment.
func (p *parser) modifyColumn(path ColumnPath) *ModifyColumn {
	if p.at("COMMENT") {
		return &ModifyColumn{ColumnPath: path, Column: ColumnDefinition{Comment: p.comment()}}
	}
	column := p.restatedColumn(path)
	return &ModifyColumn{ColumnPath: path, Column: column, NotNull: new(column.Type.NotNull), Place: p.place()}
}

// alterColumn reads Spark's change of one part, or MySQL's new name with a definition.
func (p *parser) alterColumn() *ModifyColumn {
	m := &ModifyColumn{ColumnPath: p.columnPath()}
	if p.acceptPair("SET", "DATA") && !p.at("TYPE") {
		p.expected("TYPE")
	}
	switch at := p.token.Position; {
	case p.accept("TYPE"):
		m.Column.Type = p.columnType(&m.Column.StandsFor, 0)
	case p.acceptPair("SET", "DEFAULT"):
		m.Column.Default = p.columnDefault()
	case p.acceptPair("DROP", "DEFAULT"):
		m.Column.Default = &Default{Literal: Literal{Position: at, Kind: NullLiteral}}
	case p.at("SET", "DROP"):
		m.NotNull = new(p.advance().key == "SET")
		p.expect("NOT", "NULL")
	case p.at("COMMENT", "FIRST", "AFTER"):
	case p.atName() && p.peekType():
		name := p.name("").Text
		m = p.modifyColumn(m.ColumnPath)
		m.NewName = name
		return m
	default:
		p.expected("TYPE, SET, DROP, COMMENT, FIRST or AFTER")
	}
	m.Column.Comment, m.Place = p.comment(), p.place()
	return m
}
