package syntax

import (
	"math"
	"strconv"
)

func (p *parser) atQuery() bool { return p.at("SELECT", "WITH") }

func (p *parser) outermostQuery() *Select {
	query := p.query()
	query.Variables = p.hints
	return query
}

func (p *parser) query() *Select {
	p.descend()
	defer p.ascend()
	var with []*NamedQuery
	if p.accept("WITH") {
		if p.at("RECURSIVE") && p.peek().key != "AS" {
			p.refuse("WITH RECURSIVE")
		}
		with = list(p, p.namedQuery)
	}
	var query *Select
	if p.at("(") {
		query = p.queryInParentheses()
		if p.at("ORDER", "LIMIT") {
			p.refuse("ORDER BY or LIMIT after a query in parentheses")
		}
	} else {
		query = p.selectClauses()
	}
	if with != nil {
		if query.With != nil {
			fail(query.With[0].Name, "a query can have only one WITH")
		}
		query.With = with
	}
	return query
}

func (p *parser) queryInParentheses() *Select {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

func (p *parser) namedQuery() *NamedQuery {
	named := &NamedQuery{Name: p.name("a name for the query")}
	if p.at("(") {
		named.Columns = p.columnNames()
	}
	p.expect("AS")
	named.Query = p.queryInParentheses()
	return named
}

func (p *parser) selectClauses() *Select {
	p.refuseStatement()
	query := &Select{Position: p.token.Position}
	p.expect("SELECT")
	p.selectHints()
	query.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	if query.Distinct && p.at("ON") {
		p.refuse("DISTINCT ON")
	}
	query.Items = list(p, p.selectItem)
	if p.accept("FROM") && !p.accept("DUAL") {
		query.From = p.from()
	}
	if p.accept("WHERE") {
		query.Where = p.expr()
	}
	if p.accept("GROUP") {
		p.expect("BY")
		query.GroupBy = list(p, p.groupItem)
	}
	if p.accept("HAVING") {
		query.Having = p.expr()
	}
	if p.accept("ORDER") {
		p.expect("BY")
		query.OrderBy = list(p, p.orderItem)
	}
	if p.accept("LIMIT") {
		query.Limit = p.limit()
	}
	if p.atPair("FOR", "UPDATE") {
		p.refuse("FOR UPDATE")
	}
	return query
}

func (p *parser) selectItem() SelectItem {
	if p.atStar() {
		return SelectItem{Star: p.star()}
	}
	start := p.token.start
	item := SelectItem{Expr: p.expr()}
	item.Source = p.source.text[start:p.recent[0].end]
	// Only a column's alias may be a string.
	if p.at("AS") && p.peek().kind == stringToken {
		p.advance()
	}
	if p.token.kind == stringToken {
		item.Alias = p.advance().text
	} else {
		item.Alias = p.alias()
	}
	return item
}

// alias reads an alias with or without AS, if there is one.
func (p *parser) alias() string {
	if p.accept("AS") || p.atName() && unsupported[p.token.key] == "" {
		return p.name("an alias").Text
	}
	return ""
}

// atStar looks past any qualifier for a star.
func (p *parser) atStar() bool {
	ahead, t := p.source, p.token
	for (t.kind == wordToken || t.kind == quotedToken) && ahead.next().key == "." {
		t = ahead.next()
	}
	return t.key == "*"
}

func (p *parser) star() *Star {
	star := &Star{Position: p.token.Position}
	for !p.accept("*") {
		star.Qualifier = append(star.Qualifier, p.advance().text)
		p.expect(".")
	}
	if p.atPair("EXCEPT", "(") {
		p.advance()
		star.Except = p.columnNames()
	}
	if p.atPair("REPLACE", "(") {
		p.refuse("* REPLACE")
	}
	return star
}

func (p *parser) groupItem() Expr {
	switch {
	case p.atPair("ROLLUP", "("), p.atPair("CUBE", "("):
		p.refuse(p.token.key)
	case p.atPair("GROUPING", "SETS"):
		p.refuse("GROUPING SETS")
	case p.at("ALL"):
		p.refuse("GROUP BY ALL")
	}
	item := p.expr()
	if p.atPair("WITH", "ROLLUP") || p.atPair("WITH", "CUBE") {
		p.refuse("WITH " + p.peek().key)
	}
	return item
}

func (p *parser) orderItem() OrderItem {
	item := OrderItem{Expr: p.expr()}
	item.Descending = !p.accept("ASC") && p.accept("DESC")
	item.NullsFirst = !item.Descending
	if p.accept("NULLS") {
		item.NullsFirst = p.at("FIRST")
		if !p.accept("FIRST", "LAST") {
			p.expected("FIRST or LAST")
		}
	}
	return item
}

func (p *parser) limit() *Limit {
	limit := &Limit{Count: p.rowCount()}
	if p.accept(",") {
		limit.Offset, limit.Count = limit.Count, p.rowCount()
	} else if p.accept("OFFSET") {
		limit.Offset = p.rowCount()
	}
	limit.Count = min(limit.Count, math.MaxInt64-limit.Offset)
	return limit
}

// rowCount accepts the whole unsigned range, whose top is MySQL's way to say "all the rest".
func (p *parser) rowCount() int64 {
	n, err := strconv.ParseUint(p.token.text, 10, 64)
	if p.token.kind != numberToken || err != nil {
		p.expected("a number of rows")
	}
	p.advance()
	return int64(min(n, math.MaxInt64))
}
