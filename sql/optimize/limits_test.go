package optimize_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/sql/optimize"
	"github.com/tarnlake/tarn/sql/plan"
)

func repeated(n int, separator string, text func(i int) string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = text(i)
	}
	return strings.Join(parts, separator)
}

var hugeStatements = map[string]func(n int) string{
	"IN list": func(n int) string {
		return "SELECT 1 FROM lefts a JOIN rights b ON a.k = b.k WHERE a.k IN (" + repeated(n, ",", func(i int) string { return fmt.Sprint(3 * i) }) + ")"
	},
	"conjuncts": func(n int) string {
		return "SELECT 1 FROM lefts a, rights b WHERE " + repeated(n, " AND ", func(i int) string {
			return fmt.Sprintf("a.k <> %d AND b.v %% %d > 0 AND a.v + %d > b.id", 2*i, i+2, i)
		})
	},
	"keys": func(n int) string {
		return "SELECT 1 FROM lefts a LEFT JOIN rights b ON " + repeated(n, " AND ", func(i int) string { return fmt.Sprintf("a.k + %d = b.k * %d", i, i) })
	},
	"keys that can fail": func(n int) string {
		return "SELECT 1 FROM lefts a LEFT JOIN rights b ON " + repeated(n, " AND ", func(i int) string { return fmt.Sprint("a.v <> ", i) }) +
			" AND a.v < b.v AND " + repeated(n, " AND ", func(i int) string { return fmt.Sprintf("concat(a.s, '%d') = b.s", i) })
	},
	"arms": func(n int) string {
		return "SELECT 1 FROM lefts a, rights b WHERE " + repeated(n, " OR ", func(i int) string { return fmt.Sprintf("a.k = b.k AND a.v = %d AND b.v = %d", 2*i, 3*i) })
	},
	"columns": func(n int) string {
		return "SELECT * FROM (SELECT " + repeated(n, ",", func(i int) string { return fmt.Sprintf("a.v + %d AS c%d", i, i) }) +
			" FROM lefts a JOIN rights b ON a.k = b.k) t WHERE " + repeated(n, " AND ", func(i int) string { return fmt.Sprintf("c%d > 0", i) }) + " ORDER BY c0 LIMIT 3"
	},
	"subqueries": func(n int) string {
		return "SELECT 1 FROM lefts a WHERE " + repeated(n/50, " AND ", func(i int) string { return fmt.Sprintf("k IN (SELECT k FROM rights WHERE v > %d)", i) })
	},
	"branches": func(n int) string {
		return "SELECT * FROM (" + repeated(n/10, " UNION ALL ", func(i int) string { return fmt.Sprint("SELECT k, ", i, " AS tag FROM lefts") }) +
			") u JOIN rights USING (k) WHERE tag > 3"
	},
	"doubling queries": func(n int) string {
		return "SELECT * FROM " + strings.Repeat("(SELECT f + f AS f FROM ", n/4) + "lefts" + strings.Repeat(") t", n/4) + " WHERE f > 0"
	},
}

// allocated stands in for time, which no test may assert.
func allocated(t *testing.T, text string) uint64 {
	statement, tables := bind(t, text, plan.DefaultSettings(1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := optimize.Optimize(t.Context(), statement.Query, tables, statement.Env, statement.Settings); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHugeStatementsAreNotQuadratic(t *testing.T) {
	for name, text := range hugeStatements {
		if small, large := allocated(t, text(250)), allocated(t, text(2000)); large > 16*small {
			t.Errorf("%s: eight times the size takes %d bytes instead of %d", name, large, small)
		}
	}
}

// chainOf joins tables that are listed so that no two neighbours have a condition.
func chainOf(tables int) string {
	return "SELECT 1 FROM " + repeated(tables, ", ", func(i int) string { return fmt.Sprint("lefts t", (2*i+2*i/tables)%tables) }) +
		" WHERE " + repeated(tables-1, " AND ", func(i int) string { return fmt.Sprintf("t%d.k = t%d.id", i, i+1) })
}

func TestConnectedTablesNeedNoCrossJoin(t *testing.T) {
	for _, tables := range []int{4, 10, 12, 30, 64, 200} {
		joins := 0
		for _, node := range nodesOf(optimized(t, chainOf(tables), plan.DefaultSettings(1)).Query.Root) {
			if join, ok := node.(*plan.Join); ok && len(join.Keys) == 1 {
				joins++
			}
		}
		if joins != tables-1 {
			t.Errorf("%d tables have %d joins with a key", tables, joins)
		}
	}
}

func BenchmarkOptimize(b *testing.B) {
	texts := map[string]string{"simple": "SELECT v FROM lefts WHERE k = 2", "10 tables": chainOf(10), "64 tables": chainOf(64)}
	for name, text := range hugeStatements {
		texts[name] = text(5000)
	}
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				optimized(b, text, plan.DefaultSettings(1))
			}
		})
	}
}
