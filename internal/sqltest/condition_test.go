package sqltest

import (
	"regexp"
	"slices"
	"strings"
)

func condition(sql string, eval func(*tuple) value) term {
	return term{sql: sql, family: booleans, eval: eval}
}

func holds(conditions []term, row *tuple) bool {
	return !slices.ContainsFunc(conditions, func(c term) bool { return c.eval(row) != truth(true) })
}

// condition returns a test of the given tables, nested up to depth.
func (g generator) condition(depth int, sides ...int) term {
	switch {
	case depth == 0 || g.oneIn(2):
		return g.test(sides)
	case g.oneIn(5):
		return not(g.condition(depth-1, sides...))
	}
	return connect(pick(g, "AND", "OR", "OR"), g.condition(depth-1, sides...), g.condition(depth-1, sides...))
}

func (g generator) test(sides []int) term {
	t := g.term(pick(g, sides...))
	operator := pick(g, "=", "=", "=", "<>", "<", "<=", ">", ">=", "<=>")
	switch g.IntN(10) {
	case 0:
		null := condition(t.sql+" IS NULL", func(row *tuple) value { return truth(!t.eval(row).known) })
		return pick(g, null, condition(t.sql+" IS NOT NULL", not(null).eval))
	case 1, 2:
		return g.in(t)
	case 3:
		low, high := g.constant(t), g.constant(t)
		if compare(low.sample(), high.sample()) > 0 {
			low, high = high, low
		}
		both := connect("AND", comparison(t, ">=", low), comparison(t, "<=", high))
		return condition(t.sql+" BETWEEN "+low.sql+" AND "+high.sql, both.eval)
	case 4, 5:
		if t.family == texts {
			return g.like(t)
		} else if other := g.term(pick(g, sides...)); other.family == t.family {
			return comparison(t, operator, other)
		}
	case 6:
		return comparison(g.constant(t), operator, t)
	}
	return comparison(t, operator, g.constant(t))
}

// constant returns a literal to compare t with. At times its type cannot hold it.
func (g generator) constant(t term) term {
	v := t.sample()
	switch {
	case g.oneIn(40):
		v = value{}
	case !v.known || !g.oneIn(8):
	case t.family == numbers:
		v.number += pick(g, 0.5, 0.125, -0.5, 1<<32)
	case t.family == times:
		v.number += pick(g, 1, -1, 3600e6)
	}
	return term{t.family.literal(v), t.family, func(*tuple) value { return v }, func() value { return v }}
}

func comparison(a term, operator string, b term) term {
	return condition(a.sql+" "+operator+" "+b.sql, func(row *tuple) value {
		x, y := a.eval(row), b.eval(row)
		if operator == "<=>" {
			return truth(x == y)
		} else if !x.known || !y.known {
			return value{}
		}
		return truth(strings.IndexByte(operator, "<=>"[compare(x, y)+1]) >= 0)
	})
}

func (g generator) in(t term) term {
	var list []string
	some := condition("", func(*tuple) value { return truth(false) })
	for range pick(g, 1, 2, 3, 12) {
		item := g.constant(t)
		list, some = append(list, item.sql), connect("OR", some, comparison(t, "=", item))
	}
	items := " IN (" + strings.Join(list, ", ") + ")"
	if g.oneIn(4) {
		return condition(t.sql+" NOT"+items, not(some).eval)
	}
	return condition(t.sql+items, some.eval)
}

func (g generator) like(t term) term {
	letters := []rune(t.sample().text)
	cut := g.IntN(len(letters) + 1)
	head, tail := string(letters[:cut]), string(letters[cut:])
	pattern := pick(g, head+"%", head+"%", head+"_%", "%"+tail, "%"+head+"%", head+tail)
	matcher := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
	matches := t.derive("%s", booleans, func(v value) value { return truth(matcher.MatchString(v.text)) })
	if g.oneIn(4) {
		return condition(t.sql+" NOT LIKE '"+pattern+"'", not(matches).eval)
	}
	return condition(t.sql+" LIKE '"+pattern+"'", matches.eval)
}

func not(t term) term {
	return t.derive("NOT (%s)", booleans, func(v value) value { return truth(v.number == 0) })
}

func connect(operator string, a, b term) term {
	decisive := truth(operator == "OR")
	return condition("("+a.sql+" "+operator+" "+b.sql+")", func(row *tuple) value {
		x := a.eval(row)
		if x == decisive {
			return x
		}
		if y := b.eval(row); y == decisive || x.known {
			return y
		}
		return value{}
	})
}
