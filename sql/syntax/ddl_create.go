package syntax

import (
	"math"
	"strings"
)

func (p *parser) createTable() *CreateTable {
	c := &CreateTable{IfNotExists: p.ifNotExists(), Table: p.changeTarget()}
	if next := p.peek().key; p.at("(") && next != "SELECT" && next != "WITH" {
		p.enclosed(func() { p.tableElement(c) })
	}
	for seen := map[string]bool{}; ; {
		first := p.token
		clause := p.tableClause(c)
		if clause == "" {
			break
		} else if seen[clause] {
			fail(first, "the statement has a second %s", clause)
		}
		seen[clause] = true
	}
	if p.accept("AS") || p.atQuery() || p.at("(") {
		c.Query = p.outermostQuery()
	}
	switch {
	case c.Query != nil && c.Like != nil:
		fail(c.Query, "a table cannot be created both LIKE another and AS a query")
	case c.Query == nil && c.Like == nil && len(c.Columns) == 0 && p.atEnd():
		fail(c.Table, "the table needs columns, LIKE or AS SELECT")
	}
	return c
}

func (p *parser) tableElement(c *CreateTable) {
	switch {
	case p.at("PRIMARY", "CONSTRAINT") && !p.peekType():
		at := p.token.Position
		if p.accept("CONSTRAINT") && !p.atPair("PRIMARY", "KEY") {
			p.name("a constraint's name")
		}
		if p.at("UNIQUE", "FOREIGN", "CHECK") {
			p.refuse("a " + p.token.key + " constraint")
		}
		p.expect("PRIMARY", "KEY")
		c.setPrimaryKey(at, p.keyColumns())
		p.notEnforced()
	case p.at("INDEX") && !p.peekType():
		c.Indexes, c.Doris = append(c.Indexes, p.index()), true
	case p.accept("LIKE"):
		c.Like = p.like()
	case p.atPair("WATERMARK", "FOR"):
		p.refuse("WATERMARK")
	case p.atPair("UNIQUE", "("), p.atPair("UNIQUE", "KEY"), p.atPair("FOREIGN", "KEY"), p.atPair("CHECK", "("):
		p.refuse("a " + p.token.key + " constraint among the columns")
	case p.atName() && (p.peek().key == "," || p.peek().key == ")"):
		c.Columns = append(c.Columns, ColumnDefinition{Name: p.name("")})
	default:
		name := p.name("a column name")
		column, isKey := p.columnDefinition(name)
		if c.Columns = append(c.Columns, column); isKey {
			c.setPrimaryKey(name.Position, []Name{name})
		}
		c.Doris = c.Doris || column.Aggregate != nil
	}
}

func (c *CreateTable) setPrimaryKey(at Position, columns []Name) {
	if c.PrimaryKey != nil {
		fail(at, "the table has a primary key already; list several columns as PRIMARY KEY (a, b)")
	}
	c.PrimaryKey = columns
}

func (p *parser) notEnforced() {
	if p.at("ENFORCED") {
		fail(p.token, "a primary key is NOT ENFORCED: a row with an existing key replaces or updates the old one")
	}
	p.acceptPair("NOT", "ENFORCED")
}

func (p *parser) index() Index {
	p.expect("INDEX")
	p.ifNotExists()
	p.name("an index's name")
	p.expect("(")
	index := Index{Column: p.name("a column name"), Kind: "bitmap"}
	p.expect(")")
	if p.accept("USING") {
		if p.at("NGRAM_BF", "ANN") {
			p.refuse("an index USING " + p.token.key)
		}
		index.Kind = choose(p, map[string]string{"BITMAP": "bitmap", "INVERTED": "bitmap", "BLOOMFILTER": "bloom-filter"}, "a kind of index")
	}
	if p.accept("PROPERTIES") {
		for _, option := range p.options() {
			if option.Key != "parser" || option.Value != "none" {
				fail(option, "a full-text index is not supported")
			}
		}
	}
	p.comment()
	return index
}

// tableClause reads one of the clauses after the columns, in any order, and returns what it is, or "".
func (p *parser) tableClause(c *CreateTable) string {
	switch {
	case p.at("COMMENT"):
		c.Comment = p.comment()
		return "COMMENT"
	case p.at("ENGINE", "USING"):
		p.engine(c)
		return "ENGINE or USING"
	case p.at("DUPLICATE", "UNIQUE", "AGGREGATE"):
		first := p.advance()
		p.expect("KEY")
		c.Model, c.Doris = &Model{first.Position, first.key, p.keyColumns()}, true
		return "KEY"
	case p.accept("PARTITIONED"):
		p.expect("BY")
		p.enclosed(func() { p.partitionKey(c) })
		return "partitioning"
	case p.at("PARTITION"):
		c.Partitioning, c.Doris = p.partitioning(), true
		return "partitioning"
	case p.at("DISTRIBUTED"):
		var doris bool
		c.Distribution, doris = p.distribution()
		c.Doris = c.Doris || doris
		return "DISTRIBUTED BY"
	case p.atPair("WITH", "("), p.at("TBLPROPERTIES", "PROPERTIES", "OPTIONS"):
		word := p.advance().key
		c.Options, c.Doris = append(c.Options, p.options()...), c.Doris || word == "PROPERTIES"
		return word
	case p.accept("LIKE"):
		c.Like = p.like()
		return "LIKE"
	case p.at("AUTO"):
		fail(p.token, "AUTO PARTITION is not supported; PARTITIONED BY (column) makes a partition for each value")
	case p.at("CLUSTERED", "CLUSTER", "ORDER"):
		p.refuse(p.token.key + " BY in CREATE TABLE")
	case p.at("LOCATION", "ROLLUP", "STORED", "BROKER"):
		p.refuse(p.token.key)
	}
	return ""
}

func (p *parser) engine(c *CreateTable) {
	word := p.advance().key
	p.accept("=")
	if name := p.name("OLAP or paimon"); word == "ENGINE" && strings.EqualFold(name.Text, "OLAP") {
		c.Doris = true
	} else if !strings.EqualFold(name.Text, "paimon") {
		fail(name, "%s %s is not supported; every table is a Paimon table (ENGINE=OLAP, or USING paimon)", word, excerpt(name.Text))
	}
}

// partitionKey reads a column's name or, as Spark allows, a further column.
func (p *parser) partitionKey(c *CreateTable) {
	name := p.name("a column name")
	if p.at("(") {
		fail(name, "partitioning by a function is not supported; add a column with its value")
	}
	if c.PartitionedBy = append(c.PartitionedBy, name); !p.at(",", ")") {
		column, isKey := p.columnDefinition(name)
		if c.Columns = append(c.Columns, column); isKey {
			c.setPrimaryKey(name.Position, []Name{name})
		}
	}
}

// distribution reads Doris's form, or Flink's with INTO n BUCKETS.
func (p *parser) distribution() (d *Distribution, doris bool) {
	d = &Distribution{Position: p.advance().Position}
	if !p.at("INTO") {
		p.expect("BY")
		if d.Random = p.accept("RANDOM"); !d.Random {
			if !p.at("(") {
				p.expect("HASH")
			}
			d.Columns = p.keyColumns()
		}
	}
	flink := p.accept("INTO")
	if flink || p.accept("BUCKETS") && !p.accept("AUTO") {
		d.Buckets = p.typeParameter("a number of buckets", 1, math.MaxInt32)
	}
	if flink {
		p.expect("BUCKETS")
	}
	return d, !flink
}

func (p *parser) like() *Like {
	like := &Like{Table: p.changeTarget(), Excluded: map[string]bool{}}
	if !p.accept("(") {
		return like
	}
	parts := map[string][]string{
		"ALL": {"OPTIONS", "CONSTRAINTS", "PARTITIONS"}, "OPTIONS": {"OPTIONS"}, "CONSTRAINTS": {"CONSTRAINTS"},
		"PARTITIONS": {"PARTITIONS"}, "GENERATED": nil, "METADATA": nil, "WATERMARKS": nil,
	}
	for !p.accept(")") {
		excluded := choose(p, map[string]bool{"INCLUDING": false, "OVERWRITING": false, "EXCLUDING": true}, "INCLUDING or EXCLUDING")
		for _, part := range choose(p, parts, "a part of a table") {
			like.Excluded[part] = excluded
		}
		p.accept(",")
	}
	return like
}
