package expr_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/expr"
)

const (
	timedRows    = 4096
	timedBatches = 16 // More than a branch predictor can learn.
)

var hotShapes = []struct {
	name, sql string
	coded     bool // Whether the columns with few values are dictionaries.
}{
	{"Product", "price * (1 - discount) * (1 + tax)", false},
	{"ProductOfCodes", "price * (1 - discount) * (1 + tax)", true},
	{"Dates", "shipped < received", false},
	{"DatesOfCodes", "shipped < received", true},
	{"ThreeDates", "promised < received AND shipped < promised", true},
	{"Count", "CASE WHEN mode = 'AIR' OR mode = 'MAIL' THEN 1 ELSE 0 END", true},
	{"Choice", "CASE WHEN mode LIKE 'A%' THEN price * (1 - discount) ELSE 0 END", true},
	{"EvenChoice", "CASE WHEN shipped < received THEN price ELSE 0 END", false},
	{"Like", "comment LIKE '%special%requests%'", false},
	{"NotLike", "comment NOT LIKE '%special%requests%'", false},
	{"In", "mode IN ('AIR', 'MAIL')", true},
	{"InNumbers", "quantity IN (3, 9, 14, 19, 23, 36, 45, 49)", false},
	{"OrOfAnds", `mode = 'AIR' AND quantity BETWEEN 1 AND 11 AND tax < 0.05 OR mode = 'MAIL' AND quantity BETWEEN 10 AND 20 AND tax < 0.02
		OR mode = 'SHIP' AND quantity BETWEEN 20 AND 30 AND discount > 0.05`, true},
	{"Year", "year(shipped)", false},
	{"Minute", "minute(seen)", false},
	{"Truncation", "date_trunc('hour', seen)", false},
	{"Substring", "substring(comment, 1, 2)", false},
	{"Regexp", "comment REGEXP 'special.*(requests|deposits)'", false},
	{"Upper", "upper(comment)", false},
	{"Concat", "concat(comment, '-', mode)", false},
	{"Quotient", "price / (1 + tax)", false},
	{"Round", "round(price * discount, 2)", false},
	{"ToText", "CAST(price AS STRING)", false},
}

// orderLines returns batches of columns like TPC-H's.
func orderLines(tb *table, coded bool, count int) []vector.Batch {
	r := rand.New(rand.NewPCG(1, 1))
	whole := &vector.Batch{}
	add := func(name string, t types.Type, few bool, draw func() types.Value) {
		var entries []types.Value
		codes, known := make([]int32, timedRows*count), map[types.Value]int32{}
		for i := range codes {
			value := draw()
			if _, ok := known[value]; !ok || !few || !coded {
				known[value], entries = int32(len(entries)), append(entries, value)
			}
			codes[i] = known[value]
		}
		v := vector.FromValues(t, entries...).As(vector.WidthOf(t), new(vector.Vector))
		if v.SetMagnitude(0); few && coded {
			dict := v.Freeze()
			v = new(vector.Vector)
			v.Refer(dict, codes)
		}
		tb.add(name, t, nil)
		whole.Columns = append(whole.Columns, v)
	}
	from := func(low, span int64) func() types.Value {
		return func() types.Value { return types.IntValue(low + r.Int64N(span)) }
	}
	money, text := types.DecimalOf(15, 2), types.Of(types.Varchar)
	add("price", money, false, from(90_000, 1e7))
	add("discount", money, true, from(0, 11))
	add("tax", money, true, from(0, 9))
	add("quantity", types.Of(types.Int), true, from(1, 50))
	add("seen", types.TimestampOf(6), false, from(1.7e15, 1e14))
	for _, name := range []string{"shipped", "promised", "received"} {
		add(name, types.Of(types.Date), true, from(8036, 2526))
	}
	add("mode", text, true, func() types.Value {
		return types.BytesValue(vectortest.Pick(r, "AIR", "MAIL", "SHIP", "RAIL", "FOB", "TRUCK", "REG AIR"))
	})
	add("comment", text, false, func() types.Value { return types.BytesValue(drawComment(r)) })
	batches := make([]vector.Batch, count)
	for i := range batches {
		batches[i].View(whole, i*timedRows, (i+1)*timedRows)
	}
	return batches
}

func drawComment(r *rand.Rand) (comment string) {
	for range 3 + r.IntN(7) {
		comment += vectortest.Pick(r, "slyly ", "carefully ", "deposits ", "sleep ", "final ", "packages ", "the ", "accounts ", "ironic ",
			"furiously ", "pending ", "requests ", "above ", "express ", "regular ", vectortest.Pick(r, "special ", "bold ", "even "))
	}
	return comment
}

// eachShape hands out a function that runs a shape over all batches, as a filter if it is a condition.
func eachShape(t testing.TB, count int, visit func(name string, run func())) {
	for _, coded := range []bool{false, true} {
		tb := &table{env: newEnv(t, "UTC")}
		batches := orderLines(tb, coded, count)
		for _, shape := range hotShapes {
			if shape.coded == coded {
				visit(shape.name, runner(t, tb, tb.mustBind(t, shape.sql), batches))
			}
		}
	}
}

func runner(t testing.TB, tb *table, e *expr.Expr, batches []vector.Batch) func() {
	filter, _ := expr.CompileFilter(tb.env, e, tb.layout)
	evaluator, err := expr.Compile(tb.env, []*expr.Expr{e}, tb.layout)
	return func() {
		for i := 0; i < len(batches) && err == nil; i++ {
			for _, column := range batches[i].Columns {
				column.SetMagnitude(0) // A scan's batches come unmeasured.
			}
			if e.Type.Kind == types.Boolean {
				_, err = filter.Select(&batches[i])
			} else {
				_, err = evaluator.Evaluate(&batches[i])
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestHotShapesStopAllocating(t *testing.T) {
	eachShape(t, 2, func(name string, run func()) {
		if allocations := testing.AllocsPerRun(2, run); allocations > 0 {
			t.Errorf("%s allocates %g times", name, allocations)
		}
	})
}

func BenchmarkHotShapes(b *testing.B) {
	eachShape(b, timedBatches, func(name string, run func()) {
		b.Run(name, func(b *testing.B) {
			run()
			// The best round is the one least disturbed by other processes.
			best := time.Hour
			for b.Loop() {
				started := time.Now()
				run()
				best = min(best, time.Since(started))
			}
			b.ReportMetric(float64(best)/(timedRows*timedBatches), "best-ns/row")
		})
	})
}
