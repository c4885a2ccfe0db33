package syntax

func (p *parser) atQuery() bool { return p.at("SELECT", "WITH") || p.atValues() }

func (p *parser) atValues() bool { return p.atPair("VALUES", "(") || p.atPair("VALUES", "ROW") }

// atQueryTail reports whether a query goes on after an operand in parentheses.
func (p *parser) atQueryTail() bool {
	return p.at("UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT")
}

func (p *parser) outermostQuery() *Select {
	query := p.query()
	query.Variables = p.hints
	return query
}

func (p *parser) query() *Select {
	p.descend()
	defer p.ascend()
	with := p.with()
	return underWith(with, p.queryAfter(p.queryOperand()))
}

func (p *parser) with() []*NamedQuery {
	if !p.accept("WITH") {
		return nil
	}
	if p.at("RECURSIVE") && p.peek().key != "AS" {
		p.refuse("WITH RECURSIVE")
	}
	return list(p, p.namedQuery)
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

func underWith(with []*NamedQuery, query *Select) *Select {
	if with == nil {
		return query
	}
	if query.With != nil {
		query = enclosing(query)
	}
	query.With = with
	return query
}

func selectAll(at Position, from Relation) *Select {
	return &Select{Position: at, Items: []SelectItem{{Star: &Star{Position: at}}}, From: from}
}

func enclosing(query *Select) *Select {
	return selectAll(query.Position, &Derived{Position: query.Position, Query: query})
}

func (p *parser) queryInParentheses() *Select {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

// queryOperand reads what a set operation can combine, and reports whether it was in parentheses.
func (p *parser) queryOperand() (_ *Select, closed bool) {
	switch {
	case p.at("("):
		return p.queryInParentheses(), true
	case p.atValues():
		return p.values(), false
	}
	return p.selectClauses(), false
}

func (p *parser) values() *Select {
	p.expect("VALUES")
	return valuesQuery(list(p, p.valuesRow))
}

func valuesQuery(rows []Row) *Select { return selectAll(rows[0].Position, &Values{rows}) }

// queryAfter reads the rest of a query whose first operand has been read.
func (p *parser) queryAfter(first *Select, closed bool) *Select {
	intersection := func(first *Select) *Select {
		return p.compound(first, func(next *Select) *Select { return next }, "INTERSECT")
	}
	query := p.compound(intersection(first), intersection, "UNION", "EXCEPT", "MINUS")
	if closed && query == first && p.at("ORDER", "LIMIT") && (query.Limit != nil || query.With != nil) {
		query = enclosing(query)
	}
	if order := p.orderBy(); order != nil {
		query.OrderBy = order
	}
	if limit := p.limit(); limit != nil {
		query.Limit = limit
	}
	switch {
	case p.atPair("FOR", "UPDATE"):
		p.refuse("FOR UPDATE")
	case p.at("UNION", "INTERSECT", "EXCEPT", "MINUS"):
		fail(p.token, "a query with ORDER BY or LIMIT needs parentheses before %s", p.token.key)
	}
	return query
}

// compound reads a run of operators of one precedence. tighter reads those that bind to each operand first.
func (p *parser) compound(first *Select, tighter func(*Select) *Select, operators ...string) *Select {
	if !p.at(operators...) {
		return first
	}
	compound, depth := &Compound{First: first}, p.depth
	for p.at(operators...) {
		word := p.advance()
		step := SetStep{Position: word.Position, Operator: SetOperator(word.key)}
		if step.Operator == "MINUS" {
			step.Operator = Except
		}
		if step.Operator != Union { // Only unions stay flat.
			p.descend()
		}
		step.All = !p.accept("DISTINCT") && p.accept("ALL")
		operand, _ := p.queryOperand()
		step.Query = tighter(operand)
		compound.Steps = append(compound.Steps, step)
	}
	p.depth = depth
	return selectAll(first.Position, compound)
}

// subquery reads the query in parentheses that completes e.
func (p *parser) subquery(e *Subquery) *Subquery {
	p.expect("(")
	start := p.token.start
	p.finishSubquery(e, start, p.query())
	return e
}

func (p *parser) finishSubquery(e *Subquery, start int, query *Select) {
	e.Query, e.Source = query, p.source.text[start:p.recent[0].end]
	p.subqueries++
	p.expect(")")
}

// valuesInParentheses reads a list of expressions, or a query as the only one.
func (p *parser) valuesInParentheses() []Expr {
	at := p.token.Position
	p.expect("(")
	start := p.token.start
	if p.atQuery() {
		subquery := &Subquery{Position: at}
		p.finishSubquery(subquery, start, p.query())
		return []Expr{subquery}
	}
	items := list(p, p.expr)
	if first, ok := items[0].(*Subquery); ok && len(items) == 1 && first.Kind == ScalarSubquery && p.atQueryTail() {
		p.finishSubquery(first, start, p.queryAfter(first.Query, true))
	} else {
		p.expect(")")
	}
	return items
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

// quantified reads ANY, SOME or ALL and the query that follows.
func (p *parser) quantified(at Position, left Expr, operator string) Expr {
	opposite, ok := opposites[operator]
	if !ok {
		p.refuse(operator + " " + p.token.key)
	}
	test := &Subquery{Position: at, Kind: AnySubquery, Operand: left, Operator: operator}
	if p.advance().key != "ALL" {
		return p.subquery(test)
	}
	test.Operator = opposite
	return call(at, "not", p.subquery(test))
}
