package sqltest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// maxPairs bounds the pairs of rows that the model tries in one join. A query that needs more is not run.
const maxPairs = 200_000

// answer returns a query's rows in order, before its LIMIT, or false if that is too much work.
func (q *query) answer() (rows [][]value, ok bool) {
	tuples := q.from[0].tuples(0)
	for side := 1; side < len(q.from); side++ {
		if tuples, ok = q.from[side].join(tuples, side); !ok {
			return nil, false
		}
	}
	var groups [][]*tuple
	numbers := map[string]int{}
	if q.calls != nil && q.terms == nil {
		rows, groups, numbers[""] = make([][]value, 1), make([][]*tuple, 1), 0
	}
	for i := range tuples {
		if !holds(q.where, &tuples[i]) {
			continue
		}
		row := evaluate(q.terms, &tuples[i])
		if !q.grouped && q.calls == nil {
			rows = append(rows, row)
			continue
		}
		key := encode(row)
		if _, seen := numbers[key]; !seen {
			numbers[key], rows, groups = len(rows), append(rows, row), append(groups, nil)
		}
		groups[numbers[key]] = append(groups[numbers[key]], &tuples[i])
	}
	for i, group := range groups {
		for _, c := range q.calls {
			rows[i] = append(rows[i], c.over(group))
		}
	}
	if q.having != nil {
		rows = slices.DeleteFunc(rows, func(row []value) bool { return !holds(q.having, &tuple{row}) })
	}
	slices.SortFunc(rows, q.compare)
	return rows, true
}

func evaluate(terms []term, row *tuple) []value {
	values := make([]value, len(terms))
	for i, t := range terms {
		values[i] = t.eval(row)
	}
	return values
}

// encode returns a map key for a row.
func encode(row []value) string {
	key := make([]byte, 0, 128)
	for _, v := range row {
		key = append(binary.BigEndian.AppendUint64(key, math.Float64bits(v.number)), v.text...)
		key = append(key, byte(truth(v.known).number))
	}
	return string(key)
}

// tuples returns the rows of a source by itself.
func (s *source) tuples(side int) []tuple {
	var candidate tuple
	rows := slices.DeleteFunc(slices.Clone(s.rows), func(row []value) bool {
		candidate[side] = row
		return !holds(s.filter, &candidate)
	})
	if s.groups != nil {
		rows = greatestBy(rows, s.groups)
	}
	if s.top > 0 {
		slices.SortFunc(rows, func(a, b []value) int { return cmp.Or(compare(b[s.by], a[s.by]), slices.CompareFunc(a, b, compare)) })
		rows = rows[:min(s.top, len(rows))]
	}
	tuples := make([]tuple, len(rows))
	for i, row := range rows {
		tuples[i][side] = row
	}
	return tuples
}

// greatestBy groups rows by some columns, and takes the maximum of the others.
func greatestBy(rows [][]value, columns []int) (groups [][]value) {
	byKey, key := map[string][]value{}, make([]value, len(columns))
	for _, row := range rows {
		for i, column := range columns {
			key[i] = row[column]
		}
		group := byKey[encode(key)]
		if group == nil {
			group = make([]value, len(row))
			byKey[encode(key)], groups = group, append(groups, group)
		}
		for c, v := range row {
			group[c] = choose(compare(v, group[c]) > 0, v, group[c])
		}
	}
	return groups
}

func (s *source) join(left []tuple, side int) (joined []tuple, ok bool) {
	var leftKeys, rightKeys []term
	for _, key := range s.keys {
		leftKeys, rightKeys = append(leftKeys, key[0]), append(rightKeys, key[1])
	}
	right, candidates := s.tuples(side), map[string][]int{}
	for r := range right {
		key := encode(evaluate(rightKeys, &right[r]))
		candidates[key] = append(candidates[key], r)
	}
	on, matched, pairs := s.on(), make([]bool, len(right)), 0
	var pair tuple
	for l := range left {
		before := len(joined)
		for _, r := range candidates[encode(evaluate(leftKeys, &left[l]))] {
			if pairs++; pairs > min(maxPairs, 30*(len(left)+len(right))) {
				return nil, false
			}
			pair = left[l]
			if pair[side] = right[r][side]; holds(on, &pair) {
				joined, matched[r] = append(joined, pair), true
			}
		}
		if len(joined) == before && (s.kind == "LEFT" || s.kind == "FULL") {
			joined = append(joined, left[l])
		}
	}
	for r := range right {
		if !matched[r] && (s.kind == "RIGHT" || s.kind == "FULL") {
			joined = append(joined, right[r])
		}
	}
	return joined, true
}

func (c call) over(group []*tuple) value {
	if c.argument.sql == "" {
		return number(float64(len(group)))
	}
	var values []value
	for _, row := range group {
		if v := c.argument.eval(row); v.known {
			values = append(values, v)
		}
	}
	if c.distinct {
		slices.SortFunc(values, compare)
		values = slices.Compact(values)
	}
	switch {
	case c.function == "count":
		return number(float64(len(values)))
	case values == nil:
		return value{}
	case c.function == "min":
		return slices.MinFunc(values, compare)
	case c.function == "max":
		return slices.MaxFunc(values, compare)
	}
	var sum float64
	for _, v := range values {
		sum += v.number
	}
	return number(sum)
}

func (q *query) compare(a, b []value) int {
	for _, o := range q.order {
		x, y := a[o.item], b[o.item]
		if order := compare(x, y); order != 0 {
			return choose(choose(x.known && y.known, o.descending, !o.nullsFirst), -order, order)
		}
	}
	return 0
}

// check compares rows with the answer. Rows that tie in the order, as all do without one, may stand in for each other.
func (q *query) check(got, answer [][]value) error {
	want := answer[min(q.offset, len(answer)):]
	if q.limit >= 0 {
		want = want[:min(q.limit, len(want))]
	}
	unused := make(map[string]int, len(answer))
	for _, row := range answer {
		unused[encode(row)]++
	}
	for i, row := range got {
		key := encode(row)
		if unused[key]--; unused[key] < 0 {
			return fmt.Errorf("got %d rows, want %d; %s is wrong or comes too often", len(got), len(want), q.show(row))
		}
		if i < len(want) && q.compare(row, want[i]) != 0 {
			return fmt.Errorf("row %d is %s, want %s or a tie with it", i+1, q.show(row), q.show(want[i]))
		}
	}
	if len(got) > len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	} else if len(got) < len(want) {
		missing := slices.IndexFunc(answer, func(row []value) bool { return unused[encode(row)] > 0 })
		return fmt.Errorf("got %d rows, want %d; %s is missing", len(got), len(want), q.show(answer[missing]))
	}
	return nil
}

func (q *query) show(row []value) string {
	items := q.items()
	for i := range items {
		items[i].sql = items[i].family.literal(row[i])
	}
	return list("(", items, ", ") + ")"
}
