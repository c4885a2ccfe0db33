package sqltest

import (
	"fmt"
	"slices"
	"strings"
)

// source is a table, and how it is joined to those before it.
type source struct {
	*table

	// A subquery may filter the table, then group it, or keep its top rows by one column.
	filter  []term
	groups  []int
	top, by int

	kind, hint        string
	keys              [][2]term // The first of a pair reads earlier tables, the second this one.
	nullSafe, inWhere bool
	also              []term
	otherwise         []term // If set, the join is on the keys and also, or on the keys and this.
}

func (g generator) source(side int) source {
	s := source{table: g.from[side]}
	if g.oneIn(6) {
		s.filter = []term{g.condition(1, side)}
	}
	switch g.IntN(20) {
	case 0:
		s.groups = pick(g, []int{columnK}, []int{columnK, columnJ}, []int{columnP, columnV})
	case 1:
		s.top, s.by = pick(g, 1, 5, 40), g.position(side)
	}
	if side > 0 {
		g.join(&s, side)
	}
	return s
}

func (g generator) join(s *source, side int) {
	s.kind = pick(g, "INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL")
	s.hint, s.nullSafe = pick(g, "", "", "", "", "", "", "[shuffle] ", "[broadcast] "), g.oneIn(10)
	s.inWhere = s.kind == "INNER" && side == len(g.from)-1 && g.oneIn(3)
	other := g.IntN(side)
	for _, pair := range pick(g, [][2]int{{columnK, columnK}}, [][2]int{{columnK, columnK}, {columnJ, columnJ}},
		[][2]int{{columnJ, columnJ}, {columnP, columnP}, {columnK, columnK}},
		[][2]int{{columnK, columnV}}, [][2]int{{columnV, columnK}}, [][2]int{{columnV, columnK}, {columnS, columnJ}}, nil) {
		s.addKey(g.column(other, pair[0]), g.column(side, pair[1]))
	}
	for tries := 0; tries < 4 && s.keys == nil; tries++ {
		s.addKey(g.term(other), g.term(side))
	}
	if s.keys == nil || g.oneIn(3) {
		s.also = []term{g.condition(1, pick(g, []int{side}, []int{other}, []int{side, other})...)}
		s.otherwise = pick(g, nil, nil, []term{g.condition(1, side, other)})
	}
}

func (s *source) addKey(left, right term) {
	if left.family == right.family {
		s.keys = append(s.keys, [2]term{left, right})
	}
}

func (s *source) on() []term {
	var keys []term
	for _, key := range s.keys {
		keys = append(keys, comparison(key[0], choose(s.nullSafe, "<=>", "="), key[1]))
	}
	if s.otherwise == nil {
		return append(keys, s.also...)
	}
	first, second := s.also[0], s.otherwise[0]
	for _, key := range keys {
		first, second = connect("AND", key, first), connect("AND", second, key)
	}
	return []term{connect("OR", first, second)}
}

func (s *source) relation(side int) string {
	name := s.name + " " + alias(side)
	var columns, items, groups []string
	for position, field := range s.Fields() {
		columns = append(columns, field.Name)
		if slices.Contains(s.groups, position) {
			items, groups = append(items, field.Name), append(groups, field.Name)
		} else {
			items = append(items, fmt.Sprintf("max(%s) AS %[1]s", field.Name))
		}
	}
	from := " FROM " + name + list(" WHERE ", s.filter, " AND ")
	switch {
	case s.groups != nil:
		return fmt.Sprintf("(SELECT %s%s GROUP BY %s) %s", strings.Join(items, ", "), from, strings.Join(groups, ", "), alias(side))
	case s.top > 0:
		return fmt.Sprintf("(SELECT *%s ORDER BY %s DESC, %s LIMIT %d) %s", from, columns[s.by], strings.Join(columns, ", "), s.top, alias(side))
	case s.filter != nil:
		return "(SELECT *" + from + ") " + alias(side)
	}
	return name
}
