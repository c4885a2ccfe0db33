package interop

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/sql"
)

// These tests trust Java's rows but not its statistics, indexes or buckets: they draw conditions from the rows, and
// compare Tarn's answer with a plain loop over them.

// condition is a WHERE clause, and which rows it keeps.
type condition struct {
	text  string
	keeps func(row) bool
}

var comparisons = []struct {
	operator string
	orders   []int
}{
	{"=", []int{0}}, {"=", []int{0}}, {"<>", []int{-1, 1}},
	{"<", []int{-1}}, {"<=", []int{-1, 0}}, {">", []int{1}}, {">=", []int{0, 1}},
}

// prober asks questions of one view.
type prober struct {
	table
	t        *testing.T
	from     string
	random   *rand.Rand
	sessions []*sql.Session
}

func (p *prober) name(column int) string { return "`" + p.Columns[column].Name + "`" }

func (p *prober) sample(column int) any { return p.Rows[p.random.IntN(len(p.Rows))][column] }

func (p *prober) condition(i int) condition {
	column, name, a, b := p.Columns[i], p.name(i), p.sample(i), p.sample(i)
	switch choice := p.random.IntN(len(comparisons) + 2); {
	case a == nil:
		return condition{name + " IS NULL", func(r row) bool { return r[i] == nil }}
	case b == nil, isNested(column):
		return condition{name + " IS NOT NULL", func(r row) bool { return r[i] != nil }}
	case choice < len(comparisons):
		c := comparisons[choice]
		return condition{fmt.Sprintf("%s %s %s", name, c.operator, literal(column, a)), func(r row) bool {
			return r[i] != nil && slices.Contains(c.orders, compare(column, r[i], a))
		}}
	case choice == len(comparisons):
		return condition{fmt.Sprintf("%s IN (%s, %s)", name, literal(column, a), literal(column, b)), func(r row) bool {
			return compare(column, r[i], a) == 0 || compare(column, r[i], b) == 0
		}}
	}
	return condition{fmt.Sprintf("%s NOT BETWEEN %s AND %s", name, literal(column, a), literal(column, b)), func(r row) bool {
		return r[i] != nil && (compare(column, r[i], a) < 0 || compare(column, r[i], b) > 0)
	}}
}

// compound sometimes joins a condition on the column with one on any other.
func (p *prober) compound(column int) condition {
	a, b := p.condition(column), p.condition(p.random.IntN(len(p.Columns)))
	switch p.random.IntN(4) {
	case 0:
		return condition{a.text + " AND " + b.text, func(r row) bool { return a.keeps(r) && b.keeps(r) }}
	case 1:
		return condition{a.text + " OR " + b.text, func(r row) bool { return a.keeps(r) || b.keeps(r) }}
	}
	return a
}

// ask runs a query with the defaults or under another variant, and reports what judge finds wrong.
func (p *prober) ask(text string, judge func(got table) string) {
	i := p.random.IntN(2) * p.random.IntN(len(p.sessions))
	got, err := query(p.t.Context(), p.sessions[i], text)
	if err != nil {
		p.t.Errorf("%s (%s): %v", text, scanVariants[i].name, err)
	} else if fault := judge(got); fault != "" {
		p.t.Errorf("%s (%s): %s", text, scanVariants[i].name, fault)
	}
}

func (p *prober) kept(c condition) []row {
	return slices.DeleteFunc(slices.Clone(p.Rows), func(r row) bool { return !c.keeps(r) })
}

func (p *prober) filter(column int) {
	c := p.compound(column)
	p.ask(fmt.Sprintf("SELECT * FROM %s WHERE %s", p.from, c.text), func(got table) string {
		return difference(got, table{p.Columns, p.kept(c)})
	})
}

// sorted returns a column's values in the rows, NULLs first.
func (p *prober) sorted(rows []row, column int) []any {
	values := make([]any, len(rows))
	for i, r := range rows {
		values[i] = r[column]
	}
	slices.SortFunc(values, func(a, b any) int { return compare(p.Columns[column], a, b) })
	return values
}

func (p *prober) summarise(column int, c condition, values []any) {
	present := slices.DeleteFunc(slices.Clone(values), func(value any) bool { return value == nil })
	want := row{json.Number(fmt.Sprint(len(values))), json.Number(fmt.Sprint(len(present))), nil, nil}
	if len(present) > 0 {
		want[2], want[3] = present[0], present[len(present)-1]
	}
	text := fmt.Sprintf("SELECT count(*), count(%s), min(%[1]s), max(%[1]s) FROM %s WHERE %s", p.name(column), p.from, c.text)
	p.ask(text, func(got table) string {
		for i, column := range got.Columns {
			if len(got.Rows) != 1 || compare(column, got.Rows[0][i], want[i]) != 0 {
				return fmt.Sprintf("got %v, want %v", got.Rows, want)
			}
		}
		return ""
	})
}

// top checks that a TopK has the right sort values, in rows that exist: which of the tied rows it takes is open.
func (p *prober) top(column int, c condition, values []any, all []string) {
	want, direction, limit := slices.Clone(values), "ASC", 1+p.random.IntN(12)
	if p.random.IntN(2) == 0 {
		slices.Reverse(want)
		direction = "DESC"
	}
	want = want[:min(limit, len(want))]
	text := fmt.Sprintf("SELECT * FROM %s WHERE %s ORDER BY %s %s LIMIT %d", p.from, c.text, p.name(column), direction, limit)
	p.ask(text, func(got table) string {
		if !slices.EqualFunc(got.Rows, want, func(r row, value any) bool {
			return compare(p.Columns[column], r[column], value) == 0 && c.keeps(r)
		}) {
			return fmt.Sprintf("got %.600s, want the sort values %v", fmt.Sprint(got.Rows), want)
		}
		for _, line := range got.lines() {
			if _, found := slices.BinarySearch(all, line); !found {
				return "no such row: " + line
			}
		}
		return ""
	})
}

// newProber checks a view. The prober has no rows if that fails.
func newProber(t *testing.T, w *sql.Warehouse, v view) *prober {
	p := &prober{t: t, from: v.from(), random: rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(v.from()))), 1))}
	for _, variant := range scanVariants {
		p.sessions = append(p.sessions, variant.session(t, w))
	}
	p.table, _ = v.check(t, p.sessions[0])
	return p
}

// probe asks of each column, rounds times, for filtered rows, a summary and a TopK.
func probe(t *testing.T, w *sql.Warehouse, v view, rounds int) {
	p := newProber(t, w, v)
	if len(p.Rows) == 0 {
		return
	}
	all := p.lines()
	for column := range p.Columns {
		for round := range rounds {
			c := condition{"TRUE", func(row) bool { return true }}
			if round > 0 {
				c = p.compound(p.random.IntN(len(p.Columns)))
			}
			if p.filter(column); isNested(p.Columns[column]) {
				continue
			}
			values := p.sorted(p.kept(c), column)
			p.summarise(column, c, values)
			p.top(column, c, values, all)
		}
	}
}

func TestFiltersSummariesAndTopKsAgreeWithJavasRows(t *testing.T) {
	t.Parallel()
	w := open(t, warehouse, nil)
	for _, v := range recordedViews() {
		if !v.isLatest() || v.Count == 0 || v.refusal() != "" {
			continue
		}
		t.Run(v.Table, func(t *testing.T) {
			t.Parallel()
			const cellsEach = 10_000 // Small tables get more rounds.
			probe(t, w, v, min(1+cellsEach/(v.Count*len(v.Columns)), 5))
		})
	}
}
