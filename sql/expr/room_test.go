package expr_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/expr"
)

const testBudget = 64 << 20

// countingTable has one column, n, of the numbers from first on.
func countingTable(t *testing.T, first, rows int) (*table, *vector.Batch) {
	tb := &table{env: newEnv(t, "UTC")}
	tb.env.MemoryLimit = testBudget
	values := make([]types.Value, rows)
	for i := range values {
		values[i] = types.IntValue(int64(first + i))
	}
	tb.add("n", types.Of(types.Int), values)
	return tb, &vector.Batch{Columns: []*vector.Vector{vector.FromValues(tb.types[0], values...)}, Len: rows}
}

func TestLongValuesAreRefusedWithinTheBudget(t *testing.T) {
	tb, batch := countingTable(t, 1_000_000, 4096)
	for _, text := range []string{
		"repeat('x', n)", "space(n)", "lpad('', n, 'ab')", "replace(space(1000), ' ', space(n DIV 1000))",
		"concat(repeat('x', 1000000), n)", "greatest(repeat('x', 1000000), CAST(n AS STRING))",
		"if(n > 0, repeat('x', 1000000), CAST(n AS STRING))", "array(repeat('x', 1000000), CAST(n AS STRING))",
		"array_range(n DIV 10)", "length(concat(" + series(100, "space(1000000 + %d)", ", ") + "))",
	} {
		var before, after runtime.MemStats
		evaluator, _ := expr.Compile(tb.env, []*expr.Expr{tb.mustBind(t, text)}, tb.layout)
		runtime.ReadMemStats(&before)
		_, err := evaluator.Evaluate(batch)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, memory.ErrExceeded) || allocated > 2*testBudget {
			t.Errorf("%.60s allocated %d MiB: %v", text, allocated>>20, err)
		}
	}
}

func TestLongValuesOnTheWayTakeFewerRowsAtATime(t *testing.T) {
	tb, batch := countingTable(t, 20_000, 1000)
	evaluator, _ := expr.Compile(tb.env, []*expr.Expr{tb.mustBind(t, "length(space(n))")}, tb.layout)
	if results, err := evaluator.Evaluate(batch); err != nil || !slices.Equal(vectortest.Read(results[0]), tb.columns[0]) {
		t.Error("wrong lengths:", err)
	}
	filter, _ := expr.CompileFilter(tb.env, tb.mustBind(t, "length(space(n)) = 20999"), tb.layout)
	if rows, err := filter.Select(batch); err != nil || !slices.Equal(rows, []int32{999}) {
		t.Error("wrong rows:", rows, err)
	}
}

func TestEveryRowDrawsItsOwnRandomValue(t *testing.T) {
	tb := &table{env: newEnv(t, "UTC")}
	tb.add("s", types.Of(types.Varchar), slices.Repeat([]types.Value{types.BytesValue("x")}, 50))
	vectortest.Seeds(t, 10, func(r *rand.Rand) {
		values, err := tb.evaluate(r, tb.mustBind(t, "concat(s, uuid())"), tb.mustBind(t, "concat(s, uuid())"), tb.mustBind(t, "array(rand())"))
		all := slices.Concat(values...)
		if slices.SortFunc(all, types.Compare); err != nil || len(slices.Compact(all)) != 3*tb.rows() {
			t.Fatal("values repeat:", err)
		}
	})
}
