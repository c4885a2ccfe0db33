package expr_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// table is named columns of values, over which expressions are written as SQL.
type table struct {
	env     *function.Env
	fields  []types.Field
	types   []types.Type
	columns [][]types.Value
	layout  []expr.ColumnID
}

func newEnv(t testing.TB, zone string) *function.Env {
	t.Helper()
	location, ok := types.ParseZone(zone)
	if !ok {
		t.Fatalf("%q is no zone", zone)
	}
	return &function.Env{Zone: location, Now: time.Date(2024, 2, 29, 23, 30, 15, 123456789, time.UTC), Database: "db"}
}

func (tb *table) add(name string, t types.Type, values []types.Value) {
	tb.layout = append(tb.layout, expr.ColumnID(len(tb.fields)))
	tb.fields, tb.types = append(tb.fields, types.Field{Name: name, Type: t}), append(tb.types, t)
	tb.columns = append(tb.columns, values)
}

func (tb *table) rows() int { return len(tb.columns[0]) }

// bind returns an expression whose column IDs are positions in the table.
func (tb *table) bind(text string) (*expr.Expr, error) {
	statement, err := syntax.Parse("SELECT " + text + " FROM t")
	if err != nil {
		return nil, err
	}
	query, err := plan.Bind(statement.(*syntax.Select), plan.Context{Env: tb.env, Open: func([]syntax.TableName) ([]plan.Table, error) {
		return []plan.Table{{Name: "t", Fields: tb.fields}}, nil
	}})
	if err != nil {
		return nil, err
	}
	bound := query.Output[0].Ref()
	if project, ok := query.Root.(*plan.Project); ok {
		bound = project.Outputs[0].Expr
	}
	return bound.Replace(func(e *expr.Expr) *expr.Expr {
		if e.Op != expr.ColumnOp {
			return nil
		}
		position := slices.IndexFunc(tb.fields, func(f types.Field) bool { return f.Name == e.Name })
		return expr.Column(tb.layout[position], e.Name, e.Type)
	}), nil
}

func (tb *table) mustBind(t testing.TB, text string) *expr.Expr {
	t.Helper()
	e, err := tb.bind(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e
}

// eachBatch hands out the table in batches of random sizes, whose layouts change now and then.
func (tb *table) eachBatch(r *rand.Rand, visit func(batch *vector.Batch, first int) error) error {
	var whole *vector.Batch
	var batch vector.Batch
	size := vectortest.Pick(r, 2, 8, 3*tb.rows())
	for first := 0; first < tb.rows(); first += batch.Len {
		if whole == nil || r.IntN(8) == 0 {
			whole = vectortest.Batch(r, tb.types, tb.columns)
		}
		batch.View(whole, first, min(first+1+r.IntN(size), tb.rows()))
		if err := visit(&batch, first); err != nil {
			return err
		}
	}
	return nil
}

// evaluate returns each expression's values, from one evaluator.
func (tb *table) evaluate(r *rand.Rand, exprs ...*expr.Expr) ([][]types.Value, error) {
	evaluator, err := expr.Compile(tb.env, exprs, tb.layout)
	if err != nil {
		return nil, err
	}
	values := make([][]types.Value, len(exprs))
	return values, tb.eachBatch(r, func(batch *vector.Batch, _ int) error {
		results, err := evaluator.Evaluate(batch)
		for i, result := range results {
			values[i] = append(values[i], vectortest.Read(result)...)
		}
		return err
	})
}

func (tb *table) filter(r *rand.Rand, e *expr.Expr) ([]int32, error) {
	filter, err := expr.CompileFilter(tb.env, e, tb.layout)
	if err != nil {
		return nil, err
	}
	var passed []int32
	err = tb.eachBatch(r, func(batch *vector.Batch, first int) error {
		rows, err := filter.Select(batch)
		for _, row := range rows {
			passed = append(passed, row+int32(first))
		}
		return err
	})
	return passed, err
}

func (tb *table) toPredicate(e *expr.Expr) (predicate.Predicate, bool) {
	return expr.ToPredicate(tb.env, e, func(id expr.ColumnID) int { return int(id) })
}

// checkCondition compares a filter and a predicate with the values that a condition has.
func (tb *table) checkCondition(t *testing.T, r *rand.Rand, e *expr.Expr, truths []types.Value) {
	t.Helper()
	want := vectortest.Rows(tb.rows(), func(row int) bool { return truths[row] == types.BoolValue(true) })
	if got, err := tb.filter(r, e); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: the filter passes %v (%v), want %v", e, got, err, want)
	}
	p, exact := tb.toPredicate(e)
	for row, truth := range truths {
		accepted := p.Test(func(column int) predicate.Stats { return predicate.Exactly(tb.columns[column][row]) }) == predicate.All
		if wanted := truth == types.BoolValue(true); accepted != wanted && (wanted || exact) {
			t.Fatalf("%s in %s: the predicate (exact: %t) says %t for %s", e, tb.env.Zone, exact, accepted, tb.describe(e, row))
		}
	}
}

func (tb *table) describe(e *expr.Expr, row int) (text string) {
	for _, id := range e.Columns() {
		text += " " + tb.fields[id].Name + "=" + expr.Literal(tb.columns[id][row], tb.types[id]).String()
	}
	return text
}
