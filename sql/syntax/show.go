package syntax

func (*ShowListing) statement() {}
func (*Filtered) statement()    {}

// ShowListing is one of MySQL's and Doris's other forms of SHOW.
type ShowListing struct {
	Name string    // Such as PROCESSLIST or TABLE STATUS.
	Of   TableName // The database or the table, if the statement names one.
	Like *string
}

// Filtered is a SHOW with WHERE.
type Filtered struct {
	Show  Statement
	Where Expr
}

func (p *parser) show() Statement {
	if show := p.showDefinition(); show != nil {
		return show
	}
	show := p.showRows()
	if p.accept("WHERE") {
		return &Filtered{show, p.expr()}
	}
	return show
}

func (p *parser) showRows() Statement {
	full, global := p.accept("FULL"), p.accept("GLOBAL")
	p.accept("SESSION", "LOCAL", "BUILTIN", "STORAGE")
	switch {
	case p.accept("DATABASES", "SCHEMAS"):
		return &ShowDatabases{Catalog: p.fromDatabase(), Like: p.pattern()}
	case p.accept("TABLES"):
		return &ShowTables{Full: full, Database: p.fromDatabase(), Like: p.pattern()}
	case p.accept("VIEWS"):
		return &ShowViews{Database: p.fromDatabase(), Like: p.pattern()}
	case p.accept("FUNCTIONS"):
		return &ShowFunctions{Like: p.pattern()}
	case p.accept("VARIABLES"):
		return &ShowVariables{Global: global, Like: p.pattern()}
	case p.accept("COLUMNS", "FIELDS"):
		return &Describe{Full: full, Table: p.fromTable(), Like: p.pattern()}
	case p.accept("INDEX", "INDEXES", "KEYS"):
		return &ShowListing{Name: "INDEX", Of: p.fromTable()}
	case p.accept("GRANTS"):
		if p.acceptPair("FOR", "CURRENT_USER") && p.accept("(") {
			p.expect(")")
		}
		return &ShowListing{Name: "GRANTS"}
	}
	return &ShowListing{Name: p.listingName(), Of: TableName{Database: p.fromDatabase()}, Like: p.pattern()}
}

func (p *parser) listingName() string {
	switch {
	case p.acceptPair("CHARACTER", "SET"):
		return "CHARSET"
	case p.acceptPair("TABLE", "STATUS"), p.acceptPair("PROCEDURE", "STATUS"), p.acceptPair("FUNCTION", "STATUS"):
		return p.recent[1].key + " STATUS"
	case !p.at("CATALOGS", "CHARSET", "COLLATION", "ENGINES", "ERRORS", "EVENTS", "PLUGINS", "PRIVILEGES", "PROCESSLIST", "STATUS", "TRIGGERS", "WARNINGS"):
		p.expected("DATABASES, TABLES, VIEWS, COLUMNS, CREATE, PARTITIONS, FUNCTIONS or VARIABLES")
	}
	return p.advance().key
}

func (p *parser) fromTable() TableName {
	if !p.accept("IN") {
		p.expect("FROM")
	}
	table := p.tableName()
	if database := p.fromDatabase(); database != "" {
		table.Database = database
	}
	return table
}

func (p *parser) fromDatabase() string {
	if !p.accept("FROM", "IN") {
		return ""
	}
	return p.databaseName()
}

// databaseName keeps a catalog before it, with its dot, as a MySQL client's login does.
func (p *parser) databaseName() string {
	name := p.name("a database name").Text
	if p.accept(".") {
		name += "." + p.nameAfterDot("a database name")
	}
	return name
}

func (p *parser) pattern() *string {
	if !p.accept("LIKE") {
		return nil
	}
	return new(p.take(stringToken, "a pattern in quotes").text)
}
