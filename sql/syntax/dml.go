package syntax

func (*Insert) statement()   {}
func (*Update) statement()   {}
func (*Delete) statement()   {}
func (*Truncate) statement() {}

// Insert is INSERT INTO or INSERT OVERWRITE. Either Rows or Query is set.
type Insert struct {
	Table     Table
	Overwrite bool
	Partition []ColumnValue
	Columns   []Name // Nil for all.
	Rows      []Row
	Query     *Select
}

// ColumnValue is an item of PARTITION (...), or of SET. In PARTITION, a name without a Value is a column whose values
// come with the rows, one of Doris's partitions, or *. In SET it means DEFAULT.
type ColumnValue struct {
	Name  Name
	Value Expr
}

// Row is one row of VALUES. A nil value is DEFAULT.
type Row struct {
	Position
	Values []Expr
}

// Update changes the rows for which Where, if it is not nil, is true.
type Update struct {
	Table Table
	Set   []ColumnValue
	Where Expr
}

// Delete removes the rows for which Where, if it is not nil, is true.
type Delete struct {
	Table     Table
	Partition []ColumnValue
	Where     Expr
}

// Truncate empties a table, or some of its partitions.
type Truncate struct {
	Table     Table
	Partition []ColumnValue
}

// change returns nil unless the statement changes a table's rows.
func (p *parser) change() Statement {
	switch {
	case p.accept("INSERT"):
		return p.insert()
	case p.accept("UPDATE"):
		return p.update()
	case p.accept("DELETE"):
		p.expect("FROM")
		return &Delete{Table: p.aliasedTarget(), Partition: p.partitionValues(), Where: p.changeFilter("DELETE")}
	case p.accept("TRUNCATE"):
		p.acceptTableWord()
		return &Truncate{Table: p.changeTarget(), Partition: p.partitionValues()}
	}
	return nil
}

// afterWith reads a statement that starts with WITH. In a change, the clause goes to each query that can use it.
func (p *parser) afterWith() Statement {
	p.descend()
	defer p.ascend()
	with := p.with()
	give := func(query *Select) { *query = *underWith(with, new(*query)) }
	if p.at("TRUNCATE") {
		p.expected("SELECT")
	}
	statement := p.change()
	switch s := statement.(type) {
	case *Insert:
		if s.Query != nil {
			give(s.Query)
			s.Query.Variables = p.hints
		}
	case *Update:
		Subqueries(s.Where, give)
		for _, item := range s.Set {
			Subqueries(item.Value, give)
		}
	case *Delete:
		Subqueries(s.Where, give)
	default:
		query := underWith(with, p.queryAfter(p.queryOperand()))
		query.Variables = p.hints
		return query
	}
	return statement
}

// acceptTableWord skips an optional TABLE, unless it is the table's name.
func (p *parser) acceptTableWord() {
	if next := p.peek(); p.at("TABLE") && (next.kind == quotedToken || next.kind == wordToken && next.key != "VALUES" && next.key != "SELECT") {
		p.advance()
	}
}

func (p *parser) changeTarget() Table {
	table := Table{Position: p.token.Position}
	table.Name = p.tableName()
	if table.Name != (TableName{Catalog: table.Name.Catalog, Database: table.Name.Database, Name: table.Name.Name}) {
		fail(table, "only the latest state of a table can be changed")
	}
	return table
}

func (p *parser) aliasedTarget() Table {
	table := p.changeTarget()
	if !p.at("SET") {
		table.Alias = p.alias()
	}
	return table
}

func (p *parser) insert() *Insert {
	if p.at("IGNORE") {
		p.refuse("INSERT IGNORE")
	}
	insert := &Insert{Overwrite: p.accept("OVERWRITE")}
	if !insert.Overwrite {
		p.expect("INTO")
	}
	p.acceptTableWord()
	insert.Table, insert.Partition = p.changeTarget(), p.partitionValues()
	if p.atPair("WITH", "LABEL") {
		p.refuse("WITH LABEL")
	}
	if next := p.peek().key; p.at("(") && next != "SELECT" && next != "WITH" && next != "(" {
		insert.Columns = p.columnNames()
	}
	if insert.Partition == nil {
		insert.Partition = p.partitionValues()
	}
	switch {
	case p.accept("VALUES", "VALUE"):
		before := p.subqueries
		if insert.Rows = list(p, p.valuesRow); p.subqueries > before {
			insert.Rows, insert.Query = nil, valuesQuery(insert.Rows)
		}
	case p.atQuery(), p.at("("):
		insert.Query = p.outermostQuery()
	default:
		p.expected("VALUES or SELECT")
	}
	if p.at("ON") {
		p.refuse("ON DUPLICATE KEY or ON CONFLICT (an INSERT into a primary-key table already replaces rows)")
	}
	return insert
}

func (p *parser) partitionValues() []ColumnValue {
	if !p.accept("PARTITION", "PARTITIONS") {
		return nil
	}
	if !p.accept("(") {
		return []ColumnValue{{Name: p.name("a partition")}}
	}
	items := list(p, func() ColumnValue {
		if p.at("*") {
			return ColumnValue{Name: Name{p.advance().Position, "*"}}
		}
		item := ColumnValue{Name: p.name("a partition, or a partition column")}
		if p.accept("=") {
			item.Value = p.value()
		}
		return item
	})
	p.expect(")")
	return items
}

func (p *parser) valuesRow() Row {
	row := Row{Position: p.token.Position}
	p.accept("ROW")
	p.expect("(")
	row.Values = list(p, p.valueOrDefault)
	p.expect(")")
	return row
}

func (p *parser) valueOrDefault() Expr {
	if p.accept("DEFAULT") {
		return nil
	}
	return p.expr()
}

func (p *parser) update() *Update {
	update := &Update{Table: p.aliasedTarget()}
	p.expect("SET")
	update.Set = list(p, func() ColumnValue {
		name := p.name("a column name")
		if own := name.Text == update.Table.Alias || name.Text == update.Table.Name.Name; own && p.accept(".") {
			name.Text = p.nameAfterDot("a column name")
		}
		p.expect("=")
		return ColumnValue{name, p.valueOrDefault()}
	})
	update.Where = p.changeFilter("UPDATE")
	return update
}

func (p *parser) changeFilter(verb string) (where Expr) {
	if p.accept("WHERE") {
		where = p.expr()
	}
	if p.at("FROM", "USING", "ORDER", "LIMIT") {
		p.refuse(verb + " with " + p.token.key)
	}
	return where
}
