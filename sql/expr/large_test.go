package expr_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/expr"
)

func series(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func nest(depth int, open, core, end string) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(end, depth)
}

func TestExpressionsAsLargeAsToolsWrite(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	tb := randomTable(t, r, "UTC", 20)
	for name, text := range map[string]string{
		"list":    "whole IN (" + series(100_000, "%d", ", ") + ")",
		"years":   "year(ms) IN (" + series(1000, "%d1", ", ") + ")",
		"pairs":   series(1000, "whole = %[1]d AND tiny < %[1]d", " OR "),
		"case":    "CASE " + series(1000, "WHEN whole = %[1]d THEN tiny + %[1]d", " ") + " END > 0",
		"nested":  nest(200, "if(flag, tiny, coalesce(whole, ", "big", "))") + " > 0",
		"shifted": nest(200, "days_add(", "d", ", 1)") + " > '2000-01-01'",
	} {
		t.Run(name, func(t *testing.T) {
			e := tb.mustBind(t, text)
			values, err := tb.evaluate(r, e)
			if err != nil {
				t.Fatal(err)
			}
			tb.checkAgainstModel(t, e, values[0])
			tb.checkCondition(t, r, e, values[0])
		})
	}
}

func TestAHugeExpressionTakesABatchInSteps(t *testing.T) {
	const pairs, rows = 4000, 1000
	tb := &table{env: newEnv(t, "UTC")}
	values, want := make([]types.Value, rows), make([]types.Value, rows)
	for i := range values {
		values[i], want[i] = types.IntValue(int64(i%7*900)), types.BoolValue(i%7*900 < pairs)
	}
	tb.add("a", types.Of(types.Int), values)
	tb.add("b", types.Of(types.Int), values)
	e, r := tb.mustBind(t, series(pairs, "a = %[1]d AND b = %[1]d", " OR ")), rand.New(rand.NewPCG(1, 1))
	batch := vectortest.Batch(r, tb.types, tb.columns)
	evaluator, _ := expr.Compile(tb.env, []*expr.Expr{e, tb.mustBind(t, "b")}, tb.layout)
	results, err := evaluator.Evaluate(batch)
	if err != nil || !slices.Equal(vectortest.Read(results[0]), want) || !slices.Equal(vectortest.Read(results[1]), values) {
		t.Error("wrong values:", err)
	}
	filter, _ := expr.CompileFilter(tb.env, e, tb.layout)
	if got, err := filter.Select(batch); err != nil || !slices.Equal(got, vectortest.Rows(rows, func(row int) bool { return want[row].Int64() == 1 })) {
		t.Error("wrong rows:", err)
	}
}

func TestAnExpressionThatDoublesIsRefused(t *testing.T) {
	tb := &table{env: newEnv(t, "UTC")}
	tb.add("a", types.Of(types.Int), nil)
	if _, err := tb.bind(nest(60, "nullif(", "a", ", 1)")); err == nil || !strings.Contains(err.Error(), "terms") {
		t.Fatal(err)
	}
}
