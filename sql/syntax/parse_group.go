package syntax

import "slices"

// groupBy reads the items of a GROUP BY. Its grouping sets are the product of those of its items.
func (p *parser) groupBy(query *Select) {
	if p.at("ALL") {
		p.refuse("GROUP BY ALL")
	}
	plain, sets := true, [][]int{nil}
	var common []int
	for more := true; more; more = p.accept(",") {
		if own := p.severalSets(query); own != nil {
			plain, sets = false, p.product(query, sets, own)
		} else {
			common = append(common, p.groupingUnit(query)...)
		}
	}
	if !plain || common == nil {
		query.Sets = p.product(query, [][]int{common}, sets)
	} else if p.atPair("WITH", "ROLLUP") || p.atPair("WITH", "CUBE") {
		p.advance()
		query.Sets = p.combine(query, p.advance().key, slices.Collect(slices.Chunk(common, 1)))
	}
}

// severalSets returns nil unless it reads a ROLLUP, a CUBE or GROUPING SETS.
func (p *parser) severalSets(query *Select) (sets [][]int) {
	switch {
	case p.atPair("ROLLUP", "("), p.atPair("CUBE", "("):
		kind := p.advance().key
		p.expect("(")
		sets = p.combine(query, kind, list(p, func() []int { return p.groupingUnit(query) }))
	case p.acceptPair("GROUPING", "SETS"):
		p.descend()
		defer p.ascend()
		p.expect("(")
		for more := true; more; more = p.accept(",") {
			if inner := p.severalSets(query); inner != nil {
				sets = append(sets, inner...)
			} else {
				sets = append(sets, p.groupingUnit(query))
			}
			p.checkSets(query, len(sets))
		}
	default:
		return nil
	}
	p.expect(")")
	return sets
}

// groupingUnit reads a key, or any number of them in parentheses, and returns their positions in GroupBy.
func (p *parser) groupingUnit(query *Select) (positions []int) {
	if p.acceptPair("(", ")") {
		return nil
	}
	keys := []Expr{p.expr()}
	if tuple, ok := keys[0].(*Tuple); ok {
		keys = tuple.Items
	}
	for _, key := range keys {
		positions, query.GroupBy = append(positions, len(query.GroupBy)), append(query.GroupBy, key)
	}
	return positions
}

// combine writes out a ROLLUP or a CUBE, from the finest set to the coarsest.
func (p *parser) combine(query *Select, kind string, units [][]int) [][]int {
	if kind == "CUBE" {
		sets := [][]int{nil}
		for _, unit := range units {
			sets = p.product(query, sets, [][]int{unit, nil})
		}
		return sets
	}
	p.checkSets(query, len(units)+1)
	var sets [][]int
	for n := len(units); n >= 0; n-- {
		sets = append(sets, slices.Concat(units[:n]...))
	}
	return sets
}

func (p *parser) product(query *Select, left, right [][]int) (sets [][]int) {
	p.checkSets(query, len(left)*len(right))
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, slices.Concat(l, r))
		}
	}
	return sets
}

func (p *parser) checkSets(query *Select, count int) {
	const maxCells = 1 << 20
	if count > MaxGroupingSets {
		fail(p.token, "GROUP BY has more than the limit of %d grouping sets", MaxGroupingSets)
	} else if count*len(query.GroupBy) > maxCells {
		fail(p.token, "the grouping sets times the keys of GROUP BY exceed the limit of %d", maxCells)
	}
}
