package syntax

import (
	"math"
	"strconv"
)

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
		p.groupBy(query)
	}
	if p.accept("HAVING") {
		query.Having = p.expr()
	}
	query.Windows = p.namedWindows()
	if p.accept("QUALIFY") {
		query.Qualify = p.expr()
	}
	if query.Windows == nil {
		query.Windows = p.namedWindows()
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
	if p.accept("AS") || p.atName() && unsupported[p.token.key] == "" && !p.at(clauseWords...) {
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

func (p *parser) orderBy() []OrderItem {
	if !p.accept("ORDER") {
		return nil
	}
	p.expect("BY")
	return list(p, p.orderItem)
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
	if !p.accept("LIMIT") {
		return nil
	}
	limit := &Limit{}
	limit.Count, limit.CountParameter = p.rowCount()
	if p.accept(",") {
		limit.Offset, limit.OffsetParameter = limit.Count, limit.CountParameter
		limit.Count, limit.CountParameter = p.rowCount()
	} else if p.accept("OFFSET") {
		limit.Offset, limit.OffsetParameter = p.rowCount()
	}
	return limit
}

// rowCount accepts the whole unsigned range, whose top is MySQL's way to say "all the rest".
func (p *parser) rowCount() (int64, *Parameter) {
	if p.at("?") {
		return 0, p.parameter()
	}
	n, err := strconv.ParseUint(p.token.text, 10, 64)
	if p.token.kind != numberToken || err != nil {
		p.expected("a number of rows")
	}
	p.advance()
	return int64(min(n, math.MaxInt64)), nil
}
