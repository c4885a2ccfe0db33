package syntax

// mostComparedRows is the longest list of rows that IN compares one by one. A longer one of constants is joined.
const mostComparedRows = 256

// in reads the list or the query after IN.
func (p *parser) in(at Position, left Expr) Expr {
	start := p.token.start
	items := p.valuesInParentheses()
	subquery, ok := items[0].(*Subquery)
	if rows := constantRows(items); len(rows) > mostComparedRows {
		p.subqueries++
		subquery = &Subquery{Query: valuesQuery(rows), Source: p.source.text[start:p.recent[0].end]}
	} else if !ok || len(items) > 1 || subquery.Kind != ScalarSubquery {
		return &In{Position: at, Operand: left, List: items}
	}
	subquery.Position, subquery.Kind, subquery.Operand, subquery.Operator = at, AnySubquery, left, "="
	return subquery
}

// constantRows returns items as rows, if they are rows of constants and each place has constants of one kind.
func constantRows(items []Expr) []Row {
	first, ok := items[0].(*Tuple)
	if !ok {
		return nil
	}
	rows, kinds := make([]Row, len(items)), make([]any, len(first.Items))
	for i, item := range items {
		tuple, ok := item.(*Tuple)
		if !ok || len(tuple.Items) != len(kinds) {
			return nil
		}
		for place, value := range tuple.Items {
			switch kind := constantKind(value); {
			case kind == NullLiteral:
			case kind == nil, kinds[place] != nil && kinds[place] != kind:
				return nil
			default:
				kinds[place] = kind
			}
		}
		rows[i] = Row{tuple.Position, tuple.Items}
	}
	return rows
}

// constantKind is equal for constants that are written alike, and nil for any other expression.
func constantKind(e Expr) any {
	switch e := e.(type) {
	case *Literal:
		return e.Kind
	case *Parameter:
		return Parameter{}
	case *Cast:
		if e.Literal {
			return e.Type.Kind
		}
	}
	return nil
}
