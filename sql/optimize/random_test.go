package optimize_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/explain"
	"github.com/tarnlake/tarn/sql/plan"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the random queries")
	seeds     = flag.Uint64("seeds", 300, "how many random queries to try")
)

// TestRandomQueries holds each plan to the rows of the query as written, and to raising no error that it does not.
func TestRandomQueries(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		text, _ := g.query(3)
		want, err := expectedRows(t, asWritten(t, text))
		if err != nil && strings.Contains(err.Error(), "overflow") {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %s\n%v", seed, text, err)
		}
		for _, settings := range []plan.Settings{plan.DefaultSettings(2), g.settings()} {
			statement := optimized(t, text, settings)
			if got, err := rowsOf(t, statement); err != nil || !slices.Equal(got, want) {
				lines := explain.Lines(statement.Query, statement.Files, nil)
				t.Fatalf("seed %d: %s\n%+v\n%s\nerror: %v\n got %.60v\nwant %.60v", seed, text, settings, strings.Join(lines, "\n"), err, got, want)
			}
		}
	}
}

// expectedRows also runs the left input of each join alone. A join skips it if the right is empty, which hides its errors.
func expectedRows(t *testing.T, statement exec.Statement) ([]string, error) {
	for _, node := range nodesOf(statement.Query.Root) {
		if join, ok := node.(*plan.Join); ok {
			part := statement
			part.Query = &plan.Query{Root: join.Left}
			if _, err := rowsOf(t, part); err != nil {
				return nil, err
			}
		}
	}
	return rowsOf(t, statement)
}

// rowsOf returns a statement's rows as sorted text.
func rowsOf(t *testing.T, statement exec.Statement) ([]string, error) {
	var mu sync.Mutex
	var rows []string
	err := exec.Run(t.Context(), statement, func(_ int, batch *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range batch.Len {
			row := ""
			for _, column := range batch.Columns {
				if column.IsNull(i) {
					row += "NULL,"
				} else {
					row += fmt.Sprint(column.Value(i).Int64(), ",")
				}
			}
			rows = append(rows, row)
		}
		return nil
	})
	slices.Sort(rows)
	return rows, err
}

// generator writes queries over small integers, so that equalities often hold.
type generator struct {
	*rand.Rand
	relations int
}

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) settings() plan.Settings {
	s := plan.DefaultSettings(1 + g.IntN(3))
	for _, on := range []*bool{
		&s.FilterPushdown, &s.PredicateInference, &s.Pruning, &s.MetadataAggregates, &s.LimitPushdown, &s.JoinReorder,
		&s.Colocate, &s.BucketShuffle, &s.RuntimeFilters,
	} {
		*on = g.IntN(3) > 0
	}
	s.RuntimeFilterWait = pick(g, 0, time.Hour) // No scan may wait for a filter that cannot come.
	s.BatchSize, s.BroadcastRowLimit = pick(g, 1, 3, 4096), pick[int64](g, 0, 100)
	s.TopKFilterLimit, s.TopKFetchLimit = pick[int64](g, 0, 100), pick[int64](g, 0, 100)
	return s
}

// query returns a SELECT and the names of its columns. A LIMIT comes with a total order.
func (g *generator) query(depth int) (text string, names []string) {
	from, columns := g.relation(depth)
	if g.IntN(3) > 0 {
		from += " WHERE " + g.conjunction(columns)
	}
	items := []string{g.value(columns), g.value(columns), g.value(columns)}
	switch g.IntN(8) {
	case 0:
		items = []string{"count(*)", "min(" + pick(g, columns...) + ")", "max(" + pick(g, columns...) + ")"}
	case 1, 2:
		items[2] = pick(g, "count(*)", "max("+items[2]+")")
		from += " GROUP BY 1, 2"
	}
	text = fmt.Sprintf("SELECT %s AS a, %s AS b, %s AS c FROM %s", items[0], items[1], items[2], from)
	names = []string{"a", "b", "c"}
	if g.IntN(4) == 0 {
		var order []string
		for _, i := range g.Perm(len(names)) {
			order = append(order, names[i]+pick(g, "", "", " DESC", " NULLS LAST"))
		}
		text += fmt.Sprintf(" ORDER BY %s LIMIT %d OFFSET %d", strings.Join(order, ", "), g.IntN(6), pick(g, 0, 0, 2))
	}
	return text, names
}

func (g *generator) relation(depth int) (text string, columns []string) {
	if depth > 0 && g.relations < 3 && g.IntN(4) > 0 {
		left, leftColumns := g.relation(depth - 1)
		right, rightColumns := g.relation(depth - 1)
		columns = slices.Concat(leftColumns, rightColumns)
		on := pick(g, leftColumns...) + pick(g, " = ", " = ", " = ", " = ", " <=> ", " < ") + pick(g, rightColumns...)
		on = pick(g, on, on, on+" AND "+g.condition(columns), g.condition(columns)+" AND "+on, g.conjunction(columns))
		kind, hint := pick(g, "", "", "", "LEFT", "LEFT", "RIGHT", "FULL"), pick(g, "", "", "", "", "", "[shuffle]", "[broadcast]")
		return fmt.Sprintf("(%s %s JOIN %s %s ON %s)", left, kind, hint, right, on), columns
	}
	g.relations++
	alias := fmt.Sprint("t", g.relations)
	var names []string
	switch g.IntN(8) {
	case 0, 1:
		text, names = g.query(depth - 1)
		text = "(" + text + ")"
	case 2, 3:
		text, names = pick(g, "bucket_default", "bucket_append", "bucket_mod", "empty_keyed"), []string{"k"}
		text = "(SELECT k FROM " + text + " WHERE k BETWEEN 0 AND 5)"
	case 4:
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
