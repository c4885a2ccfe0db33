package optimize_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/sql/plan"
)

// generator writes queries over small integers, so that equalities often hold.
type generator struct {
	*rand.Rand
	relations, subqueries int
	named                 []string // The WITH queries so far.
	last                  string   // The latest grouping subquery, which may come again.
}

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) settings() plan.Settings {
	s := plan.DefaultSettings(1 + g.IntN(3))
	for _, on := range []*bool{
		&s.FilterPushdown, &s.PredicateInference, &s.Pruning, &s.MetadataAggregates, &s.LimitPushdown, &s.JoinReorder,
		&s.Colocate, &s.BucketShuffle, &s.RuntimeFilters, &s.JoinSimplification, &s.EagerAggregation, &s.AlwaysEager,
		&s.GroupKeyReduction, &s.OrderedAggregation, &s.PartitionTopK, &s.CommonSubplans,
	} {
		*on = g.IntN(3) > 0
	}
	s.RuntimeFilterWait = pick(g, 0, time.Hour) // No scan may wait for a filter that cannot come.
	s.BatchSize, s.BroadcastRowLimit = pick(g, 1, 3, 4096), pick[int64](g, 0, 100)
	s.TopKFilterLimit, s.TopKFetchLimit = pick[int64](g, 0, 100), pick[int64](g, 0, 100)
	return s
}

func (g *generator) statement() string {
	var with []string
	for g.IntN(4) == 0 && len(with) < 2 {
		name := fmt.Sprint("w", len(with))
		with, g.named = append(with, name+" AS ("+g.query(1)+")"), append(g.named, name)
		g.relations = 0
	}
	if len(with) == 0 {
		return g.query(3)
	}
	return "WITH " + strings.Join(with, ", ") + " " + g.query(3)
}

// selection returns a SELECT of the columns a, b and c.
func (g *generator) selection(depth int) string {
	from, columns := g.relation(depth)
	if g.IntN(3) > 0 {
		from += " WHERE " + g.conjunction(columns)
		if g.IntN(2) == 0 {
			from += " AND " + g.subqueryTest(columns)
		}
	}
	items := []string{g.value(columns), g.value(columns), g.value(columns)}
	switch g.IntN(14) {
	case 0:
		items = []string{"count(*)", "min(" + pick(g, columns...) + ")", g.aggregate(columns)}
	case 1, 2, 3:
		items[2] = g.aggregate(columns)
		from += " GROUP BY 1, 2"
	case 4:
		items = []string{pick(g, columns...), pick(g, columns...), g.aggregate(columns)}
		from += fmt.Sprintf(pick(g, " GROUP BY ROLLUP (%s, %s)", " GROUP BY CUBE (%s, %s)", " GROUP BY GROUPING SETS ((%s, %s), (%[1]s))"), items[0], items[1])
	case 5:
		items[2] = fmt.Sprintf("%s OVER (PARTITION BY %s ORDER BY %s)", pick(g, "rank()", "dense_rank()", "count(*)"), items[0], items[1])
	case 6:
		items[0] = "DISTINCT " + items[0]
	case 7:
		items[2] = pick(g, g.scalarSubquery(columns), "CAST("+g.subqueryTest(columns)+" AS INT)")
	}
	return fmt.Sprintf("SELECT %s AS a, %s AS b, %s AS c FROM %s", items[0], items[1], items[2], from)
}

func (g *generator) aggregate(columns []string) string {
	value := g.value(columns)
	return pick(g, "count(*)", "count(*)", "max("+value+")", "count("+value+")", "sum("+value+")", "count(DISTINCT "+value+")",
		"CAST(6 * avg("+value+") AS INT)", "CAST(10000 * avg(CAST("+value+" AS DECIMAL(9, 2))) AS BIGINT)",
		fmt.Sprintf("sum(CASE WHEN %s > 1 THEN %s %s END)", pick(g, columns...), value, pick(g, "", "ELSE 1")))
}

// subquery returns what follows a select list, perhaps correlated, and the columns that it offers.
func (g *generator) subquery(outer []string) (text string, columns []string) {
	g.subqueries++
	from, columns := g.relation(g.IntN(2))
	equal := pick(g, columns...) + " = " + pick(g, outer...)
	where := pick(g, "TRUE", g.condition(columns), equal, equal, equal+" AND "+g.condition(slices.Concat(columns, outer)))
	return " FROM " + from + " WHERE " + where, columns
}

func (g *generator) scalarSubquery(outer []string) string {
	if g.subqueries > 2 {
		return "2"
	}
	rest, columns := g.subquery(outer)
	return fmt.Sprintf("(SELECT %s(%s)%s)", pick(g, "max", "min", "count", "sum", ""), pick(g, columns...), rest)
}

func (g *generator) subqueryTest(outer []string) string {
	if g.subqueries > 2 || g.IntN(3) == 0 {
		return "(" + g.value(outer) + pick(g, " = ", " < ", " >= ") + g.scalarSubquery(outer) + ")"
	}
	rest, columns := g.subquery(outer)
	test := pick(g, "EXISTS", "NOT EXISTS", g.value(outer)+" IN", g.value(outer)+" NOT IN") + " (SELECT " + pick(g, columns...) + rest + ")"
	return "(" + test + pick(g, "", "", "", " OR "+g.condition(outer)) + ")"
}

// query is a selection or a set operation. A LIMIT comes with a total order.
func (g *generator) query(depth int) string {
	text, names := g.selection(depth), []string{"a", "b", "c"}
	if g.IntN(6) == 0 {
		text += pick(g, " UNION ALL ", " UNION ALL ", " UNION ", " INTERSECT ", " EXCEPT ") + g.selection(depth-1)
	}
	if g.IntN(4) == 0 {
		var order []string
		for _, i := range g.Perm(len(names)) {
			order = append(order, names[i]+pick(g, "", "", " DESC", " NULLS LAST"))
		}
		text += fmt.Sprintf(" ORDER BY %s LIMIT %d OFFSET %d", strings.Join(order, ", "), g.IntN(6), pick(g, 0, 0, 2))
	}
	return text
}

func (g *generator) relation(depth int) (text string, columns []string) {
	if depth > 0 && g.relations < 3 && g.IntN(4) > 0 {
		left, leftColumns := g.relation(depth - 1)
		right, rightColumns := g.relation(depth - 1)
		columns = slices.Concat(leftColumns, rightColumns)
		on := pick(g, leftColumns...) + pick(g, " = ", " = ", " = ", " = ", " <=> ", " < ") + pick(g, rightColumns...)
		on = pick(g, on, on, on+" AND "+g.condition(columns), g.condition(columns)+" AND "+on, g.conjunction(columns))
		kind, hint := pick(g, "", "", "", "LEFT", "LEFT", "RIGHT", "FULL"), pick(g, "", "", "", "", "", "", "", "[shuffle]", "[broadcast]")
		switch g.IntN(12) {
		case 0:
			kind, columns = pick(g, "LEFT SEMI", "LEFT ANTI"), leftColumns
		case 1:
			kind, columns = pick(g, "RIGHT SEMI", "RIGHT ANTI"), rightColumns
		}
		return fmt.Sprintf("(%s %s JOIN %s %s ON %s)", left, kind, hint, right, on), columns
	}
	g.relations++
	alias := fmt.Sprint("t", g.relations)
	names := []string{"a", "b", "c"}
	switch kind := g.IntN(8); {
	case len(g.named) > 0 && g.IntN(2) == 0:
		text = pick(g, g.named...)
	case g.last != "" && g.IntN(3) == 0:
		text = g.last
	case kind < 2 && g.relations < 6:
		if text = "(" + g.query(depth-1) + ")"; strings.Contains(text, "GROUP BY") && len(text) < 400 {
			g.last = text
		}
	case kind == 2, kind == 3:
		text, names = pick(g, "bucket_default", "bucket_append", "bucket_mod", "empty_keyed"), []string{"k"}
		text = "(SELECT k FROM " + text + " WHERE k BETWEEN 0 AND 5)"
	case kind == 4:
		text, names = "(SELECT id, i FROM partition_numbers_cast WHERE i BETWEEN -9 AND 9)", []string{"id", "i"}
	default:
		text, names = pick(g, "lefts", "rights"), []string{"id", "k", "k", "v"}
	}
	for _, name := range names {
		columns = append(columns, alias+"."+name)
	}
	return text + " " + alias, columns
}

func (g *generator) value(columns []string) string {
	column := pick(g, columns...)
	switch g.IntN(12) {
	case 0:
		return fmt.Sprintf("coalesce(%s, %d)", column, g.IntN(4))
	case 1:
		return column + " % 3"
	case 2:
		return "CAST(" + column + " AS BIGINT)"
	case 3:
		return pick(g, "2", "CAST(NULL AS INT)", "CAST("+column+" IS NULL AS INT)")
	}
	return column
}

func (g *generator) conjunction(columns []string) string {
	parts := make([]string, 1+g.IntN(2))
	for i := range parts {
		parts[i] = g.condition(columns)
	}
	return strings.Join(parts, " AND ")
}

func (g *generator) condition(columns []string) string {
	value := g.value(columns)
	switch g.IntN(12) {
	case 0:
		return value + pick(g, " IS NULL", " IS NOT NULL")
	case 1:
		return value + pick(g, " IN (1, 2, 7)", " NOT IN (2, 3)", " IN (2, NULL)", " <=> 2")
	case 2, 3:
		return value + pick(g, " = ", " = ", " <= ", " <> ") + g.value(columns)
	case 4, 5:
		return "(" + g.conjunction(columns) + " OR " + g.conjunction(columns) + ")"
	case 6:
		common := g.condition(columns)
		return fmt.Sprintf("(%s AND %s OR %s AND %s)", common, g.condition(columns), g.condition(columns), common)
	case 7:
		return "NOT (" + g.conjunction(columns) + ")"
	case 8:
		// This overflows from 4 up, which other conditions and joins often keep away from it.
		return pick(g, "", value+" < 4 AND ") + value + " * 2305843009213693952 > 0"
	}
	return fmt.Sprint(value, pick(g, " > ", " > ", " < ", " <> ", " = "), g.IntN(5))
}
