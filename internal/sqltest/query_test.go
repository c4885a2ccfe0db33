package sqltest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// query is a SELECT. Its items are the terms, then the calls; with any call or grouped set, the terms are the groups.
type query struct {
	from          []source
	where         []term
	terms         []term
	calls         []call
	grouped       bool
	having        []term // Over the items, as the first row of a tuple.
	order         []ordering
	limit, offset int // A negative limit is none.
}

type call struct {
	function string
	distinct bool
	argument term // Without sql for count(*).
}

type ordering struct {
	item                   int
	descending, nullsFirst bool
}

func randomQuery(random *rand.Rand, tables []*table) *query {
	g, q := generator{Rand: random}, &query{limit: -1}
	var sides []int
	for side := range pick(g, 1, 1, 1, 2, 2, 3) {
		g.from, sides = append(g.from, pick(g, tables...)), append(sides, side)
	}
	for _, side := range sides {
		q.from = append(q.from, g.source(side))
	}
	for range pick(g, 0, 0, 1, 1, 1, 2) {
		q.where = append(q.where, g.condition(2, sides...))
	}
	switch g.IntN(8) {
	case 0, 1:
		q.calls = g.calls(sides)
	case 2:
		q.terms, q.calls, q.grouped = g.terms(1+g.IntN(2), sides), pick(g, nil, g.calls(sides), g.calls(sides)), true
	default:
		q.terms = g.terms(1+g.IntN(4), sides)
	}
	if q.calls != nil && g.oneIn(3) {
		q.having = []term{g.having(q)}
	}
	if q.terms != nil && !g.oneIn(3) {
		g.orderAndLimit(q, sides)
	}
	return q
}

func (g generator) terms(count int, sides []int) (terms []term) {
	for range count {
		terms = append(terms, g.term(pick(g, sides...)))
	}
	return terms
}

func (g generator) calls(sides []int) (calls []call) {
	plain := g.oneIn(2) // Such calls may be answered from metadata.
	for range 1 + g.IntN(3) {
		side := pick(g, sides...)
		c := call{function: pick(g, "count", "min", "max"), argument: g.column(side, g.position(side))}
		if !plain {
			c.argument, c.distinct = g.term(side), g.oneIn(4)
			if c.argument.family == numbers && !strings.HasSuffix(g.from[side].name, "$ro") && g.oneIn(2) {
				c.function = "sum"
			}
		}
		calls = append(calls, pick(g, c, c, call{function: "count"}))
	}
	return calls
}

func (g generator) having(q *query) term {
	at := g.IntN(len(q.items()))
	item := q.items()[at]
	item.eval = func(row *tuple) value { return row[0][at] }
	return comparison(item, pick(g, "=", "<>", "<", ">="), g.constant(item))
}

func (g generator) orderAndLimit(q *query, sides []int) {
	keys, descending := pick(g, 0, 1, 1, 1, 2, 3), g.oneIn(2)
	if !q.grouped && g.oneIn(2) {
		side := pick(g, sides...)
		first := pick(g, []int{columnK, columnJ}, []int{columnK, columnV}, []int{columnJ, columnK}, []int{columnP, columnK})
		q.terms = append([]term{g.column(side, first[0]), g.column(side, first[1])}, q.terms...)
	}
	for item := range min(keys, len(q.terms)) {
		o := ordering{item: item, descending: descending != g.oneIn(6)}
		if q.calls != nil && g.oneIn(2) {
			o.item = len(q.terms)
		}
		o.nullsFirst = o.descending == g.oneIn(4)
		q.order = append(q.order, o)
	}
	q.limit, q.offset = pick(g, -1, 0, 1, 1, 3, 3, 10, 10, 10, 100, 2000), pick(g, 0, 0, 0, 0, 1, 7)
	if q.limit < 0 {
		q.offset = 0
	}
}

func (c call) item() term {
	item := c.argument
	if c.function == "count" {
		item = term{sample: func() value { return number(2) }}
	}
	item.sql = c.function + "(" + choose(c.distinct, "DISTINCT ", "") + cmp.Or(c.argument.sql, "*") + ")"
	return item
}

func (q *query) items() []term {
	items := slices.Clone(q.terms)
	for _, c := range q.calls {
		items = append(items, c.item())
	}
	return items
}

func (q *query) String() string {
	sql := "SELECT " + choose(q.grouped && q.calls == nil, "DISTINCT ", "") + list("", q.items(), ", ") + " FROM "
	where := q.where
	for side, s := range q.from {
		sql += choose(side > 0, " "+s.kind+" JOIN "+s.hint, "") + s.relation(side)
		if s.inWhere {
			where = slices.Concat(s.on(), where)
		} else {
			sql += list(" ON ", s.on(), " AND ")
		}
	}
	sql += list(" WHERE ", where, " AND ") + choose(q.calls != nil, list(" GROUP BY ", q.terms, ", "), "") + list(" HAVING ", q.having, " AND ")
	for i, o := range q.order {
		sql += fmt.Sprint(choose(i == 0, " ORDER BY ", ", "), o.item+1, choose(o.descending, " DESC", ""))
		if o.nullsFirst == o.descending {
			sql += choose(o.nullsFirst, " NULLS FIRST", " NULLS LAST")
		}
	}
	if q.limit >= 0 {
		sql += fmt.Sprint(" LIMIT ", q.limit) + choose(q.offset > 0, fmt.Sprint(" OFFSET ", q.offset), "")
	}
	return sql
}

func list(before string, terms []term, separator string) (sql string) {
	for i, t := range terms {
		sql += choose(i == 0, before, separator) + t.sql
	}
	return sql
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
