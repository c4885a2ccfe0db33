package syntax

import "strings"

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

var (
	outerJoins = map[string]JoinKind{"LEFT": LeftJoin, "RIGHT": RightJoin, "FULL": FullJoin}
	// filteringJoins holds the left kind and the right.
	filteringJoins = map[string][2]JoinKind{"SEMI": {LeftSemiJoin, RightSemiJoin}, "ANTI": {LeftAntiJoin, RightAntiJoin}}
)

func (p *parser) joins() Relation {
	left := p.lateralViews(p.relation())
	for p.at("JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "NATURAL", "SEMI", "ANTI") {
		join := &Join{Position: p.token.Position, Left: left}
		join.Natural = p.accept("NATURAL")
		join.Kind = p.joinKind()
		p.expect("JOIN")
		join.Hint = p.joinHint()
		join.Right = p.lateralViews(p.relation())
		switch {
		case join.Natural:
		case p.accept("ON"):
			join.On = p.expr()
		case p.accept("USING"):
			join.Using = p.columnNames()
		case join.Kind != InnerJoin:
			p.expectedAfter("ON or USING")
		}
		left = p.lateralViews(join)
	}
	return left
}

func (p *parser) joinKind() JoinKind {
	if p.accept("INNER", "CROSS") {
		return InnerJoin
	}
	kind, sided := outerJoins[p.token.key]
	if sided {
		p.advance()
	}
	if kinds, ok := filteringJoins[p.token.key]; ok && kind != FullJoin {
		if p.advance(); kind == RightJoin {
			return kinds[1]
		}
		return kinds[0]
	}
	if sided {
		p.accept("OUTER")
	}
	return kind
}

func (p *parser) lateralViews(input Relation) Relation {
	for p.at("LATERAL") {
		p.countTable()
		view := &Lateral{Position: p.advance().Position, Input: input}
		p.expect("VIEW")
		view.Outer = p.accept("OUTER")
		name := p.name("a function such as explode")
		view.Call = call(name.Position, strings.ToLower(name.Text))
		p.expect("(")
		view.Call.Args = list(p, p.expr)
		p.expect(")")
		if !p.at("AS") {
			view.Alias = p.name("an alias").Text
		}
		p.expect("AS")
		view.Columns = []Name{p.name("a column name")}
		for p.atFurtherColumn(view.Call.Name) {
			p.advance()
			view.Columns = append(view.Columns, p.name("a column name"))
		}
		input = view
	}
	return input
}

// atFurtherColumn tells a comma before another column of a lateral view from one before another table.
func (p *parser) atFurtherColumn(function string) bool {
	if !p.at(",") || strings.HasPrefix(function, "explode_split") || strings.HasPrefix(function, "explode_numbers") {
		return false
	}
	ahead := *p
	if ahead.advance(); !ahead.atName() {
		return false
	}
	ahead.advance()
	return !ahead.at(".", "AS") && ahead.alias() == ""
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
	case p.atValues():
		p.countTable()
		return p.aliased(&Derived{Position: at, Query: p.values()})
	case p.atPair("LATERAL", "("):
		p.refuse("LATERAL before a query")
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
	p.refuseLateTravel()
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
	derived, bare := inner.(*Derived)
	if bare = bare && derived.Alias == ""; bare && p.atQueryTail() {
		derived.Query = p.queryAfter(derived.Query, true)
	}
	if p.expect(")"); bare {
		return p.aliased(derived)
	}
	return inner
}

func (p *parser) aliased(derived *Derived) Relation {
	if derived.Alias = p.alias(); derived.Alias != "" && p.at("(") {
		derived.Columns = p.columnNames()
	}
	return derived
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
	if p.accept(".") {
		table.Catalog, table.Database, table.Name = table.Database, table.Name, p.nameAfterDot("a table name")
	}
	table.Travel = p.travel(&table)
	return table
}
