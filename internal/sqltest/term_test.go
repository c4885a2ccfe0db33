package sqltest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

// tuple has a row of each table of a query. That of a table without a match is nil.
type tuple [3][]value

// term is an expression, and what it means.
type term struct {
	sql    string
	family family
	eval   func(*tuple) value
	sample func() value // A value that is likely to occur, or to lie near those that do.
}

// table is a random table, or its $ro view.
type table struct {
	*tabletest.Random
	name string
	rows [][]value
}

// generator makes random parts of a query.
type generator struct {
	*rand.Rand
	from []*table
}

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g generator, options ...T) T { return tabletest.Pick(g.Rand, options...) }

func alias(side int) string { return "abc"[side : side+1] }

// The positions of the columns that all random tables have.
const (
	columnP = iota
	columnK
	columnJ
	columnS
	columnN
	columnV
	columnW
)

func (g generator) column(side, position int) term {
	field := g.from[side].Fields()[position]
	return term{
		sql: alias(side) + "." + field.Name, family: familyOf(field.Type),
		eval: func(row *tuple) value {
			if row[side] == nil {
				return value{}
			}
			return row[side][position]
		},
		sample: func() value { return stored(g.from[side].ValueAt(field, g.Float64()*1.1-0.05), field.Type) },
	}
}

// position picks a column, with a liking for keys.
func (g generator) position(side int) int {
	if g.oneIn(3) {
		return pick(g, columnP, columnK, columnK, columnK, columnJ)
	}
	return g.IntN(len(g.from[side].Fields()))
}

// term returns a column of a table, or a function of one.
func (g generator) term(side int) term {
	position := g.position(side)
	column, t := g.column(side, position), g.from[side].Fields()[position].Type
	switch {
	case position == columnN && !strings.HasSuffix(g.from[side].name, "$ro"):
		// These overflow on rows that are dead.
		return pick(g, column, column.numeric("(%s * 2)", func(n float64) float64 { return 2 * n }),
			column.numeric("(%[1]s + %[1]s)", func(n float64) float64 { return 2 * n }))
	case position == columnN || !g.oneIn(3):
		return column
	case t.IsInteger():
		return pick(g, integerFunctions(column)...)
	case position == columnP && t.IsString():
		return pick(g, dayTextFunctions(column)...)
	case t.IsString():
		return pick(g, textFunctions(column)...)
	case column.family == times:
		return pick(g, timeFunctions(column)...)
	case column.family == numbers:
		return pick(g, column.numeric("floor(%s)", math.Floor), column.numeric("CAST(%s AS DOUBLE)", same))
	}
	return column
}

// derive applies a function that takes NULL to NULL.
func (t term) derive(format string, f family, function func(value) value) term {
	apply := func(v value) value {
		if !v.known {
			return v
		}
		return function(v)
	}
	return term{
		sql: fmt.Sprintf(format, t.sql), family: f,
		eval: func(row *tuple) value { return apply(t.eval(row)) }, sample: func() value { return apply(t.sample()) },
	}
}

func (t term) numeric(format string, function func(float64) float64) term {
	return t.derive(format, numbers, func(v value) value { return number(function(v.number)) })
}

func same(n float64) float64 { return n }

func integerFunctions(t term) []term {
	orSeven := t
	orSeven.sql = "coalesce(" + t.sql + ", 7)"
	orSeven.eval = func(row *tuple) value {
		if v := t.eval(row); v.known {
			return v
		}
		return number(7)
	}
	return []term{
		orSeven,
		t.numeric("CAST(%s AS BIGINT)", same), t.numeric("CAST(%s AS DOUBLE)", same), t.numeric("CAST(%s AS DECIMAL(14, 2))", same),
		t.numeric("(%s + 1)", func(n float64) float64 { return n + 1 }),
		t.numeric("(5 - %s)", func(n float64) float64 { return 5 - n }),
		t.numeric("(%s %% 5)", func(n float64) float64 { return math.Mod(n, 5) }),
		t.derive("CAST(%s AS STRING)", texts, func(v value) value { return text(strconv.Itoa(int(v.number))) }),
		t.derive("CAST(%s AS TINYINT)", numbers, func(v value) value {
			if !types.Of(types.TinyInt).Holds(types.Wide(int64(v.number))) {
				return value{}
			}
			return v
		}),
	}
}

// dayTextFunctions take text such as '20250131'.
func dayTextFunctions(t term) []term {
	day := func(v value) time.Time {
		at, _ := time.Parse("20060102", v.text)
		return at
	}
	return []term{
		t.derive("CAST(%s AS DATE)", times, func(v value) value { return moment(day(v)) }),
		t.derive("CAST(%s AS INT)", numbers, func(v value) value { return number(20250100 + float64(day(v).Day())) }),
		t.derive("substring(%s, 8)", texts, func(v value) value { return text(v.text[7:]) }),
	}
}

func textFunctions(t term) []term {
	return []term{
		t.derive("length(%s)", numbers, func(v value) value { return number(float64(len(v.text))) }),
		t.derive("concat(%s, 'b')", texts, func(v value) value { return text(v.text + "b") }),
		t.derive("substring(%s, 1, 2)", texts, func(v value) value { return text(fmt.Sprintf("%.2s", v.text)) }),
	}
}

func timeFunctions(t term) []term {
	move := func(format string, function func(time.Time) time.Time) term {
		return t.derive(format, times, func(v value) value { return moment(function(v.time())) })
	}
	part := func(format string, function func(time.Time) int) term {
		return t.derive(format, numbers, func(v value) value { return number(float64(function(v.time()))) })
	}
	day := func(at time.Time) time.Time { return at.Truncate(24 * time.Hour) }
	month := func(at time.Time) time.Time { return day(at).AddDate(0, 0, 1-at.Day()) }
	return []term{
		move("date(%s)", day), move("CAST(%s AS DATE)", day), move("date_trunc('day', %s)", day),
		move("date_trunc(%s, 'month')", month), move("date_trunc('month', %s)", month),
		move("CAST(%s AS TIMESTAMP(6))", func(at time.Time) time.Time { return at }),
		move("(%s + INTERVAL 1 DAY)", func(at time.Time) time.Time { return at.AddDate(0, 0, 1) }),
		part("year(%s)", time.Time.Year), part("day(%s)", time.Time.Day),
	}
}
